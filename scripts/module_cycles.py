#!/usr/bin/env python3
"""Fails if sibling modules of the library import each other in a cycle, at any depth of src/.

A name that a parent re-exports counts as an import of the child that defines it. Tests do not count.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]

SOURCE = Path(__file__).resolve().parent.parent / "src"
TEST_MODULES = {"tests", "fuzz", "crashes", "fake"}


def read_modules() -> dict[Module, str]:
    """The code of each module, without its comments and its tests."""
    modules = {}
    for path in SOURCE.rglob("*.rs"):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        if parts[0] != "bin" and not TEST_MODULES.intersection(parts):
            code = re.sub(r"//.*", "", path.read_text()).split("#[cfg(test)]\nmod tests {")[0]
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code
    return modules


def expand(tree: str) -> Iterator[Module]:
    """The paths of a `use` tree such as `a::{b, c::{d, e}}`."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    while inner:
        paths = ",".join(inner[1] + item.strip() for item in inner[2].split(",") if item.strip())
        tree = tree[: inner.start()] + paths + tree[inner.end() :]
        inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    return (tuple(path.split()[0].split("::")) for path in tree.split(","))


def imports(module: Module, code: str) -> Iterator[Module]:
    """Each path that `code` imports or spells out, from the crate's root."""
    trees = re.findall(r"\buse ([^;]+);", code) + re.findall(r"\b(?:crate|super)(?:::\w+)+", code)
    for path in (path for tree in trees for path in expand(tree)):
        above = path.count("super")
        yield path[1:] if path[0] == "crate" else module[: len(module) - above] + path[above:]


def main() -> int:
    modules = read_modules()
    paths = {module: list(imports(module, code)) for module, code in modules.items()}
    exports = {
        (*module, path[-1]): path
        for module in modules
        for path in paths[module]
        if len(path) > len(module) + 1 and path[: len(module) + 1] in modules
    }
    graph: defaultdict[Module, set[Module]] = defaultdict(set)
    for module in modules:
        for imported in paths[module]:
            path = exports.get(imported, imported)
            depth = next((at for at, (a, b) in enumerate(zip(module, path, strict=False)) if a != b), None)
            if depth is not None and path[: depth + 1] in modules:
                graph[module[: depth + 1]].add(path[: depth + 1])
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        print("these import each other:", " <- ".join(map("::".join, error.args[1])), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
