#!/usr/bin/env python3
"""Times the calls of the Python package that trainers of heuristics use, and prints those tables of docs/performance.md."""

import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import strata
from compare import Row, print_table, time_of


def look_ups(name: str, **options: Any) -> Row:
    puzzle = strata.Puzzle(name, **options)
    table = puzzle.distances()
    depth = table.layers.index(max(table.layers))
    sampling, states = time_of(lambda: table.sample(depth, 10**6, seed=1))
    seconds, distances = time_of(lambda: table[states], 5)
    if len(states) < 10**6 or (distances != depth).any():
        sys.exit(f"FAILED: the sample of {name} is not of its layer")
    return [f"`{name}`" + "".join(f", {key} {value}" for key, value in options.items()), f"{sampling:.2g} s", f"{seconds:.2g} s"]


def neighbors(name: str) -> Row:
    puzzle = strata.Puzzle(name)
    states = puzzle.random_walks(10**4, 99, seed=1).reshape(10**6, -1)
    return [f"`neighbors` of a million states of `{name}`", f"{time_of(lambda: puzzle.neighbors(states), 5)[0]:.2g} s"]


def calls() -> Iterator[Row]:
    yield ["Call", "Time"]
    tiles, pancake = strata.Puzzle("tiles:3x4"), strata.Puzzle("pancake:11")
    with tempfile.TemporaryDirectory() as folder:
        table, starts = tiles.distances(directory=folder), tiles.to_text(tiles.scramble(1000, seed=1))
        yield ["`sample(36, 256)` of `tiles:3x4`", f"{time_of(lambda: table.sample(36, 256), 5)[0]:.2g} s"]
        seconds, answers = time_of(lambda: [tiles.solve(start, directory=folder) for start in starts], 3)
        if [answer.length for answer in answers] != table[starts].tolist():
            sys.exit("FAILED: the solutions do not have the lengths of the table")
        yield ["`solve` of a random state from that table", f"{seconds:.2g} ms"]
    yield ["`scramble(100_000)` of `pancake:11`", f"{time_of(lambda: pancake.scramble(100_000), 5)[0]:.2g} s"]
    yield from map(neighbors, ["tiles:3x4", "pancake:11", "cube3"])


def main() -> None:
    rows = [look_ups("cube2", metric="quarter"), look_ups("pancake:11"), look_ups("cube3", moves="U,R"), look_ups("tiles:3x4")]
    print_table(iter([["Table", "A sample of a million from the largest layer", "Looking those up"], *rows]))
    print_table(calls())


if __name__ == "__main__":
    main()
