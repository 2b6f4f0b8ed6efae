"""Every state's distance."""

from __future__ import annotations

import io
import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Rows, States, seed_or_random, texts, whole
from ._jobs import Path
from ._results import Solution, Table

# No header of a layer's `.npy` form is longer.
_HEADER_BYTES = 256


class DistanceTable:
    """Every state's distance from the starts of a count, on disk. `Puzzle.distances` makes one.

    `table[states]` gives the distance of each row of an array, or else `UNREACHABLE` (-1) or `DEEPER` (-2).
    A state is `DEEPER` if the count was cut off before it, and theory does not rule it out.
    The table also takes one state, or states as text. Any number of threads and processes can use one table.
    The pickle of a table holds the path of its directory. That of a table without one holds its files.

    Attributes:
        table: The table of its count.
        layers: The number of states at each depth, from 0.
        width: The number of entries in the row of a state.
    """

    UNREACHABLE = -1
    DEEPER = -2

    def __init__(self, native: _native.Distances, rows: Rows | None = None) -> None:
        self._native = native
        self._rows = rows or Rows(*native.form())
        self.table: Table = Table(native.table())
        self.layers: list[int] = self.table.layers
        self.width: int = self._rows.width
        self._is_copy = False

    @classmethod
    def open(cls, directory: Path) -> DistanceTable:
        """The table in a run directory. In its rows, the pieces are numbered from 0 in the order of their labels."""
        return cls(_native.Distances(directory))

    @overload
    def __getitem__(self, states: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, states: ArrayLike | Sequence[str]) -> NDArray[np.int32]: ...
    def __getitem__(self, states: Any) -> Any:
        if isinstance(states, str):
            return int(self._native.of_texts([states])[0])
        listed = [] if isinstance(states, list | tuple) and not states else texts(states)
        if listed is not None:
            return self._native.of_texts(listed).reshape(getattr(states, "shape", -1))[()]
        vectors = self._rows.read(states)
        return self._native.of_vectors(vectors.reshape(-1)).reshape(vectors.shape[:-1])[()]

    # Otherwise Python would iterate by `table[0]`, `table[1]` and so on.
    __iter__ = None

    def path(self, state: str | ArrayLike) -> Solution | None:
        """A shortest path from one state to depth 0, or None if the state is unreachable.

        It needs moves that can be undone, or a table `to_goal`. A state that is `DEEPER` raises ValueError.
        """
        text = state if isinstance(state, str) else self._native.state(self._rows.read(state).reshape(-1).tolist())
        found = self._native.path(text)
        if found is None and self[text] == self.DEEPER:
            raise ValueError(f"the table stops at depth {len(self.layers) - 1}, before it reaches {text}")
        return None if found is None else Solution(*found)

    def _depth(self, depth: int) -> int:
        return whole("depth", depth + len(self.layers) if -len(self.layers) <= depth < 0 else depth)

    def layer(self, depth: int) -> States:
        """An array with a row for each state at `depth`, in no particular order. -1 is the last layer."""
        data = self._native.layer(self._depth(depth))
        header = io.BytesIO(data[:_HEADER_BYTES].tobytes())
        np.lib.format.read_magic(header)
        _, _, dtype = np.lib.format.read_array_header_1_0(header)
        return self._rows.write(data[header.tell() :].view(dtype))

    def sample(self, depth: int, number: int, *, seed: int | None = None) -> States:
        """So many different states at `depth`, or all if there are fewer: drawn uniformly, and in random order."""
        return self._rows.write(self._native.sample(self._depth(depth), whole("number", number), seed_or_random(seed)))

    def save(self, directory: Path) -> None:
        """Copies the table to a new or empty directory, which `open` then reads."""
        self._native.save(directory)

    def to_dict(self) -> dict[str, list[int]]:
        """Columns for `pandas.DataFrame`, with a row for each depth."""
        return self.table.to_dict()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DistanceTable) and (self.table, self._rows) == (other.table, other._rows)

    def __hash__(self) -> int:
        return hash(self.table)

    def __reduce__(self) -> tuple[Callable[..., DistanceTable], tuple[Any, ...]]:
        if type(self._rows) is not Rows:
            raise TypeError("the table of a function cannot be pickled; give `distances` a `directory`, and call it again")
        directory = self._native.directory()
        if directory is not None and not self._is_copy:
            return _reopen, (os.fspath(directory), self._rows.labels, self.table)
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            paths = (path for path in pathlib.Path(folder).rglob("*") if path.is_file())
            files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return _unpack, (files, self._rows.labels, self.table)

    def __repr__(self) -> str:
        return f"Distance{self.table!r}"

    def _repr_svg_(self) -> str | None:
        return self.table._repr_svg_()


def _reopen(directory: Path, labels: NDArray[np.uint32] | None, table: Table) -> DistanceTable:
    native = _native.Distances(directory)
    distances = DistanceTable(native, Rows(*native.form(), labels))
    if distances.layers != table.layers:
        raise ValueError(f"{directory} holds another table than the one that was pickled")
    distances.table = table
    return distances


def _unpack(files: dict[str, bytes], labels: NDArray[np.uint32] | None, table: Table) -> DistanceTable:
    folder, owner = pathlib.Path(tempfile.mkdtemp(prefix="strata-")), os.getpid()
    for name, contents in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(contents)
    distances = _reopen(folder, labels, table)
    distances._is_copy = True

    def delete() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(distances, delete)
    return distances
