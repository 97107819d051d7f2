# What the tests of the command line share. Each runs in an empty folder with a TMPDIR of its own.
# shellcheck shell=bash disable=SC2154  # bats sets `status` and `output`

export OPENSM=$BATS_TEST_DIRNAME/../../build/tools/usr/sbin/opensm
export PASSING='events.subscribe.*'
export BROKEN_BY_OPENSM=sm.transition.invalid_one_has_status_7

# That of the kernel which the set-up has unpacked.
linux_baseline() {
  local root=$BATS_TEST_DIRNAME/../.. series
  series=$(find "$root/build/tools/kernel" -name modules.builtin | grep -oP 'modules/\K\d+\.\d+')
  [[ -e $root/ci/baselines/linux-$series.json ]] || series=
  echo "$root/ci/baselines/linux${series:+-$series}.json"
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir tmp
  export TMPDIR=$PWD/tmp
}

# Every process that a test starts inherits its TMPDIR, which is how one that is left is found.
teardown() {
  local left
  mapfile -t left < <(grep -lzxFs "TMPDIR=$TMPDIR" /proc/[0-9]*/environ |
    xargs -r grep -lzs '^IBCONFORM_BRIDGE=')
  echo "left behind: ${left[*]} $(ls -A "$TMPDIR")"
  ((${#left[@]} == 0)) && [[ -z $(ls -A "$TMPDIR") ]]
}

# fake_sm NAME BODY writes a shell script that stands for a subnet manager.
fake_sm() {
  printf '#!/bin/sh\n%s\n' "$2" >"$1"
  chmod +x "$1"
}

# expect STATUS TEXT checks the last `run`.
expect() {
  echo "exit status $status; output: $output"
  [[ $status == "$1" && $output == *"$2"* ]]
}

# The last `run` was refused with one line.
expect_refusal() {
  expect 2 "$1" && [[ $output != *$'\n'* ]]
}

verdicts() { jq -r '.tests[] | .id + " " + .verdict' "$1/report.json"; }

# refuses TEXT COMMAND... runs the command, which must be refused with one line that has the text.
refuses() {
  run "${@:2}"
  expect_refusal "$1"
}

# interrupted COMMAND... runs the command, and presses Ctrl-C once an SM has started in a worker.
interrupted() {
  "$@" &
  until compgen -G "$TMPDIR/*/*/output.log" >/dev/null; do
    kill -0 $! || break
    sleep 0.01
  done
  kill -INT $!
  wait $!
}
