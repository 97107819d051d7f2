#!/usr/bin/env bats
# Which program an SM really is, how it is started, and what is left of it afterwards.
# shellcheck disable=SC2016  # Scripts for inner shells.

load helpers

verdict_with_a_setting() {
  ibconform run --sm "$1" --filter sm.settings.lmc_1 --filter sa.records.node --out out >&2
  jq -r '.tests[] | select(.id == "sm.settings.lmc_1").verdict' out/report.json
}

@test "OpenSM is recognised under any name, and behind a wrapper that passes its options on" {
  cp "$OPENSM" renamed
  fake_sm wrapper './renamed "$@"; exit'
  [[ $(verdict_with_a_setting ./renamed) == pass ]]
  [[ $(verdict_with_a_setting ./wrapper) == pass ]]
  run ibconform fabric --topology star:2 --sm ./wrapper --set priority=5 -- sminfo
  expect 0 'priority 5'
}

@test "OpenSM is not blamed for settings that its wrapper drops or overrides" {
  fake_sm drops "exec '$OPENSM'"
  fake_sm overrides "exec '$OPENSM' \"\$@\" --lmc 0"
  [[ $(verdict_with_a_setting ./drops) == not_applicable ]]
  [[ $(verdict_with_a_setting ./overrides) == not_applicable ]]
}

@test "the report has the SM and the libraries that really ran" {
  mkdir lib
  cp "$(ldd "$OPENSM" | awk '/libibumad/ { print $3 }')" lib/libibumad.so.3
  echo patched >>lib/libibumad.so.3
  fake_sm sm "LD_LIBRARY_PATH='$PWD/lib' exec '$OPENSM' \"\$@\""
  ibconform run --sm ./sm --filter sm.info.by_lid --out out
  digest() { echo "sha256:$(sha256sum <"$1" | cut -d ' ' -f 1)"; }
  [[ $(jq -r .facts.sm out/report.json) == "OpenSM 3."*" $(digest "$OPENSM")" ]]
  [[ $(jq -r .facts.wrapper out/report.json) == "$(digest sm)" ]]
  [[ $(jq -r '.facts["library libibumad.so.3"]' out/report.json) == "$(digest lib/libibumad.so.3)" ]]
}

@test "an SM that is built with AddressSanitizer starts" {
  cc -fsanitize=address -DOPENSM="\"$OPENSM\"" -o sanitized -x c - -libumad <<'END'
#include <infiniband/umad.h>
#include <unistd.h>
int main(int argc, char** argv) { return umad_close_port(umad_open_port(NULL, 0)) || execv(OPENSM, argv); }
END
  fake_sm wrapper 'ASAN_OPTIONS=abort_on_error=1 exec ./sanitized "$@"'
  ibconform run --sm ./sanitized --profile opensm --filter sm.info.by_lid
  ibconform run --sm ./wrapper --profile opensm --filter sm.info.by_lid
}

@test "nothing outlives a SIGKILL, of ibconform or of its whole group" {
  local deserter='trap "" TERM HUP; setsid sleep 600 & echo $! >>ids; echo $$ >>ids'
  fake_sm sm "$deserter; '$OPENSM' \"\$@\" & echo \$! >>ids; wait"
  for group in '' -; do
    rm -f ids up
    setsid ibconform fabric --topology star:2 --sm ./sm -- sh -c "$deserter; touch up; wait" 3>&- &
    until [[ -e up ]]; do sleep 0.05; done
    kill -KILL -- "$group$!"
    [[ $(wc -l <ids) == 5 ]]
    xargs -I ID timeout 20 tail --pid ID -s 0.05 -f /dev/null <ids
  done
  rm -r "$TMPDIR"/ibconform-*
}

@test "of a chatty SM's output, the start and the end are kept" {
  fake_sm sm 'echo first words; yes | head -c 100M; echo last words; exit 3'
  run ibconform fabric --topology star:2 --sm ./sm -- true
  expect 2 'last words'
  fake_sm sm "echo first words; yes | head -c 100M; exec '$OPENSM' \"\$@\""
  ibconform run --sm ./sm --profile opensm --filter sm.info.by_lid --all-captures --out out
  local log=out/captures/sm.info.by_lid.log
  (($(stat -c %s $log) < 13 << 20))
  [[ $(grep -vx y $log) == 'first words'*'bytes are left out'*'SUBNET UP'* ]]
}

@test "a log in the SM's own folder does not grow without bound" {
  fake_sm sm "yes | head -c 100M >\"\$OSM_TMP_DIR/debug\"; exec '$OPENSM' \"\$@\""
  ibconform fabric --topology star:2 --sm ./sm -- \
    timeout 20 sh -c 'until [ "$(du -sm "$TMPDIR" | cut -f 1)" -lt 40 ]; do sleep 0.1; done'
}

@test "a fabric fails if its SM has crashed, though its command succeeds" {
  fake_sm sm "echo \$\$ >id; exec '$OPENSM' \"\$@\""
  local fabric=(ibconform fabric --topology star:2 --sm ./sm --profile opensm)
  ulimit -c 0
  run "${fabric[@]}" -- sh -c 'kill -ABRT $(cat id); tail --pid $(cat id) -s 0.05 -f /dev/null'
  expect 1 'the SM crashed with SIGABRT'
  run "${fabric[@]}" -- sh -c 'kill -KILL $(cat id)'
  expect 1 'the SM was ended by SIGKILL'
  run "${fabric[@]}" -- sh -c 'kill -KILL $(cat id); exit 7'
  expect 7 SIGKILL
  "${fabric[@]}" -- true
}

@test "a fabric fails if a line of its script has, though its command succeeds" {
  echo 'Link host0[1] host1[1]' >script
  run ibconform fabric --topology star:2 --script script -- true
  expect 1 script:1:
}

@test "a fabric names the partitions for which a port has no room, under any SM" {
  local partitions
  partitions=$(for key in {1..70}; do echo "p$key=$key: ALL=full;"; done)
  for sm in reference "$OPENSM"; do
    run ibconform fabric --topology star:2 --sm "$sm" --set "partitions=$partitions" -- true
    expect 0 'has room for 64 P_Keys, and so lacks 7 partitions: 0x80'
    run ibconform fabric --topology star:2 --sm "$sm" --set "partitions=$(head -n 63 <<<"$partitions")" -- true
    [[ $status == 0 && -z $output ]]
  done
}
