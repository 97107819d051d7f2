#!/usr/bin/env bats
# The Debian package, unpacked into a folder with spaces in its name and used with no build in reach.

load ../../conformance/cli/helpers.bash

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/../.. PREFIX="$BATS_FILE_TMPDIR/my tools/usr"
  cpack --config "$BUILD/CPackConfig.cmake" -B "$BATS_FILE_TMPDIR" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd
  dpkg-deb -x "$BATS_FILE_TMPDIR"/ibconform_*.deb "$BATS_FILE_TMPDIR/my tools"
  export PATH=$PREFIX/bin:/usr/bin:/usr/sbin
}

@test "it depends on its libraries, and never on a subnet manager" {
  dpkg-deb -f "$BATS_FILE_TMPDIR"/ibconform_*.deb Depends Recommends Suggests >relations
  for library in libibumad3 libibverbs1 libpcap libfmt; do grep -q $library relations; done
  run grep opensm relations
  expect 1 ""
}

@test "the installed program judges the reference, OpenSM, its own SM and a plug-in, and runs a fabric" {
  mkdir 'a b' && cd 'a b'
  ibconform run --filter "$PASSING" --out 'my results'
  ibconform run --sm "$OPENSM" --filter 'sm.info.*' --baseline "$PREFIX/share/ibconform/baselines/opensm.json"
  ibconform run --sm ibconform-sm --profile "$PREFIX/share/ibconform/profiles/ibconform-sm.toml" --filter 'sm.info.*'
  ibconform run --ipoib-plugin "$PREFIX/lib/ibconform/ipoib-reference.so" --filter 'ipoib.arp.*'
  [[ $(ibconform fabric --topology fat-tree:4,2 -- saquery NR | grep -c NodeRecord) == 14 ]]
}

@test "the public headers need no others, and show no target" {
  cd "$PREFIX/include/ibconform"
  find conformance -name '*.h' -printf '#include "%p"\n' | c++ -std=c++20 -I . -E -x c++ - >/dev/null
  [[ -e conformance/fabric/faults.h && ! -e conformance/harness/target.h ]]
}

@test "a project outside the tree builds tests and a plug-in of its own" {
  cp -r "$PREFIX/share/doc/ibconform/docs/examples/own-tests" .
  cp "$PREFIX/share/ibconform/example_ipoib.c" own-tests
  printf '%s\n' 'add_library(my_ipoib MODULE example_ipoib.c)' \
    'target_link_libraries(my_ipoib PRIVATE ibconform::ipoib_plugin)' >>own-tests/CMakeLists.txt
  cmake -S own-tests -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
  cmake --build build
  ctest --test-dir build --no-tests=error --output-on-failure
  ibconform run --tests build/libown_tests.so --sm "$OPENSM" --filter 'vendor.*'
  ibconform run --ipoib-plugin build/libmy_ipoib.so --filter 'ipoib.arp.*'
  ibconform list --tests build/libown_tests.so | grep -F vendor.descriptions-are-kept

  sed 's/ibconform_version_[0-9]/ibconform_version_X/g' build/libown_tests.so >other.so
  run ibconform run --tests other.so
  expect_refusal "another version"
  run ibconform run --tests "$PREFIX/lib/ibconform/ipoib-reference.so"
  expect_refusal "ibconform_add_tests did not build it"
}

@test "the manual page has every command and option, and completion finds them" {
  MANWIDTH=200 man --warnings -l "$PREFIX/share/man/man1/ibconform.1" >page 2>warnings
  man --warnings -l "$PREFIX/share/man/man1/ibconform-sm.1" 2>>warnings | grep -- --check
  diff /dev/null warnings
  # shellcheck source=ci/package/completion.bash
  source "$PREFIX/share/bash-completion/completions/ibconform"
  complete_line() {
    COMP_WORDS=(ibconform "$@") COMP_CWORD=$#
    _ibconform ibconform "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
  }
  [[ $(complete_line me) == merge ]]
  [[ $(complete_line run --jo) == --jobs ]]
  [[ $(complete_line run --filter sm.info.by_l) == sm.info.by_lid ]]
  for command in $(complete_line ''); do
    [[ $command == -* ]] && continue
    for word in "ibconform $command" $(complete_line "$command" --); do
      grep -qF -- "$word" page || { echo "the page lacks $word" && false; }
    done
  done
}

@test "the commands of the CI examples work" {
  mkdir build ci
  ln -s "$OPENSM" build/opensm
  cp "$PREFIX/share/ibconform/baselines/opensm.json" ci/known.json
  commands() {
    grep -oP '^ +(- )?(run: )?\K(ibconform|cat) .*' "$ROOT/docs/examples/$1" |
      sed 's/ibconform run /&--filter "sm.transition.[im]*" /'
  }
  GITHUB_STEP_SUMMARY=step.md bash -ec "$(commands github-actions.yml)"
  grep -q 'Nothing differs' step.md
  for index in 1 2 3 4; do
    CI_NODE_INDEX=$index CI_NODE_TOTAL=4 bash -ec "$(commands gitlab-ci.yml | head -1)"
  done
  bash -ec "$(commands gitlab-ci.yml | tail -1)"
}
