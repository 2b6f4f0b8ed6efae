#!/usr/bin/env python3
"""Kills real runs at random moments, and checks that each ends with the published result.

Usage: scripts/kills.py [KILLS [SEED]], after a release build. STRATA names another binary.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STRATA = os.environ.get("STRATA", str(ROOT / "target/release/strata"))


@dataclass
class Job:
    arguments: str
    memories: list[str]
    field: str
    expected: object
    seconds: float = 0.0


def published(puzzle: str, depth: int = 1000) -> list[int]:
    table = [row for name in ["layers", "cayley"] for row in (ROOT / f"tests/data/{name}.tsv").read_text().splitlines()]
    row = next(row for row in table if row.startswith(puzzle + "\t"))
    return [int(layer) for layer in row.split("\t")[3].split()][: depth + 1]


def jobs() -> list[Job]:
    files_or_not, tight = ["16MiB", "1GiB"], ["16MiB", "24MiB", "64MiB"]
    return [
        Job("count tiles:3x4", files_or_not, "layers", published("tiles:3x4")),
        Job("count tiles:3x4 --disk 34MB", files_or_not, "layers", published("tiles:3x4")),
        Job("count tiles:3x4 --distances", ["24MiB", "1GiB"], "layers", published("tiles:3x4")),
        Job("count pancake:11 --distances", ["24MiB", "1GiB"], "layers", published("pancake:11")),
        Job("count pancake:11", files_or_not, "layers", published("pancake:11")),
        Job("count lrx:12 --disk 30MB", ["24MiB", "1GiB"], "layers", published("lrx:12")),
        Job("count hanoi:4x10", tight, "layers", published("hanoi:4x10")),
        Job("count tiles:5x5 --max-depth 20", tight, "layers", published("tiles:5x5", 20)),
        Job("count cube3 --max-depth 6", tight, "layers", published("cube3", 6)),
        # The radius of the 2x5 board is 55, and this is one of its antipodes.
        Job("solve tiles:2x5 --start=-5321/94876", tight, "length", 55),
        # OEIS A378834.
        Job("solve lrx:10 --goal 10,9,8,7,6,5,4,3,2,1 --count-solutions", tight, "solution_count", "240"),
        Job("solve klotski --metric steps", tight, "length", 116),
        Job("solve pegs:triangle --count-solutions", tight, "solution_count", "29760"),
        Job("count top_spin_coset:18,9", tight, "layers", published("top_spin_coset:18,9")),
        # Under the Tower's own moves, a layer is a power of two: Gould's sequence, OEIS A001316.
        Job("count hanoi:3x13", tight, "layers", [2 ** depth.bit_count() for depth in range(2**13)]),
        # Wide keys, which are sorted by vectors.
        Job("count tiles:6x6 --max-depth 16", tight, "layers", published("tiles:6x6", 16)),
        # An antipode of the 3x4 board, whose radius in this metric is 33.
        Job("solve tiles:3x4 --metric multi --heuristic walking --start=7,-,2,1,4,3,6,5,8,11,10,9", tight, "length", 33),
        Job("count cnot:5", tight, "layers", published("cnot:5")),
        Job("count prefix-transpositions:9", tight, "layers", published("prefix-transpositions:9")),
        # The first of Korf's 100 positions, by IDA*.
        Job(f"solve tiles:4x4 --start 14,13,15,7,11,12,9,5,6,0,2,1,4,8,10,3 --goal {','.join(map(str, range(16)))}", ["256MiB"], "length", 57),
        # The distribution of the cross, as many programs for speedcubers have it.
        Job("count cube3 --to-goal --goal DF,DR,DB,DL --engine sorted", tight, "layers", [1, 15, 158, 1394, 9809, 46381, 97254, 34966, 102]),
        # Half of the 9! boards are reachable, and a third of those have the blank in the last row.
        Job("count tiles:3x3 --matching ???/???/-?? --matching ???/???/?-? --matching ???/???/??-", tight, "states", 60480),
        Job("count klotski --to-goal", tight, "states", 25955),
        # An N permutation, by distance filters.
        Job("solve cube3 --after R2,B2,U2,R',U2,R2,B2,R',U2,R2,U2,B2,R',B2", ["24MiB", "256MiB"], "length", 14),
        Job("records sokoban --cells 12", tight, "longest", 35),
    ]


def survive(job: Job, run: Path, chance: random.Random) -> int:
    """Takes the job to its end through kills, and returns how many there were."""
    kills, patience = 0, job.seconds / 4
    while True:
        known = (run / "manifest.json").exists() and chance.random() < 0.5
        command = ["resume", str(run)] if known else [*job.arguments.split(), "--run", str(run)]
        command += ["--memory", chance.choice(job.memories), "--threads", str(chance.randint(1, 4))]
        command += ["--checkpoint-every", chance.choice(["0s", "0s", "50ms"]), "--format", "json"]
        try:
            # On a timeout, this sends SIGKILL.
            ended = subprocess.run(
                [STRATA, *command],
                capture_output=True,
                check=False,
                timeout=chance.uniform(0, patience),
            )
        except subprocess.TimeoutExpired:
            kills, patience = kills + 1, patience * 1.1
            continue
        if ended.returncode != 0 or json.loads(ended.stdout)[job.field] != job.expected:
            sys.exit(f"FAILED after {kills} kills: {command}\n{ended.stderr.decode()}")
        return kills


def main() -> None:
    wanted = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    chance = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    kills, runs, all_jobs = 0, 0, jobs()
    for job in all_jobs:
        began = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([STRATA, *job.arguments.split(), "--run", f"{folder}/run"], capture_output=True, check=True)
        job.seconds = time.monotonic() - began
    while kills < wanted:
        job = all_jobs[runs % len(all_jobs)]
        with tempfile.TemporaryDirectory() as folder:
            kills += survive(job, Path(folder) / "run", chance)
        runs += 1
        print(f"ok: {job.arguments}; {kills} kills in {runs} runs", flush=True)


if __name__ == "__main__":
    main()
