#!/usr/bin/env python3
"""Times each engine and solver on several numbers of threads, and prints that table of docs/performance.md.

Beside each speed-up stands the one that `STRATA_SPAN` predicts. With --predict it runs only that, on any machine.
It fails if a result depends on the number of threads. It needs a release build (or STRATA), 12 GiB of memory, 8 GB under
$TMPDIR, an otherwise idle machine, and about twenty minutes on two cores.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compare import Row, print_table, strata
from compare_solvers import scrambles

JOBS = [
    "count pancake:13",
    "count tiles:2x7",
    "count cube3 --subgroup U,D,R2,L2,F2,B2 --symmetry off",
    "count pancake:13 --memory 400MiB",
    "count lrx:13 --memory 300MiB",
    "count tiles:4x4 --max-depth 28",
    "count cube3 --max-depth 8",
    "prove crystal --bound 89",
    "solve cube3 --batch - --memory 2GB",
]
RUNS = 3
SCRAMBLES = scrambles([face + power for face in "URFDLB" for power in ["", "2", "'"]], 17, 8)


@dataclass
class Measurement:
    seconds: float
    # The work divided by the critical path.
    predicted: float
    results: list[object]


def measure(job: str, threads: int) -> Measurement:
    command, scrambled = strata(f"{job} --format json --quiet", threads), "".join(f"{line}\n" for line in SCRAMBLES)
    began = time.monotonic()
    done = subprocess.run(command, input=scrambled, env=os.environ | {"STRATA_SPAN": "1"}, capture_output=True, text=True, check=True)
    work, path = re.findall(r"span: work (\S+) s, critical path (\S+) s", done.stderr)[0]
    results = [result["layers" if "layers" in result else "length"] for result in map(json.loads, done.stdout.splitlines())]
    return Measurement(time.monotonic() - began, float(work) / float(path), results)


def median(job: str, threads: int) -> Measurement:
    runs = [measure(job, threads) for _ in range(RUNS)]
    seconds, predicted = statistics.median(run.seconds for run in runs), statistics.median(run.predicted for run in runs)
    return Measurement(seconds, predicted, [run.results for run in runs])


def table(jobs: list[str], thread_counts: list[int], only_predicts: bool) -> Iterator[Row]:
    if only_predicts:
        yield ["Job", *(f"Work ÷ critical path on {threads} threads" for threads in thread_counts)]
    else:
        yield ["Job", *(f"Speed-up on {threads} threads, and predicted" for threads in thread_counts[1:])]
    for job in jobs:
        # A first run builds any tables. In a virtual machine it also waits for the host to provide the memory.
        measure(job, max(thread_counts))
        os.sync()
        first, *others = runs = [median(job, threads) for threads in thread_counts]
        if any(run.results != first.results for run in others):
            sys.exit(f"FAILED: the result of `{job}` depends on the number of threads")
        if only_predicts:
            yield [f"`{job}`", *(f"{run.predicted:.1f}" for run in runs)]
        else:
            yield [f"`{job}`", *(f"{first.seconds / run.seconds:.1f}, {run.predicted:.1f}" for run in others)]


def main() -> None:
    cores = os.cpu_count() or 1
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", nargs="+", type=int, default=[2**power for power in range(cores.bit_length())])
    parser.add_argument("--jobs", nargs="+", default=JOBS, help="the arguments of each, in quotes")
    parser.add_argument("--predict", action="store_true", help="for more threads than the machine has cores")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STRATA_CACHE=str(Path(folder, "tables")), STRATA_RUNS=str(Path(folder, "runs")))
        print_table(table(options.jobs, options.threads, options.predict))


if __name__ == "__main__":
    main()
