#!/usr/bin/env bats
# The hardware target, on a simulated subnet behind the libibumad bridge.
# shellcheck disable=SC2016  # Scripts are expanded on the subnet

load ../conformance/cli/helpers.bash
export OPENSM=$BATS_TEST_DIRNAME/../build/tools/usr/sbin/opensm

# on_subnet SCRIPT [OPTION...] runs a script on the tester's host. In it, `judge` runs the target,
# `state` prints all that a run must leave as it was, and `errors` the counters that must not rise.
on_subnet() {
  local prelude='
    judge() { ibconform run --device ibconform0 --exclude "verbs.*" "$@"; }
    state() {
      for table in MCMR SR IIR; do saquery --smkey 1 $table; done
      for lid in 1 2 3 4 5 6 7; do
        for table in portinfo pkeys sl2vl vlarb; do smpquery $table $lid 1; done
      done | grep -v Violations
      dump_fts
    }
    errors() {
      for lid in 1 2 3 4 5 6 7; do smpquery portinfo $lid | grep Violations; done
      ibqueryerrors --data --threshold-file /dev/null | grep -oE "\[\w*(Err|Discard|Dropped)\w* == [0-9]+" || true
    }
    # kill_when CONDITION ARGUMENT... kills a run while the condition holds.
    kill_when() {
      mkdir -p killed
      TMPDIR=$PWD/killed ibconform run --device ibconform0 --lab lab.toml "${@:2}" >/dev/null &
      until eval "$1"; do kill -0 $!; done
      kill -KILL $! $(cat /proc/$!/task/*/children)
      wait $! || true
    }'
  IBCONFORM_JOURNALS=$PWD/journals \
    ibconform fabric --topology "${TOPOLOGY:-$BATS_TEST_DIRNAME/lab.topo}" --host tester "${@:2}" -- bash -ec "$prelude; $1"
}

lab() { lab_at 20000 "$@"; }
lab_at() { printf '%s\n' 'schema = 1' "mads_per_second = $1" "${@:2}" >lab.toml; }

count() { jq "[.tests[] | select(.verdict == \"$1\")] | length" out/report.json; }

@test "the reference passes, is sent no SMP but Get, and is left as it was" {
  lab 'peers = ["ibconform0:2"]' 'sa_key = "0x1"' 'may_change = ["neighbour"]'
  on_subnet '(state; errors) >before; judge --lab lab.toml --out out; (state; errors) >after' --pcap all.pcap
  diff before after
  (($(count pass) > 250 && $(count warn) == 0))
  jq -e '.facts | .device and .firmware and .kernel and (.sm | contains("\"sm\""))' out/report.json
  jq -e '.facts["library libibumad.so.3"] | test("^3[.0-9]+, sha256:[0-9a-f]{64}$")' out/report.json
  [[ -z $(ls journals) ]]
  # Once the subnet is up, the SM sets only SwitchInfo and multicast tables, for the tester's groups.
  tshark -r all.pcap -T fields -einfiniband.mad.{mgmtclass,method,attributeid} >mads 2>/dev/null
  sed '1,/^0x03/d' mads | sort -u >seen
  grep -qP '^0x81\t0x01' seen
  run grep -P '^0x(81|01|04)\t0x02\t(?!0x0012|0x001b)' seen
  expect 1 ""
  # Trap 144 tells that the SM has come or gone.
  [[ -z $(tshark -r all.pcap -Y 'infiniband.mad.method == 5 && infiniband.notice.trapnumberdeviceid != 144' 2>/dev/null) ]]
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

@test "the next run takes back what a killed one has left, also through a port that it does not use" {
  lab_at 100 'peers = ["ibconform0:2"]' 'sa_key = 1'
  run on_subnet 'state >before
    kill_when "saquery SR | grep -c ibconform | grep -qx 3" --filter "sa.mask.service_*"
    stat -c %a journals journals/*.simulated-????? | sort -u >modes
    judge --filter sma.get.node_info_on_local
    state >after'
  expect 0 "undid what an earlier run had left through ibconform0:2"
  diff before after
  [[ $(xargs <modes) == "600 700" && -z $(ls journals) ]]
}

@test "the next run takes back a killed one's M_Key, and leaves what has changed since" {
  lab 'host = "neighbour"' 'may_change = ["neighbour"]'
  on_subnet 'neighbour() { smpquery -y 0x1bc0ffee -K portinfo -D 0,1,3; }
    kill_when "neighbour | grep -q \"MkeyLeasePeriod:\.*[1-9]\"" --allow-changes --filter sma.mkey.lease_on_host
    ibportstate -y 0x1bc0ffee -D 0,1,3 1 lid 77 >/dev/null
    judge --filter sma.get.node_info_on_local
    neighbour >after'
  grep -x 'Mkey:\.*0x0*' after
  grep -x 'MkeyLeasePeriod:\.*0' after
  grep -x 'Lid:\.*77' after
}

@test "a journal is replayed on no other subnet" {
  lab_at 100 'peers = ["ibconform0:2"]' 'sa_key = 1'
  on_subnet 'kill_when "saquery SR | grep -q ibconform" --filter "sa.mask.service_*"'
  # Not the draft, which is there too if the run was killed in the middle of a write.
  mkdir kept
  cp journals/*.simulated-????? kept
  run on_subnet 'judge --filter sma.get.node_info_on_local'
  expect 0 pass
  [[ $output != *"earlier run"* ]]
  # As if the adapter had been cabled to another subnet: another port is where the SM's was.
  sed 's/near"\[1/near"[3/; t; s/near"\[3/near"[1/; s/"sm"\[/"neighbour"[/; t; s/"neighbour"\[/"sm"[/' \
    "$BATS_TEST_DIRNAME/lab.topo" >other.topo
  TOPOLOGY=other.topo run on_subnet 'for old in kept/*; do name=${old#*/}; cp $old "journals/${name%-*}-$IBCONFORM_BRIDGE"; done
    judge --lab lab.toml --filter sma.get.node_info_on_local' --pcap all.pcap
  expect 0 "does not answer where it was then"
  [[ -z $(tshark -r all.pcap -Y 'infiniband.mad.method == 0x15' 2>/dev/null) ]]
}

@test "no output has a key, whether the lab names it or the subnet shows it" {
  lab 'sa_key = "0x7a11c0de5afe9d42"' 'peers = ["ibconform0:2"]'
  on_subnet 'judge --lab lab.toml --out out --all-captures -v --filter "sma.get.port_info*" \
    --filter "sa.records.*" --exclude sa.records.sm --filter "sa.header.*" \
    --filter sa.multipath.header >said' \
    --set sa_key=0x7a11c0de5afe9d42 --set m_key=0x5ec2e7c0ffee4b31 --set sm_key=0x3c9d17e6b2a45f08
  verdicts out | grep -x 'sa.header.wrong_key_dropped pass'
  # The ends of each key, of the SA's key inverted, and of each in reverse.
  local parts='7a11c0de|5afe9d42|85ee3f21|5ec2e7c0|3c9d17e6|dec0117a|c0e7c25e|e6179d3c'
  cat out/captures/* | od -An -v -tx1 | tr -d ' \n' >bytes
  grep -q 57a1 bytes
  run grep -rliE "$parts" bytes said out
  expect 1 ""
  for capture in out/captures/*.pcap; do ibconform check "$capture"; done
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
  lab_at 30 'peers = ["ibconform0:2"]' 'sa_key = 1'
  on_subnet 'judge --lab lab.toml --filter sa.mask.member_q_key --filter sa.records.link --out out &
    until saquery -g | grep -q 1bc0; do kill -0 $!; done
    ibportstate -D 0,1 3 disable >/dev/null
    wait $! || true'
  verdicts out | grep -x 'sa.records.link inconclusive'
}

@test "a lock keeps a second run off the port" {
  lab_at 5
  run on_subnet 'ibconform run --device ibconform0 --lab lab.toml >/dev/null 2>&1 &
    until [[ -d journals ]]; do kill -0 $!; done
    HOME=/ TMPDIR=/var/tmp IBCONFORM_JOURNALS=other judge'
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
  for line in 'm_key = 0xfedcba9876543210' 'm_key = 18364758544493064720' '0xfedcba9876543210 = 1'; do
    lab "$line"
    run ibconform run --device none --lab lab.toml
    expect_refusal lab.toml:3:
    [[ $output != *fedcba* && $output != *183647* ]]
  done
  lab
  run ibconform run --device none --lab lab.toml --allow-changes
  expect_refusal "--allow-changes needs a lab profile that names nodes"
  lab 'may_change = ["nobody"]'
  run on_subnet 'judge --lab lab.toml'
  expect_refusal "in the lab profile"
  run ibconform run --device none --lab "$BATS_TEST_DIRNAME/labs/example.toml"
  expect_refusal "there is no device none"
}
