#!/usr/bin/env python3
"""Counts some of CayleyPy's graphs with CayleyPy on the CPU and with the Python package, and times look-ups.

It fails if any layers differ, and prints the tables of docs/performance.md. Install both packages first. It takes
about two minutes on an otherwise idle machine.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import strata
from compare import Row, print_table

T = TypeVar("T")


def timed(work: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    seconds = []
    for _ in range(runs):
        began = time.monotonic()
        result = work()
        seconds.append(time.monotonic() - began)
    return statistics.median(seconds), result


def count(cayleypy: Any, name: str, definition: Any) -> Row:
    theirs, layers = timed(lambda: cayleypy.CayleyGraph(definition, device="cpu").bfs().layer_sizes)
    own, table = timed(lambda: strata.Puzzle.from_cayleypy(definition).count(), 5)
    if table.layers != layers:
        sys.exit(f"FAILED: {name} has the layers {table.layers}, and in CayleyPy {layers}")
    return [name, f"{table.states:,}", f"{own:.3g} s", f"{theirs:.3g} s", f"{theirs / own:.0f}"]


def counts() -> Iterator[Row]:
    cayleypy = importlib.import_module("cayleypy")
    groups, matrices = cayleypy.PermutationGroups, cayleypy.MatrixGroups
    yield ["Graph", "States", "Strata", "CayleyPy", "Ratio"]
    for name, definition in [
        ("`lrx(11)`", groups.lrx(11)),
        ("`pancake(10)`", groups.pancake(10)),
        ("`all_transpositions(9)`", groups.all_transpositions(9)),
        ("`lx(10)`, which is directed", groups.lx(10)),
        ("`top_spin(24)` on twelve pieces each of two colours", groups.top_spin(24).with_central_state([0] * 12 + [1] * 12)),
        ("`special_linear_fundamental_roots(3, modulo=7)`", matrices.special_linear_fundamental_roots(3, modulo=7)),
    ]:
        yield count(cayleypy, name, definition)


def look_ups(name: str, **options: Any) -> Row:
    puzzle = strata.Puzzle(name, **options)
    table = puzzle.distances()
    depth = table.layers.index(max(table.layers))
    sampling, states = timed(lambda: table.sample(depth, 10**6, seed=1))
    seconds, distances = timed(lambda: table[states], 5)
    if len(states) < 10**6 or (distances != depth).any():
        sys.exit(f"FAILED: the sample of {name} is not of its layer")
    return [f"`{name}`" + "".join(f", {key} {value}" for key, value in options.items()), f"{sampling:.2g} s", f"{seconds:.2g} s"]


def main() -> None:
    print_table(counts())
    rows = [look_ups("tiles:3x4"), look_ups("pancake:11"), look_ups("cube3", moves="U,R"), look_ups("cube2", metric="quarter")]
    print_table(iter([["Table", "A sample of a million from the largest layer", "Looking those up"], *rows]))


if __name__ == "__main__":
    main()
