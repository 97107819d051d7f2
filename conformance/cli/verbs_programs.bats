#!/usr/bin/env bats
# Debian's programs of libibverbs and librdmacm, between simulated hosts.
# shellcheck disable=SC2016  # Scripts for inner shells.

load helpers

# All hosts share the machine's TCP ports.
export PORT=$((20000 + $$ % 10000))

setup_file() {
  local program
  for program in ibv_rc_pingpong rping ib_write_bw ss; do
    command -v $program >/dev/null || skip "$program is not installed"
  done
}

# Runs a server on host1 and then its client on host7, which meet over TCP.
pair() {
  IBCONFORM_HOST=host1 "$@" -p "$PORT" &
  until ss -Hltn "sport = :$PORT" | grep -q .; do kill -0 $!; sleep 0.02; done
  IBCONFORM_HOST=host7 "$@" -p "$PORT" host1
  wait $!
}

# cm_pair SERVER CLIENT. Nothing shows that the server listens. A client that came too early may have
# left it a connection, so both start again, with a longer head start.
cm_pair() {
  local head_start
  for head_start in 0.05 0.5 5 30; do
    IBCONFORM_HOST=host1 $1 &
    sleep $head_start
    if IBCONFORM_HOST=host7 $2 >client 2>&1; then break; fi
    grep -E 'EVENT_(REJECTED|UNREACHABLE)' client || { cat client && return 1; }
    kill $! || true
    wait $! || true
  done
  cat client
  wait $!
}

# on_cluster SCRIPT [OPTION...]
on_cluster() {
  export -f pair cm_pair
  run ibconform fabric --topology fat-tree:4,2 "${@:2}" -- timeout 300 bash -ec "$1"
}

@test "ibv_devinfo shows the host's own port, and a switch has no verbs" {
  on_cluster 'export IBCONFORM_HOST=host3; ibv_devinfo | awk "/port_lid/ { print \$2 }"; ibstat | awk "/Base lid/ { print \$3 }"'
  expect 0 ''
  [[ ${#lines[@]} == 2 && ${lines[0]} == "${lines[1]}" ]]
  on_cluster ibv_devinfo --host spine0
  [[ $status != 0 && $output != *ibconform0* ]]
  on_cluster ibv_devinfo --clock virtual
  expect 2 'give --clock wall'
}

@test "the pingpongs move right data, polling or waiting for events" {
  on_cluster 'for type in rc uc ud srq; do pair ibv_${type}_pingpong -c -n 50; done
    pair ibv_rc_pingpong -c -n 50 -e; pair ibv_rc_pingpong -c -n 50 -N -g 0'
  expect 0 ''
  [[ $(grep -c '^50 iters' <<<"$output") == 12 && $output != *invalid* && $output != *ibconform:* ]]
}

@test "perftest's programs finish, and the checkers find nothing in their packets" {
  on_cluster 'for test in {send,write,read,atomic}_{bw,lat}; do pair ib_$test -F -n 20; done' --pcap all.pcap
  expect 0 ''
  [[ $(grep -c '#iterations' <<<"$output") -ge 8 && $output != *ibconform:* ]]
  ibconform check all.pcap
}

@test "rdma_cm connects, resolves datagram services and joins groups" {
  on_cluster 'cm_pair "rping -s -C 3 -V" "rping -c -a host1 -C 3 -Vv"
    cm_pair "ucmatose -m -c 3" "ucmatose -m -c 3 -s host1"
    cm_pair udaddy "udaddy -s 127.1.0.2"
    IBCONFORM_HOST=host1 stdbuf -oL mckey -m 239.1.1.1 -b host1 >receiver &
    until grep -qs "joined dgid" receiver; do kill -0 $!; sleep 0.02; done
    mckey -m 239.1.1.1 -b host0 -s
    wait $!' --pcap all.pcap
  expect 0 'rdma-ping-2'
  grep -q 'data transfers complete' receiver
  ibconform check all.pcap
}

@test "a command pulls a cable, and hears of it" {
  on_cluster 'IBCONFORM_HOST=host2 ibv_asyncwatch >events &
    until grep -qs "async event FD" events; do kill -0 $!; sleep 0.02; done
    echo "Unlink host2" >"$IBCONFORM_CONSOLE"
    until grep -q PORT_ERR events; do sleep 0.02; done
    echo "ReLink host2" >"$IBCONFORM_CONSOLE"
    until grep -q PORT_ACTIVE events; do sleep 0.02; done'
  expect 0 ''
  on_cluster 'echo "Unlink nobody" >"$IBCONFORM_CONSOLE"; ibv_devinfo'
  expect 1 nobody
}

@test "a connection survives the loss of its spine, and a program that never pauses lets time pass" {
  on_cluster 'lid() { IBCONFORM_HOST=$1 ibstat | awk "/Base lid/ { print \$3 }"; }
    spine=$(ibtracert $(lid host7) $(lid host1) | grep -o "spine[0-9]")
    pair ib_write_bw -F -u 16 --run_infinitely -D 100 &
    sent() { IBCONFORM_HOST=host1 perfquery -x | sed -n "s/^PortRcvPkts:\.*//p"; }
    until (($(sent) > 2000)); do sleep 0.02; done
    printf "Wait 100ms\nUnlink $spine\n" >"$IBCONFORM_CONSOLE"
    while ibswitches | grep -q $spine; do sleep 0.02; done
    before=$(sent)
    until (($(sent) > before + 2000)); do kill -0 $!; sleep 0.02; done'
  expect 0 ''
}

@test "many processes fit on a host, whatever the soft limit of descriptors" {
  ulimit -Sn 64
  on_cluster 'for i in $(seq 40); do ibv_asyncwatch >>events & done
    until (($(cat events | grep -c "async event FD") == 40)); do sleep 0.05; done'
  expect 0 ''
}

@test "the manual's job passes, and its faults strike" {
  run "$BATS_TEST_DIRNAME/../../docs/examples/under-faults.sh"
  expect 0 '200 iters'
  (($(stat -c %s results/loss.pcap) > $(stat -c %s results/no-fault.pcap) + 3000))
}

@test "run --device judges the verbs of a simulated host" {
  on_cluster 'ibconform run --device ibconform0 --filter "verbs.window.*" --filter verbs.multicast.only_to_groups --filter verbs.post.in_rtr --out out 2>&1'
  expect 0 ''
  [[ $(jq -r '.tests[].verdict' out/report.json | sort -u) == pass ]]
}

@test "--rdma-core takes the libraries, the provider and the tools from a build" {
  local system
  system=$(pkg-config --variable libdir libibverbs)
  mkdir -p own/lib/libibverbs own/bin
  cp "$system"/lib{ibverbs.so.1,rdmacm.so.1,ibumad.so.3} own/lib
  cp "$system"/libibverbs/lib{mthca,rxe}-* own/lib/libibverbs
  cp "$(command -v ibv_devinfo)" own/bin
  on_cluster 'realpath "$(command -v ibv_devinfo)"; ibv_asyncwatch >events &
    until grep -qs "async event FD" events; do kill -0 $!; sleep 0.02; done; cat /proc/$!/maps' --rdma-core own
  expect 0 "$PWD/own/bin/ibv_devinfo"
  [[ $output == *"$PWD/own/lib/libibverbs.so.1"* && $output == *"$PWD/own/lib/libibverbs/librxe"* ]]
  rm own/lib/libibverbs/librxe*
  on_cluster true --rdma-core own
  expect_refusal 'it has no rxe provider'
}
