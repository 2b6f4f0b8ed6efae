#!/usr/bin/env python3
"""Times counts and proofs, and prints their tables of docs/performance.md. It also sets Strata beside other programs.

Every figure is the median of whole processes, and the two sides of a ratio take turns. It needs a release build
(or STRATA), 8 GiB of memory, 12 GB under $TMPDIR, an otherwise idle machine, and about half an hour.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent
STRATA = os.environ.get("STRATA", str(ROOT / "target/release/strata"))

PAGED = "count lrx:13 --memory 300MiB"

Row = list[str]
T = TypeVar("T")


@dataclass
class Cost:
    seconds: float
    mebibytes: float = 0


Side = Callable[[], Cost]


def time_of(work: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    """The median time of some work, and its result."""
    seconds = []
    for _ in range(runs):
        began = time.monotonic()
        result = work()
        seconds.append(time.monotonic() - began)
    return statistics.median(seconds), result


def run(command: list[str], until: str | None = None) -> Cost:
    """A command that has printed `until` has done its part."""
    began, output = time.monotonic(), subprocess.PIPE if until else subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, text=True)
    if until and process.stdout and any(line.startswith(until) for line in process.stdout):
        seconds = time.monotonic() - began
        process.kill()
        process.wait()
        return Cost(seconds)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or until:
        sys.exit(f"FAILED: {shlex.join(command)}")
    return Cost(time.monotonic() - began, usage.ru_maxrss / 1024)


def strata(job: str, threads: int = 2) -> list[str]:
    return [STRATA, *shlex.split(job), "--threads", str(threads)]


def once(command: list[str], until: str | None = None) -> Side:
    return lambda: run(command, until=until)


def in_turn(runs: int, *sides: Side) -> list[Cost]:
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.3g} s"


def versus(job: str, other: str, runs: int, own_side: Side, other_side: Side) -> Row:
    own, theirs = in_turn(runs, own_side, other_side)
    memory = f"{own.mebibytes:.0f} and {theirs.mebibytes:.0f} MiB" if theirs.mebibytes else ""
    return [f"`{job}`", other, str(runs), shown(own), shown(theirs), f"{theirs.seconds / own.seconds:.1f}", memory]


def print_table(table: Iterator[Row]) -> None:
    for number, row in enumerate(table):
        print(f"| {' | '.join(row)} |" + ("\n" + "|---" * len(row) + "|") * (number == 0), flush=True)
    print()


def twsearch(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Strata", "Against", "Runs", "Strata", "The other", "Ratio", "Peak memory"]
    # twsearch gets the puzzle without its rotations, as in its own sample. Strata finds symmetries by itself.
    Path("corners.tws").write_text((ROOT / "data/cube-corners.tws").read_text().split("MoveTransformation x")[0])
    for name in ["2x2x2", "tiles3x4", "squareone", "m24conway"]:
        shutil.copy(Path(options.samples) / f"{name}.tws", ".")
    for job, arguments, until, runs in [
        ("count cube-corners", "corners.tws", None, 3),
        ("count 2x2x2.tws", "2x2x2.tws", None, 3),
        ("count squareone.tws --max-depth 12", "-F squareone.tws", "Dist 12 ", 3),
        ("count m24conway.tws --max-depth 10", "-F m24conway.tws", "Dist 10 ", 3),
        ("count tiles:3x4 --engine sorted", "-F -q tiles3x4.tws", None, 1),
    ]:
        other = [options.twsearch, "-g", "-t", "1", "-M", "4000", "--nowrite", *arguments.split()]
        flags = " ".join(["-g", *arguments.split()[:-1]])
        yield versus(job, f"twsearch `{flags}`", runs, once(strata(job, 1)), once(other, until))


def release(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Strata", "Against", "Runs", "Strata", "The other", "Ratio", "Peak memory"]
    shutil.copy(ROOT / "tests/data/ordinary/lights-out.tws", ".")
    for name in ["squareone", "m24conway"]:
        shutil.copy(Path(options.samples) / f"{name}.tws", ".")
    for job, runs in [
        ("count hanoi:4x14", 11),
        ("count lights-out.tws", 11),
        ("count tiles:3x4", 11),
        ("count pancake:12", 11),
        ("count pancake:13", 3),
        ("count cube-corners", 11),
        ("count cube3 --subgroup U,D,R2,L2,F2,B2", 5),
        ("count lrx:13", 3),
        ("count topspin:13", 3),
        ("count cube3 --moves U,D,R2,L2,F2,B2", 1),
        ("count cube3 --subgroup U2,D2,R2,L2,F2,B2 --max-depth 6", 3),
        ("count cube3 --subgroup U,R --max-depth 6", 3),
        ("count tiles:2x7 --memory 2GiB", 1),
        ("count lrx:13 --memory 300MiB", 1),
        ("count topspin:13 --memory 150MiB", 1),
        ("count pancake:13 --memory 400MiB", 1),
        ("count squareone.tws --max-depth 12", 3),
        ("count m24conway.tws --max-depth 10", 3),
        ("count cube3 --max-depth 7", 3),
        ("count tiles:6x6 --max-depth 20", 3),
        ("count lrx-coset:28,14", 3),
        ("count hanoi:3x16", 3),
        ("count tiles:3x4 --engine sorted", 3),
        ("count tiles:5x5 --max-depth 24 --memory 256MiB", 1),
        ("prove crystal --bound 89 --heuristic published", 3),
    ]:
        yield versus(job, "the other build", runs, once(strata(job)), once([options.release, *strata(job)[1:]]))


def instructions(_: argparse.Namespace) -> Iterator[Row]:
    def is_available(name: str) -> bool:
        messages = subprocess.run(["env", f"STRATA_ISA={name}", *strata("count tiles:2x2")], capture_output=True, text=True, check=True).stderr
        return f"{name} instructions" in messages

    names = list(filter(is_available, ["avx512", "avx2", "neon", "portable"]))
    yield ["Job", *(f"{name} ÷ {names[0]}" for name in names[1:])]
    for job in ["count tiles:3x4", "count pancake:12", "count cube-corners", "count tiles:5x5 --max-depth 21", "prove crystal --bound 87", PAGED]:
        costs = in_turn(1 if job == PAGED else 3, *(once(["env", f"STRATA_ISA={name}", *strata(job)]) for name in names))
        yield [f"`{job}`", *(f"{cost.seconds / costs[0].seconds:.1f}" for cost in costs[1:])]


def processes(_: argparse.Namespace) -> Iterator[Row]:
    yield ["Job", "Two processes ÷ one", "Bytes sent for each state, by 2, 4 and 8"]
    for job in ["count tiles:3x4 --engine sorted", "prove crystal --bound 89", "count tiles:3x4", "count pancake:13"]:

        def several(count: int, more: str = "", job: str = job) -> list[str]:
            return [str(ROOT / "scripts/loopback.sh"), str(count), *strata(f"{job} --memory 3GiB {more}", 1)[1:]]

        one, two = in_turn(3, once(strata(f"{job} --memory 6GiB")), once(several(2)))
        sent = []
        for count in [2, 4, 8]:
            run(several(count, "--run parts"))
            status = [json.loads(subprocess.check_output([STRATA, "status", part, "--format", "json"])) for part in Path("parts").iterdir()]
            sent.append(f"{sum(part['sent_bytes'] for part in status) / status[0]['states']:.2f}")
            shutil.rmtree("parts")
        yield [f"`{job}`", f"{two.seconds / one.seconds:.1f}", ", ".join(sent)]


def distances(_: argparse.Namespace) -> Iterator[Row]:
    yield ["Job", "With `--distances` ÷ without", "Bits on disk for each state"]
    for job, runs in [("count cube3 --moves U,R", 21), ("count cube3 --moves U,R --symmetry off", 11), ("count tiles:3x4", 11), ("count pancake:12", 5)]:

        def kept(more: str, job: str = job) -> Cost:
            shutil.rmtree("kept", ignore_errors=True)
            return run(strata(f"{job} --run kept {more}"))

        plain, own = in_turn(runs, lambda: kept(""), lambda: kept("--distances"))
        status = json.loads(subprocess.check_output([STRATA, "status", "kept", "--format", "json"]))
        bits = 8 * status["disk_bytes"] / status["states"]
        yield [f"`{job}`", f"{own.seconds / plain.seconds:.1f}", f"{bits:.1f}"]
    shutil.rmtree("kept")


def counts(_: argparse.Namespace) -> Iterator[Row]:
    yield ["Job", "Runs", "States", "Time", "Per state", "Engine", "Peak memory"]
    for job, runs in [
        ("tiles:3x3", 21),
        ("tiles:3x4", 11),
        ("tiles:2x7", 1),
        ("pancake:12", 5),
        ("pancake:13", 3),
        ("lrx:13", 1),
        ("topspin:13", 1),
        ("hanoi:4x14", 5),
        ("hanoi:3x16", 5),
        ("lrx-coset:28,14", 5),
        ("cnot:6", 1),
        ("cube3 --moves U,D,R2,L2,F2,B2", 3),
        ("cube3 --subgroup U,D,R2,L2,F2,B2", 5),
        ("cube3 --omit CORNERS --memory 8GiB", 1),
        ("pegs:english", 1),
        ("cube3 --max-depth 8", 1),
        ("tiles:4x4 --max-depth 26 --memory 256MiB", 3),
        ("tiles:4x4 --max-depth 30 --memory 256MiB", 1),
    ]:
        (cost,) = in_turn(runs, once(strata(f"count {job} --format json --output table.json")))
        table = json.loads(Path("table.json").read_text())
        each = f"{1e9 * cost.seconds / table['states']:.2g} ns"
        yield [f"`count {job}`", str(runs), f"{table['states']:,}", shown(cost), each, table["engine"], f"{cost.mebibytes:,.0f} MiB"]


TABLES = {table.__name__: table for table in [counts, twsearch, instructions, processes, distances, release]}
NEEDS = {"twsearch": ["twsearch", "samples"], "release": ["release", "samples"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in [
        ("--twsearch", "its binary"),
        ("--samples", "a folder with 2x2x2.tws, squareone.tws, m24conway.tws and tiles3x4.tws"),
        ("--release", "the binary of another build, to see that a change is no slower"),
    ]:
        parser.add_argument(name, type=os.path.abspath, help=meaning)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(STRATA=STRATA, STRATA_RUNS=f"{folder}/runs")
        for name in options.only:
            if lacking := [f"--{needed}" for needed in NEEDS.get(name, []) if getattr(options, needed) is None]:
                print(f"skipped: the table {name} needs {' and '.join(lacking)}\n")
                continue
            print_table(TABLES[name](options))


if __name__ == "__main__":
    main()
