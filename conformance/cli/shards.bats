#!/usr/bin/env bats
# --shard, and `ibconform merge`.

load helpers
load results

@test "shards together are the whole" {
  ibconform run --filter 'mad.*' --out whole
  for i in 1 2 3; do ibconform run --filter 'mad.*' --shard $i/3 --out "part$i"; done
  ibconform merge part3 part1 part2 --out joined
  diff <(verdicts whole) <(verdicts joined)
  diff <(jq 'del(.tests)' whole/report.json) <(jq 'del(.tests)' joined/report.json)
  refuses "shard 2/3 is missing" ibconform merge part1 part3 --out broken
  refuses "given twice" ibconform merge part1 part1 part2 part3 --out broken
}

@test "a shard may be empty, and only the whole must have run a test" {
  for i in 1 2; do
    ibconform run --filter sm.info.by_lid --shard $i/2 --out "part$i"
    ibconform run --sm "$OPENSM" --filter mad.retry.1_times --shard $i/2 --out "idle$i"
  done
  ibconform merge part1 part2 --out joined --write-baseline b.json
  jq -e '.passing == ["sm.info.by_lid"]' b.json
  run ibconform merge idle1 idle2 --out joined
  expect 1 "1 not_applicable"
}

@test "merge tells why a shard is incomplete" {
  ibconform run --filter sm.info.by_lid --out part
  edit part/report.json '.stopped = "interrupted"'
  run ibconform merge part --out joined --write-baseline b.json
  expect 1 "part is incomplete: interrupted"
  is_red joined
  [[ ! -e b.json ]]
}

@test "shards that were run with unlike options are refused" {
  local shard=(ibconform run --sm ibconform-sm --filter sm.info.by_lid --filter sa.records.node)
  printf 'schema = 1\n' >p.toml
  "${shard[@]}" --profile p.toml --shard 1/2 --out first
  unlike() {
    "${shard[@]}" --profile p.toml "${@:2}" --shard 2/2 --out second
    refuses "first and second are not of one run, since they differ in $1" \
      ibconform merge first second --out joined
  }
  unlike --filter --filter sa.records.link
  unlike --exclude --exclude sa.records.link
  unlike --channel --channel mthca
  unlike --seed --seed 2
  echo 'default_sa_key = 1' >>p.toml
  unlike ''
}

@test "so are those of unlike builds, and those with a test too few or too many" {
  for i in 1 2; do ibconform run --filter 'sm.info.*' --shard $i/2 --out "part$i"; done
  mkdir changed
  merge_with() {
    jq "$1" part2/report.json >changed/report.json
    ibconform merge part1 changed --out joined
  }
  refuses 'differ in ibconform' merge_with '.shard.setup.ibconform += "0"'
  refuses "differ in fact 'library x': none against 1" merge_with '.facts["library x"] = "1"'
  refuses 'and should have' merge_with 'del(.tests[-1])'
  refuses 'has two results' merge_with ".tests[0].id = $(jq '.tests[0].id' part1/report.json)"
}

@test "shards that record only their index and count still merge" {
  for i in 1 2; do
    ibconform run --filter 'sm.info.*' --shard $i/2 --out "part$i"
    edit "part$i/report.json" 'del(.facts, .success) | .shard |= {index, count}'
  done
  ibconform merge part1 part2 --out joined
}
