#!/usr/bin/env bats
# `ibconform run`: its reports, seeds, baselines and refusals.

load helpers

@test "a run writes its reports" {
  run ibconform run --filter "$PASSING" --seed 7 --out out
  expect 0 "seed 7"
  jq -e '.schema == 1 and .seed == 7 and .target == "reference" and (.tests | length > 1 and
    all(.verdict == "pass" and has("derived") and has("message") and has("seconds") and
        (.requirements | length > 0)))' out/report.json
  grep -q 'failures="0"' out/junit.xml
  [[ ! -e out/captures ]]
}

@test "one seed gives the same captures, whatever the number of jobs" {
  local tests=(--filter 'events.*' --filter 'rmpp.receive.*' --filter 'sm.change.*' --all-captures)
  ibconform run "${tests[@]}" --seed 5 -j 1 --out a
  ibconform run "${tests[@]}" --seed 5 -j 3 --out b
  ibconform run "${tests[@]}" --seed 6 --out c
  diff -r a/captures b/captures
  run diff -rq a/captures c/captures
  expect 1 differ
}

@test "tshark decodes a capture" {
  ibconform run --filter 'sm.info.by_lid' --all-captures --out out
  tshark -r out/captures/sm.info.by_lid.pcap >decoded
  grep -q 'SubnGetResp(SMInfo)' decoded
  run grep -i malformed decoded
  expect 1 ""
}

# tshark 4.0 takes the 2 bytes of trap 259's DataValid for an IPv6 address, and guesses that short
# sends are RPC. Neither depends on what we send.
@test "tshark finds nothing malformed in the traffic of the driver, the transport and the CM" {
  ibconform run --filter 'transport.re*' --filter 'transport.u*' --filter 'cm.connect.*' \
    --filter 'cm.sidr.*' --filter 'mthca.trap.*' --filter 'verbs.peer.*' --all-captures --out out
  mergecap -a -w all.pcapng out/captures/*.pcap
  tshark -r all.pcapng --disable-protocol rpcordma >decoded
  for text in ConnectRequest DisconnectReply 'RDMA Read Response' 'UC Send' 'Fetch Add' SubnTrap; do
    grep -q "$text" decoded
  done
  run grep -i malformed decoded
  expect 1 ""
}

@test "a failure shows its rule, values and capture, and its replay command works" {
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --out out
  expect 1 "C14-38.1.1"
  expect 1 "expected  Status = 0x001c"
  expect 1 "actual    Status = 0x0700"
  expect 1 "out/captures/$BROKEN_BY_OPENSM.pcap"
  grep -q '<failure' out/junit.xml
  run sh -c "$(jq -r '.tests[0].replay' out/report.json)"
  expect 1 "fail: $BROKEN_BY_OPENSM"
}

@test "a run in which nothing applies does not succeed" {
  run ibconform run --sm "$OPENSM" --filter 'rmpp.*' -v
  expect 1 "the target has no MAD layer under test"
}

@test "a baseline pins a failure across seeds, and keeps its reason" {
  local gate=(ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM")
  run "${gate[@]}" --write-baseline b.json
  sed -i 's/"reason": ""/"reason": "byte order"/' b.json
  run "${gate[@]}" --seed 9 --baseline b.json --write-baseline b.json
  expect 0 "Nothing differs"
  grep -q '"reason": "byte order"' b.json

  run ibconform run --filter "$BROKEN_BY_OPENSM" --baseline b.json
  expect 1 "unexpected pass"
  sed -i 's/0x0700/0x0600/' b.json
  run "${gate[@]}" --baseline b.json
  expect 1 "changed"
}

@test "a baseline notices a new failure, a test that no longer runs, and an unknown id" {
  local tests=(--filter "$BROKEN_BY_OPENSM" --filter mad.retry.1_times)
  ibconform run "${tests[@]}" --write-baseline b.json
  jq '.passing += ["sm.gone.test"]' b.json >c.json
  run ibconform run --sm "$OPENSM" "${tests[@]}" --baseline c.json
  expect 1 "$BROKEN_BY_OPENSM: new fail"
  expect 1 "mad.retry.1_times: no longer runs"
  expect 1 "sm.gone.test: unknown id"
}

@test "shards together are the whole" {
  ibconform run --filter 'mad.*' --out whole
  for i in 1 2 3; do ibconform run --filter 'mad.*' --shard $i/3 --out "part$i"; done
  ibconform merge part3 part1 part2 --out joined
  diff <(verdicts whole) <(verdicts joined)
  run ibconform merge part1 part3 --out broken
  expect_refusal "shard 2/3 is missing"
}

@test "targets stand side by side, and foreign text stays text" {
  ibconform run --filter "$BROKEN_BY_OPENSM" --out ours
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --out theirs
  sed -i 's|"host0"|"<script>\\u001b[2J"|' theirs/report.json
  run ibconform merge ours theirs --out both
  expect 1 "sm:opensm: 1 test: 1 fail"
  grep -q '>pass</b><b class=fail' both/report.html
  grep -qF '&#60;script&#62;\x1b' both/report.html
  [[ -s both/2/captures/$BROKEN_BY_OPENSM.pcap ]]
  run grep -rE $'<script|\e' both/report.html both/2/junit.xml
  expect 1 ""
}

@test "osmtest passes against the reference" {
  ibconform fabric --topology fat-tree:4,2 -- \
    sh -c 'osmtest -f c; osmtest -f v; osmtest -f q; osmtest -f m; osmtest -f s' >log 2>&1
  [[ $(grep -c 'OSMTEST: TEST .* PASS' log) == 5 ]]
}

@test "wrong usage gets one line" {
  run ibconform run --frobnicate
  expect_refusal frobnicate
  run ibconform run --filter 'nothing.*'
  expect_refusal "no test matches"
  run ibconform run --seed -1
  expect_refusal seed
  run ibconform run --shard 0/2
  expect_refusal "from 1 to N"
  run ibconform run --sm no-such-sm
  expect_refusal "no such program"
  run ibconform
  expect_refusal "give a command"
}

@test "bad files get one line, and are left as they were" {
  echo '{"schema": 1, "known": ' | tee b.json >b.before
  run ibconform run --baseline b.json
  expect_refusal "b.json: not a usable baseline"
  run ibconform run --write-baseline b.json
  expect_refusal "b.json: not a usable baseline"
  cmp b.json b.before
  echo '{"schema": 2}' >b.json
  run ibconform run --baseline b.json
  expect_refusal "schema 2"
  printf 'schema = 1\n[settings]\ncolour.arguments = []\n' >p.toml
  run ibconform run --sm "$OPENSM" --profile p.toml
  expect_refusal "p.toml:3: unknown setting 'colour'"
  run ibconform run --out b.json/results
  expect_refusal "cannot make b.json/results"
}

@test "each requirement has a test or a reason, and each test has a good id" {
  ibconform list --json >list.json
  run jq -c '[.requirements[] | select((.tests == []) == (.untested == "") or .evidence == "") | .id]' list.json
  expect 0 "[]"
  local areas='mad|smi|rmpp|sma|pma|sm|sa|events|cm|transport|verbs|mthca|ipoib'
  run jq -c "[.tests[].id | select(test(\"^($areas)[.][a-z0-9_]+[.][a-z0-9_]+$\") | not)]" list.json
  expect 0 "[]"
}
