#!/usr/bin/env bats
# Virtual time for external programs, and SMs that are slow on the wall clock.

load helpers

setup_file() {
  cc -shared -fPIC -Wall -Werror -o "$BATS_FILE_TMPDIR/shim.so" "$BATS_TEST_DIRNAME/shim.c" -libumad
}

# judge HABIT OPTION... runs tests on an OpenSM that has this habit of shim.c.
judge() {
  fake_sm sm "SHIM=$1 LD_PRELOAD='$BATS_FILE_TMPDIR/shim.so':\$LD_PRELOAD exec '$OPENSM' \"\$@\" --timeout 1000"
  run ibconform run --sm ./sm --profile opensm --out out "${@:2}"
}

clock() { jq -r .facts.clock out/report.json; }

@test "one seed gives the same captures of OpenSM, and another seed others" {
  local tests=(--sm "$OPENSM" --filter 'sm.change.*' --filter 'sm.handover.*' --filter 'sa.unused.*'
    --all-captures)
  ibconform run "${tests[@]}" --seed 5 -j 1 --out a || true
  ibconform run "${tests[@]}" --seed 5 -j 6 --out b || true
  ibconform run "${tests[@]}" --seed 6 --out out || true
  [[ $(clock) == virtual && $(find a/captures -name '*.pcap' | wc -l) -gt 10 ]]
  diff -r -x '*.log' a/captures b/captures
  run diff -rq -x '*.log' a/captures out/captures
  expect 1 differ
}

@test "an SM sweeps through the hour that a command sleeps, and tools follow the clock" {
  ibconform fabric --topology star:2 --sm "$OPENSM" --clock virtual --pcap hour.pcap -- \
    sh -c 'sleep 3600; sminfo; ibnetdiscover' >said
  grep SMINFO_MASTER said
  [[ $(grep -c '^Ca' said) == 2 ]]
  ibconform fabric --topology star:2 --sm "$OPENSM" --clock virtual --pcap again.pcap -- \
    sh -c 'sleep 3600; sminfo; ibnetdiscover'
  cmp hour.pcap again.pcap
  (($(tshark -r hour.pcap -Y 'frame.time_relative > 3000' | grep -c 'SubnGet(SwitchInfo)') >= 59))
}

@test "a deadlock and an endless loop are told apart" {
  judge deadlock --filter sm.info.by_lid
  expect 1 "wait for a lock, and no other can run"
  judge spin --filter sm.info.by_lid
  expect 1 "has computed for 1 s without a pause"
}

@test "an SM that escapes virtual time is told so, and judged by the wall clock" {
  judge alarm --filter sm.info.by_lid
  expect 0 "uses a timer of the kernel, so it runs on the wall clock"
  [[ $(clock) == wall ]]
  judge select --filter sm.info.by_lid
  expect 0 "waits in the kernel, so it runs on the wall clock"
}

@test "an SM that escapes only later is not accused" {
  judge late-alarm --filter sm.info.by_lid
  expect 1 "give --clock wall"
  [[ $(verdicts out) == *" error" ]]
}

@test "an SA that takes most of the second that it advertises passes, on either clock" {
  for kind in virtual wall; do
    judge late --clock $kind --filter sa.records.node --filter sm.discovery.one_switch
    expect 0 "2 pass"
    [[ $(clock) == "$kind" ]]
  done
}

@test "a test that was suspended is not held against the SM" {
  fake_sm sm "[ -e '$PWD/armed' ] && echo \$\$ >'$PWD/id' && sleep 1; exec '$OPENSM' \"\$@\""
  touch log
  setsid ibconform run --sm ./sm --profile opensm --clock wall -j 1 -v --filter 'sm.info.by_*' >log 3>&- &
  local runner=$!
  until grep -q ^pass log; do kill -0 "$runner" && sleep 0.01; done
  touch armed
  until [[ -s id ]]; do kill -0 "$runner" && sleep 0.01; done
  kill -STOP -- "-$runner" "$(<id)"
  sleep 7
  kill -CONT -- "-$runner" "$(<id)"
  wait "$runner"
}
