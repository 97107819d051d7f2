#!/usr/bin/env bats
# Wrong usage and bad input: each gets one line and exit status 2, before anything is started.

load helpers

# An SM that leaves a mark if it is started.
marking_sm() { fake_sm sm "touch '$PWD/started'"; }

@test "a wrong flag" {
  for command in run list 'merge a --out b' 'check a' 'fuzz --sm a' 'fabric --topology a' ipoib; do
    # shellcheck disable=SC2086  # It has several words.
    refuses 'not expected: --frobnicate' ibconform $command --frobnicate
  done
  refuses 'not expected: --frobnicate' ibconform-sm --check --frobnicate
  refuses 'give a command' ibconform
}

@test "a wrong value" {
  for number in -1 1x '' 99999999999999999999; do refuses --seed ibconform run --seed "$number"; done
  refuses 'from 1 to N' ibconform run --shard 0/2
  refuses 'no such program' ibconform run --sm no-such-sm
  refuses 'expected NAME=VALUE' ibconform ipoib --set lmc
  refuses 'not from 0 to 7' ibconform-sm --check --lmc 9
}

@test "an empty value, as from a variable that is not set" {
  for command in run 'fabric --topology star:2'; do
    read -ra words <<<"$command"
    for option in --linux --sm --profile --seed --rdma-core; do
      refuses "$option: must not be empty" ibconform "${words[@]}" "$option" ''
      refuses "$option: must not be empty" ibconform "${words[@]}" "$option=" --seed 1
    done
  done
  refuses 'must not be empty' ibconform merge '' --out out
  refuses 'must not be empty' ibconform check ''
  refuses '--write-baseline: has no value before --fail-fast' ibconform run --write-baseline --fail-fast
  ibconform fabric --topology star:2 -- test --linux= != ''
}

@test "a flag that would have no effect" {
  marking_sm
  refuses 'excludes --sm' ibconform run --sm ./sm --channel bridge
  refuses excludes ibconform run --ipoib-plugin a.so --channel mthca
  refuses excludes ibconform run --ipoib-plugin a.so --device none
  refuses 'run no test' ibconform run --linux --exec true --baseline b.json
  refuses 'takes no --profile' ibconform run --sm reference --profile opensm
  refuses 'takes no --profile' ibconform fabric --topology star:2 --profile opensm
  refuses '--sm none excludes' ibconform fabric --topology star:2 --sm none --set lmc=1
}

@test "a filter that matches nothing" {
  for flag in --filter --exclude; do
    refuses "$flag nothing.*: no test matches" ibconform run --filter 'sm.*' $flag 'nothing.*'
    refuses "$flag rmp: no kind of MAD" ibconform fuzz --sm reference --filter trap $flag rmp
  done
  refuses 'leaves no test' ibconform run --filter 'sm.info.*' --exclude 'sm.*'
  refuses 'no kind of MAD is left' ibconform fuzz --sm reference --exclude '*'
}

@test "a bad profile" {
  marking_sm
  printf 'schema = 1\n[settings]\ncolour.arguments = []\n' >p.toml
  for command in run fuzz ipoib 'fabric --topology star:2'; do
    # shellcheck disable=SC2086  # It has several words.
    refuses "p.toml:3: unknown setting 'colour'" ibconform $command --sm ./sm --profile p.toml
  done
  printf 'schema = 1\ndefault_sa_key = -1\n' >p.toml
  refuses 'p.toml:2: expected a number' ibconform run --sm ./sm --profile p.toml
  refuses 'built-in profile (ibconform-sm, opensm)' ibconform run --sm ./sm --profile opnsm
  [[ ! -e started ]]
}

@test "a corrupt baseline, which is left as it was" {
  ibconform run --filter sm.info.by_lid --all-captures --out out
  echo '{"schema": 1, "known": ' | tee b.json >b.before
  # The folder has no kernel, so that shows the baseline to be read first.
  for command in 'run --linux .' 'merge out --out joined' 'check out/captures/sm.info.by_lid.pcap'; do
    for flag in --baseline --write-baseline; do
      # shellcheck disable=SC2086  # It has several words.
      refuses 'b.json: not a usable baseline' ibconform $command $flag b.json
    done
  done
  cmp b.json b.before
  refuses 'it is empty' ibconform run --baseline /dev/null
  refuses 'schema 2' ibconform run --baseline <(echo '{"schema": 2}')
  refuses '"a.b.c" is there twice' \
    ibconform run --baseline <(echo '{"schema": 1, "known": {"a.b.c": {}, "a.b.c": {}}}')
  refuses 'in "a.b.c": "FAIL" is not a verdict' \
    ibconform run --baseline <(echo '{"schema": 1, "known": {"a.b.c": {"verdict": "FAIL"}}}')
}

@test "a corrupt report" {
  ibconform run --filter sm.info.by_lid --out good
  mkdir bad
  jq 'del(.tests[0].verdict)' good/report.json >bad/report.json
  refuses "in test 1: key 'verdict' not found" ibconform merge bad --out joined
  jq '.shard.count = 0' good/report.json >bad/report.json
  refuses 'not from 1 to the count' ibconform merge bad --out joined
  refuses 'one run' ibconform merge good good --out joined --write-baseline b.json
  [[ ! -e joined ]]
}

@test "a fabric's command or node that is not there, which leaves an earlier capture alone" {
  marking_sm
  echo earlier >all.pcap
  local fabric=(ibconform fabric --topology star:2 --sm ./sm --pcap all.pcap)
  refuses 'no such program' "${fabric[@]}" -- no-such-command
  refuses 'no node has' "${fabric[@]}" --host nowhere -- true
  refuses 'no node has' "${fabric[@]}" --sm-host nowhere -- true
  refuses 'SIM_HOST: no node has' env SIM_HOST=nowhere "${fabric[@]}" -- true
  [[ ! -e started && $(<all.pcap) == earlier ]]
  refuses 'no node has' ibconform fabric --topology star:2 -- env SIM_HOST=nowhere smpquery nd 1
}

@test "lines that end with CR alone are lines, so a comment hides no mistake" {
  printf '# Faults\rDrop to nobody\r' >script
  refuses 'script:2: no node has' ibconform fabric --topology star:2 --script script -- true
  printf '# Keys\rStorage=1: EVERYONE;\r' >partitions
  refuses 'line 2: ' ibconform-sm --check --partitions partitions
}

@test "ibconform-sm says why a partitions file is no plain text" {
  echo 'Default=0x7fff: ALL=full;' >plain
  refuses 'it is in UTF-16' ibconform-sm --check --partitions <(iconv -t UTF-16 plain)
  refuses 'it is not plain text' ibconform-sm --check --partitions <(iconv -t UTF-16LE plain)
  refuses 'it is compressed' ibconform-sm --check --partitions <(gzip <plain)
  refuses 'it is compressed' ibconform-sm --check --partitions <(xz <plain)
}
