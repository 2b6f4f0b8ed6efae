#!/usr/bin/env python3
"""Sets `Puzzle.from_function` beside the programs that it replaces, and prints that table of docs/performance.md.

Each side is a process of its own, which times its search without the imports and numba's compilation. The sides take
turns, and a figure is the median of three. It needs the package, numba, `cargo build --release --example connect_four`,
and 16 GiB of memory.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import strata
from compare import ROOT, Row, print_table
from numpy.typing import NDArray

#: The encoding is that of examples/connect_four.rs.
BOTTOM = 0x040810204081
#: The positions after each ply, from OEIS A212693.
PUBLISHED = {13: 30_929_111, 16: 394_591_391, 20: 6_746_155_945}
MEBIBYTES = {13: 64, 16: 512, 20: 2048}
RUNS = 3

Search = Callable[[], list[int]]


def drop_discs(states: NDArray[np.uint64]) -> NDArray[np.uint64]:
    filled = states.copy()
    for shift in (1, 2, 4):
        filled |= (filled >> shift) & (BOTTOM * (127 >> shift))
    discs = (filled >> 1) & (BOTTOM * 63)
    last_players, fours = discs & ~states, np.zeros_like(states)
    for step in (1, 6, 7, 8):
        pairs = last_players & (last_players >> step)
        fours |= pairs & (pairs >> 2 * step)
    markers, last_players = discs[fours == 0] + BOTTOM, last_players[fours == 0]
    columns = (markers & (63 << 7 * column) for column in range(7))
    return np.concatenate([(last_players | (markers + marker))[marker != 0] for marker in columns])


def drop_disc(state: Any, out: Any) -> int:
    filled, count = np.int64(state), 0
    for shift in (1, 2, 4):
        filled |= (filled >> shift) & (BOTTOM * (127 >> shift))
    discs = (filled >> 1) & (BOTTOM * 63)
    markers, last_players = discs + BOTTOM, discs & ~np.int64(state)
    for step in (1, 6, 7, 8):
        pairs = last_players & (last_players >> step)
        if pairs & (pairs >> 2 * step):
            return 0
    for column in range(7):
        marker = markers & (63 << 7 * column)
        if marker:
            out[count] = last_players | (markers + marker)
            count += 1
    return count


def slide(tiles: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    blank = tiles.index(0)
    for other in (blank - 3, blank + 3, blank - 1 if blank % 3 else -1, blank + 1 if blank % 3 < 2 else -1):
        if 0 <= other < 9:
            after = list(tiles)
            after[blank], after[other] = after[other], 0
            yield tuple(after)


def sort_in_memory(plies: int) -> list[int]:
    """It calls the function on pieces that fit the cache, and sorts in place, which is faster than `np.unique`."""
    layer, layers, piece = np.array([BOTTOM], np.uint64), [1], 1 << 15
    for _ in range(plies):
        found, end = np.empty(7 * len(layer), np.uint64), 0
        for first in range(0, len(layer), piece):
            some = drop_discs(layer[first : first + piece])
            found[end : end + len(some)], end = some, end + len(some)
        found = found[:end]
        found.sort()
        layer = found[np.concatenate([[True], found[1:] != found[:-1]])]
        layers.append(len(layer))
    return layers


def with_a_set() -> list[int]:
    layer, layers = [tuple(range(9))], []
    seen = set(layer)
    while layer:
        layers.append(len(layer))
        parents, layer = layer, []
        for tiles in parents:
            for after in slide(tiles):
                if after not in seen:
                    seen.add(after)
                    layer.append(after)
    return layers


def prepare(side: str, plies: int) -> Search:
    def count(function: Any) -> Search:
        return lambda: strata.Puzzle.from_function(function, BOTTOM, graph="graded").count(plies, memory=MEBIBYTES[plies] << 20).layers

    if side == "numba":
        import numba

        return count(numba.cfunc("int32(uint64, CPointer(uint64))")(drop_disc))
    example = [str(ROOT / "target/release/examples/connect_four"), str(plies), str(MEBIBYTES[plies])]
    searches: dict[str, Search] = {
        "NumPy": count(drop_discs),
        "NumPy in memory": lambda: sort_in_memory(plies),
        "Rust": lambda: json.loads(subprocess.check_output(example)),
        "plain": lambda: strata.Puzzle.from_function(slide, range(9), vectorized=False).count().layers,
        "a set": with_a_set,
    }
    return searches[side]


def measure(side: str, plies: int) -> tuple[float, float]:
    """The seconds of one search, and the MiB of its whole process."""
    seconds, mebibytes, layers = json.loads(subprocess.check_output([sys.executable, __file__, "--side", side, "--plies", str(plies)]))
    if layers[-1] != PUBLISHED[plies] and (side not in ("plain", "a set") or sum(layers) != 181_440):
        sys.exit(f"FAILED: {side} found the layers {layers}")
    return seconds, mebibytes


def rows(all_plies: list[int]) -> Iterator[Row]:
    yield ["Job", "Function", "Time", "Memory", "Beside", "Its time", "Its memory", "Ratio"]
    pairs = [("NumPy", "NumPy in memory"), ("numba", "Rust")]
    jobs = [(f"Connect Four to {plies} plies", pair, plies) for plies in all_plies for pair in pairs]
    for job, pair, plies in [*jobs, ("The 8-puzzle", ("plain", "a set"), 13)]:
        runs = [[measure(side, plies) for side in pair] for _ in range(RUNS)]
        own, other = ([statistics.median(run[side][figure] for run in runs) for figure in (0, 1)] for side in (0, 1))
        cells = [cell for side, cost in zip(pair, (own, other), strict=True) for cell in (side, f"{cost[0]:.3g} s", f"{cost[1]:,.0f} MiB")]
        yield [job, *cells, f"{other[0] / own[0]:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plies", type=int, nargs="+", choices=PUBLISHED, default=[13, 16])
    parser.add_argument("--side", help="runs only this side, once, and prints its seconds, MiB and layers")
    options = parser.parse_args()
    if options.side is None:
        print_table(rows(options.plies))
        return
    search, began = prepare(options.side, options.plies[0]), time.monotonic()
    layers, seconds = search(), time.monotonic() - began
    peak = resource.getrusage(resource.RUSAGE_CHILDREN if options.side == "Rust" else resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak / 1024, layers]))


if __name__ == "__main__":
    main()
