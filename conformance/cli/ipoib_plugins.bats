#!/usr/bin/env bats
# IPoIB datapaths that are loaded as plug-ins: sound ones, and ones with a fault.

load helpers

plugin() { echo "$(dirname "$(command -v ibconform)")/../lib/ibconform/ipoib-$1.so"; }

# The first of these tests makes the datapath send, and the second does not.
with_fault() {
  FAULT=$1 ibconform run --ipoib-plugin "$(plugin faulty)" -j 1 --out results \
    --filter ipoib.arp.request --filter ipoib.join.mtu_of_2044
}

fails_and_goes_on() {
  run with_fault "$1"
  expect 1 "$2"
  [[ $(verdicts results) == $'ipoib.arp.request fail\nipoib.join.mtu_of_2044 pass' ]]
}

@test "the reference passes as a plug-in, and nothing else is judged" {
  run ibconform run --ipoib-plugin "$(plugin reference)" --out results \
    --filter 'ipoib.connect.*' --filter 'ipoib.multicast.*' --filter 'cm.*'
  expect 0 "ipoib-plugin:reference"
  [[ $(verdicts results | sed 's/\..* / /' | sort -u) == $'cm not_applicable\nipoib pass' ]]
}

@test "the example passes what it implements, and fails what it lacks" {
  run ibconform run --ipoib-plugin "$(plugin example)" --filter 'ipoib.arp.*' \
    --filter ipoib.join.broadcast_group --filter 'ipoib.multicast.*_broadcast'
  expect 0 "ipoib-plugin:example"
  run ibconform run --ipoib-plugin "$(plugin example)" --filter ipoib.nd.solicitation
  expect 1 "--ipoib-plugin $(plugin example)"
}

@test "large sends are demanded only of a datapath that offers them" {
  local tests=(--out results --filter 'ipoib.offload.gather_in_datagram_mode'
    --filter 'ipoib.runts.gather_in_datagram_mode'
    --filter 'ipoib.segmentation.gather_in_datagram_mode')
  run ibconform run --ipoib-plugin "$(plugin example)" "${tests[@]}"
  [[ $(verdicts results | cut -d' ' -f2 | xargs) == 'not_applicable pass not_applicable' ]]
  FAULT=empty-offer run ibconform run --ipoib-plugin "$(plugin faulty)" "${tests[@]}"
  [[ $(verdicts results | cut -d' ' -f2 | xargs) == 'fail fail fail' ]]
}

@test "a library is found by its bare name" {
  cp "$(plugin example)" mine.so
  run ibconform run --ipoib-plugin mine.so --filter ipoib.join.broadcast_group
  expect 0 "ipoib-plugin:example"
}

@test "a crash is a verdict, with a backtrace" {
  fails_and_goes_on crash "crashed with SIGSEGV in \`send\`"
  expect 1 "send_faulty in ipoib-faulty.so+0x"
}

@test "a hang is a verdict, with a backtrace" {
  fails_and_goes_on hang "hung for 5 s in \`send\`"
  expect 1 "send_faulty in ipoib-faulty.so+0x"
}

@test "an exit is a verdict" { fails_and_goes_on exit "called exit in \`send\`"; }

@test "what would corrupt a real host is a verdict" {
  fails_and_goes_on double-release "releases a frame that it does not hold"
  fails_and_goes_on empty-segment "a segment is empty"
  fails_and_goes_on long-segment "a segment lies outside"
}

@test "an interface that does not open is a verdict, with the plug-in's reason" {
  run with_fault no-interface
  expect 1 "could not open an interface: no licence key"
}

@test "a library that is no plug-in of this version is refused" {
  run with_fault version
  expect_refusal "it is for version 2 of the plug-in interface, and this program has 1"
  run with_fault size
  expect_refusal "its function table has"
  run with_fault no-send
  expect_refusal "has no \`send\`"
  run with_fault crash-at-load
  expect_refusal "crashed with SIGABRT"
  run with_fault exit-at-load
  expect_refusal "it ended the process that loaded it"
  run ibconform run --ipoib-plugin missing.so
  expect_refusal "cannot load missing.so"
  echo text >text.so
  run ibconform run --ipoib-plugin text.so
  expect_refusal "cannot load text.so"
}
