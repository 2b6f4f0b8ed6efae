#!/usr/bin/env bash
# Tests the NEON kernels against the portable ones, by emulation on an x86-64 machine. It says nothing of their speed.
#
# Needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross, and Rust's standard library for the target:
# `rustup target add aarch64-unknown-linux-gnu`, or conda-forge's rust with rust-std-aarch64-unknown-linux-gnu.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
emulate=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=${emulate[*]}
export CC_aarch64_unknown_linux_gnu=aarch64-linux-gnu-gcc
export CARGO_PROFILE_TEST_OPT_LEVEL=0

cargo test --target $target --lib -p strata-bfs-core -p strata-bfs-engines -- bfs::dense::kernel machine::cpu

# Whole counts, with each kernel and under symmetry.
cargo build --target $target --profile test
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for puzzle in tiles:2x4 burnt-pancake:6 hanoi:4x10; do
  layers=$(awk -F '\t' -v row=$puzzle '$1 == row { print $4 }' tests/data/layers.tsv)
  STRATA_RUNS=$work "${emulate[@]}" "${CARGO_TARGET_DIR:-target}/$target/debug/strata" count $puzzle --engine dense --format json \
    >"$work/result" 2>"$work/log"
  grep -q 'neon instructions' "$work/log"
  grep -qF "\"layers\":[${layers// /,}]" "$work/result" || { echo "FAILED: $puzzle has other layers" >&2; exit 1; }
  echo "ok: $puzzle"
done
