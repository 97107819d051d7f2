#!/usr/bin/env bats
# `ibconform explore`, and `merge` of what it finds, as a maintainer of an SM would use them.
load helpers

BASELINE=$BATS_TEST_DIRNAME/../../ci/baselines/opensm.json

explore() { ibconform explore --world subnet "$@"; }

# baseline_without TEST writes a baseline of OpenSM that does not know the defect of that test.
baseline_without() { jq "del(.known[\"$1\"])" "$BASELINE" >baseline.json; }

# A history as a person would write it. OpenSM does not give the alias back.
alias_and_reboot() {
  jq '{schema: 1, world: "subnet", seed: 1, excuses: (.known | keys - ["sa.alias.after_a_reboot"]),
       actions: [{kind: "alias"}, {kind: "unplug", arguments: {host: 5}}, {kind: "reboot"}]}' \
    "$BASELINE" >case.json
}

@test "the reference is clean, a seed fixes the histories, and nothing is written" {
  run explore --histories 3 --seed 7
  expect 0 'reference: nothing new in '
  local first=${output% (*}
  run explore --histories 3 --seed 7
  [[ ${output% (*} == "$first" && $first == *' of 3 histories' && $(ls) == tmp ]]
}

@test "a correct SM that is unlike ours is not accused" {
  for variant in late busy redirect hold-off other-lids no-multicast no-optional-records; do
    run explore --variant $variant --histories 2
    expect 0 'nothing new'
  done
}

@test "OpenSM is green with its baseline, and red without" {
  run explore --sm "$OPENSM" --baseline "$BASELINE" --histories 2
  expect 0 'sm:opensm: nothing new'
  run explore --sm "$OPENSM" --histories 2
  expect 1 'after 0 actions'
}

@test "a defect is shrunk, shown as steps, saved with its capture, and replayed" {
  baseline_without sa.delivery.not_to_a_send_only_member
  mkdir found
  echo earlier >found/explore-1.json
  run explore --sm "$OPENSM" --baseline baseline.json --out found
  expect 1 'after 2 actions: a packet reaches no send-only member'
  expect 1 ' joins '
  expect 1 '--replay found/explore-1-2.json'
  [[ $(<found/explore-1.json) == earlier && -s found/explore-1-2.pcap && -s found/explore-1-2.log ]]
  jq -e '.findings[0].cause == "a packet reaches no send-only member, after join"' found/exploration.json

  run ibconform explore --sm "$OPENSM" --replay found/explore-1-2.json
  expect 1 'a packet reaches no send-only member'
  run ibconform explore --sm "$OPENSM" --replay found/explore-1-2.json --baseline "$BASELINE"
  expect 0 'passed 2 actions'
  run ibconform explore --replay found/explore-1-2.json
  expect 0 'reference passed 2 actions'
}

@test "a baseline knows a cause only with just its kinds of action" {
  alias_and_reboot
  local symptom='a port has each alias that the SA lists'
  replay_knowing() {
    jq -n --arg cause "$1" '{schema: 1, known: {}, passing: [], explored: {($cause): {}}}' >known.json
    run ibconform explore --sm "$OPENSM" --replay case.json --baseline known.json
  }
  replay_knowing "$symptom, after alias + reboot"
  expect 0 'The baseline knows this defect'
  replay_knowing "$symptom, after alias"
  expect 1 "FAIL after 2 actions: $symptom"
}

@test "causes are added to a baseline, which keeps the rest and then lets the search go on" {
  baseline_without sa.records.pkey
  run explore --sm "$OPENSM" --baseline baseline.json --write-baseline baseline.json --histories 1
  expect 1 '1 new defect'
  jq -e --slurpfile old "$BASELINE" '(.explored | length) == 1 and .passing == $old[0].passing' baseline.json
  run explore --sm "$OPENSM" --baseline baseline.json --histories 1
  expect 0 'nothing new in 150 actions'
  run ibconform run --sm "$OPENSM" --baseline baseline.json --filter sm.info.act_count_rises
  expect 0 '1 pass'
}

@test "shards draw different histories, and merge keeps one case for each defect" {
  for shard in 1 2; do
    explore --histories 2 --shard $shard/2 --out clean$shard
    run explore --sm "$OPENSM" --shard $shard/2 --out found$shard
  done
  explore --histories 4 --out whole
  run ibconform merge clean1 clean2 --out clean
  expect 0 "nothing new in $(jq .actions whole/exploration.json) actions of 4 histories"

  run ibconform merge found1 found2 --out found
  expect 1 '1 new defect'
  run ibconform explore --sm "$OPENSM" --replay "found/$(jq -r '.findings[0].file' found/exploration.json)"
  expect 1 'after 0 actions'

  refuses 'shard 2/2 of seed 1 is missing' ibconform merge clean1 --out clean
  [[ ! -e clean/exploration.json ]]
  refuses 'is there twice' ibconform merge clean1 clean1 clean2 --out clean
  refuses 'has explored sm:opensm' ibconform merge clean1 found2 --out clean
  jq '.findings[0].file = "../case.json"' found2/exploration.json >found1/exploration.json
  refuses 'with no folder' ibconform merge found1 --out found
}

@test "an SM that ends is a finding" {
  alias_and_reboot
  fake_sm once "case \"\$*\" in */sm2/*) exit 3 ;; esac; exec '$OPENSM' \"\$@\""
  jq '.actions = [{kind: "restart-sm"}]' case.json >restart.json
  run ibconform explore --sm ./once --profile opensm --replay restart.json
  expect 1 'FAIL after 1 action: the SM keeps running'
}

@test "wrong usage and an SM that cannot start are refused" {
  refuses 'at least 1' ibconform explore --seconds 0
  refuses 'excludes' ibconform explore --replay case.json --seed 2
  refuses 'there is no world mars' ibconform explore --world mars
  refuses 'other roles' ibconform explore --baseline "$BASELINE"
  refuses 'would overwrite' ibconform explore --baseline o/exploration.json --out o
  fake_sm quitter 'echo no licence; exit 3'
  run ibconform explore --sm ./quitter
  expect 2 'cannot start ./quitter'
}

@test "a damaged history is refused with one line, and one from another editor is read" {
  alias_and_reboot
  refused() {
    jq "$1" case.json >damaged.json
    refuses "$2" ibconform explore --replay damaged.json
  }
  refused '.schema = 2' 'damaged.json: not a usable history: it has schema 2'
  refused '.world = "mars"' 'there is no world "mars"'
  refused '.seed = -1' '"seed" must be a whole number'
  refused 'del(.actions)' '"actions" must be a list'
  refused '.actions[1].kind = "melt"' 'action 2: there is no kind of action "melt"'
  refused '.actions[1].arguments.host = 9' '"host" must be a number from 0 to 8'
  refused '.setup.colour = 1' 'there is no parameter "colour"'
  refused '.actions = [range(10001) | {kind: "wait"}]' 'more than 10000 actions'
  refused '{schema, messages: []}' 'it is a case of'

  { printf '\xEF\xBB\xBF' && sed 's/$/\r/' case.json; } >windows.json
  run ibconform explore --replay windows.json
  expect 0 'reference passed 2 actions; 1 could not be carried out'
}

@test "each defect that a history steers around has its written test" {
  grep -oP '"\K[a-z]+\.[a-z_0-9.]+(?=")' "$BATS_TEST_DIRNAME/../explorer/subnet/excuses.h" >excusable
  ibconform list --ids >ids
  [[ -s excusable ]]
  run grep -vxFf ids excusable
  expect 1 ''
}

@test "Ctrl-C ends the search and its SM, and merge does not take it for whole" {
  run interrupted ibconform explore --sm "$OPENSM" --baseline "$BASELINE" --out cut
  expect 130 interrupted
  run ibconform merge cut --out merged
  expect 1 'cut is incomplete'
}
