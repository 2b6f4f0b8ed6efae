#!/usr/bin/env python3
"""Times `strata solve` beside twsearch and vcube and on published positions, and compares all lengths.

It prints the solver's tables of docs/performance.md. It needs a release build (or STRATA), 20 GiB of memory, an
otherwise idle machine, and over an hour. The large tables are built first, and stay in Strata's cache.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compare import Row, print_table, strata, time_of


@dataclass
class Result:
    seconds: float
    lengths: list[int]
    nodes: int = 0


def timed(command: list[str], lines: list[str], folder: str | None = None, **environment: str) -> tuple[float, str]:
    text, variables = "".join(f"{line}\n" for line in lines), os.environ | environment
    return time_of(lambda: subprocess.run(command, input=text, cwd=folder, env=variables, capture_output=True, text=True, check=True).stdout)


def own(job: str, lines: list[str], threads: int, **environment: str) -> Result:
    seconds, output = timed(strata(f"solve {job} --batch - --format json --quiet", threads), lines, None, **environment)
    answers = [json.loads(line) for line in output.splitlines()]
    return Result(seconds, [answer["length"] for answer in answers], sum(answer["nodes"] for answer in answers))


def peer(command: list[str], lines: list[str], folder: str | None = None) -> tuple[float, str]:
    return timed(command, lines, folder, GLIBC_TUNABLES="glibc.malloc.hugetlb=1")


def agree(found: Result, lengths: list[int]) -> None:
    if found.lengths != lengths:
        sys.exit(f"FAILED: Strata has the lengths {found.lengths}, and the other side has {lengths}")


def beside(work: str, found: Result, seconds: float, lengths: list[int]) -> Row:
    agree(found, lengths)
    return [work, f"{found.seconds:.3g} s", f"{seconds:.3g} s", f"{seconds / found.seconds:.1f}"]


def scrambles(moves: list[str], length: int, number: int) -> list[str]:
    """No move is followed by one of the same face, also not across another move."""
    chance, all_scrambles = random.Random(length), []
    for _ in range(number):
        chosen: list[str] = []
        while len(chosen) < length:
            move = chance.choice(moves)
            if move.rstrip("2'") not in [earlier.rstrip("2'") for earlier in chosen[-2:]]:
                chosen.append(move)
        all_scrambles.append(" ".join(chosen))
    return all_scrambles


def twsearch(options: argparse.Namespace) -> Iterator[Row]:
    yield ["From an empty cache", "Strata", "twsearch", "Ratio"]
    for name, powers, length, number in [
        ("3x3x3", ["", "2", "'"], 14, 1),
        ("3x3x3", ["", "2", "'"], 10, 100),
        ("kilominx", ["", "2", "'", "2'"], 10, 3),
        ("master_skewb", ["", "'"], 13, 3),
        ("megaminx", ["", "2", "'", "2'"], 10, 3),
        ("helicopter", [""], 20, 6),
    ]:
        path = Path(options.samples) / f"{name}.tws"
        faces = [face for face in re.findall(r"^Move(?:Transformation)? (\S+)", path.read_text(), re.MULTILINE) if face.isupper()]
        lines = scrambles([face + power for face in faces for power in powers], length, number)
        with tempfile.TemporaryDirectory() as cache:
            found = own(f"{path} --memory 2GB", lines, 1, STRATA_CACHE=cache)
        seconds, output = peer([options.twsearch, "-t", "1", "-M", "2000", "--nowrite", "-s", str(path)], lines)
        lengths = [len(moves.split()) for moves in re.findall(r"^( .*)\nFound 1 solution", output, re.MULTILINE)]
        yield beside(f"`{name}.tws`, {number} of {length} moves", found, seconds, lengths)


def cubes(options: argparse.Namespace, name: str) -> list[str]:
    return (Path(options.positions) / f"cube3-{name}.txt").read_text().splitlines()


def build_cube_tables(options: argparse.Namespace, memory: str) -> None:
    """Solves positions that are hard enough to leave the best tables of that size in the cache."""
    own(f"cube3 --memory {memory}", cubes(options, "19")[:4], 2)


def by_vcube(options: argparse.Namespace, name: str) -> tuple[float, list[int]]:
    seconds, output = peer([options.vcube, "-c", "112", "-w", "1"], cubes(options, name), options.vcube_folder)
    # A line begins with the number of its position.
    results = sorted([int(words[0]), int(words[2])] for words in map(str.split, output.splitlines()))
    return seconds, [length for _, length in results]


def vcube(options: argparse.Namespace) -> Iterator[Row]:
    yield ["With cached tables", "Strata", "vcube", "Ratio"]
    theirs: dict[str, tuple[float, list[int]]] = {}
    for memory, names in [("3GiB", ["16", "17", "random"]), ("16GiB", ["random"])]:
        build_cube_tables(options, memory)
        for name in names:
            theirs[name] = theirs.get(name) or by_vcube(options, name)
            yield beside(f"`cube3-{name}.txt` in {memory}", own(f"cube3 --memory {memory}", cubes(options, name), 1), *theirs[name])


def last_layer(_: argparse.Namespace) -> Iterator[Row]:
    yield ["From an empty cache", "Time", "Nodes", "Lengths"]

    def solve(work: str, job: str, lines: list[str], threads: int) -> Row:
        with tempfile.TemporaryDirectory() as cache:
            return alone(work, own(f"cube3 --memory 3GiB {job}", lines, threads, STRATA_CACHE=cache))

    def cases(mask: str) -> list[str]:
        return timed(strata(f"cases cube3 --matching '{mask}' --adjust U", 1), [])[1].splitlines()

    yield solve("The Na permutation, on one thread", "", ["R2 B2 U2 R' U2 R2 B2 R' U2 R2 U2 B2 R' B2"], 1)
    yield solve("A scramble of as many moves, on one thread", "", scrambles([face + power for face in "UDRLFB" for power in ["", "2", "'"]], 14, 1), 1)
    yield solve("The 22 permutations with `--adjust U`", "--adjust U", cases("D* E* ?+0"), 2)
    yield solve("All 3,916 cases with `--adjust U`", "--adjust U", cases("D* E*"), 2)


def threads(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Positions", "One thread", "Two", "Ratio"]
    build_cube_tables(options, "3GiB")
    one, two = (own("cube3 --memory 3GiB", cubes(options, "17"), count) for count in [1, 2])
    agree(two, one.lengths)
    yield ["`cube3-17.txt`", f"{one.seconds:.3g} s", f"{two.seconds:.3g} s", f"{one.seconds / two.seconds:.2f}"]


def alone(work: str, found: Result) -> Row:
    return [work, f"{found.seconds:.3g} s", f"{found.nodes:,}", f"{min(found.lengths)} to {max(found.lengths)}"]


def tiles(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Positions", "Time", "Nodes", "Lengths"]
    for side, name in [(4, "korf"), (5, "korf-felner")]:
        with open(Path(options.positions) / f"tiles{side}x{side}-{name}.tsv") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        if side == 5:
            rows = sorted(rows, key=lambda row: int(row["nodes_korf_felner"]))[:10]
        job = f"tiles:{side}x{side} --memory 8GiB --goal '{' '.join(map(str, range(side * side)))}'"
        for cache in ["first run", "second run"]:
            found = own(job, [row["state"] for row in rows], 2)
            agree(found, [int(row["length"]) for row in rows])
            yield alone(f"{len(rows)} of {side}×{side}, {cache}", found)
    for cache in ["first run", "second run"]:
        found = own("tiles:4x4", ["- 12 9 13/15 11 10 14/3 7 2 5/4 8 6 1"], 2)
        agree(found, [80])
        yield alone(f"The 80-move position, {cache}", found)


def pancakes(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Positions", "Time", "Nodes", "Lengths"]
    for size in [16, 20, 24, 28]:
        lines = (Path(options.positions) / f"pancake{size}-hard.txt").read_text().splitlines()
        yield alone(f"`pancake{size}-hard.txt`", own(f"pancake:{size}", lines, 2))
    chance = random.Random(60)
    yield alone("100 random stacks of 60", own("pancake:60", [" ".join(map(str, chance.sample(range(1, 61), 60))) for _ in range(100)], 2))


TABLES = {table.__name__: table for table in [twsearch, vcube, last_layer, threads, tiles, pancakes]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in [
        ("--positions", "a folder with the published positions"),
        ("--twsearch", "its binary"),
        ("--samples", "its folder samples/symm"),
        ("--vcube", "its binary"),
        ("--vcube-folder", "where it has built its table 112"),
    ]:
        parser.add_argument(name, type=os.path.abspath, help=meaning)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    needs = {"twsearch": ["twsearch", "samples"], "vcube": ["vcube", "positions"], "last_layer": []}
    for name in options.only:
        for needed in needs.get(name, ["positions"]):
            if getattr(options, needed) is None:
                parser.error(f"the table {name} needs --{needed}")
        print_table(TABLES[name](options))


if __name__ == "__main__":
    main()
