#!/usr/bin/env bash
# Runs three processes in network namespaces that it makes itself, joined by a bridge in a fourth.
# It cuts one link and then kills one process; each time the others must name it within a minute.
# Then the run must end with the published table. Needs Linux, iproute2, root and a release build.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
strata=${STRATA:-$root/target/release/strata}
work=$(mktemp -d)
name=strata$$
pids=()
clean_up() {
  kill -9 "${pids[@]}" 2>/dev/null || true
  for space in hub 0 1 2; do ip netns del "$name-$space" 2>/dev/null || true; done
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  tail -n 3 ./*.err >&2
  exit 1
}

ip netns add "$name-hub"
ip -n "$name-hub" link add hub up type bridge
for process in 0 1 2; do
  ip netns add "$name-$process"
  ip -n "$name-hub" link add "port$process" up master hub type veth peer name wire netns "$name-$process"
  ip -n "$name-$process" address add "192.0.2.$((process + 1))/24" dev wire
  ip -n "$name-$process" link set wire up
  echo "192.0.2.$((process + 1)):7000" >>hosts
done
STRATA_SECRET=$(od -An -N16 -tx1 /dev/urandom)
export STRATA_SECRET

start() {
  for process in 0 1 2; do
    : >"$process.err"
    ip netns exec "$name-$process" "$strata" count tiles:3x4 --engine "$engine" --threads 1 --checkpoint-every 0s \
      --format json --run "$engine$process" --hosts hosts --process "$process" >"$process.out" 2>"$process.err" &
    pids[process]=$!
  done
}

await() {
  until grep -q "depth $1:" 0.err; do
    kill -0 "${pids[0]}" || fail "the run ended before depth $1"
    sleep 0.01
  done
}

# expect_loss LOST OTHERS...
expect_loss() {
  local lost=$1 began=$SECONDS status
  shift
  for process; do
    wait "${pids[process]}" && status=0 || status=$?
    [ $status -eq 3 ] && grep -q "lost process $lost " "$process.err" || fail "process $process did not name $lost"
  done
  [ $((SECONDS - began)) -lt 60 ] || fail "they took over a minute"
  echo "ok: $engine: after $((SECONDS - began)) s, $(grep lost "$1.err")"
  wait "${pids[lost]}" 2>/dev/null || true
}

layers=$(awk -F '\t' '$1 == "tiles:3x4" { print $4 }' "$root/tests/data/layers.tsv")
for engine in sorted dense; do
  start
  await 25
  # Off the bridge, its packets vanish without a word to either side.
  ip -n "$name-hub" link set port2 nomaster
  expect_loss 2 0 1
  ip -n "$name-hub" link set port2 master hub

  start
  await 35
  kill -9 "${pids[1]}"
  expect_loss 1 0 2

  start
  for pid in "${pids[@]}"; do wait "$pid" || fail "the resumed run failed"; done
  grep -q 'resuming after' 0.err || fail "it did not resume"
  grep -qF "\"layers\":[${layers// /,}]" 0.out || fail "other layers"
  echo "ok: $engine: $(grep 'resuming after' 0.err), and the published table"
done
