#!/usr/bin/env python3
"""Times counts on both engines, and shows how far `--engine auto` is from the faster one.

Usage: scripts/engine_choice.py [STRATA]. It exits with 1 if a choice takes more than twice as long.
"""

import json
import math
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

JOBS = [
    "tests/data/ordinary/lights-out.tws",
    "tests/data/ordinary/stickers.tws",
    "hanoi:3x10",
    "hanoi:3x12",
    "hanoi:3x14",
    "hanoi:4x12",
    "hanoi:4x14 --max-depth 40",
    "hanoi:4x22 --start 3144442141441432131111 --max-depth 9",
    "hanoi:5x10",
    "tiles:1x200",
    "tiles:3x3",
    "tiles:2x5",
    "tiles:3x4",
    "tiles:3x4 --max-depth 16",
    "tiles:3x4 --max-depth 24",
    "tiles:3x4 --max-depth 32",
    "tiles:2x7 --max-depth 34",
    "pancake:10",
    "pancake:12 --max-depth 6",
    "pancake:12 --max-depth 7",
    "pancake:12 --max-depth 9",
    "burnt-pancake:8",
    "lrx:10 --moves L,X --no-inverses",
    "lrx:12 --max-depth 18",
    "lrx:12 --max-depth 25",
    "lrx:12 --max-depth 32",
    "topspin:11",
    "cube2",
    "cube-corners --max-depth 5",
    "cube-corners --max-depth 7",
    "pyraminx",
    "skewb",
    "cube3 --moves U2,D2,R2,L2,F2,B2",
    "cube3 --moves U,R --max-depth 10",
    "cube3 --moves U,R --max-depth 15",
    "cube3 --moves U,D,R2,L2,F2,B2 --max-depth 9",
]

# An engine is stopped once it has taken this many times as long as the choice, or has lost anyway.
PATIENCE = 3


def measure(strata: str, job: str, engine: str, limit: float) -> tuple[float, str]:
    """The best of up to three times, which is infinite past `limit`, and the engine that ran."""
    best, used = math.inf, engine
    for _ in range(3):
        with tempfile.TemporaryDirectory(dir=ROOT / "target") as runs:
            command = [strata, "count", *shlex.split(job), "--engine", engine, "--format", "json"]
            command += ["--time-limit", f"{math.ceil(limit)}s"]
            began = time.perf_counter()
            done = subprocess.run(
                command, cwd=ROOT, env={"STRATA_RUNS": runs}, capture_output=True, check=False
            )
            seconds = time.perf_counter() - began
        if done.returncode != 0:
            break
        best, used = min(best, seconds), json.loads(done.stdout)["engine"]
        if seconds > 0.5:
            break
    return best, used


def main() -> int:
    strata = str(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "target/release/strata")
    worst = 0.0
    print(f"{'job':<58}{'choice':>7}{'auto':>8}{'other':>8}{'ratio':>7}")
    for job in JOBS:
        auto, choice = measure(strata, job, "auto", 600)
        other_engine = "dense" if choice == "sorted" else "sorted"
        other, _ = measure(strata, job, other_engine, min(auto * PATIENCE, auto + 3, 600))
        ratio = auto / min(auto, other)
        worst = max(worst, ratio)
        print(f"{job:<58}{choice:>7}{auto:>8.3f}{other:>8.3f}{ratio:>7.2f}", flush=True)
    print(f"At worst, the choice takes {worst:.2f} times as long as the other engine.")
    return int(worst > 2)


if __name__ == "__main__":
    sys.exit(main())
