#!/usr/bin/env bash
# Runs one job as N processes on this machine. With --run DIR, process I keeps its part in DIR/process-I.
# STRATA names another binary, and STRATA_PORT the first of the N ports.
set -euo pipefail

if [ $# -lt 2 ] || ! [[ $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 N count|prove PUZZLE [OPTIONS]" >&2
  exit 2
fi
count=$1
shift
strata=${STRATA:-$(dirname "$0")/../target/release/strata}
port=${STRATA_PORT:-$((20000 + $$ % 10000))}
export STRATA_SECRET=${STRATA_SECRET:-$(od -An -N16 -tx1 /dev/urandom)}

hosts=$(mktemp)
trap 'rm -f "$hosts"' EXIT
for ((process = 0; process < count; process++)); do
  echo "127.0.0.1:$((port + process))"
done >"$hosts"

pids=()
for ((process = 0; process < count; process++)); do
  arguments=() before=
  for argument; do
    if [[ $before == --run || $argument == --run=* ]]; then
      arguments+=("$argument/process-$process")
    else
      arguments+=("$argument")
    fi
    before=$argument
  done
  "$strata" "${arguments[@]}" --hosts "$hosts" --process "$process" &
  pids+=($!)
done

# One process passes a request to stop on to the others.
trap 'kill -TERM "${pids[0]}"' TERM
trap : INT
worst=0
for pid in "${pids[@]}"; do
  until wait "$pid" && status=0 || status=$?; ! kill -0 "$pid" 2>/dev/null; do :; done
  worst=$((status > worst ? status : worst))
done
exit $worst
