#!/usr/bin/env bash
# Times Strata beside the baseline programs and the peer of docs/performance.md, as whole processes.
# Needs hyperfine, a release build, 8 GiB of memory and an otherwise idle machine.
set -euo pipefail

if [ $# -ne 4 ]; then
  echo "usage: $0 ROWS_BINARY CRYSTAL_BINARY CRYSTAL_TABLE_FOLDER TWSEARCH_BINARY" >&2
  exit 2
fi
printf -v rows %q "$1"
printf -v crystal %q "$2"
printf -v tables %q "$3"
printf -v twsearch %q "$4"
printf -v strata %q "${STRATA:-$(dirname "$0")/../target/release/strata}"
threads=${THREADS:-2}

# Neither program uses the cube's rotations here, so twsearch gets the puzzle without them.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sed '/^MoveTransformation x/,$d' "$(dirname "$0")/../data/cube-corners.tws" >"$work/corners.tws"

# versus RUNS STRATA_ARGUMENTS BASELINE_COMMAND. The warm-up also builds Strata's tables.
versus() {
  hyperfine --shell none --warmup 1 --runs "$1" "$strata $2 --threads $threads" "$3"
}

versus 10 "count tiles:3x4" "$rows tiles 3 4 $threads"
versus 10 "count pancake:12" "$rows pancake 12 $threads"
threads=1 versus 3 "count cube-corners" "$twsearch -g -t 1 -M 4000 --nowrite $work/corners.tws"
versus 2 "count tiles:2x7" "$rows tiles 2 7 $threads"
versus 2 "prove crystal --bound 89 --heuristic published" "$crystal search $tables 89 30000000"
