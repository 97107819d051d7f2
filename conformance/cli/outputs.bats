#!/usr/bin/env bats
# Output that cannot be written. It is refused early, and what was there stays whole.
# shellcheck disable=SC2016  # Inner shells expand their scripts

load helpers

setup_file() {
  export GOOD=$BATS_FILE_TMPDIR/good LARGE=$BATS_FILE_TMPDIR/large
  export CAPTURE=$GOOD/captures/sm.info.by_lid.pcap
  ibconform run --filter sm.info.by_lid --all-captures --out "$GOOD"
  # Its report.json and junit.xml fit into 300 KiB, and its page does not.
  mkdir "$LARGE"
  jq '.tests[0].notes = ["\"" * 70000]' "$GOOD/report.json" >"$LARGE/report.json"
}

# Root without this right is held to a file's mode, and can still reach the build.
as_user() {
  if ((EUID == 0)); then setpriv --{bounding-set,inh-caps}=-dac_override "$@"; else "$@"; fi
}

# on_small_disk KIB SCRIPT runs the script in a mount namespace, where `disk` has that size.
on_small_disk() {
  local flags=(--mount)
  ((EUID == 0)) || flags+=(--map-root-user)
  mkdir -p disk
  unshare "${flags[@]}" bash -ec "mount -t tmpfs -o size=$1k none disk; $2"
}

need_small_disk() { on_small_disk 4 true || skip "a mount namespace cannot be made here"; }

@test "a folder that may not be written" {
  mkdir -m 555 locked && mkdir -p used/report.html old && mkdir -m 555 old/captures
  as_user test ! -w locked || skip "root cannot give up its rights here"
  # The folder has no kernel, so that shows the output to be tried first.
  for command in 'run --linux .' "merge $GOOD" "check $CAPTURE" 'fuzz --sm reference'; do
    read -ra words <<<"$command"
    refuses 'cannot write to locked: Permission denied' as_user ibconform "${words[@]}" --out locked
    refuses 'cannot make locked/new: Permission denied' as_user ibconform "${words[@]}" --out locked/new
  done
  refuses 'used/report.html: Is a directory' ibconform run --out used
  refuses 'old/captures: Permission denied' as_user ibconform run --out old
  refuses 'locked/b.json: Permission denied' as_user ibconform run --write-baseline locked/b.json
  refuses 'locked/a.pcap: Permission denied' \
    as_user ibconform fabric --topology star:2 --pcap locked/a.pcap -- true
  touch read-only.json && chmod 444 read-only.json
  refuses 'read-only.json: Permission denied' as_user ibconform run --write-baseline read-only.json
}

@test "a disk that is full, or too small for the run" {
  need_small_disk
  for command in 'run --linux .' "merge '$GOOD'" "check '$CAPTURE'" 'fuzz --sm reference'; do
    refuses 'cannot write to disk: No space left' on_small_disk 8 "ibconform $command --out disk"
  done
  refuses 'cannot write to disk: No space left' on_small_disk 300 'ibconform run --out disk'
  refuses 'No space left' on_small_disk 4 'echo >disk/filler; TMPDIR=disk ibconform run'
  refuses 'disk/b.json: No space left' on_small_disk 4 'echo >disk/filler; ibconform run --write-baseline disk/b.json'
}

@test "a disk that fills up leaves all of the earlier reports, and the baseline" {
  need_small_disk
  ibconform merge "$GOOD" --out before --write-baseline before/b.json
  run on_small_disk 500 'cp -r before disk/out
    ibconform merge "$LARGE" --out disk/out --write-baseline disk/out/b.json || echo "status $?"
    diff -r before disk/out'
  expect 0 $'No space left on device\nstatus 2'
}

@test "so does a signal that comes while they are written" {
  ibconform merge "$GOOD" --out before
  cp -r before out
  run bash -c 'ulimit -c 0 -f 300; exec ibconform merge "$LARGE" --out out'
  expect $((128 + $(kill -l XFSZ))) ""
  diff -r before out
}

@test "a baseline keeps its mode, and a link to it stays a link" {
  ibconform merge "$GOOD" --out out --write-baseline b.json
  chmod 640 b.json && ln -s b.json link.json
  ibconform merge "$GOOD" --out out --write-baseline link.json
  [[ -L link.json && $(stat -c %a b.json) == 640 ]]
}

@test "a capture or a list that cannot be written names the cause" {
  refuses 'No space left' ibconform fabric --topology star:2 --pcap /dev/full -- touch ran
  [[ ! -e ran ]]
  refuses 'standard output: No space left' sh -c 'ibconform list >/dev/full'
  need_small_disk
  refuses 'disk/all.pcap: No space left' \
    on_small_disk 8 'ibconform fabric --topology star:4 --pcap disk/all.pcap -- sleep 600'
}
