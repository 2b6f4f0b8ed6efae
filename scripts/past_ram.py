#!/usr/bin/env python3
"""Runs a count while this script holds the rest of the memory, so that the page cache cannot hide the disk.

It compares the layers with the table in tests/data, and prints the time and the disk traffic for each state.
For Linux, with GNU time. pancake:14 needs 22 GB of disk under $TMPDIR.
"""

import argparse
import contextlib
import json
import math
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


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += 512 * os.stat(os.path.join(parent, name)).st_blocks
    return total


def watch(command: list[str], run: Path, seconds: float) -> tuple[bytes, int]:
    """Runs a command under GNU time, and kills it after some seconds. Returns its output and the most that its run held."""
    deadline, most = time.monotonic() + seconds, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while time.monotonic() < deadline:
            try:
                output, _ = process.communicate(timeout=0.5)
            except subprocess.TimeoutExpired:
                most = max(most, disk_bytes(run))
                continue
            if process.returncode != 0 or seconds < math.inf:
                sys.exit(f"FAILED: it ended too early, with status {process.returncode}")
            return output, most
        subprocess.check_call(["pkill", "-KILL", "-P", str(process.pid)])
    return b"", most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzle", nargs="?", default="pancake:14")
    parser.add_argument("--memory", type=int, default=4096, help="Strata's limit, in MiB")
    parser.add_argument("--disk", help="Strata's --disk, such as 3GB")
    parser.add_argument("--spare", type=int, default=1024, help="what is left to the system, in MiB")
    parser.add_argument("--kill-after", type=int, nargs="+", default=[], help="the seconds after each start at which to kill it")
    parser.add_argument("--output", type=Path, help="where to keep the result")
    options = parser.parse_args()
    expected = published(options.puzzle)

    held = max(MIB, available_bytes() - (options.memory + options.spare) * MIB)
    strata = os.environ.get("STRATA", str(ROOT / "target/release/strata"))
    command = [strata, "count", options.puzzle, "--memory", f"{options.memory}MiB", "--format", "json"]
    if options.disk:
        command += ["--disk", options.disk]
    with mmap.mmap(-1, held, mmap.MAP_PRIVATE) as memory, tempfile.TemporaryDirectory() as runs:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for page in range(0, held, mmap.PAGESIZE):
            memory[page] = 1
        folder = Path(runs)
        command = ["time", "-o", str(folder / "peak"), "-f", "%M", *command, "--run", str(folder / "run")]
        began = time.monotonic()
        for seconds in options.kill_after:
            _, most = watch(command, folder / "run", seconds)
            print(f"killed after {seconds} s, with at most {most / 1e9:.2f} GB on disk")
        output, most = watch(command, folder / "run", math.inf)
        seconds, peak = time.monotonic() - began, int((folder / "peak").read_text())
    if options.output:
        options.output.write_bytes(output)
    if json.loads(output)["layers"] != expected:
        sys.exit("FAILED: other layers")

    usage, states = resource.getrusage(resource.RUSAGE_CHILDREN), sum(expected)
    read, written = 512 * usage.ru_inblock, 512 * usage.ru_oublock
    print(f"ok: {options.puzzle} beside {held // MIB} MiB held: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of processor time")
    print(f"read {read / 1e9:.1f} GB, wrote {written / 1e9:.1f} GB, {(read + written) / seconds / 1e6:.0f} MB/s")
    print(f"each state: {1e9 * seconds / states:.2f} ns, {read / states:.2f} bytes read and {written / states:.2f} written")
    print(f"peak resident: {peak // 1024} MiB; most on disk, looking twice a second: {most / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
