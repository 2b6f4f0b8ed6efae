#!/usr/bin/env python3
"""Sets Strata beside Fast Downward's blind search and psvn2c's distSummary, and prints those tables of docs/performance.md.

`exhaust` times whole processes on one thread, each of which visits every state of a task. distSummary is compiled for one
model: `models` writes the PSVN of each task, and --summaries is a folder with the program for each, under the task's name.
`decide` gives both sides the same time and memory for each task, and fails if their answers differ.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from compare import STRATA, Row, print_table, time_of

BLIND = ["--search", "astar(blind())", "--internal-plan-file", "/dev/null"]
RUNS = 3


def blocks(lines: list[str], name: str) -> Iterator[list[str]]:
    for first in (at for at, line in enumerate(lines) if line == f"begin_{name}"):
        yield lines[first + 1 : lines.index(f"end_{name}", first)]


def without_solution(task: str) -> str:
    """The task with unit costs, and with a goal that no operator sets."""
    lines = task.splitlines()
    variables, last = int(lines[6]), len(lines) - lines[::-1].index("end_variable")
    lines[4], lines[6] = "0", str(variables + 1)
    lines[last:last] = ["begin_variable", "never", "-1", "2", "Atom no()", "Atom yes()", "end_variable"]
    lines.insert(lines.index("end_state"), "0")
    lines[lines.index("begin_goal") + 1 : lines.index("end_goal")] = ["1", f"{variables} 1"]
    return "\n".join(lines) + "\n"


def as_psvn(task: str) -> str:
    """A model whose backward rules are the operators, and whose goal is the start. The task must be plain STRIPS."""
    lines = task.splitlines()
    sizes = [variable[2] for variable in blocks(lines, "variable")]
    rules = []
    for operator in blocks(lines, "operator"):
        left, right, prevails = ["-"] * len(sizes), ["-"] * len(sizes), int(operator[1])
        for variable, value in map(str.split, operator[2 : 2 + prevails]):
            left[int(variable)] = value
        for _, variable, before, after in map(str.split, operator[3 + prevails : -1]):
            left[int(variable)], right[int(variable)] = after, f"X{variable}" if before == "-1" else before
        rules.append(" ".join([*left, "=>", *right]))
    return "\n".join([str(len(sizes)), " ".join(sizes), *rules, " ".join(["GOAL", *next(blocks(lines, "state"))]), ""])


def timed(command: list[str], given: str = "") -> tuple[float, str]:
    return time_of(lambda: subprocess.run(command, input=given, capture_output=True, text=True, check=False).stdout)


def exhaust(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Task", "States", "Strata", "Fast Downward", "Ratio", "distSummary", "Ratio", "Bytes on disk for each state"]
    for task in options.tasks:
        count = [STRATA, "count", str(task), "--metric", "steps", "--threads", "1", "--format", "json", "--quiet"]
        sides = [(count, ""), ([options.downward, *BLIND], without_solution(task.read_text())), ([str(options.summaries / task.stem)], "")]
        own, downward, summary = zip(*[[timed(*side) for side in sides] for _ in range(RUNS)], strict=True)
        states = json.loads(own[0][1])["states"]
        if f"Expanded {states} state(s)" not in downward[0][1] or f"\n{states} states in total" not in summary[0][1]:
            sys.exit(f"FAILED: the programs do not all find the {states} states of {task}")
        with tempfile.TemporaryDirectory() as folder:
            timed([*count, "--distances", "--run", folder])
            kept = sum(file.stat().st_size for file in Path(folder, "data").iterdir())
        seconds, *others = (statistics.median(run[0] for run in runs) for runs in [own, downward, summary])
        beside = [cell for other in others for cell in [f"{other:.3g} s", f"{other / seconds:.1f}"]]
        yield [f"`{task.stem}`", f"{states:,}", f"{seconds:.3g} s", *beside, f"{kept / states:.2f}"]


def limited(command: list[str], given: str, seconds: float, mebibytes: int | None) -> int:
    """The exit status, which is -1 if the time runs out."""

    def limit() -> None:
        if mebibytes:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

    try:
        return subprocess.run(command, input=given, capture_output=True, text=True, timeout=seconds, preexec_fn=limit, check=False).returncode
    except subprocess.TimeoutExpired:
        return -1


def decide(options: argparse.Namespace) -> Iterator[Row]:
    yield ["Domain", "Tasks", "Strata", "Fast Downward"]
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for task in options.tasks:
        with tempfile.TemporaryDirectory() as folder:
            solve = [STRATA, "solve", str(task), "--metric", "steps", "--threads", "1", "--memory", f"{options.memory}MiB", "--run", folder]
            own = {0: True, 1: False}.get(limited(solve, "", options.seconds, None))
        blind = ["--search", "astar(blind(), cost_type=one)", *BLIND[2:]]
        other = {0: True, 11: False, 12: False}.get(limited([options.downward, *blind], task.read_text(), options.seconds, options.memory))
        if {own, other} == {True, False}:
            sys.exit(f"FAILED: the answers for {task} differ")
        for domain in [task.stem.rsplit("-", 1)[0], "All"]:
            totals[domain] = [sum(pair) for pair in zip(totals[domain], [1, own is not None, other is not None], strict=True)]
    for domain in sorted(totals, key=lambda name: (name == "All", name)):
        yield [domain, *map(str, totals[domain])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["exhaust", "decide", "models"])
    parser.add_argument("tasks", nargs="+", type=Path, help=".sas files; for `decide`, each is named DOMAIN-PROBLEM.sas")
    parser.add_argument("--downward", help="the search component of Fast Downward")
    parser.add_argument("--summaries", type=Path)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--memory", type=int, default=1024, help="in MiB")
    options = parser.parse_args()
    if options.job == "models":
        for task in options.tasks:
            (options.summaries / f"{task.stem}.psvn").write_text(as_psvn(task.read_text()))
    else:
        print_table(exhaust(options) if options.job == "exhaust" else decide(options))


if __name__ == "__main__":
    main()
