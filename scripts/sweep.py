#!/usr/bin/env python3
"""Times every command on every kind of puzzle, small and large, and sorts the results by their cost for each unit.

It runs each job once, on one thread: through the command, through the library by `examples/timed.rs`, and through the
Python package. It needs `cargo build --release --bins --examples` (or STRATA and STRATA_TIMED), the package, and an
otherwise idle machine. Jobs on other people's files need `--samples`. A job that fails or outlasts the limit is listed first.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import compare
import strata

TIMED = os.environ.get("STRATA_TIMED", str(compare.ROOT / "target/release/examples/timed"))

# A job with fewer units mostly shows the time to start, and so is listed by its whole time.
LEAST_UNITS = {"state": 100_000, "item": 20}
SCALES = {"state": ("ns", 1e9), "item": ("ms", 1e3)}


@dataclass
class Kind:
    """A small puzzle, which is searched whole, and a large one with the depth to which it is counted."""

    small: str
    large: str
    depth: int
    mask: str | None = None
    has_dead_ends: bool = False


KINDS = [
    Kind("tiles:3x3", "tiles:5x4", 21, "12?/???/???"),
    Kind("cube2", "cube3", 6, "UFR"),
    Kind("pancake:9", "pancake:17", 6, "1 2 ? ? ? ? ? ? ?"),
    Kind("burnt-pancake:7", "burnt-pancake:14", 6),
    Kind("lrx-coset:20,10", "topspin-coset:36,18", 30),
    Kind("hanoi:4x9", "hanoi:5x18", 14),
    Kind("cnot:4", "cnot:7", 5),
    Kind("pegs:triangle", "pegs:english", 11, has_dead_ends=True),
    Kind("klotski", "crystal", 16),
    Kind("lx:9", "lx:30", 28),
    Kind("reversals:8", "signed-reversals:12", 4),
    Kind("heisenberg:3,20", "sl-root-weyl:4,7", 15),
    Kind("data/pyraminx.tws", "data/cube3-centres.tws", 6),
    Kind("samples/groups/skewb_diamond.tws", "samples/groups/squareone.tws", 10),
    Kind("samples/groups/tetraminx.kpuzzle.json", "samples/groups/m24conway.tws", 9),
    Kind("samples/groups/pyramorphix.gap", "samples/rules/apollonian.matrices", 12),
    Kind("samples/rules/sliding_tile3x3.psvn", "samples/rules/blocks-9-0.sas", 20),
    Kind("samples/rules/driverlog-03.sas", "samples/rules/gripper-06.sas", 30),
]

# Jobs that only the command has, or whose options make them another kind. They run in order, in one folder.
# The units of a job are its states, or else its lines of output.
COUNTS = [
    "count cube3 --subgroup U,D,R2,L2,F2,B2 --max-depth 8",
    "count cube3 --subgroup U,R --max-depth 6",
    "count cube3 --max-depth 6 --classes symmetry",
    "count cube-corners --to-goal --any-orientation --goal 'DFR DRB DBL DLF'",
    "count cube2 --cost U=2,R=3",
    "count tiles:3x3 --cost U=2",
    "count tiles:4x4 --metric multi --max-depth 14",
    "count tiles:8x8 --max-depth 15",
    "count pancake:60 --max-depth 4",
    "count hanoi:3x14",
    "count hanoi:4x10 --moves 1-2,2-3,3-4",
    "count lrx:11 --memory 16MiB",
    "count lrx:10 --engine sorted",
    "count samples/sokoban/microban1.xsb --level 93 --max-depth 24",
    "count samples/sokoban/xsokoban90.xsb --level 1 --metric pushes --max-depth 40",
]
OTHERS = [
    "solve samples/sokoban/microban1.xsb --level 1-90 --format json",
    "solve samples/sokoban/microban1.slc --level 1-90 --metric pushes --format json",
    "solve samples/positions/fogleman.rush --format json",
    "solve samples/rules/elevators-opt08-01.sas --format json",
    "records sokoban --cells 11 --format json",
    "solve tiles:3x4 --start '- 11 10 9/8 7 6 5/4 3 1 2' --goal '1 2 3 4/5 6 7 8/9 10 11 -' --certificate tiles.cert --format json",
    "check tiles.cert --format json",
    "solve samples/sokoban/microban1.xsb --level 36 --certificate level.cert --format json",
    "check level.cert --format json",
    "prove cube3 --after 'R U F D L B R2 U2 F2' --bound 6 --certificate cube.cert --format json",
    "check cube.cert --format json",
    "replay crystal --format json",
    f"replay cube3 '{'R U F2 D ' * 5000}' --format json",
    "count pancake:11 --max-depth 8 --run stopped --format json",
    "status stopped --format json",
    "export stopped --format json",
    "resume stopped --max-depth 20 --format json",
]

# The commands that take `--threads`.
THREADED = ["count", "solve", "prove", "check", "records", "info", "cases", "resume"]


@dataclass
class Result:
    interface: str
    job: str
    unit: str
    units: int
    seconds: float
    failure: str = ""


def measure(interface: str, job: str, unit: str, work: Callable[[], int]) -> Result:
    began = time.monotonic()
    try:
        return Result(interface, job, unit, work(), time.monotonic() - began)
    except subprocess.CalledProcessError as error:
        failure = error.stderr.strip().splitlines()[-1]
    except subprocess.TimeoutExpired:
        failure = "outlasts the limit"
    except (ValueError, OSError) as error:
        failure = str(error)
    return Result(interface, job, unit, 0, time.monotonic() - began, failure)


def output(command: list[str], limit: float) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=limit)
    # Status 1 is the answer no.
    if done.returncode > 1 or not done.stdout:
        raise subprocess.CalledProcessError(done.returncode, command, stderr=done.stderr or "no output")
    return done.stdout


def states(text: str) -> int:
    return int(json.loads(text)["states"])


def lines(text: str) -> int:
    return len(text.splitlines())


def solutions(text: str) -> int:
    """A position without a solution counts as one."""
    return sum(max(1, len(json.loads(line).get("solutions", []))) for line in text.splitlines())


def command_job(job: str, unit: str, units: Callable[[str], int], limit: float) -> Result:
    command = compare.strata(job, 1)[: None if job.split()[0] in THREADED else -2]
    return measure("command", job.replace(" --format json", "")[:100], unit, lambda: units(output(command, limit)))


def by_command(kind: Kind, limit: float) -> Iterator[Result]:
    def run(job: str, unit: str, units: Callable[[str], int]) -> Result:
        return command_job(job, unit, units, limit)

    def keep_starts(text: str) -> int:
        Path("starts").write_text(text)
        Path("few").write_text("".join(text.splitlines(keepends=True)[:40]))
        return lines(text)

    small, large = f"{kind.small} --format json", f"{kind.large} --format json"
    yield run(f"count {small}", "state", states)
    yield run(f"count {small} --to-goal", "state", states)
    yield run(f"count {small} --to-goal --distances --run table", "state", states)
    yield run(f"count {large} --max-depth {kind.depth}", "state", states)
    yield run(f"info {large}", "item", lines)
    yield run(f"scramble {kind.small} --number 2000 --seed 1", "item", keep_starts)
    # A table of the distances to the goal does not have dead ends.
    for options in ["", "--count-solutions"] + ["--run table"] * (not kind.has_dead_ends):
        yield run(f"solve {small} --batch few {options}".strip(), "item", lines)
    yield run(f"solve {small} --batch few --all", "item", solutions)
    first = "".join(Path("few").read_text().splitlines()[:1])
    yield run(f"prove {small} --start '{first}' --bound 1", "item", lines)
    for job in ["export table --layer last", "verify table --format json"]:
        yield replace(run(job, "item", lines), job=f"{job} ({kind.small})")
    if kind.mask:
        yield run(f"cases {kind.small} --matching '{kind.mask}'", "item", lines)
        yield run(f"count {small} --matching '{kind.mask}'", "item", lines)


def by_library(kind: Kind, limit: float) -> Iterator[Result]:
    def run(call: str, puzzle: str, argument: str, unit: str) -> Result:
        job = f"{call} {puzzle} {argument}"
        return measure("library", job, unit, lambda: int(output([TIMED, call, puzzle, argument], limit).split()[1]))

    yield run("count", kind.large, str(kind.depth), "state")
    yield run("scramble", kind.small, "2000", "item")
    yield run("solve", kind.small, "few", "item")


def by_python(kind: Kind, limit: float) -> Iterator[Result]:
    small, large = strata.Puzzle(kind.small), strata.Puzzle(kind.large)
    starts = Path("starts").read_text().splitlines()
    calls: list[tuple[str, str, Callable[[], int]]] = [
        (f"count {kind.large} {kind.depth}", "state", lambda: sum(large.count(kind.depth, threads=1, give_up_after=limit).layers)),
        (f"distances {kind.small}", "state", lambda: sum(small.distances(threads=1).layers)),
        (f"scramble {kind.small}", "item", lambda: len(small.scramble(2000, seed=1))),
        (f"neighbors {kind.small}", "item", lambda: len(small.neighbors(small.to_array(starts))[0])),
        (f"solve_many {kind.small}", "item", lambda: len(small.solve_many(starts[:40], threads=1, give_up_after=limit))),
    ]
    return (measure("Python", *call) for call in calls)


def tables(results: list[Result], most: int) -> Iterator[Iterator[compare.Row]]:
    def table(heading: str, chosen: list[Result], figure: Callable[[Result], str]) -> Iterator[compare.Row]:
        yield ["Interface", "Job", heading]
        yield from ([result.interface, f"`{result.job}`", figure(result)] for result in chosen)

    yield table("Failure", [result for result in results if result.failure], lambda result: result.failure)
    done = [result for result in results if not result.failure]
    for unit, (name, _) in SCALES.items():
        own = [result for result in done if result.unit == unit and result.units >= LEAST_UNITS[unit]]
        own.sort(key=lambda result: -result.seconds / result.units)
        yield table(f"{name} for each {unit}", own[:most], lambda result: f"{SCALES[result.unit][1] * result.seconds / result.units:.3g}")
    brief = sorted((result for result in done if result.units < LEAST_UNITS[result.unit]), key=lambda result: -result.seconds)
    yield table("Seconds in all", brief[:most], lambda result: f"{result.seconds:.2g}")


@contextmanager
def empty_folder(samples: Path | None) -> Iterator[None]:
    """Goes to a folder without runs or cached tables, which has links to the puzzle files."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(STRATA_RUNS=f"{folder}/runs", STRATA_CACHE=f"{folder}/cache")
        Path("data").symlink_to(compare.ROOT / "data")
        if samples:
            Path("samples").symlink_to(samples)
        for name in ["starts", "few"]:
            Path(name).touch()
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=lambda path: Path(path).resolve(), help="the folder of other people's files")
    parser.add_argument("--only", default="", help="a text that the puzzle or the job must contain")
    parser.add_argument("--limit", type=float, default=10, help="the seconds that a job may take")
    parser.add_argument("--most", type=int, default=10, help="the rows of each table")
    options = parser.parse_args()

    def is_wanted(text: str) -> bool:
        return options.only in text and (options.samples is not None or "samples/" not in text)

    results: list[Result] = []
    for kind in (kind for kind in KINDS if is_wanted(f"{kind.small} {kind.large}")):
        with empty_folder(options.samples):
            for interface in [by_command, by_library, by_python]:
                results += interface(kind, options.limit)
    with empty_folder(options.samples):
        results += (command_job(f"{job} --format json", "state", states, options.limit) for job in COUNTS if is_wanted(job))
        results += (command_job(job, "item", lines, options.limit) for job in OTHERS if is_wanted(job))
    for table in tables(results, options.most):
        compare.print_table(table)


if __name__ == "__main__":
    main()
