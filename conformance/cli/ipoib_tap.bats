#!/usr/bin/env bats
# This machine's own ping and iperf3 between two reference IPoIB hosts.

bats_require_minimum_version 1.5.0
load helpers

setup_file() {
  local refusal
  refusal=$(ibconform ipoib -- true 2>&1) || [[ $refusal == *"TAP is not allowed"* ]]
  export NO_TAP=$refusal
}

need_tap() { [[ $NO_TAP != *"TAP is not allowed"* ]] || skip "$NO_TAP"; }

traffic() {
  timeout 240 ibconform ipoib --mode "$1" -- bash -e <<'SCRIPT'
pings() {
  for size in 56 3000 60000; do
    for peer in 192.0.2.2 2001:db8::2; do ping -q -c 3 -i 0.05 -w 60 -s $size $peer >/dev/null; done
  done
}
transfer() { iperf3 -c "$@" --json | jq -e '.end.sum_received.bytes > 1e6' >/dev/null; }
console() { echo "$*" >"$IBCONFORM_CONSOLE"; }
flaps() { ip -j -s -s link show ib0 | jq '.[0].stats64.tx.carrier_changes'; }
in_host2() { nsenter --net="$IBCONFORM_HOST2" "$@"; }

ip link show ib0
pings
in_host2 ping -q -c 1 -w 60 -s 60000 192.0.2.1 >/dev/null
in_host2 iperf3 --server >/dev/null &
until in_host2 ss -ltn | grep -q 5201; do sleep 0.02; done
transfer 192.0.2.2 -n 8M
transfer 2001:db8::2 -n 8M
echo "sound link: done"

before=$(flaps)
iperf3 -c 192.0.2.2 -n 4M -b 20M --json >flap.json &
until ss -tn | grep -q 5201; do sleep 0.02; done
console Flap host1 400ms
wait $!
jq -e '.end.sum_received.bytes > 3e6' flap.json >/dev/null
(($(flaps) == before + 2))
pings
echo "flap: done"

console Drop chance 1%
pings
transfer 192.0.2.2 -n 4M
console Faults
ping -q -c 1 -w 60 192.0.2.2 >/dev/null
echo "loss: done"
SCRIPT
}

@test "ping and iperf3 work in connected mode, also across a flap and with loss" {
  need_tap
  run traffic connected
  expect 0 "mtu 65520"
  expect 0 "loss: done"
}

@test "ping and iperf3 work in datagram mode, also across a flap and with loss" {
  need_tap
  run traffic datagram
  expect 0 "mtu 2044"
  expect 0 "loss: done"
}

@test "the hosts join, and join again after a flap, under OpenSM" {
  need_tap
  # shellcheck disable=SC2016 # For the inner shell.
  run timeout 120 ibconform ipoib --sm "$OPENSM" -- sh -ec '
    ping -c 1 -w 60 192.0.2.2
    echo Flap host1 300ms >"$IBCONFORM_CONSOLE"
    until ip -j -s -s link show ib0 | grep -q "carrier_changes.:[1-9]"; do sleep 0.02; done
    until ip link show ib0 | grep -q LOWER_UP; do sleep 0.02; done
    until ping -c 1 -w 5 -s 60000 2001:db8::2; do sleep 0.1; done'
  expect 0 "60008 bytes from 2001:db8::2"
}

@test "the example plug-in answers the reference, which falls back to datagrams" {
  need_tap
  local example
  example=$(dirname "$(command -v ibconform)")/../lib/ibconform/ipoib-example.so
  # shellcheck disable=SC2016 # For the inner shell.
  run timeout 120 ibconform ipoib --ipoib-plugin "$example" -- \
    sh -c 'nsenter --net="$IBCONFORM_HOST2" ping -M dont -c 2 -i 0.2 -w 60 -s 60000 192.0.2.1'
  expect 0 "60008 bytes from 192.0.2.1"
}

@test "Ctrl-C leaves no namespace and no process" {
  need_tap
  # shellcheck disable=SC2016 # For the inner shell.
  run timeout 120 ibconform ipoib -- sh -c '
    readlink "$IBCONFORM_HOST1" "$IBCONFORM_HOST2" >namespaces
    nsenter --net="$IBCONFORM_HOST2" setsid sleep 100 &
    kill -INT $PPID
    exec sleep 100'
  expect 130 ""
  [[ $(sort -u namespaces | grep -c '^net:') == 2 ]]
  run -1 grep -Ff namespaces <(readlink /proc/[0-9]*/ns/net)
}

@test "without the right to make namespaces, the reason is given" {
  local command=(ibconform ipoib -- true)
  ((EUID != 0)) || command=(setpriv "--bounding-set=-sys_admin,-net_admin" "${command[@]}")
  run "${command[@]}"
  expect_refusal "TAP is not allowed here: cannot make a network namespace"
}
