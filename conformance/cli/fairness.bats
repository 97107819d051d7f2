#!/usr/bin/env bats
# What keeps us from accusing a correct stack: evidence for each rule, and stacks unlike ours.

load helpers

@test "each rule has sources, and a mandatory one has the evidence for it" {
  ibconform list --json >list.json
  run jq -c '[.requirements[] | select(.sources == [] or
    any(.sources[]; .origin == "" or .says == "" or (.where | test("^RFC [0-9]+ |@.+ .+:[1-9]") | not))) |
    .id]' list.json
  expect 0 "[]"
  run jq -c '[.requirements[] | select(.mandatory) | select(any(.sources[]; .kind != "behaviour") or
    (any(.sources[]; .demands) and ([.sources[].origin] | unique | length) > 1) | not) | .id]' list.json
  expect 0 "[]"
  jq -e 'any(.requirements[]; .mandatory)' list.json
}

@test "each check of a test with several rules names its own" {
  IBCONFORM_CHECK_LOG=checks ibconform run
  (($(wc -l <checks) > 5000))
  run awk -F '\t' '$3 == "-" { print $2, $5 }' checks
  [[ $status == 0 && -z $output ]] || { sort -u <<<"$output" && false; }
}

@test "no correct variant gets a fail" {
  local variants
  mapfile -t variants < <(ibconform run --variant '?' 2>&1 | awk '/^  / { print $1 }')
  ((${#variants[@]} > 20))
  for variant in "${variants[@]}"; do
    ibconform run --variant "$variant" --out out >said || true
    run jq -r '.stopped // empty, (.tests[] | select(.verdict == "fail" or .verdict == "error").id)' out/report.json
    echo "$variant: $output"
    [[ $status == 0 && -z $output && $(verdicts out | grep -c pass) -gt 100 ]]
  done
}
