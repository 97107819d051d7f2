#!/usr/bin/env bats
# No output overwrites an input or another output, by whatever path.

load helpers

# spares FILE COMMAND... gives the command the file as --pcap, by its name and through each link.
spares() {
  cp "$1" before
  ln -sf "$1" soft.pcap
  ln -f "$1" hard.pcap
  for name in "$PWD/tmp/../$1" soft.pcap hard.pcap; do
    refuses 'would overwrite' ibconform "$2" --pcap "$name" "${@:3}"
  done
  cmp before "$1"
}

@test "a capture spares each input of a simulation" {
  ibconform fabric --topology star:2 <<<Dump >hosts.topo
  echo 'include hosts.topo' >all.topo
  echo 'Wait 1ms' >script
  echo 'schema = 1' >profile
  fake_sm sm true
  fake_sm program true
  echo binary | tee module.ko plugin.so
  for file in all.topo hosts.topo script profile sm program module.ko; do
    spares $file fabric --topology all.topo --script script --sm ./sm --profile profile \
      --linux --module module.ko -- ./program
  done
  for file in plugin.so script; do spares $file ipoib --ipoib-plugin plugin.so --script script; done
}

@test "a capture replaces an earlier one, whatever its name" {
  for _ in 1 2; do ibconform fabric --topology star:2 --pcap traffic -- true; done
  ibconform fabric --topology star:2 --pcap /dev/null -- true </dev/null
}

@test "reports, evidence and baselines spare each other, and the inputs" {
  local quick=(ibconform run --filter sm.info.by_lid --all-captures)
  "${quick[@]}" --out part --write-baseline b.json
  cp b.json before.json
  for name in report.json junit.xml ../new/summary.md captures/sm.info.by_lid.log; do
    refuses "would overwrite --write-baseline new/$name" "${quick[@]}" --out new --write-baseline new/$name
  done
  mkdir -p out/captures
  for name in report.html captures/sm.info.by_lid.pcap; do
    ln -s "$PWD/b.json" out/$name
    refuses 'would overwrite --baseline b.json' "${quick[@]}" --out out --baseline b.json
    rm out/$name
  done
  cmp before.json b.json

  cp part/captures/*.pcap out/report.json
  refuses 'would overwrite the capture' ibconform check out/report.json --out out
  ln -sf ../part/report.json out/report.json
  refuses 'would overwrite the input' ibconform merge part --out out
  ln -sf report.json out/junit.xml
  mkdir both && cp -r part both/1 && cp -r part both/2
  refuses 'would overwrite the input' ibconform merge both/2 both/1 --out both
  refuses 'would overwrite the report' "${quick[@]}" --out out
}
