"""Converts what users give to the numbers that the library takes, or refuses it."""

from __future__ import annotations

import operator
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

States = NDArray[np.integer[Any]]


def whole(name: str, value: Any, bits: int = 32) -> int:
    """`value` as an unsigned integer of so many bits."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value < 2**bits:
        raise ValueError(f"`{name}` must be a whole number from 0 to {2**bits - 1}, not {value!r}")
    return operator.index(value)


def optional_whole(name: str, value: int | None) -> int | None:
    return None if value is None else whole(name, value)


def seed_or_random(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else whole("seed", seed, 64)


def texts(states: Any) -> list[str] | None:
    """The states, if they are given as text: one, or a list, an array or a column of them."""
    if isinstance(states, str):
        return [states]
    if hasattr(states, "__array__"):
        array = np.asarray(states)
        if array.dtype.kind not in "OSTU":
            return None
        states = (array.astype(str) if array.dtype.kind == "S" else array).reshape(-1).tolist()
    if not isinstance(states, list | tuple) or not any(isinstance(state, str) for state in states):
        return None
    missing = next((index for index, state in enumerate(states) if not isinstance(state, str)), None)
    if missing is not None:
        raise ValueError(f"the states are text, but the one at index {missing} is {states[missing]!r}")
    return list(states)


def integers(name: str, values: ArrayLike, dtype: type[np.integer[Any]], axes: int | None = None) -> NDArray[Any]:
    """An array of `dtype` with exactly these values."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of `{name}` differ in length") from None
    if array.dtype.kind not in "iuf" or np.ma.is_masked(values):
        raise ValueError(f"`{name}` must hold whole numbers, and has the type {array.dtype}")
    if axes is not None and array.ndim != axes:
        raise ValueError(f"`{name}` needs {axes} axes, and has the shape {array.shape}")
    if array.size and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        is_whole = array.dtype.kind != "f" or bool((array == np.trunc(array)).all())
        if not (is_whole and limits.min <= array.min().item() and array.max().item() <= limits.max):
            raise ValueError(f"`{name}` must hold whole numbers from {limits.min} to {limits.max}")
    return array.astype(dtype, order="C", copy=False)


@dataclass(frozen=True, eq=False)
class Rows:
    """States as the rows of an array."""

    width: int
    #: The least and the greatest entry of the library's vectors, which hold a negative one in two's complement.
    entries: tuple[int, int]
    #: What users call each piece, in ascending order, unless that is its number in the library.
    labels: NDArray[np.uint32] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self.width == other.width and np.array_equal(self.labels, other.labels)  # type: ignore[arg-type]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest type that holds every entry."""
        least, greatest = self.entries
        return np.min_scalar_type(least or (greatest if self.labels is None else self.labels[-1]))

    def read(self, states: ArrayLike) -> NDArray[np.uint32]:
        """The library's vectors, along the last axis."""
        array = integers("states", states, np.int32 if self.entries[0] < 0 else np.uint32).view(np.uint32)
        if array.shape[-1:] != (self.width,):
            raise ValueError(f"a state is a row of {self.width} numbers, and the array has the shape {array.shape}")
        if self.labels is None:
            return array
        numbers = np.searchsorted(self.labels[:-1], array)
        unknown = array[self.labels[numbers] != array]
        if unknown.size:
            raise ValueError(f"the puzzle has no piece {unknown[0]}")
        return numbers.astype(np.uint32)

    def write(self, vectors: States) -> States:
        rows = vectors.reshape(-1, self.width)
        return rows.astype(self.dtype, copy=False) if self.labels is None else self.labels.astype(self.dtype)[rows]
