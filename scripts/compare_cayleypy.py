#!/usr/bin/env python3
"""Counts some of CayleyPy's graphs with CayleyPy on the CPU and with the Python package.

It fails if any layers differ, and prints that table of docs/performance.md. Install both packages first. It takes
about two minutes on an otherwise idle machine.
"""

import importlib
import sys
from collections.abc import Iterator
from typing import Any

import strata
from compare import Row, print_table, time_of


def count(cayleypy: Any, name: str, definition: Any) -> Row:
    theirs, layers = time_of(lambda: cayleypy.CayleyGraph(definition, device="cpu").bfs().layer_sizes)
    own, table = time_of(lambda: strata.Puzzle.from_cayleypy(definition).count(), 5)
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


def main() -> None:
    print_table(counts())


if __name__ == "__main__":
    main()
