#!/usr/bin/env python3
"""Runs a count while this script holds the rest of the memory, so that the page cache cannot hide the disk.

It compares the layers with the table in tests/data, and prints the time and the disk traffic for each state.
For Linux. pancake:14 needs 22 GB of disk under $TMPDIR.
"""

import argparse
import json
import mmap
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MIB = 1 << 20


def published(puzzle: str) -> list[int]:
    for line in (ROOT / "tests/data/layers.tsv").read_text().splitlines():
        fields = line.split("\t")
        if fields[0] == puzzle:
            return [int(layer) for layer in fields[3].split()]
    sys.exit(f"tests/data/layers.tsv has no table of {puzzle}")


def available_bytes() -> int:
    return 1024 * int(re.findall(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text())[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzle", nargs="?", default="pancake:14")
    parser.add_argument("--memory", type=int, default=4096, help="Strata's limit, in MiB")
    parser.add_argument("--disk", help="Strata's --disk, such as 3GB")
    parser.add_argument("--spare", type=int, default=1024, help="what is left to the system, in MiB")
    options = parser.parse_args()
    expected = published(options.puzzle)

    held = max(MIB, available_bytes() - (options.memory + options.spare) * MIB)
    strata = os.environ.get("STRATA", ROOT / "target/release/strata")
    command = [strata, "count", options.puzzle, "--memory", f"{options.memory}MiB", "--format", "json"]
    if options.disk:
        command += ["--disk", options.disk]
    with mmap.mmap(-1, held, mmap.MAP_PRIVATE | mmap.MAP_POPULATE), tempfile.TemporaryDirectory() as runs:
        began = time.monotonic()
        output = subprocess.check_output(command, env={**os.environ, "STRATA_RUNS": runs})
        seconds = time.monotonic() - began
    if json.loads(output)["layers"] != expected:
        sys.exit("FAILED: other layers")

    usage, states = resource.getrusage(resource.RUSAGE_CHILDREN), sum(expected)
    read, written = 512 * usage.ru_inblock, 512 * usage.ru_oublock
    print(f"ok: {options.puzzle} beside {held // MIB} MiB held: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of processor time")
    print(f"read {read / 1e9:.1f} GB, wrote {written / 1e9:.1f} GB, {(read + written) / seconds / 1e6:.0f} MB/s")
    print(f"each state: {1e9 * seconds / states:.2f} ns, {read / states:.2f} bytes read and {written / states:.2f} written")
    print(f"peak resident: {usage.ru_maxrss // 1024} MiB")


if __name__ == "__main__":
    main()
