#!/usr/bin/env python3
"""Sets the arrays that the dense engine plans beside two bits for each class of states, the worst first.

It tries each built-in family at a large size, random subsets of the cube's moves, and a folder of .tws files. It
only plans, which takes a minute. The classes are taken to be the states divided by the symmetries that the sorted
engine finds, which is too few if many states are symmetric. It fails if a space is above the limit.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare import Row, print_table, strata

LIMIT = 1.15

# The arrays of a smaller space take less than the process itself, and no disk holds those of a larger one.
FEWEST_CLASSES, MOST_CLASSES = 2**25, 2**48

ONE_SIZE = [
    *["tiles:3x4", "tiles:2x7", "tiles:3x5", "tiles:4x4", "hanoi:3x22", "hanoi:4x16", "hanoi:4x20", "hanoi:5x15"],
    *["cnot:6", "cnot:7", "heisenberg:4,40", "sl-fundamental-roots:3,13", "sl-root-weyl:4,5", "pegs:english", "globe:2,2"],
    *["burnt-pancake:10", "burnt-pancake:11", "signed-reversals:10", "lrx-coset:34,17", "topspin-coset:34,17"],
    *["hungarian-rings:8,3,7,3", "cube3 --omit CORNERS", "cube-corners", "cube3 --subgroup U,D,R2,L2,F2,B2"],
    *["cube3 --subgroup U,R", "cube3 --subgroup U2,D2,R2,L2,F2,B2"],
]

# These are tried on 13 and on 14 pieces.
FAMILIES = [
    *["pancake:{}", "cubic-pancake:{},1", "lrx:{}", "topspin:{}", "lx:{}", "adjacent-transpositions:{}", "cyclic-coxeter:{}"],
    *["transpositions:{}", "stars:{}", "generalized-stars:{},2", "three-cycles:{}", "three-cycles-0ij:{}", "three-cycles-01i:{}"],
    *["reversals:{}", "block-transpositions:{}", "prefix-transpositions:{}", "block-interchange:{}", "down-cycles:{}"],
    *["prefix-cycles:{}", "consecutive-k-cycles:{},3", "wrapped-k-cycles:{},3", "increasing-k-cycles:{},3", "larx:{}"],
    *["lsl-cycles:{}", "rapaport-m1:{}", "rapaport-m2:{}", "sheveleva2:{},2", "koltsov3:{}"],
]


def cube_groups(count: int) -> list[str]:
    chance = random.Random(1)
    subsets = ([face + chance.choice(["", "2", "2"]) for face in chance.sample("UDRLFB", chance.randint(2, 6))] for _ in range(count))
    return sorted({f"cube3 --moves {','.join(sorted(moves))}" for moves in subsets})


def plan(job: str, engine: str) -> dict[str, Any]:
    """Empty if the job is refused."""
    done = subprocess.run(strata(f"info {job} --engine {engine} --memory 64GiB --format json"), capture_output=True, text=True, check=False)
    return dict(json.loads(done.stdout)) if done.returncode == 0 else {}


def measure(job: str) -> tuple[float, Row] | None:
    by_keys = plan(job, "sorted")
    if not by_keys.get("states"):
        return None
    states, symmetries = int(by_keys["states"]), by_keys["symmetry_order"]
    if not FEWEST_CLASSES <= states // symmetries <= MOST_CLASSES:
        return None
    dense = plan(job, "dense")
    ratio = dense["array_bytes"] * 4 * symmetries / states if dense else float("inf")
    used = f"{dense.get('symmetry_order', 'none')} of {symmetries}"
    return ratio, [f"`{job}`", f"{states:.2g}", used, f"{ratio:.2f}" if dense else "no arrays"]


def table(found: list[tuple[float, Row]]) -> Iterator[Row]:
    yield ["Space", "States", "Symmetries used", "Arrays ÷ two bits a class"]
    yield from (row for _, row in sorted(found, reverse=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, nargs="*", default=[], help="folders of .tws files, such as twsearch's samples")
    parser.add_argument("--cube-groups", type=int, default=100, help="how many random subsets of the cube's moves to draw")
    options = parser.parse_args()
    jobs = ONE_SIZE + [family.format(size) for family in FAMILIES for size in [13, 14]] + cube_groups(options.cube_groups)
    jobs += [shlex.quote(str(path)) for folder in options.samples for path in sorted(folder.glob("*.tws"))]
    found = [result for result in map(measure, jobs) if result]
    print_table(table(found))
    if above := sum(ratio > LIMIT for ratio, _ in found):
        sys.exit(f"{above} of {len(found)} spaces take more than {LIMIT} times two bits a class")


if __name__ == "__main__":
    main()
