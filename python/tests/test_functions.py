"""`Puzzle.from_function`. Expected values are published, or come from a plain search."""

import ctypes
import os
import pickle
import signal
from collections import Counter

import numba
import numpy as np
import pytest
import strata
from strata import Puzzle
from test_puzzles import plain_distances

C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64))


def layers_of(distances):
    return list(Counter(distances.values()).values())


def batched(moves, start):
    """The NumPy form of a plain function."""
    if isinstance(start, int):
        return lambda states: np.array([after for state in states.tolist() for after in moves(state)], np.uint64)
    return lambda states: np.array([after for state in states.tolist() for after in moves(tuple(state))])


def in_c(moves):
    def write(state, out):
        results = list(moves(state))
        for at, after in enumerate(results):
            out[at] = after
        return len(results)

    return C_FUNCTION(write)


def random_graph(chance, graph, size=60):
    """The successors of each node. In a graded graph, the level of a node is `(node + 5) // 6`."""
    edges = [(int(a), int(b)) for a, b in chance.integers(size, size=(size * (12 if graph == "graded" else 3), 2))] + [(0, 1)]
    if graph == "graded":
        edges = [(a, b) for a, b in edges if (b + 5) // 6 == (a + 5) // 6 + 1]
    if graph == "bipartite":
        edges = [(a, b) for a, b in edges if (a + b) % 2]
    if graph in ("reversible", "bipartite"):
        edges += [(b, a) for a, b in edges]
    return [[b for a, b in edges if a == node] for node in range(size)]


@pytest.mark.parametrize("seed", range(36))
def test_random_graphs_match_a_plain_search(seed):
    chance = np.random.default_rng(seed)
    graph, form = ["directed", "reversible", "bipartite", "graded"][seed % 4], ["plain", "numpy", "c"][seed % 3]
    width = 0 if form == "c" else int(chance.choice([0, 2, 9, 17, 60, 200]))
    values = range(-70, 70) if width and seed % 5 < 2 else None
    if width:
        states = [(node, *chance.integers(-70 if values else 0, 70, width - 1).tolist()) for node in range(60)]
    else:
        states = chance.integers(2**64, size=60, dtype=np.uint64).tolist()
    successors = random_graph(chance, graph)

    def moves(state):
        return [states[node] for node in successors[states.index(state)]]

    function = {"plain": moves, "numpy": batched(moves, states[0]), "c": in_c(moves)}[form]
    expected = plain_distances(states[0], moves)
    goal, other_start = list(expected)[-1], states[int(chance.integers(60))]
    puzzle = Puzzle.from_function(function, states[0], graph=graph, goal=goal, vectorized=form == "numpy", values=values)
    table = puzzle.distances(threads=1 + seed % 2)
    assert puzzle.count().layers == table.layers == layers_of(expected)
    assert table[states].tolist() == [expected.get(state, -1) for state in states]
    deepest = np.array(sorted(state for state in expected if expected[state] == expected[goal]), table.layer(0).dtype)
    assert sorted(table.layer(-1).tolist()) == deepest.tolist()

    answer = puzzle.solve()
    assert answer.length == expected[goal] and puzzle.replay(answer.moves).solved
    assert puzzle.solve(other_start).length == plain_distances(other_start, moves).get(goal)
    assert puzzle.solve(goal=other_start).length == expected.get(other_start)
    if form != "c":
        is_goal = goal.__eq__ if form == "plain" else lambda batch: (batch == np.array(goal, batch.dtype)).reshape(len(batch), -1).all(1)
        assert puzzle.solve(goal=is_goal).length == expected[goal]
        assert puzzle.prove(expected[goal], goal=is_goal).proved


def flip_bits(states):
    return (states[:, None] ^ (np.uint64(1) << np.arange(18, dtype=np.uint64))).reshape(-1)


def binomials(n):
    row = [1]
    for _ in range(n):
        row = [a + b for a, b in zip([0, *row], [*row, 0], strict=True)]
    return row


def test_a_numba_function_counts_past_memory():
    @numba.cfunc("int64(uint64, CPointer(uint64))")
    def flips(state, out):
        for bit in range(20):
            out[bit] = state ^ numba.uint64(1 << bit)
        return 20

    assert Puzzle.from_function(flips, 0, graph="bipartite").count(memory="16MiB").layers == binomials(20)


def test_an_exception_in_numba_is_not_taken_for_a_dead_end():
    @numba.cfunc("int32(uint64, CPointer(uint64))")
    def divide(state, out):
        out[0] = 60 // (5 - numba.int64(state)) * 0 + numba.int64(state) + 1
        return 1

    with pytest.raises(ZeroDivisionError):
        Puzzle.from_function(divide, 0).count()


def test_a_canonical_form_counts_classes():
    def flip(bits):
        return [(*bits[:at], 1 - bits[at], *bits[at + 1 :]) for at in range(6)]

    def least_rotation(bits):
        return min(bits[at:] + bits[:at] for at in range(6))

    necklaces = Puzzle.from_function(flip, [0] * 6, vectorized=False, canonical=least_rotation, graph="bipartite")
    assert necklaces.count().layers == [1, 1, 3, 4, 3, 1, 1]  # OEIS A047996
    table = necklaces.distances()
    assert table[[1, 0, 1, 0, 0, 0]] == table["(1, 0, 1, 0, 0, 0)"] == 2
    assert necklaces.solve([1, 0, 0, 0, 0, 0], goal=[1, 1, 0, 1, 0, 0]).length == 2


@pytest.mark.parametrize(
    ("graph", "moves"),
    [
        ("reversible", lambda n: [(n + 1) % 50]),
        ("reversible", lambda n: [n + 1, n + 2]),
        ("bipartite", lambda n: [(n + 1) % 51, (n - 1) % 51]),
        ("graded", lambda n: [n + 1, n + 2]),
        ("graded", lambda n: [(n + 1) % 1000]),
    ],
)
def test_a_wrong_claim_is_refused(graph, moves):
    with pytest.raises(ValueError, match=f"is not {graph}"):
        Puzzle.from_function(moves, 0, graph=graph, vectorized=False)


@pytest.mark.parametrize(
    ("start", "vectorized", "result", "message"),
    [
        (0, True, np.array([[1, 2]]), "shape"),
        (0, True, np.array([1.0]), "float64"),
        (0, True, np.array([-1]), "from 0 to"),
        (0, True, None, "whole numbers"),
        ((0, 0), True, np.array([1, 2]), "shape"),
        ((0, 0), True, np.array([[1, 2, 3]]), "row of 2"),
        ((0, 0), True, np.array([[1, -1]]), "does not fit"),
        ((0,) * 16, True, np.full((1, 16), 256), "from 0 to 255"),
        (0, False, [2**64], "in place of a whole number"),
        (0, False, None, "in place of a list"),
        ((0, 0), False, [(1, 2, 3)], "tuple of 2"),
        ((0, 0), False, [(1, 2.5)], "tuple of 2"),
        ((0, 0), False, [(1, 2**40)], "does not fit"),
    ],
)
def test_a_wrong_result_is_refused(start, vectorized, result, message):
    with pytest.raises(ValueError, match=message):
        Puzzle.from_function(lambda _: result, start, vectorized=vectorized).count()


def test_bad_arguments_are_refused():
    for arguments, message in [
        ({"start": -1}, "from 0 to"),
        ({"start": ()}, "no entries"),
        ({"start": [0] * 300}, "at most 256 entries"),
        ({"start": (5, 0), "values": range(5)}, "does not fit"),
        ({"start": 0, "graph": "acyclic"}, "choose one of"),
        ({"start": (0, 0), "goal": (1, 2, 3)}, "row of 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            Puzzle.from_function(flip_bits, **arguments)
    with pytest.raises(ValueError, match="has no goal"):
        Puzzle.from_function(flip_bits, 0).solve()
    with pytest.raises(ValueError, match="must take"):
        Puzzle.from_function(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64)(lambda _: 0), 0)
    with pytest.raises(ValueError, match="returned -1"):
        Puzzle.from_function(C_FUNCTION(lambda *_: -1), 0).count()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("fails", ["successors", "goal"])
def test_an_exception_arrives_as_it_is_and_the_work_is_saved(fails, threads):
    error, seen = KeyError("mine"), {"successors": 0, "goal": 0}
    limit = {fails: 150_000}

    def note(name, states):
        seen[name] += len(states)
        if seen[name] > limit.get(name, np.inf):
            raise error
        return states

    puzzle = Puzzle.from_function(lambda states: flip_bits(note("successors", states)), 0, goal=lambda states: note("goal", states) > 2**20)
    options = {"directory": "run", "threads": threads, "memory": "32MiB"}
    with pytest.raises(KeyError) as raised:
        puzzle.prove(30, **options)
    assert raised.value is error
    limit.clear()
    seen[fails] = 0
    assert puzzle.prove(30, **options).table.layers == binomials(18)
    assert seen[fails] < 2**18 - 100_000


def test_a_changed_function_does_not_resume():
    def steps(size):
        return Puzzle.from_function(lambda n: [(n + 1) % size], 0, name="ring", vectorized=False)

    steps(5).count(7, directory="run")
    with pytest.raises(ValueError, match="another puzzle"):
        steps(6).count(directory="run")
    # No sample could tell this one from the first.
    edited = Puzzle.from_function(lambda n: [(n + 1) % 5] if n < 99 else [], 0, name="ring", vectorized=False)
    with pytest.raises(ValueError, match="another"):
        edited.count(directory="run")
    assert steps(5).count(directory="run").layers == [1] * 5


def test_ctrl_c_stops_a_plain_function():
    def endless(n):
        if n == 50_000 and not sent:
            sent.append(n)
            os.kill(os.getpid(), signal.SIGINT)
        return [2 * n + 1, 2 * n + 2]

    sent = []
    puzzle = Puzzle.from_function(endless, 0, vectorized=False)
    with pytest.raises(KeyboardInterrupt):
        puzzle.count(directory="run")
    strata._native.finish_saving()
    assert puzzle.count(19, directory="run").layers[:20] == [2**depth for depth in range(20)]


def test_a_puzzle_and_its_table_pickle():
    puzzle = Puzzle.from_function(flip_bits, 0)
    table = puzzle.count(3)
    assert pickle.loads(pickle.dumps((puzzle, table))) == (puzzle, table)
