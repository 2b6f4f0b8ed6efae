"""A hash of a function's code, by which a run notices that the function has been edited."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType

#: Where decorators, numba, `functools.partial` and methods keep the function that they stand for.
_WRAPPED = ("__wrapped__", "py_func", "func", "__func__")


def _describe(constant: object) -> object:
    """Leaves out what differs between two runs of one program, and the places in its file."""
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, [_describe(inner) for inner in constant.co_consts]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _plain(function: object) -> FunctionType | None:
    if isinstance(function, FunctionType):
        return function
    if not callable(function):
        return None
    inner = (getattr(function, name, None) for name in _WRAPPED)
    return next((found for found in (*inner, type(function).__call__) if isinstance(found, FunctionType)), None)


def revision(*functions: object) -> str:
    """Covers the functions, and those of their own modules that they name. Values of variables are not covered."""
    found = [plain for plain in map(_plain, functions) if plain is not None]
    for function in found:
        named = [function.__globals__.get(name) for name in _names(function.__code__)]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                named.append(cell.cell_contents)
        for helper in map(_plain, named):
            if helper is not None and helper.__module__ == function.__module__ and helper not in found:
                found.append(helper)
    return hashlib.sha256(repr([_describe(function.__code__) for function in found]).encode()).hexdigest()[:32]
