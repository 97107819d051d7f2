#!/usr/bin/env bats
# Unmodified Linux and its tools on the InfiniHost model. A boot is slow, so each test does much.

load helpers

guest() { timeout 240 ibconform fabric --topology fat-tree:4,2 --linux "$@"; }

@test "the standard verbs programs complete under the reference SM" {
  run guest <<'SCRIPT'
set -e
listens() { grep -qi ":$(printf %04x "$1") [0:]* 0A" /proc/net/tcp /proc/net/tcp6; }
pair() {
  "$@" >/dev/null &
  until listens 18515; do kill -0 $!; sleep 0.02; done
  "$@" localhost
  wait $!
  echo "$1 is done"
}
ibstat
pair ibv_rc_pingpong -e -n 50
pair ibv_ud_pingpong -e -n 50 -s 1024
pair ib_write_bw -F -n 50
pair ib_read_bw -F -n 50
modprobe ib_ipoib
ip address add 192.0.2.1/24 dev ib0
ip link set ib0 up
until grep -q 1 /sys/class/net/ib0/carrier; do sleep 0.02; done
rping -s -a 192.0.2.1 -C 5 &
until rdma resource show cm_id | grep -q LISTEN; do sleep 0.02; done
rping -c -a 192.0.2.1 -C 5 -vV
exit 7
SCRIPT
  expect 7 "State: Active"
  expect 7 "ib_read_bw is done"
  expect 7 "rdma-ping-4"
}

@test "OpenSM in the guest brings the fabric up, and a crash of the kernel is told" {
  # shellcheck disable=SC2016  # The guest expands it.
  run guest --sm none -- bash -ec '
    opensm -d2 -f /tmp/opensm.log >/dev/null &
    until grep -qs "SUBNET UP" /tmp/opensm.log; do sleep 0.1; done
    echo "active ports: $(iblinkinfo | grep -c Active/), nodes: $(saquery NR | grep -c NodeRecord)"
    sleep 0.1
    echo c >/proc/sysrq-trigger
  ' </dev/null
  expect 1 "active ports: 32, nodes: 14"
  expect 1 "Kernel panic - not syncing: sysrq"
}

@test "a sample of each part of the Linux run matches the baseline" {
  run ibconform run --linux -j 1 --out out --baseline "$BATS_TEST_DIRNAME/../../ci/baselines/linux.json" \
    --filter 'mad.address.*' --filter 'smi.send.over_*' --filter 'rmpp.length.last_*' \
    --filter 'cm.connect.*' --filter 'ipoib.connect.*_service_id_of_the_rfc' \
    --filter verbs.cq.arming --filter 'pma.unsupported.*'
  expect 0 "Nothing differs from the baseline"
  run verdicts out
  [[ $output == *"@rxe pass"* && $output != *"@rxe error"* ]]
  grep -q '^pma.* pass' <<<"$output"
  jq -e '.facts.firmware == "3.5.0"' out/report.json
}

@test "a folder without a kernel is refused" {
  run guest "$PWD" -- true
  expect_refusal "neither arch/x86/boot/bzImage nor boot/vmlinuz-*"
}
