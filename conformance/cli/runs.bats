#!/usr/bin/env bats
# `ibconform run`: its reports and seeds.

load helpers
load results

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
# sends are RPC, and that a byte of data with its padding is an EtherType. None is a fault of the packet.
@test "tshark finds nothing malformed in the traffic of the driver, the transport and the CM" {
  ibconform run --filter 'transport.re*' --filter 'transport.u*' --filter 'cm.connect.*' \
    --filter 'cm.sidr.*' --filter 'mthca.trap.*' --filter 'verbs.peer.*' --all-captures --out out
  mergecap -a -w all.pcapng out/captures/*.pcap
  tshark -r all.pcapng --disable-protocol rpcordma --disable-heuristic eth_over_ib >decoded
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

@test "a folder that is used again keeps no capture of the earlier run, and all else" {
  ibconform run --filter 'sm.info.by_*' --all-captures --out out
  ibconform merge out --out joined
  touch out/captures/mine.pcap
  ibconform run --filter sm.info.by_lid --all-captures --out out
  ibconform merge out --out joined
  ibconform merge out --out out
  for folder in out joined; do [[ $(cd $folder/captures && echo *) == 'mine.pcap sm.info.by_lid.pcap' ]]; done
}

@test "targets stand side by side, and foreign text stays text" {
  ibconform run --filter "$BROKEN_BY_OPENSM" --out ours
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --out theirs
  sed -i 's|"host0"|"<script>\\u001b[2J"|' theirs/report.json
  run ibconform merge ours theirs --out both
  expect 1 "sm:opensm: 1 test: 1 fail"
  grep -q '>pass</b><b class="fail' both/report.html
  grep -qF '&lt;script&gt;\x1b' both/report.html
  [[ -s both/2/captures/$BROKEN_BY_OPENSM.pcap ]]
  run grep -rE $'<script|\e' both/report.html both/2/junit.xml
  expect 1 ""
}

@test "the report and both summaries tell what ran" {
  local plugin=$BATS_FILE_TMPDIR/mine.so hash
  cp "$(dirname "$(command -v ibconform)")/../lib/ibconform/ipoib-reference.so" "$plugin"
  hash=sha256:$(sha256sum <"$plugin" | cut -d' ' -f1)
  run ibconform run --ipoib-plugin "$plugin" --filter ipoib.arp.request --out out
  expect 0 "ipoib-plugin: $hash"
  for report in report.json report.html summary.md; do grep -qF "$hash" out/$report; done
}

@test "many facts of one kind are counted on the terminal, and listed in the reports" {
  ibconform run --filter sm.info.by_lid --out out
  edit out/report.json '.facts = ([range(30) | {"module m\(.)": "sha256:\(.)"}] | add) + {kernel: "6.1"}'
  run ibconform merge out --out out
  expect 0 $'kernel: 6.1\nThe reports of --out also name each module (30).'
  [[ $(grep -c sha256: out/summary.md) == 30 ]]
}

@test "an SM is told how many tests its profile costs it" {
  printf 'schema = 1\n' >bare.toml
  run ibconform run --sm ibconform-sm --profile bare.toml --out out --filter sa.records.node \
    --filter sm.settings.lmc_1 --filter sa.records.pkey --filter mad.retry.1_times
  local advice='2 tests did not run, since no profile tells how to give this SM'
  expect 0 "$advice: default_sa_key, lmc."
  grep "$advice.*--profile FILE" out/summary.md
}

@test "a number is decimal, also after zeros" {
  run ibconform run --filter sm.info.by_lid --seed 010
  expect 0 "seed 10)"
}

@test "a setting of 0 leaves out a switch of the profile" {
  fake_sm sm 'echo "given: $*."'
  run ibconform fabric --topology star:2 --sm ./sm --profile opensm --set qos=0 --set both_pkeys=1
  expect 2 "opensm.conf --allow_both_pkeys."
}

@test "osmtest passes against the reference" {
  ibconform fabric --topology fat-tree:4,2 -- \
    sh -c 'osmtest -f c; osmtest -f v; osmtest -f q; osmtest -f m; osmtest -f s' >log 2>&1
  [[ $(grep -c 'OSMTEST: TEST .* PASS' log) == 5 ]]
}

@test "each requirement has a test or a reason, and each test has a good id" {
  ibconform list --json >list.json
  run jq -c '[.requirements[] | select((.tests == []) == (.untested == "") or .evidence == "") | .id]' list.json
  expect 0 "[]"
  jq -e '.requirements | map({(.id): .watched}) | add |
    .["transport.crcs"] and .["ipoib.plugin-keeps-running"] and (.["sm.act-count-rises"] | not)' list.json
  local areas='mad|smi|rmpp|sma|pma|sm|sa|events|cm|transport|verbs|mthca|ipoib'
  run jq -c "[.tests[].id | select(test(\"^($areas)[.][a-z0-9_]+[.][a-z0-9_]+$\") | not)]" list.json
  expect 0 "[]"
}
