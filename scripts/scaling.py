#!/usr/bin/env python3
"""Times each engine and solver on several numbers of threads, and prints that table of docs/performance.md.

It fails if a result depends on the number of threads. It needs a release build (or STRATA), 12 GiB of memory, 8 GB under
$TMPDIR, an otherwise idle machine, and about eight minutes on two cores.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from compare import Row, print_table, strata
from compare_solvers import scrambles, timed

JOBS = [
    "count pancake:13",
    "count tiles:2x7",
    "count cube3 --subgroup U,D,R2,L2,F2,B2 --symmetry off",
    "count pancake:13 --memory 400MiB",
    "count tiles:4x4 --max-depth 28",
    "count cube3 --max-depth 8",
    "prove crystal --bound 89",
    "solve cube3 --batch - --memory 2GB",
]
# The jobs that load tables, and a job that puts those into the cache first. A solve chooses its tables by its batch, so it runs whole.
BUILDS_TABLES = {"prove crystal --bound 89": "prove crystal --bound 75", JOBS[-1]: JOBS[-1]}
SCRAMBLES = scrambles([face + power for face in "URFDLB" for power in ["", "2", "'"]], 17, 8)


def measure(job: str, threads: int) -> tuple[float, list[object]]:
    seconds, output = timed(strata(f"{job} --format json --quiet", threads), SCRAMBLES)
    return seconds, [result["layers" if "layers" in result else "length"] for result in map(json.loads, output.splitlines())]


def table(jobs: list[str], thread_counts: list[int]) -> Iterator[Row]:
    yield ["Job", *(f"Speed-up on {threads} threads" for threads in thread_counts[1:])]
    for job in jobs:
        if job in BUILDS_TABLES:
            measure(BUILDS_TABLES[job], max(thread_counts))
            os.sync()
        times, results = zip(*(measure(job, threads) for threads in thread_counts), strict=True)
        if any(result != results[0] for result in results):
            sys.exit(f"FAILED: the result of `{job}` depends on the number of threads")
        yield [f"`{job}`", *(f"{times[0] / seconds:.1f}" for seconds in times[1:])]


def main() -> None:
    cores = os.cpu_count() or 1
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", nargs="+", type=int, default=[2**power for power in range(cores.bit_length())])
    parser.add_argument("--jobs", nargs="+", default=JOBS, help="the arguments of each, in quotes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STRATA_CACHE=str(Path(folder, "tables")), STRATA_RUNS=str(Path(folder, "runs")))
        print_table(table(options.jobs, options.threads))


if __name__ == "__main__":
    main()
