#!/usr/bin/env bats
# `--device --peer`, between two simulated hosts.
# shellcheck disable=SC2016  # Scripts are expanded on the subnet

load ../conformance/cli/helpers.bash
export AGENT='IBCONFORM_HOST=host2 ibconform-agent ibconform0'

# on_subnet SCRIPT runs a script on host1. In it, `judge PEER ARGUMENT...` runs the target.
on_subnet() {
  local prelude='
    judge() { ibconform run --device ibconform0 --out out --peer "$@"; }
    state() { for table in MCMR SR IIR; do saquery --smkey 1 $table; done; }'
  IBCONFORM_JOURNALS=$PWD/journals \
    ibconform fabric --topology star:4 --host host1 -- bash -ec "$prelude; $1"
}

# `cut.py KIND COMMAND` passes the tester's messages on, up to the first MAD after one of that kind:
# an agent of the tests' own class, or a MAD to be sent at the end. It ends when the command has
# then succeeded.
write_cutter() {
  cat >cut.py <<'EOF'
import struct, subprocess, sys
is_due = False
while header := sys.stdin.buffer.read(20):
    kind, size = struct.unpack("<6xH8xI", header)
    body = sys.stdin.buffer.read(size)
    sys.stdout.buffer.write(header + body)
    sys.stdout.buffer.flush()
    if is_due and kind == 31:
        while subprocess.call(sys.argv[2], shell=True, stdin=subprocess.DEVNULL):
            pass
        break
    is_due |= {"agent": kind == 30 and body[8] == 0x0D, "last": kind == 32}[sys.argv[1]]
EOF
}

@test "each area runs between two machines, and a test that real ports cannot do says why" {
  on_subnet 'state >before
    judge "$AGENT" --filter=cm.connect.as_the_{active,passive}_side --filter mad.dispatch.get \
      --filter rmpp.receive.sa_201_bytes --filter verbs.peer.rdma --filter smi.receive.after_1_hops \
      --filter sa.leave.full_members_are_counted --filter mad.malformed.wrong_qkey --all-captures
    state >after'
  diff before after
  diff - <(verdicts out | grep -v ' pass$') <<EOF
mad.malformed.wrong_qkey not_applicable
smi.receive.after_1_hops not_applicable
EOF
  (($(verdicts out | wc -l) == 8))
  jq -e '.facts | .["peer kernel"] and (.["peer device"] | contains("0x0002c90300000301")) and
    .["peer library libibverbs.so.1"] == .["library libibverbs.so.1"]' out/report.json
  ibconform check out/captures/cm.connect.as_the_active_side.pcap
  [[ -z $(ls journals) ]]
}

@test "the cm tests do not apply where the tester's own CM takes their messages" {
  run on_subnet 'stdbuf -oL rping -s -a host1 -d >listening 2>&1 &
    until grep -q rdma_listen listening; do kill -0 $!; sleep 0.1; done
    judge "$AGENT" --filter cm.connect.as_the_active_side || true
    kill $!'
  expect 0 "no test applies"
  jq -e '.tests[0].message | contains("unload the module ib_cm")' out/report.json
}

@test "a peer that is cut off leaves its group by itself, and the run stops" {
  write_cutter
  run on_subnet 'state >before
    judge "python3 cut.py last \"saquery --smkey 1 MCMR | grep c903:0:301 >held\" | $AGENT" \
      --filter sa.leave.full_members_are_counted --filter verbs.peer.rdma || echo "status $?"
    state >after
    mv out cut
    judge "$AGENT" --filter verbs.peer.rdma'
  expect 0 "status 2"
  expect 0 "undid what an earlier run had left through the peer's ibconform0:1"
  [[ -s held ]]
  diff before after
  jq -e '(.stopped | contains("the peer was lost")) and
    [.tests[].verdict] == ["error"]' cut/report.json
}

@test "a peer that dies in the last test is accused of nothing, and the run is not green" {
  write_cutter
  run on_subnet 'judge "python3 cut.py agent true | $AGENT" --filter mad.retry.3_times'
  expect 1 "the peer was lost: its command has ended"
  [[ $(verdicts out) == "mad.retry.3_times error" ]]
}

@test "a peer that cannot be used is refused with one line" {
  refuses "--peer requires --device or --wire" ibconform run --peer true
  refuses "no agent for an adapter: its command has ended" on_subnet 'judge true'
  refuses 'it said "Welcome' on_subnet 'judge "echo Welcome; cat >/dev/null"'
  refuses "does not answer as an agent" on_subnet 'judge cat'
  refuses "no RDMA device or port absent0" on_subnet 'judge "ibconform-agent absent0"'
  refuses "is the tester's own port" on_subnet 'judge "ibconform-agent ibconform0"'
  refuses "the peer's ibconform0:1 is not on the subnet under test" on_subnet 'judge \
    "ibconform fabric --topology star:6 --sm-host host4 --host host5 -- ibconform-agent ibconform0"'
}
