#!/usr/bin/env bats
# What a baseline pins, and that --write-baseline loses nothing.

load helpers
load results

# b.json gets one known failure of OpenSM, with all that a person might add.
annotated_baseline() {
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --out out --write-baseline b.json
  edit b.json '.owner = {team: ["QA"]} | .known[] += {reason: "byte order", ticket: {id: 7}}'
  cp b.json before.json
}

@test "a baseline pins a failure across seeds" {
  annotated_baseline
  local gate=(ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM")
  run "${gate[@]}" --seed 9 --baseline b.json --write-baseline b.json --fail-fast
  expect 0 "Nothing differs"
  diff before.json b.json

  run ibconform run --sm ibconform-sm --filter "$BROKEN_BY_OPENSM" --baseline b.json
  expect 1 "unexpected pass"
  sed -i 's/0x0700/0x0600/' b.json
  run "${gate[@]}" --baseline b.json
  expect 1 "changed"
}

@test "a baseline notices a new failure, and a test that no longer runs" {
  local tests=(--filter "$BROKEN_BY_OPENSM" --filter mad.retry.1_times)
  ibconform run "${tests[@]}" --write-baseline b.json
  edit b.json '.target = "sm:opensm"'
  run ibconform run --sm "$OPENSM" "${tests[@]}" --baseline b.json
  expect 1 "$BROKEN_BY_OPENSM: new fail"
  expect 1 "mad.retry.1_times: no longer runs"
}

@test "what people wrote is set aside while a test passes or does not apply, and comes back" {
  annotated_baseline
  mkdir other
  for verdict in pass not_applicable; do
    jq ".tests += [.tests[0] | .id = \"sm.info.by_lid\" | .verdict = \"pass\" | .findings = []] |
      .tests[0] += {verdict: \"$verdict\", findings: []}" out/report.json >other/report.json
    ibconform merge other --out joined --write-baseline b.json
    jq -e '.known == {} and .formerly_known[].ticket.id == 7' b.json
    ibconform merge other --out joined --baseline b.json
    run ibconform merge out --out joined --write-baseline b.json
    diff <(jq 'del(.passing)' before.json) <(jq 'del(.passing)' b.json)
  done
}

@test "another target, or a capture, may not write to it" {
  annotated_baseline
  refuses 'other roles' ibconform run --filter "$BROKEN_BY_OPENSM" --write-baseline b.json
  refuses 'other roles' ibconform check out/captures/*.pcap --write-baseline b.json
  cmp before.json b.json
}

@test "entries stay when their library or their profile is forgotten" {
  annotated_baseline
  edit b.json '.passing += ["vendor.a.passes"] |
    .known += (first(.known[]) | {"vendor.a.fails": ., "sm.settings.lmc_1": ., "sm.gone.test": .})'
  printf 'schema = 1\n' >bare.toml
  ibconform run --sm ibconform-sm --profile bare.toml --filter sa.records.node \
    --filter sm.settings.lmc_1 --write-baseline b.json
  jq -e '.known | .["vendor.a.fails"].reason and .["sm.settings.lmc_1"].reason' b.json
  jq -e '.passing == ["sa.records.node", "vendor.a.passes"] and .formerly_known["sm.gone.test"].reason' b.json
}

@test "commands that write one baseline at once lose no entry" {
  local writers=()
  ibconform run --filter sm.info.by_lid --out out
  for i in {1..8}; do
    mkdir "part$i"
    jq ".tests[0].id = \"area$i.a.b\"" out/report.json >"part$i/report.json"
    ibconform merge "part$i" --out "part$i" --write-baseline b.json &
    writers+=($!)
  done
  wait "${writers[@]}"
  jq -e '.passing | length == 8' b.json
}

@test "a reason that is written during a run is kept" {
  annotated_baseline
  fake_sm sm "sed -i 's/byte order/found meanwhile/' '$PWD/b.json'; exec '$OPENSM' \"\$@\""
  ibconform run --sm ./sm --profile opensm --filter sm.info.by_lid --write-baseline b.json
  grep -q 'found meanwhile' b.json
}

@test "a baseline keeps its mode, and a link to it stays a link, also before it is there" {
  ibconform run --filter sm.info.by_lid --out out
  ln -s b.json link.json
  ibconform merge out --out out --write-baseline link.json
  chmod 640 b.json
  ibconform merge out --out out --write-baseline link.json
  [[ -L link.json && -s b.json && $(stat -c %a b.json) == 640 ]]
}

@test "a baseline holds where only the grade differs" {
  annotated_baseline
  edit b.json 'del(.grading) | .known[].verdict = "warn"'
  ibconform merge out --out joined --baseline b.json
  jq -e '.tests[0] | .verdict == "fail" and .change == "none"' joined/report.json
  is_green joined

  edit b.json '.known[] += {verdict: "inconclusive", checks: ["this did not hold: " +
    "STANDBY to a master gets the invalid-field status (0x0700 (request denied))"]}'
  ibconform merge out --out joined --baseline b.json
  sed -i 's/0x0700/0x0600/' b.json
  run ibconform merge out --out joined --baseline b.json
  expect 1 "changed"
}

@test "a withdrawn check is no unexpected pass, until the baseline is of this grading" {
  annotated_baseline
  edit b.json '.known["sa.features.versions"] =
    {verdict: "fail", checks: ["its response time can be met and waited for"]}'
  run ibconform run --sm "$OPENSM" --filter sa.features.versions --baseline b.json
  expect 1 "unexpected pass"

  edit b.json 'del(.grading)'
  ibconform merge out --out joined --baseline b.json --write-baseline b.json
  ibconform run --sm "$OPENSM" --filter sa.features.versions --filter "$BROKEN_BY_OPENSM" \
    --baseline b.json --write-baseline b.json
  jq -e '.grading == 2 and .passing == ["sa.features.versions"]' b.json
}

@test "known results are grouped by their cause, which a new baseline keeps" {
  annotated_baseline
  edit b.json '.known[].cause = "A <b>status</b> is not shifted"'
  run ibconform merge out --out joined --baseline b.json --write-baseline b.json
  jq -e '.known[].cause' b.json
  jq -e '.tests[0].cause == "A <b>status</b> is not shifted"' joined/report.json
  grep -F '| A &#60;b&#62;status&#60;&#47;b&#62; is not shifted | 1 fail |' joined/summary.md
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --baseline b.json
  expect 0 $'Known, by cause:\n  A <b>status</b> is not shifted (1 fail)'

  sed -i 's/0x0700/0x0600/' b.json
  run ibconform merge out --out joined --baseline b.json
  jq -e '.tests[0] | has("cause") | not' joined/report.json
}
