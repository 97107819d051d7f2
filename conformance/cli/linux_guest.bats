#!/usr/bin/env bats
# Unmodified Linux and its tools on the InfiniHost model. A boot is slow, so each test does much.

load helpers

BASELINE=$(linux_baseline)
KERNEL=$BATS_TEST_DIRNAME/../../build/tools/kernel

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

@test "a glob that ends in @rxe is of Soft-RoCE's result alone" {
  run ibconform run --linux -j 1 --out out --filter verbs.cq.arming@rxe --filter 'verbs.basics.one_*' \
    --exclude 'verbs.basics.one_m*@rxe'
  run verdicts out
  expect 0 $'verbs.basics.one_message pass\nverbs.basics.one_of_each pass\nverbs.basics.one_of_each@rxe pass\nverbs.cq.arming@rxe pass'
  [[ ${#lines[@]} == 4 ]]
}

@test "a sample of each part of the Linux run matches the baseline" {
  # A stored baseline may have results of our own agents, which Linux no longer gives.
  jq '.passing += ["pma.unsupported.requests_on_host"]' "$BASELINE" >stored.json
  run ibconform run --linux -j 1 --out out --baseline stored.json \
    --filter 'mad.address.*' --filter 'smi.send.over_*' --filter 'rmpp.length.last_*' \
    --filter 'cm.connect.*' --filter 'ipoib.connect.*_service_id_of_the_rfc' \
    --filter verbs.cq.arming --filter 'verbs.post.in_reset' --filter verbs.peer.rdma --filter 'pma.unsupported.*'
  expect 0 "Nothing differs from the baseline"
  run verdicts out
  [[ $output == *"@rxe pass"* && $output != *"@rxe error"* ]]
  [[ $output == *'verbs.peer.rdma pass'* && $output == *'pma.unsupported.requests_on_host not_applicable'* ]]
  jq -e '.facts.firmware == "3.5.0"' out/report.json
}

@test "--device works on a kernel's own ib_umad and ib_uverbs" {
  printf '%s\n' 'schema = 1' 'sa_key = "0x1"' 'host = "host2"' 'may_change = ["host2"]' >lab.toml
  run guest -- ibconform run --device mthca0 --lab lab.toml --allow-changes --out out \
    --filter 'verbs.basics.*' --filter 'sa.records.node*' --filter 'pma.*_on_host' --filter 'sma.get.n*' \
    --filter 'events.subscribe.a*' --filter 'verbs.multicast.*' </dev/null
  expect 0 'device:mthca0:1'
  for area in verbs sa pma sma; do verdicts out | grep -q "^$area\\..* pass"; done
  jq -e 'any(.tests[]; .message | test("allow_stray_packets"))' out/report.json
}

@test "two guests talk to each other under OpenSM" {
  # shellcheck disable=SC2016  # The guest expands it.
  run guest --guest host1 --guest "host6=$KERNEL" --sm "$OPENSM" -- bash -ec '
    up="modprobe ib_ipoib; ip address add 192.0.2.\$0/24 dev ib0; ip link set ib0 up
      until grep -q 1 /sys/class/net/ib0/carrier; do sleep 0.05; done"
    sh -ec "$up" 1; ibconform-on host6 sh -ec "$up" 6
    ping -c 1 -w 30 192.0.2.6; ibconform-on host6 ping -c 1 -w 30 192.0.2.1
    pair() {
      ibconform-on host6 "$@" >/dev/null &
      until ibconform-on host6 grep -qi ":4853 [0:]* 0A" /proc/net/tcp /proc/net/tcp6; do kill -0 $!; done
      "$@" 192.0.2.6
      wait $!
      echo "$1 is done"
    }
    pair ibv_rc_pingpong -e -n 20
    pair ib_write_bw -F -n 20
    ibconform-on host6 sh -c "rping -s -a 192.0.2.6 -C 3 >/dev/null 2>&1 &"
    until ibconform-on host6 rdma resource show cm_id | grep -q LISTEN; do :; done
    rping -c -a 192.0.2.6 -C 3 -vV
    echo "$(hostname) asks $(seq 20000 | ibconform-on host6 sh -c "hostname; wc -l" | xargs)"
    ibconform-on host2 true || echo "status $?"
    ibconform-on host6 sh -c "echo far >file; exit 7"' </dev/null
  for said in 'ib_write_bw is done' rdma-ping-2 'host1 asks host6 20000' 'host2 has no guest' 'status 2'; do
    expect 7 "$said"
  done
  [[ $(<file) == far ]]
}

@test "Linux and OpenSM are judged on one subnet, and a crash is laid on the one that has crashed" {
  run ibconform run --linux --sm "$OPENSM" -j 1 --out out --filter ipoib.arp.request \
    --filter 'mad.address.of_a_sent_gmp' --filter sm.info.by_lid --filter sa.edges.ports_of_sl_to_vl
  expect 1 'linux+sm:opensm'
  [[ $(verdicts out | grep -v pass) == 'sa.edges.ports_of_sl_to_vl fail' ]]
  jq -e '[.tests[].findings[]?.check] | index("the SM keeps running") and all(test("the stack") | not)' out/report.json
  jq -e '.facts | has("kernel") and has("sm")' out/report.json
}

@test "guests that cannot be are refused before any boots" {
  refuses 'no node has' guest --guest nowhere -- true
  refuses 'has a guest already' guest --guest host1 --guest host1 -- true
  refuses 'cannot be a switch' guest --guest leaf0 -- true
  refuses 'expected NODE or NODE=DIR' guest --guest host1= -- true
  refuses 'only in a guest' ibconform-on host1 true
}

@test "a folder without a kernel is refused" {
  run guest "$PWD" -- true
  expect_refusal "neither arch/x86/boot/bzImage nor boot/vmlinuz-*"
}
