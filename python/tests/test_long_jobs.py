"""Interrupts, threads, progress and a full disk. No verdict depends on a time."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import strata
from strata import Puzzle

# OEIS A090031.
TILES_5X5 = [1, 2, 4, 10, 26, 64, 159, 366, 862, 1904, 4538, 10238, 24098]


def wait_for(condition):
    while not condition():
        time.sleep(0.01)


def endless(**options):
    return Puzzle("tiles:5x5").count(max_depth=99, memory="64MiB", threads=1, directory="endless", **options)


def interrupt_when(condition):
    def interrupt():
        wait_for(condition)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()


def has_reached(depth):
    log = Path("endless/log.txt")
    return log.exists() and f"depth {depth}:" in log.read_text()


def test_an_interrupted_job_has_saved_its_work():
    interrupt_when(lambda: has_reached(12))
    with pytest.raises(KeyboardInterrupt):
        endless()
    strata._native.finish_saving()
    saved = json.loads(Path("endless/manifest.json").read_text())["body"]["run"]["state"]["table"]["layers"]
    assert saved[:13] == TILES_5X5
    assert strata.resume("endless", max_depth=len(saved)).layers[:-1] == saved


def test_another_thread_runs_jobs_while_one_goes_on():
    with ThreadPoolExecutor() as pool:

        def count():
            wait_for(lambda: has_reached(5))
            return Puzzle("tiles:2x3").count(memory="64MiB").states

        others = [pool.submit(count) for _ in range(2)]
        interrupt_when(lambda: all(other.done() for other in others))
        with pytest.raises(KeyboardInterrupt):
            endless()
    assert [other.result() for other in others] == [360, 360]


@pytest.mark.parametrize("in_jupyter", [False, True])
def test_progress_is_shown_on_request_and_in_jupyter(in_jupyter, monkeypatch, capsys):
    Puzzle("tiles:5x5").count(max_depth=99, memory="64MiB", give_up_after=0.6)
    assert capsys.readouterr().err == ""
    if in_jupyter:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    interrupt_when(lambda: "depth" in capsys.readouterr().err)
    with pytest.raises(KeyboardInterrupt):
        endless(progress=None if in_jupyter else True)


def test_a_full_disk_raises_an_os_error():
    with pytest.raises(OSError, match="`disk`"):
        endless(disk="1MB")
    script = """if True:
        import resource, strata
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            strata.Puzzle("tiles:5x5").count(max_depth=99, memory="16MiB")
        except OSError as error:
            print(error)
    """
    assert "too large" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout


def test_a_forked_child_leaves_the_tables_and_locks_of_its_parent_alone():
    script = """if True:
        import os, sys, strata
        puzzle = strata.Puzzle("tiles:2x4")
        temporary, kept = puzzle.distances(), puzzle.distances(3, directory="kept")
        if os.fork() == 0:
            assert temporary["1234/56-7"] == 1
            sys.exit()
        assert os.wait()[1] == 0 and len(os.listdir("default-runs")) == 1 and temporary["1234/5-67"] == 2

        # This child outlives the lock of its parent.
        wait, release = os.pipe()
        if os.fork() == 0:
            os.close(release)
            os._exit(len(os.read(wait, 1)))
        del kept
        assert len(puzzle.distances(5, directory="kept").layers) == 6
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_forked_child_starts_threads_of_its_own():
    script = """if True:
        import os, strata
        puzzle = strata.Puzzle("pancake:10")
        table = puzzle.distances(threads=2)
        def work():
            return len(table.layer(11)) == puzzle.count(threads=2).layers[11] == 73232
        assert work()
        if os.fork() == 0:
            os._exit(0 if work() else 1)
        assert os.wait()[1] == 0
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_a_table_outlives_a_change_of_directory_and_a_second_call(monkeypatch):
    monkeypatch.setenv("STRATA_RUNS", "relative-runs")
    puzzle = Puzzle("tiles:2x4")
    tables = [puzzle.distances(directory="kept", engine="sorted"), puzzle.distances(), strata.DistanceTable.open("kept")]
    tables.append(puzzle.distances(directory="kept"))
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert [table["1234/5-67"] for table in tables] == [2] * 4
    del tables
    assert os.listdir("../relative-runs") == []

    shallow = puzzle.distances(2, directory="shallow")
    with pytest.raises(ValueError, match="is open as a table of distances"):
        puzzle.distances(3, directory="shallow")
    assert shallow.layers == [1, 2, 3]


def test_distances_that_are_given_up_have_the_layers_found():
    table = Puzzle("tiles:5x5").distances(99, give_up_after=0.05, memory="64MiB")
    assert table.table.given_up and table.layers[:13] == TILES_5X5[: len(table.layers)]
    assert (table[table.sample(-1, 5)] == len(table.layers) - 1).all()
