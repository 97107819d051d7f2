#!/usr/bin/env bats
# The hardware target, on a simulated subnet behind the libibumad bridge.
# shellcheck disable=SC2016  # Scripts are expanded on the subnet

load ../conformance/cli/helpers.bash
export OPENSM=$BATS_TEST_DIRNAME/../build/tools/usr/sbin/opensm

# on_subnet SCRIPT [OPTION...] runs a script on the tester's host. In it, `judge` runs the target,
# and `state` prints all that a run must leave as it was.
on_subnet() {
  local prelude='
    judge() { ibconform run --device ibconform0 "$@"; }
    state() {
      for table in MCMR SR IIR; do saquery --smkey 1 $table; done
      for lid in 1 2 3 4 5 6 7; do
        for table in portinfo pkeys sl2vl vlarb; do smpquery $table $lid 1; done
      done | grep -v Violations
      dump_fts
    }'
  ibconform fabric --topology "$BATS_TEST_DIRNAME/lab.topo" --host tester "${@:2}" -- bash -ec "$prelude; $1"
}

lab() { lab_at 20000 "$@"; }
lab_at() { printf '%s\n' 'schema = 1' "mads_per_second = $1" "${@:2}" >lab.toml; }

count() { jq "[.tests[] | select(.verdict == \"$1\")] | length" out/report.json; }

@test "the reference passes, is sent no SMP but Get, and is left as it was" {
  lab 'peers = ["ibconform0:2"]' 'sa_key = "0x1"' 'may_change = ["neighbour"]'
  on_subnet 'state >before; judge --lab lab.toml --out out; state >after' --pcap all.pcap
  diff before after
  (($(count pass) > 250 && $(count warn) == 0))
  jq -e '.facts | .device and .firmware and .kernel and (.sm | contains("\"sm\""))' out/report.json
  # Once the subnet is up, the SM sets only SwitchInfo and multicast tables, for the tester's groups.
  tshark -r all.pcap -T fields -einfiniband.mad.{mgmtclass,method,attributeid} >mads 2>/dev/null
  sed '1,/^0x03/d' mads | sort -u >seen
  grep -qP '^0x81\t0x01' seen
  run grep -P '^0x(81|01|04)\t0x02\t(?!0x0012|0x001b)' seen
  expect 1 ""
}

@test "OpenSM gets the verdicts that it gets on a subnet of its own" {
  lab 'peers = ["ibconform0:2"]' 'sa_key = "0x1"'
  on_subnet 'judge --lab lab.toml --out out >/dev/null || true' --sm "$OPENSM"
  jq -r --slurpfile own "$BATS_TEST_DIRNAME/../ci/baselines/opensm.json" '.tests[] |
    select(.verdict != "not_applicable" and .verdict != ($own[0].known[.id].verdict // "pass")) |
    .id + ": " + .message' out/report.json >differences
  diff /dev/null differences
  (($(count fail) > 10))
}

@test "a limited member, on a subnet with partitions and M_Keys, accuses nobody" {
  lab 'm_key = "0xfedcba9876543210"' 'switch = "far"' 'host = "stranger"'
  on_subnet 'judge --lab lab.toml --out out' --set m_key=0xfedcba9876543210 --set m_key_protection=2 \
    --set 'partitions=Default=0x7fff: ALL=limited, SELF=full;'
  (($(count pass) > 80 && $(count warn) == 0))
}

@test "changes go only to the nodes that are named, and are undone" {
  lab 'host = "neighbour"' 'may_change = ["neighbour"]'
  on_subnet 'state >before
    judge --lab lab.toml --allow-changes --filter "sma.*" --exclude "*.lease*" --out out
    state >after'
  diff before after
  verdicts out | grep -x 'sma.writable.gid_prefix_on_host pass'
  verdicts out | grep -x 'sma.mkey.level_2_on_host pass'
  verdicts out | grep -x 'sma.traps.bad_m_key_on_host pass'
  verdicts out | grep -x 'sma.writable.gid_prefix_on_switch not_applicable'
}

# interrupt CONDITION ARGUMENTS presses Ctrl-C while the condition holds.
interrupt() {
  on_subnet 'state >before
    ibconform run --device ibconform0 --lab lab.toml '"$2"' &
    until '"$1"'; do kill -0 $!; done
    kill -TERM $!
    wait $! || echo $? >status
    state >after'
  diff before after
  [[ $(<status) == 143 ]]
}

@test "an interrupted run takes back its joins, subscriptions and services" {
  lab_at 100 'peers = ["ibconform0:2"]' 'sa_key = 1'
  interrupt 'saquery -g | grep -q 1bc0' '--filter sa.mask.member_q_key'
  interrupt 'saquery --smkey 1 IIR | grep -q Subscriber' '--filter events.identity.*'
  interrupt 'saquery SR | grep -q ibconform' '--filter sa.mask.service_*'
}

@test "an interrupted run takes back the M_Key that it has set" {
  lab 'host = "neighbour"' 'may_change = ["neighbour"]'
  interrupt 'smpquery -t 50 portinfo -D 0,1,3 | grep -q "MkeyLeasePeriod:\.*[1-9]"' \
    '--allow-changes --filter sma.mkey.lease_on_host'
}

@test "what cannot be taken back is told, and is in the report" {
  lab_at 100 'peers = ["ibconform0:2"]' 'sa_key = 1'
  run on_subnet 'ibconform run --device ibconform0 --lab lab.toml --filter sa.mask.member_q_key --out out &
    until saquery -g | grep -q 1bc0; do kill -0 $!; done
    SIM_HOST=sm ibportstate -D 0,1 2 disable >/dev/null
    kill -TERM $!
    wait $!'
  expect 143 "could not clean up: ibconform0:1 is down"
  jq -e '.stopped | contains("could not clean up")' out/report.json
  run ibconform merge out --out joined
  expect 1 "could not clean up"
}

@test "a subnet that changes during the run makes a failure inconclusive" {
  lab_at 100 'peers = ["ibconform0:2"]' 'sa_key = 1'
  on_subnet 'judge --lab lab.toml --filter sa.mask.member_q_key --filter sa.records.link --out out &
    until saquery -g | grep -q 1bc0; do kill -0 $!; done
    ibportstate -D 0,1 3 disable >/dev/null
    wait $! || true'
  verdicts out | grep -x 'sa.records.link inconclusive'
}

@test "a lock keeps a second run off the port" {
  lab_at 5
  run on_subnet 'ibconform run --device ibconform0 --lab lab.toml >/dev/null 2>&1 &
    until grep -q @ibconform/ /proc/net/unix; do kill -0 $!; done
    judge'
  expect_refusal "another run is using ibconform0:1"
}

@test "what keeps a run from starting is told in one line" {
  run on_subnet 'ibconform run --device mlx5_9'
  expect_refusal "there is no device mlx5_9; this machine has ibconform0"
  run on_subnet 'ibconform run --device ibconform0:3'
  expect_refusal "ibconform0 has no adapter port 3"
  run on_subnet judge --sm none
  expect_refusal "ibconform0:1 has a link, but no SM has made it Active"
  run on_subnet 'ibportstate -D 0,1,4 2 disable >/dev/null; ibconform run --device ibconform0:2'
  expect_refusal "ibconform0:2 is down"
  run on_subnet 'ibportstate -D 0,1 1 disable >/dev/null; judge'
  expect_refusal "no SM answers ibconform0:1 at LID 0x1"
}

@test "a bad lab profile is told with its line" {
  lab 'may_chagne = []'
  run ibconform run --device none --lab lab.toml
  expect_refusal "lab.toml:3: unknown key 'may_chagne'"
  lab 'm_key = "0x1z"'
  run ibconform run --device none --lab lab.toml
  expect_refusal "lab.toml:3: expected a number"
  lab
  run ibconform run --device none --lab lab.toml --allow-changes
  expect_refusal "--allow-changes needs a lab profile that names nodes"
  lab 'may_change = ["nobody"]'
  run on_subnet 'judge --lab lab.toml'
  expect_refusal "in the lab profile"
  run ibconform run --device none --lab "$BATS_TEST_DIRNAME/labs/example.toml"
  expect_refusal "there is no device none"
}
