#!/usr/bin/env python3
"""Makes the tables of docs/results.md again, confirms each in a second way, and writes them to data/.

Usage: scripts/results.py [NAME ...], after a release build. STRATA names another binary. All of them take hours on two
cores, 20 GiB of memory and 60 GB of disk. A job that is interrupted resumes.
"""

import functools
import json
import math
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
STRATA = os.environ.get("STRATA", str(ROOT / "target/release/strata"))

# The sizes of each family.
FAMILIES = {
    **{f"{name}:N": range(4, 14) for name in ["larx", "lsl-cycles"]},
    **{f"{name}:N": range(4, 15) for name in ["stars", "prefix-cycles", "rapaport-m1", "down-cycles"]},
    **{f"consecutive-k-cycles:N,{k}": range(k, 14) for k in range(3, 6)},
    **{f"wrapped-k-cycles:N,{k}": range(k, 14 if k == 3 else 15) for k in range(3, 10)},
    **{f"increasing-k-cycles:N,{k}": range(k, 14) for k in range(3, 6)},
    "block-transpositions:N": range(4, 14),
    "block-interchange:N": range(4, 14),
    "burnt-pancake:N": range(4, 12),
    "signed-reversals:N": range(4, 12),
    "all-cycles:N": range(4, 9),
    "derangements:N": range(4, 9),
    "involutive-derangements:N": range(4, 13, 2),
}


def strata(*arguments: str) -> Any:
    print("strata", *arguments, file=sys.stderr, flush=True)
    return json.loads(subprocess.check_output([STRATA, *arguments, "--format", "json", "--quiet"]))


def confirm(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"FAILED: {what} is {found}, and should be {expected}")


def write_b_file(entry: str, first: int, known: list[int], terms: list[int]) -> None:
    confirm(f"the beginning of {entry}", terms[: len(known)], known)
    (ROOT / f"data/oeis/b{entry[1:]}.txt").write_text("".join(f"{n} {term}\n" for n, term in enumerate(terms, first)))


def layers(puzzle: str, pieces: int) -> list[int]:
    """A Cayley graph looks the same from every state, so a count from a random one must agree."""
    found: list[int] = strata("count", puzzle)["layers"]
    start = " ".join(map(str, random.Random(pieces).sample(range(1, pieces + 1), pieces)))
    confirm(f"{puzzle} from {start}", strata("count", puzzle, "--start", start)["layers"], found)
    return found


def edges() -> None:
    classes = strata("count", "cube3", "--omit", "CORNERS", "--metric", "quarter", "--classes", "symmetry")["classes"]
    confirm("the sum of the classes, by Burnside's lemma,", sum(classes), 20_437_847_376)
    known = [1, 1, 5, 25, 215, 1886, 16902, 150442, 1326326, 11505339, 96755918, 750089528]
    write_b_file("A080632", 0, known, classes)


def reversals(family: str, largest: int) -> tuple[list[int], list[int]]:
    """The length and the number of the shortest ways to reverse n items, from n = 2."""
    lengths, ways = [], []
    for n in range(2, largest + 1):
        found = strata("solve", f"{family}:{n}", "--goal", " ".join(map(str, range(n, 0, -1))), "--count-solutions")
        example = ["cargo", "run", "--quiet", "--release", "--example", "ring_reversal", "--", family, str(n)]
        expected = subprocess.check_output(example, cwd=ROOT, text=True).strip()
        confirm(f"the reversal of {family}:{n}", f"{found['length']} {found['solution_count']}", expected)
        lengths.append(found["length"])
        ways.append(int(found["solution_count"]))
    return lengths, ways


def lx() -> None:
    lengths, ways = reversals("lx", 15)
    confirm("a(15), by the entry's conjecture,", lengths[-1], (3 * 15**2 - 10 * 15 + 15) // 4)
    write_b_file("A048200", 1, [0, 1, 2, 4, 10, 15, 23, 32, 42, 55, 67, 84, 98, 119], [0, *lengths])
    # The entry does not count the empty sequence.
    write_b_file("A061545", 1, [0, 2, 1, 1, 1, 2, 4, 16, 40, 512, 1472, 65536, 208896], [0, *ways])


def lrx() -> None:
    _, ways = reversals("lrx", 14)
    half = (14 - 4) // 2
    confirm("a(14), by the entry's formula for smaller n,", ways[-1], (half + 2) * 2**half * math.factorial(half))
    write_b_file("A378834", 1, [1, 3, 2, 2, 2, 6, 6, 32, 32, 240, 240, 2304, 2304], [1, *ways])


def crystal() -> None:
    found = [strata("solve", "crystal", "--count-solutions", "--symmetry", symmetry) for symmetry in ["auto", "off"]]
    length, count = found[0]["length"], found[0]["solution_count"]
    confirm("the length of the crystal's solutions", length, 93)
    confirm("their length and number without symmetry", (found[1]["length"], found[1]["solution_count"]), (length, count))
    (ROOT / "data/tables/crystal-solutions.tsv").write_text(f"length\tsolutions\n{length}\t{count}\n")


def prefix_transpositions() -> None:
    rows = [(layers(f"prefix-transpositions:{n}", n) + [0] * n)[:n] for n in range(2, 14)]
    known = [1, 1, 1, 1, 3, 2, 1, 6, 14, 3, 1, 10, 50, 55, 4, 1, 15, 130, 375, 194, 5, 1, 21, 280, 1575, 2598, 562, 3]
    known += [1, 28, 532, 4970, 18096, 15532, 1161, 0, 1, 36, 924, 12978, 85128, 188386, 74183, 1244, 0]
    known += [1, 45, 1500, 29610, 308988, 1364710, 1679189, 244430, 327]
    write_b_file("A164645", 1, known, [1, *(term for row in rows for term in row)])


def family(name: str) -> None:
    """Replaces its rows of the table."""
    path = ROOT / "data/tables/families.tsv"
    rows = [row for row in path.read_text().splitlines()[1:] if not row.startswith(f"{name}\t")] if path.exists() else []
    for n in FAMILIES[name]:
        found = layers(name.replace("N", str(n)), n)
        rows.append(f"{name}\t{n}\t{len(found) - 1}\t{' '.join(map(str, found))}")
    rows.sort(key=lambda row: row.split("\t")[0])
    path.write_text("".join(f"{row}\n" for row in ["family\tN\tdiameter\tlayers", *rows]))


RESULTS: dict[str, Callable[[], None]] = {
    **{result.__name__: result for result in [edges, lx, lrx, prefix_transpositions, crystal]},
    **{name: functools.partial(family, name) for name in FAMILIES},
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(RESULTS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(RESULTS)}.")
    for name in sys.argv[1:] or RESULTS:
        RESULTS[name]()
