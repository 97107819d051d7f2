#!/usr/bin/env bats
# `run --wire`, across a TAP device in a network namespace of the test's own.

load helpers

EXAMPLE=$BATS_TEST_DIRNAME/../../docs/examples/simulation
export PYTHONDONTWRITEBYTECODE=1

with_tap() {
  # shellcheck disable=SC2016  # for the inner shell
  unshare --map-root-user --net sh -ec '
    ip tuntap add tap0 mode tap
    ip address add "${TESTER:-198.51.100.1/24}" dev tap0
    ip link set tap0 up
    exec "$@"' - "$@"
}

setup_file() {
  PATH=$PATH:/usr/sbin
  with_tap true 2>/dev/null || skip "there are no namespaces or no TAP devices here"
}

# design BODY writes the example with this in a class of its own.
design() {
  printf 'import sys, time\nsys.path.append("%s")\nimport adapter\nclass Own(adapter.Design):\n    %s\nadapter.serve(Own, "tap0")\n' \
    "$EXAMPLE" "$1" >own.py
}

judge() { with_tap ibconform run --wire tap0 --peer 'python3 own.py' --out out "$@"; }

@test "a simulation that notifies rightly passes the tests of congestion" {
  design pass
  run judge --filter 'transport.congestion.*' --exclude '*.cnp_leaves*' --filter '*.sent_cnps' \
    --filter '*.drops_wrong_icrc' --filter cm.retry.req --filter '*.drops_other_source' --all-captures
  expect 0 "wire:model0: 7 tests: 5 pass, 2 not_applicable"
  # Wireshark and our own reader agree with the frames, which are all between the two ends.
  frames=out/captures/transport.congestion.marks_get_cnps.cap
  run ibconform check "$frames"
  expect 0 "16 ECN marks, 1 CNP"
  tshark -r "$frames" -o ip.check_checksum:TRUE -T fields -e eth.dst -e ip.dst -e ip.checksum.status \
    -e infiniband.bth.opcode -e infiniband.reth.dmalen -Y 'ip.src == 198.51.100.1' | sort -u >sent
  diff sent <(printf '02:00:00:00:00:02\t198.51.100.2\t1\t%b\n' '10\t8' '17\t')
}

@test "each wrong way of notifying is found" {
  finds() {
    design "$3"
    run judge --filter "transport.$1"
    expect 0 "$2"
    [[ $(verdicts out) == *" warn" ]]
  }
  finds congestion.marks_get_cnps "a CNP is for the sender's QP" \
    'def notify(self, frame, is_marked): self.send_cnp(frame, adapter.QP)'
  finds congestion.marks_get_cnps "no more CNPs than marks" \
    'def notify(self, frame, is_marked): [self.send_cnp(frame, 0xABCDE) for _ in "12"]'
  finds congestion.marks_get_cnps "it lacks BECN" 'becn = 0'
  finds congestion.cnps_keep_their_interval "as long as their intervals" \
    'def notify(self, frame, is_marked): self.send_cnp(frame, 0xABCDE)'
  finds congestion.unmarked_packets_get_none "no CNP comes" \
    'def notify(self, frame, is_marked): super().notify(frame, True)'
  finds counters.sent_cnps "the counter has risen" \
    'def describe(self): return super().describe() | {"counters": {"cnpSent": 7}}'
}

@test "a wrong ICRC fails, and a peer that is lost accuses nobody and is started anew" {
  design 'def answer(self, *all): right, adapter.icrc = adapter.icrc, lambda _: b"1234"; super().answer(*all); adapter.icrc = right'
  run judge --filter transport.bystander.packet_without_migreq
  expect 1 "the ICRC is right"
  design 'def Read(self, buffer): sys.exit()'
  run judge --filter transport.roce.connection_over_ipv4 --filter '*.drops_wrong_icrc' --filter '*.sent_cnps'
  expect 1 "the peer was lost"
  [[ $(verdicts out | cut -d' ' -f2 | xargs) == "pass error error" ]]
}

@test "a test that is known to crash a peer runs only with leave" {
  design 'def AllocateType2Window(self, pd): return None'
  run judge --filter transport.window.is_invalidated_twice --filter '*.drops_wrong_icrc'
  expect 0 "1 pass, 1 not_applicable"
  grep -q "a machine that may crash" out/report.json
  run judge --filter transport.window.is_invalidated_twice --filter '*.drops_wrong_icrc' --allow-crashes
  expect 0 "1 pass, 1 not_applicable"
  grep -q "no type 2 windows" out/report.json
  refuses "requires --wire" ibconform run --allow-crashes
}

@test "what is no wire or no peer is refused" {
  refuses "requires --peer" ibconform run --wire tap0
  refuses "no network interface absent0" with_tap ibconform run --wire absent0 --peer true
  refuses "lo is not Ethernet" with_tap ibconform run --wire lo --peer true
  refuses "the agent has ended" with_tap ibconform run --wire tap0 --peer true
  refuses 'it said "Welcome' with_tap ibconform run --wire tap0 --peer 'echo Welcome; cat >/dev/null'
  refuses "no RDMA device or port absent0" with_tap ibconform run --wire tap0 --peer 'ibconform-agent absent0'
  design pass
  TESTER=192.0.2.1/24 refuses "tap0 has no address on a subnet of model0" judge
  design 'def describe(self): adapter.MAC = "ff:ff:ff:ff:ff:ff"; return super().describe()'
  refuses "an address that no adapter can have" judge
}

@test "Soft-RoCE and its CM in a guest answer across the wire" {
  [[ -d $BATS_TEST_DIRNAME/../../build/tools/kernel ]] || skip "ci/setup linux has not run"
  run with_tap ibconform run --wire tap0 --filter transport.roce.connection_over_ipv4 \
    --filter 'cm.connect.*' --time-limit 6000 \
    --peer 'ibconform fabric --topology star:2 --linux --tap tap0 -- ibconform-agent roce0'
  expect 0 "wire:roce0: 3 tests: 3 pass"
}
