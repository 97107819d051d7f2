#!/usr/bin/env bats
# What a maintainer is told of a crash, and the replay under gdb.

load helpers

CRASHES_OPENSM=sa.edges.ports_of_sl_to_vl

setup_file() {
  cc -g -O2 -shared -fPIC -Wall -Werror -o "$BATS_FILE_TMPDIR/shim.so" "$BATS_TEST_DIRNAME/shim.c" -libumad
}

# crash HABIT runs a test on an OpenSM that has this habit of shim.c.
crash() {
  fake_sm sm "SHIM=$1 LD_PRELOAD='$BATS_FILE_TMPDIR/shim.so':\$LD_PRELOAD exec '$OPENSM' \"\$@\""
  run ibconform run --sm ./sm --profile opensm --filter sm.info.by_lid
}

@test "a crash of a stripped SM has its functions and its request, and the baseline neither" {
  for clock in virtual wall; do
    run ibconform run --sm "$OPENSM" --clock $clock --filter $CRASHES_OPENSM --write-baseline $clock.json
    expect 1 "osm_slvl_rec_rcv_process in opensm+0x"
    expect 1 "the last request, from host0: SubnAdm GetTable(SLtoVLMappingTableRecord)"
    jq -e '[.known[].checks] == [["the SM keeps running: it ended"]]' $clock.json
  done
}

@test "a crash on an agent's answer has that answer" {
  run ibconform run --sm "$OPENSM" --filter sm.bad_agent.host_node_info_node_type_huge
  expect 1 "NodeType=0xff"
}

@test "debug information gives lines, and functions that are inlined" {
  crash store
  expect 1 "crashed with SIGSEGV"
  grep -A1 'Store at shim.c:[1-9]' <<<"$output" | grep 'umad_send at shim.c:[1-9]'
}

@test "an abort, a call through null, a stack that overflows and an endless loop have backtraces" {
  crash abort
  expect 1 "crashed with SIGABRT"
  expect 1 " at shim.c:"
  crash null
  expect 1 "umad_send at shim.c:"
  crash overflow
  expect 1 "Descend at shim.c:"
  crash spin
  expect 1 "without a pause. Its backtrace:"
  expect 1 " at shim.c:"
}

@test "a crash of the worker has a backtrace" {
  cc -shared -fPIC -o abort.so -include stdlib.h -x c - <<<'int rename(void) { abort(); }'
  run env LD_PRELOAD="$PWD/abort.so" ibconform run --filter sm.info.by_lid
  expect 1 "it crashed with SIGABRT. Its backtrace:"
  expect 1 "ibconform::runner::Supervisor::Work"
}

# The pause is longer than an SM may otherwise stand still in its turn.
@test "gdb stops in the SM, waits for the user, and catches the crash" {
  run ibconform run --sm "$OPENSM" --filter $CRASHES_OPENSM --out replay --gdb <<<$'shell sleep 3\ncontinue\nbacktrace'
  expect 0 "received signal SIGSEGV"
  expect 0 "in osm_slvl_rec_rcv_process"
  expect 0 "has no verdict"
  [[ -s replay/captures/$CRASHES_OPENSM.pcap ]]
}

@test "gdb follows a wrapper, and keeps the SM after a test that passes" {
  mkdir 'a=b c'
  fake_sm 'a=b c/sm' "exec '$OPENSM' \"\$@\""
  run ibconform run --sm 'a=b c/sm' --filter sm.info.by_lid --gdb <<<continue
  expect 0 "quit gdb to go on"
  expect 0 "received signal SIGSTOP"
  expect 0 "pass: sm.info.by_lid"
}

@test "--gdb needs gdb, a program and one test, and gates nothing" {
  refuses 'gdb: no such program' env PATH=/nowhere "$(command -v ibconform)" run --sm "$OPENSM" --filter sm.info.by_lid --gdb
  refuses 'needs a program' ibconform run --sm reference --filter sm.info.by_lid --gdb
  refuses 'replays one test' ibconform run --sm "$OPENSM" --filter 'sm.info.*' --gdb
  refuses 'excludes' ibconform run --sm "$OPENSM" --filter sm.info.by_lid --gdb --write-baseline b.json
}
