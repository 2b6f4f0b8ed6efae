#!/usr/bin/env bash
# Installs the last commit from a git URL and from its package, runs every built-in puzzle from another folder,
# builds a crate that uses the library alone, installs the Python package from the URL, solves a PDDL task, builds the
# documentation, and type-checks for the other targets that are installed.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target} STRATA_RUNS=$work/runs
cd "$work"

run_all() {
  local count=0
  for puzzle in $("$1/bin/strata" list | cut -d ' ' -f 1 | grep -v -e '^FILE' -e '^-' -e '^sokoban'); do
    "$1/bin/strata" count "$puzzle" --max-depth 2 --format bfile 2>/dev/null | grep -q '^2 [1-9]'
    count=$((count + 1))
  done
  "$1/bin/strata" replay crystal >/dev/null
  "$1/bin/strata" records sokoban --cells 7 --format bfile 2>/dev/null | grep -q '^7 9$'
  echo "ok: $count puzzles, installed from $1"
}

cargo install --quiet --locked --git "file://$root" --root git strata-bfs
run_all git

cargo package --quiet --locked --workspace --manifest-path "$root/Cargo.toml"
# The packages find each other in a registry, for which these patches stand in.
mkdir -p source/.cargo
echo '[patch.crates-io]' >source/.cargo/config.toml
for package in "$CARGO_TARGET_DIR"/package/strata-bfs-*.crate; do
  name=$(basename "${package%-*}")
  mkdir "source/$name"
  tar -xzf "$package" -C "source/$name" --strip-components 1
  [ "$name" = strata-bfs ] || echo "$name.path = \"$name\"" >>source/.cargo/config.toml
done
(cd source && cargo install --quiet --path strata-bfs --root ../package)
mv source moved
run_all package

cargo new --quiet --vcs none user
echo 'strata-bfs = { path = "'"$root"'", default-features = false }' >>user/Cargo.toml
cp moved/strata-bfs/examples/plane_tiles.rs user/src/main.rs
cargo run --quiet --manifest-path user/Cargo.toml -- quarter 6 2>/dev/null | grep -q '^6 173$'
if cargo tree --manifest-path user/Cargo.toml | grep -E 'clap|timely|signal-hook'; then exit 1; fi
echo "ok: a crate of its own uses the library without the command line"

python3 -m venv python
python/bin/pip install --quiet "git+file://$root#subdirectory=python"
python/bin/python -c 'import strata; assert strata.Puzzle("pancake:4").count().layers == [1, 3, 6, 11, 3]'
run_all python

# What the manual says of PDDL: a task of one action.
python/bin/pip install --quiet fast-downward.translate
echo '(define (domain lamp) (:predicates (on)) (:action switch :parameters () :precondition (not (on)) :effect (on)))' >domain.pddl
echo '(define (problem dark) (:domain lamp) (:init) (:goal (on)))' >problem.pddl
python/bin/python -m fast_downward.translate domain.pddl problem.pddl --sas-file task.sas >/dev/null
git/bin/strata solve task.sas --format plan 2>/dev/null | grep -q '^(switch'
echo "ok: it solves a task that was translated from PDDL"

RUSTDOCFLAGS='-D warnings' cargo doc --quiet --locked --no-deps --manifest-path "$root/Cargo.toml"
echo "ok: the documentation of every crate builds"

for target in $(rustup target list --installed | grep -E 'aarch64|darwin'); do
  # A type check links nothing, so the C parts of zstd and BLAKE3 need no compiler for the target.
  CC=true AR=true cargo clippy --quiet --locked --manifest-path "$root/Cargo.toml" --target "$target" -- -D warnings
  echo "ok: it type-checks for $target"
done
