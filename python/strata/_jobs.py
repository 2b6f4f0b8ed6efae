"""The options of a job, and its progress."""

from __future__ import annotations

import atexit
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Literal, TypedDict

from tqdm import tqdm

from . import _native
from ._arrays import optional_whole, whole

Path = str | os.PathLike[str]
Size = int | str
Time = float | timedelta | str

# An interrupted job may still be writing its checkpoint.
atexit.register(_native.finish_saving)
os.register_at_fork(after_in_child=_native.forget_parent)


class JobOptions(TypedDict, total=False):
    """The keywords that every job takes. `Puzzle.count` describes them."""

    memory: Size | None
    disk: Size | None
    threads: int | None
    directory: Path | None
    engine: Literal["auto", "dense", "sorted"]
    checkpoint_every: Time | None
    give_up_after: Time | None
    progress: bool | None


def _size(name: str, size: Size | None) -> str | None:
    return size if size is None or isinstance(size, str) else str(whole(name, size, 64))


def absolute(path: Path | None) -> Path | None:
    """Another thread may change the working directory while a job runs."""
    return path and os.path.join(os.getcwd(), path)


def _time(time: Time | None) -> str | None:
    if isinstance(time, timedelta):
        time = time.total_seconds()
    return time if time is None or isinstance(time, str) else f"{time:.6f}s"


class Job:
    """`JobOptions` in the form that the extension module reads."""

    def __init__(self, options: JobOptions) -> None:
        for name in options.keys() - JobOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {name!r}")
        self.memory = _size("memory", options.get("memory"))
        self.disk = _size("disk", options.get("disk"))
        self.threads = optional_whole("threads", options.get("threads"))
        self.directory = absolute(options.get("directory"))
        self.engine = options.get("engine", "auto")
        self.checkpoint_every = _time(options.get("checkpoint_every"))
        self.give_up_after = _time(options.get("give_up_after"))
        self.progress = options.get("progress")

    @contextmanager
    def display(self) -> Iterator[Callable[[_native.Progress], None]]:
        """Gives the function that shows the progress: by default in a terminal and in Jupyter."""
        is_watched = "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()
        is_shown = is_watched if self.progress is None else self.progress
        layout = "{percentage:3.0f}% |{bar:20}| {desc} [{elapsed}]"
        with tqdm(total=1, disable=not is_shown, leave=False, delay=0.3, miniters=0, bar_format=layout) as bar:

            def show(progress: _native.Progress) -> None:
                for line in progress.warnings:
                    warnings.warn(line, RuntimeWarning, stacklevel=3)
                if progress.activity is not None:
                    bar.set_description_str(progress.activity[0], refresh=False)
                    bar.update(min(progress.activity[1], 1) - bar.n)

            yield show
