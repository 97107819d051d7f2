#!/usr/bin/env bats
# Subnet managers that exit, crash or hang, and runs that are interrupted. After each, the teardown
# checks that nothing is left behind.

load helpers

@test "an SM that exits at once cannot be started" {
  fake_sm sm 'echo "no licence"; exit 3'
  run ibconform run --sm ./sm --out out
  expect 2 "exited with status 3"
  expect 2 "no licence"
  jq -e '.stopped | test("cannot start")' out/report.json
  run ibconform fabric --topology ring:2 --sm ./sm -- true
  expect 2 "exited with status 3"
}

@test "an SM that crashes at once cannot be started" {
  fake_sm sm 'kill -SEGV $$'
  run ibconform run --sm ./sm
  expect 2 "crashed with SIGSEGV"
}

@test "an SM that never answers is ended, with all that it started" {
  fake_sm sm 'trap "" TERM; setsid sleep 600 & sleep 600'
  run ibconform run --sm ./sm
  expect 2 "it opened no port within 30 s"
}

# The SM starts well once. From then on it gets this signal shortly after it has swept.
signalled_later() {
  fake_sm sm "[ -e '$PWD/ran' ] && (until grep -qs 'SUBNET UP' \$OSM_TMP_DIR/../output.log; do sleep 0.05; done
    sleep 0.5; kill -$1 \$\$) &
    touch '$PWD/ran'; exec '$OPENSM' \"\$@\""
  run ibconform run --sm ./sm --profile opensm --clock wall --out out \
    --filter sm.vl15.repress_passes_a_full_window
}

@test "an SM that crashes in a test fails it" {
  signalled_later SEGV
  expect 1 "crashed with SIGSEGV"
  [[ $(verdicts out) == *" fail" && -s $(echo out/captures/*.pcap) ]]
}

@test "an SM that hangs in a test fails it" {
  signalled_later STOP
  expect 1 "fail: "
  jq -e '.tests[0].message | test("hung|within [0-9]+ s")' out/report.json
}

@test "an interrupt ends a run, and the results so far are written" {
  ibconform run --sm "$OPENSM" --filter 'events.*' -j 2 -v --out out --write-baseline b.json >log 2>&1 &
  local runner=$! code=0
  until grep -q '^pass' log; do sleep 0.05; done
  kill -INT "$runner"
  wait "$runner" || code=$?
  ((code == 130))
  jq -e '(.stopped | test("interrupted")) and (.tests | length > 0)' out/report.json
  [[ -s out/junit.xml && ! -e b.json ]]
}

@test "an interrupt ends a fabric, its SM and its command" {
  ibconform fabric --topology ring:2 --sm "$OPENSM" -- sh -c 'touch up; exec sleep 600' &
  local runner=$! code=0
  until [[ -e up ]]; do sleep 0.05; done
  kill -TERM "$runner"
  wait "$runner" || code=$?
  ((code == 143))
}

@test "a fabric passes on its command's status and output" {
  run ibconform fabric --topology ring:2 -- sh -c 'exit 7'
  expect 7 ""
  ibconform fabric --topology fat-tree:36,2 --sm "$OPENSM" -- saquery NR >records
  [[ $(grep -c 'NodeRecord dump' records) == 702 ]]
}
