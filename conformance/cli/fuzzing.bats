#!/usr/bin/env bats
# `ibconform fuzz`, as a vendor would use it.

load helpers

@test "the reference survives the default run, and nothing is written" {
  run ibconform fuzz --sm reference
  expect 0 'reference survived 5000 MADs of seed 1'
  [[ $(ls) == tmp ]]
}

@test "OpenSM's crash on an SL-to-VL query is found, shrunk and replayed" {
  mkdir found
  echo earlier | tee found/fuzz-1.json found/fuzz-1-2.log
  run ibconform fuzz --sm "$OPENSM" --filter 'sa.SLtoVL*' --out found
  expect 1 'after 1 MAD: it crashed with SIGSEGV'
  expect 1 'Replay it with --replay found/fuzz-1-3.json'
  [[ $(<found/fuzz-1.json) == earlier && $(<found/fuzz-1-2.log) == earlier && -s found/fuzz-1-3.pcap && -s found/fuzz-1-3.log ]]
  jq -e '.schema == 1 and (.messages | length) == 1' found/fuzz-1-3.json
  jq -r '.messages[0].text' found/fuzz-1-3.json | grep -E 'Record\{(In|Out)putPortNum=\w+\}'

  run ibconform fuzz --sm "$OPENSM" --replay found/fuzz-1-3.json
  expect 1 'it crashed with SIGSEGV'
  run ibconform fuzz --sm reference --replay found/fuzz-1-3.json
  expect 0 'reference survived 1 MAD'
}

@test "a hang is found, shrunk and replayed" {
  # The script outlives its OpenSM, so the crash above looks like a hang.
  fake_sm sm "'$OPENSM' \"\$@\"; exec sleep 600"
  local fuzz=(ibconform fuzz --sm ./sm --profile opensm --hang-after 1)
  run "${fuzz[@]}" --filter 'sa.SLtoVL*'
  expect 1 'after 1 MAD: it has hung: its SA gave no answer within 1 s'
  jq -r '.failure + " " + .messages[0].text' fuzz-1.json | grep -E '^it hung .*Record\{(In|Out)putPortNum=\w+\}'
  run "${fuzz[@]}" --replay fuzz-1.json
  expect 1 'it has hung'
}

@test "wrong usage and an SM that cannot start are refused with one line" {
  run ibconform fuzz
  expect_refusal '--sm is required'
  run ibconform fuzz --sm reference --device mlx5_0
  expect_refusal '--device'
  run ibconform fuzz --sm reference --count 0
  expect_refusal 'at least 1'
  run ibconform fuzz --sm reference --replay case.json --seed 2
  expect_refusal 'excludes'
  fake_sm quitter 'echo no licence; exit 3'
  run ibconform fuzz --sm ./quitter
  expect_refusal 'cannot start ./quitter'
}

@test "a damaged case is refused with one line" {
  refused() {
    echo "$1" >case.json
    run ibconform fuzz --sm reference --replay case.json
    expect_refusal "$2"
  }
  refused '{"schema": 1, "mess' 'case.json: not a usable case'
  refused '{"schema": 2}' 'schema 2'
  refused '{"schema": 1, "messages": []}' 'no list of messages'
  refused '{"schema": 1, "messages": [{"host": 2, "mad": ""}]}' '0 or 1'
  refused '{"schema": 1, "messages": [{"host": 0, "mad": "0g"}]}' 'hexadecimal'
  refused '{"schema": 1, "messages": [{"host": 0, "mad": "0103"}]}' '2 bytes'
}

@test "Ctrl-C ends the run and its SM" {
  run interrupted ibconform fuzz --sm "$OPENSM" --filter sa.NodeRecord --count 100000000
  expect 130 'interrupted after'
}
