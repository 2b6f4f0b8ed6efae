#!/usr/bin/env python3
"""Derives the twisty puzzles in data/ from their geometry.

A piece is a point with the directions of its stickers, and a turn rotates the pieces on one side
of a plane. With --check, nothing is written and a file that differs is an error.
"""

import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Vector = tuple[int, ...]

# x points right, y up and z to the front.
FACES: dict[str, Vector] = {
    "U": (0, 1, 0),
    "D": (0, -1, 0),
    "R": (1, 0, 0),
    "L": (-1, 0, 0),
    "F": (0, 0, 1),
    "B": (0, 0, -1),
}
POINTS: list[Vector] = list(itertools.product((1, 0, -1), repeat=3))
CORNERS: list[Vector] = [point for point in POINTS if point.count(0) == 0]
EDGES: list[Vector] = [point for point in POINTS if point.count(0) == 1]
CENTRES: list[Vector] = list(FACES.values())
TETRAHEDRON: list[Vector] = [corner for corner in CORNERS if math.prod(corner) == 1]


@dataclass
class Pieces:
    """One set: each slot's point, and the directions of its stickers in clockwise order."""

    name: str
    slots: list[Vector]
    stickers: Callable[[Vector], list[Vector]]
    # A tip's twist is counted against the piece below it, so only its own turn changes that.
    are_tips: bool = False


@dataclass
class Turn:
    """A clockwise turn by 1/order about an axis, of one side or of the whole puzzle."""

    name: str
    axis: Vector
    order: int
    whole: bool = False
    of_tip: bool = False


def dot(a: Vector, b: Vector) -> int:
    return sum(x * y for x, y in zip(a, b, strict=True))


def cross(a: Vector, b: Vector) -> Vector:
    return tuple(a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3] for i in range(3))


def rotate(point: Vector, turn: Turn) -> Vector:
    """Rodrigues' formula. Every turn here maps the integer lattice to itself."""
    angle, square = -2 * math.pi / turn.order, dot(turn.axis, turn.axis)
    along = dot(turn.axis, point) / square * (1 - math.cos(angle))
    across = math.sin(angle) / math.sqrt(square)
    parts = zip(point, cross(turn.axis, point), turn.axis, strict=True)
    return tuple(round(p * math.cos(angle) + c * across + a * along) for p, c, a in parts)


def facing(faces: list[Vector]) -> Callable[[Vector], list[Vector]]:
    """A piece has a sticker on each face that it leans towards."""

    def stickers(point: Vector) -> list[Vector]:
        found = [face for face in faces if dot(face, point) > 0]
        if len(found) == 3 and dot(cross(found[0], found[1]), found[2]) > 0:
            found[1:] = found[:0:-1]
        return found

    return stickers


def block(pieces: Pieces, turn: Turn) -> list[str]:
    """What a turn does to a set, with each twist at its destination."""
    sources, twists = list(range(len(pieces.slots))), [0] * len(pieces.slots)
    for source, point in enumerate(pieces.slots):
        if turn.whole or (turn.of_tip == pieces.are_tips and dot(point, turn.axis) > 0):
            target = rotate(point, turn)
            slot = pieces.slots.index(target)
            first_sticker = rotate(pieces.stickers(point)[0], turn)
            sources[slot] = source
            if not (pieces.are_tips and turn.whole):
                twists[slot] = pieces.stickers(target).index(first_sticker)
    return [pieces.name, " ".join(map(str, sources)), " ".join(map(str, twists))]


def render(name: str, sets: list[Pieces], turns: list[Turn]) -> str:
    lines = ["# Written by scripts/twisty.py. Each slot is at a point (right, up, front):"]
    lines += [f"# {s.name} " + " ".join(str(p).replace(" ", "") for p in s.slots) for s in sets]
    lines += [f"Name {name}"]
    lines += [f"Set {s.name} {len(s.slots)} {len(s.stickers(s.slots[0]))}" for s in sets]
    lines += ["Solved", "End"]
    for turn in turns:
        lines += ["", f"MoveTransformation {turn.name}"]
        lines += [line for pieces in sets for line in block(pieces, turn)] + ["End"]
    return "\n".join(lines) + "\n"


def puzzles() -> dict[str, str]:
    # Up and down come first, then front and back, so that twists follow the usual convention.
    on_cube = facing([FACES[name] for name in "UDFBRL"])
    corners = Pieces("CORNERS", CORNERS, on_cube)
    faces = [Turn(name, axis, 4) for name, axis in FACES.items()]
    whole = [Turn("x", FACES["R"], 4, whole=True), Turn("y", FACES["U"], 4, whole=True)]
    diagonal = Turn("UFRv", (1, 1, 1), 3, whole=True)

    # A pyraminx is a tetrahedron whose edges lie where the cube's centres do.
    on_tetrahedron = facing([tuple(-x for x in vertex) for vertex in TETRAHEDRON])
    pyraminx = [Pieces("EDGES", CENTRES, on_tetrahedron), Pieces("AXES", TETRAHEDRON, on_tetrahedron)]
    vertices = list(zip("ULRB", TETRAHEDRON, strict=True))
    layers = [Turn(name, axis, 3) for name, axis in vertices]
    tip_turns = [Turn(name.lower(), axis, 3, of_tip=True) for name, axis in vertices]
    tetrahedral = [Turn(name + "v", axis, 3, whole=True) for name, axis in vertices]
    tips = Pieces("TIPS", TETRAHEDRON, on_tetrahedron, are_tips=True)

    # The WCA's moves of the skewb keep the corner UFR in place.
    skewb = [corners, Pieces("CENTRES", CENTRES, on_cube)]
    wca_corners = {"U": (-1, 1, -1), "L": (-1, -1, 1), "R": (1, -1, -1), "B": (-1, -1, -1)}

    definitions = {
        "cube2": ([corners], [face for face in faces if face.name in "URF"] + [diagonal]),
        "cube-corners": ([corners], faces + whole),
        "cube3": ([corners, Pieces("EDGES", EDGES, on_cube)], faces + whole),
        "cube3-centres": (
            [corners, Pieces("EDGES", EDGES, on_cube), Pieces("CENTRES", CENTRES, on_cube)],
            faces + whole,
        ),
        "pyraminx": (pyraminx, layers + tetrahedral),
        "pyraminx-wca": ([*pyraminx, tips], layers + tip_turns + tetrahedral),
        "skewb-wca": (skewb, [Turn(name, axis, 3) for name, axis in wca_corners.items()] + [diagonal]),
    }
    return {name: render(name, sets, turns) for name, (sets, turns) in definitions.items()}


def main() -> int:
    data = Path(__file__).resolve().parent.parent / "data"
    for name, text in puzzles().items():
        path = data / f"{name}.tws"
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} is not what the geometry gives", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
