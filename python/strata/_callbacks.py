"""Presents a user's functions to the extension module, which wants each to take states to states."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import integers

Function = Callable[..., Any]
Entries = NDArray[np.int64]


@dataclass(frozen=True)
class Shape:
    """The shape of one state: `()` for an integer, and `(width,)` for a row."""

    of_state: tuple[int, ...]

    def states(self, entries: Entries) -> NDArray[Any]:
        return entries.reshape(-1, *self.of_state) if self.of_state else entries.view(np.uint64)

    def entries(self, name: str, states: Any) -> Entries:
        """The entries of states with any leading axes, along the last axis."""
        if not self.of_state:
            # Left to itself, NumPy turns a list with integers on both sides of 2**63 into floats.
            is_listed = isinstance(states, list | tuple) and all(type(state) is int and 0 <= state < 2**64 for state in states)
            exact = np.array(states, np.uint64) if is_listed else states
            return integers(name, _without_floats(name, exact), np.uint64).view(np.int64)[..., None]
        array = integers(name, states, np.int64)
        if array.shape[-1:] != self.of_state:
            raise ValueError(f"a state is a row of {self.of_state[0]} numbers, and `{name}` has the shape {array.shape}")
        return array

    def result(self, name: str, result: Any) -> Entries:
        """The entries of the array of states that a function has returned."""
        if isinstance(result, list | tuple | np.ndarray) and getattr(result, "shape", (len(result),))[:1] == (0,):
            return np.empty(0, np.int64)
        entries = self.entries(name, _without_floats(name, result) if self.of_state else result)
        if entries.ndim != 2:
            needed = f"(n, {self.of_state[0]})" if self.of_state else "(n,)"
            raise ValueError(f"`{name}` must have the shape {needed}, and has the shape {np.shape(result)}")
        return entries.reshape(-1)


def _without_floats(name: str, values: Any) -> Any:
    """Floats may have lost the low bits of a state. They come from mixing uint64 with signed integers."""
    if isinstance(values, float) or getattr(values, "dtype", np.dtype(int)).kind == "f":
        raise ValueError(f"`{name}` must hold integers, and has the type {np.asarray(values).dtype}")
    return values


def as_compiled(function: object) -> Any:
    """The ctypes function, if `function` is one or is a numba cfunc."""
    found = getattr(function, "ctypes", function)
    return found if isinstance(found, ctypes._CFuncPtr) else None  # type: ignore[attr-defined]


def _pass_on_unraisable(previous: Callable[[Any], object], unraisable: Any) -> None:
    if not _native.claim_exception(unraisable.exc_value):
        previous(unraisable)


def _compiled(function: Any, owner: object, shape: Shape) -> _native.Callback:
    if shape.of_state:
        raise ValueError("the states of a numba or C function are integers, so `start` must be one")
    arguments = function.argtypes
    takes_state = arguments is None or len(arguments) == 2 and arguments[0] in (ctypes.c_uint64, ctypes.c_int64)
    outs = (ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(ctypes.c_int64), ctypes.c_void_p)
    counts = (ctypes.c_int32, ctypes.c_uint32, ctypes.c_int64, ctypes.c_uint64)
    if not takes_state or arguments is not None and arguments[1] not in outs or function.restype not in counts:
        raise ValueError("a numba or C function must take (uint64 state, uint64 *out), and return an integer of 32 or 64 bits")
    if getattr(sys.unraisablehook, "func", None) is not _pass_on_unraisable:
        sys.unraisablehook = functools.partial(_pass_on_unraisable, sys.unraisablehook)
    return _native.Callback.compiled(ctypes.cast(function, ctypes.c_void_p).value or 0, owner)


def successors(function: Function, shape: Shape, vectorized: bool) -> _native.Callback:
    compiled = as_compiled(function)
    if compiled is not None:
        return _compiled(compiled, function, shape)

    def of_batch(entries: Entries) -> Entries:
        return shape.result("successors(states)", function(shape.states(entries)))

    return _native.Callback(of_batch if vectorized else function, vectorized)


def canonical(function: Function, shape: Shape, vectorized: bool) -> _native.Callback:
    def of_batch(entries: Entries) -> Entries:
        forms = shape.result("canonical(states)", function(shape.states(entries)))
        if len(forms) != len(entries):
            raise ValueError("`canonical` must return one state for each that it is given")
        return forms

    return _native.Callback(of_batch if vectorized else lambda state: (function(state),), vectorized)


def goal_filter(function: Function, shape: Shape, vectorized: bool) -> _native.Callback:
    def of_batch(entries: Entries) -> Entries:
        states = shape.states(entries)
        is_goal = np.asarray(function(states.copy()))
        if is_goal.dtype != bool or is_goal.shape != (len(states),):
            raise ValueError(f"`goal` must return a bool for each of {len(states)} states, and gave {is_goal.dtype} of shape {is_goal.shape}")
        return entries.reshape(len(states), -1).compress(is_goal, axis=0).reshape(-1)

    def of_state(state: object) -> tuple[object, ...]:
        is_goal = function(state)
        if not isinstance(is_goal, int | np.bool_ | np.integer):
            raise ValueError(f"`goal` must return a bool, and gave {is_goal!r} for the state {state}")  # noqa: TRY004
        return (state,) if is_goal else ()

    return _native.Callback(of_batch if vectorized else of_state, vectorized)
