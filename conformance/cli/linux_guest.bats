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
    opensm -d2 -f opensm.log >/dev/null &
    until grep -qs "SUBNET UP" opensm.log; do sleep 0.1; done
    echo "active ports: $(iblinkinfo | grep -c Active/), nodes: $(saquery NR | grep -c NodeRecord)"
    echo kept >before-the-crash
    sleep 0.1
    echo c >/proc/sysrq-trigger
  ' </dev/null
  expect 1 "active ports: 32, nodes: 14"
  expect 1 "Kernel panic - not syncing: sysrq"
  [[ $(<before-the-crash) == kept ]]
}

@test "what a command writes reaches the user's folders, and nothing else reaches the host" {
  mkdir "a folder, odd's" home elsewhere
  cd "a folder, odd's"
  touch doomed old
  local mark=ibconform-test-$$
  umask 077
  HOME=$BATS_TEST_TMPDIR/home run guest --sm none -- bash -es "$mark" <<'SCRIPT'
echo new >new; rm doomed; mv old renamed; mkdir sub; ln -s ../new sub/link
echo home >~/file; echo far >../elsewhere/file
mkfifo "$TMPDIR/fifo"; rm "$TMPDIR/fifo"
echo "of the host: $(find /var/log /var/cache -mindepth 1; cat /etc/infiniband-diags/ibdiag.conf)."
for folder in /etc /var/cache /var/log; do echo lost >"$folder/$1"; done
exit 3
SCRIPT
  expect 3 "of the host: ."
  expect 3 "end with it: /etc/$mark, /var/cache/$mark, /var/log/$mark"
  [[ ! -e /etc/$mark && ! -e /var/cache/$mark && ! -e /var/log/$mark ]]
  [[ $(echo *) == "new renamed sub" && $(cat sub/link ../home/file ../elsewhere/file | xargs) == "new home far" ]]
  [[ $(stat -c '%a %u' new) == "600 $EUID" ]]
}

@test "a QEMU that is ended from outside is named, and the kernel is not blamed" {
  local signal process
  for signal in KILL TERM; do
    : >said
    ibconform run --linux -j 1 --filter 'mad.dispatch.*' -v --out out >said &
    until grep -q '^pass' said; do kill -0 $! && sleep 0.02; done
    for process in $(pgrep -P "$(pgrep -d , -P $!)" qemu-system); do kill "-$signal" "$process"; done
    wait $! || echo "status $?" >>said
    grep -x 'status 1' said
    jq -e '[.tests[] | select(.verdict != "pass")] | length == 1 and (.[0] |
      .verdict == "error" and (.message | startswith("QEMU was ended")) and (.findings | length == 0))' out/report.json
  done
}

@test "a sample of each part of the Linux run matches the baseline" {
  touch start
  run ibconform run --linux -j 1 --out out --baseline "$BATS_TEST_DIRNAME/../../ci/baselines/linux.json" \
    --filter 'mad.address.*' --filter 'smi.send.over_*' --filter 'rmpp.length.last_*' \
    --filter 'cm.connect.*' --filter 'ipoib.connect.*_service_id_of_the_rfc' \
    --filter verbs.cq.arming --filter 'pma.unsupported.*'
  expect 0 "Nothing differs from the baseline"
  run verdicts out
  [[ $output == *"@rxe pass"* && $output != *"@rxe error"* ]]
  grep -q '^pma.* pass' <<<"$output"
  jq -e '.facts.firmware == "3.5.0"' out/report.json
  [[ ! /tmp/lab.toml -nt start ]] # The guest has written this.
}

@test "a folder without a kernel is refused" {
  run guest "$PWD" -- true
  expect_refusal "neither arch/x86/boot/bzImage nor boot/vmlinuz-*"
}
