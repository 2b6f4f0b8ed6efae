"""Puzzles, jobs and results. Expected values are published, or come from a plain search."""

import inspect
import os
import pickle
import re
import subprocess
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
import strata
from strata import Puzzle

LEVEL = "#####\n#@$.#\n#####\n"


def plain_distances(start, successors):
    distances, queue = {start: 0}, [start]
    for state in queue:
        for other in successors(state):
            if other not in distances:
                distances[other] = distances[state] + 1
                queue.append(other)
    return distances


def assert_same(puzzle, expected):
    table = puzzle.distances()
    assert puzzle.count().layers == table.layers == list(Counter(expected.values()).values())
    assert table[np.array(list(expected))].tolist() == list(expected.values())
    for depth in range(len(table.layers)):
        assert sorted(map(tuple, table.layer(depth).tolist())) == sorted(s for s in expected if expected[s] == depth)


@pytest.mark.parametrize(("page", "least"), [("python.md", 5), ("guide.md", 2), ("distances.md", 1)])
def test_the_examples_of_the_manual_hold(page, least, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in ["count pancake:9 --distances --run pancakes", "export pancakes --distances --output pancakes.npy"]:
        subprocess.run([sys.executable, "-m", "strata", *command.split()], check=True, capture_output=True)
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.DOTALL)
    assert len(blocks) >= least
    exec("\n".join(blocks), {})  # noqa: S102


@pytest.mark.parametrize("seed", range(12))
def test_generators_match_a_plain_search(seed):
    chance = np.random.default_rng(seed)
    generators = np.array([chance.permutation(6) for _ in range(2 + seed % 2)])
    start = [None, [0, 0, 1, 1, 2, 2], [7, 3, 3, 9, 1, 300]][seed % 3]
    moves = [*generators, *(np.argsort(generators) if seed % 4 == 0 else [])]
    solved = tuple(start or range(6))
    expected = plain_distances(solved, lambda state: [tuple(state[i] for i in move) for move in moves])
    puzzle = Puzzle.from_generators(generators, start, inverses=seed % 4 == 0)
    assert_same(puzzle, expected)

    state = list(expected)[-1]
    assert puzzle.solve(solved, goal=state).length == expected[state]
    assert puzzle.to_array(puzzle.to_text(state)).tolist() == [list(state)]
    assert set(map(tuple, puzzle.scramble(20, seed=seed).tolist())) <= expected.keys()


@pytest.mark.parametrize("start", [np.eye(3, dtype=int), np.array([[1], [0], [2]]), np.array([[1, 2], [0, 1], [1, 1]])])
def test_a_definition_of_matrices_matches_a_plain_search(start):
    matrices = [np.array([[1, 1, 0], [0, 1, 0], [0, 0, 1]]), np.array([[0, 1, 0], [0, 0, 1], [-1, 0, 0]])]
    generators = [SimpleNamespace(matrix=matrix, modulo=3) for matrix in matrices]
    definition = SimpleNamespace(generators_permutations=[], generators_matrices=generators, central_state=start.ravel().tolist())

    def successors(state):
        return [tuple((matrix @ np.reshape(state, start.shape) % 3).ravel().tolist()) for matrix in matrices]

    assert_same(Puzzle.from_cayleypy(definition), plain_distances(tuple(definition.central_state), successors))
    generators[0].modulo = 5
    with pytest.raises(ValueError, match="modulus"):
        Puzzle.from_cayleypy(definition)


def test_a_definition_of_permutations_gets_no_inverses():
    definition = SimpleNamespace(generators_permutations=[[1, 2, 3, 0]], generators_matrices=[], central_state=[0, 1, 2, 3])
    assert Puzzle.from_cayleypy(definition).count().layers == [1, 1, 1, 1]
    assert "cayleypy" not in sys.modules


def test_every_built_in_puzzle_keeps_distances():
    names = [name for name in strata.catalogue() if not name.startswith(("FILE", "-", "sokoban"))]
    assert len(names) > 40
    for name in names:
        table = Puzzle(name).distances(max_depth=1, memory="1GiB")
        states = table.layer(1)
        assert len(states) == table.layers[1] > 0 and (table[states] == 1).all(), name


def test_files_levels_and_options():
    Path("a.xsb").write_text(f"{LEVEL}\n######\n#@ $.#\n######\n")
    assert Puzzle(Path("a.xsb"), level=2).solve().moves == "rR"
    assert [level.solve().length for level in Puzzle.each("a.xsb", metric="pushes")] == [1, 1]
    assert Puzzle("cube3", moves=["R U"]).info()["states"] == 105
    assert Puzzle("cube3").count(2, classes="symmetry").classes == [1, 2, 9]
    assert Puzzle("cube3", omit=["CORNERS"]).info()["states"] == 980_995_276_800
    assert Puzzle("pancake:4", start=[[3, 2, 1, 0], [1, 0, 2, 3]]).count().layers[0] == 2
    listed = Puzzle("cube3", moves="U,R").solve(after="R2 U2 R2 U2 R2 U2", all=True).solutions
    assert [solution.moves for solution in listed] == ["R2 U2 R2 U2 R2 U2", "U2 R2 U2 R2 U2 R2"]


def test_proofs_certificates_and_resumed_runs():
    puzzle = Puzzle("tiles:2x3", start="45-/123")
    assert puzzle.prove(21, certificate="a.cert", directory="proof") and strata.check("a.cert")
    assert strata.resume("proof").proved
    assert puzzle.prove(22).refutation.length == puzzle.solve(directory="solve").length == strata.resume("solve").length == 21
    Path("a.cert").write_bytes(Path("a.cert").read_bytes()[:-9])
    assert not strata.check("a.cert")
    unsolvable = puzzle.solve("213/45-")
    assert unsolvable.solvable is False and unsolvable.length is None and unsolvable.reason
    given_up = Puzzle("tiles:5x5").count(max_depth=60, give_up_after=0.05, memory="64MiB")
    assert given_up.given_up and not given_up.complete


def test_arrays_are_converted_or_refused():
    table = Puzzle("pancake:5").distances()
    states = np.array(list(permutations(range(5))))
    expected = table[states]
    assert np.bincount(expected).tolist() == [1, 4, 12, 35, 48, 20]
    for same in [states.astype(">i2"), states.astype(float), np.asfortranarray(states), states.tolist(), np.repeat(states, 2, 1)[:, ::2]]:
        assert (table[same] == expected).all()
    assert (table[states.reshape(10, 12, 5)] == expected.reshape(10, 12)).all()
    assert table[[4, 3, 2, 1, 0]] == table["5 4 3 2 1"] == table[["5 4 3 2 1"]][0] == 1
    assert table[states[:0]].shape == (0,)
    for wrong in [states.T, states.ravel(), states + 0.5, states - 1, states + 2**32, states + 1, states * np.nan, states > 0, [[0, 1], [2]], 3, None]:
        with pytest.raises(ValueError):
            table[wrong]


def test_a_sample_is_uniform_and_repeatable():
    table = Puzzle("pancake:5").distances()
    layer = sorted(table.layer(4).tolist())
    assert sorted(table.sample(4, 1000).tolist()) == layer
    assert (table.sample(4, 9, seed=5) == table.sample(4, 9, seed=5)).all()
    samples = [table.sample(4, 12, seed=seed).tolist() for seed in range(400)]
    assert all(len(set(map(tuple, sample))) == 12 for sample in samples)
    counts = Counter(tuple(state) for sample in samples for state in sample)
    assert sorted(map(list, counts)) == layer and 60 < min(counts.values()) and max(counts.values()) < 140
    assert len({tuple(sample[0]) for sample in samples}) > 40


def test_a_saved_table_opens_and_a_damaged_one_does_not():
    Puzzle("tiles:2x3").distances().save("table")
    assert strata.DistanceTable.open("table")["45-/123"] == 21
    largest = max(Path("table/data").iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1])
    with pytest.raises(OSError, match=largest.name):
        strata.DistanceTable.open("table")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Puzzle("pankake:4"), "did you mean"),
        (lambda: Puzzle("missing.tws"), "missing.tws"),
        (lambda: Puzzle("pancake:3..5"), "Puzzle.each"),
        (lambda: Puzzle("tiles:2x2", start="1 2 3"), "start"),
        (lambda: Puzzle("cube2", metric="odd"), "`metric`"),
        (lambda: Puzzle("cube2").count(max_depth=-1), "max_depth"),
        (lambda: Puzzle("cube2").count(memory="lots"), "memory"),
        (lambda: Puzzle("cube2").count(threads=0), "threads"),
        (lambda: Puzzle("cube2").count(engine="fast"), "dense"),
        (lambda: Puzzle("cube2").count(give_up_after=-1), "give_up_after"),
        (lambda: Puzzle("cube2").distances(1).layer(2), "last layer is 1"),
        (lambda: Puzzle.from_generators([[0, 0, 1]]), "not a permutation"),
        (lambda: Puzzle.from_generators([[0, 1], [0]]), "differ in length"),
        (lambda: Puzzle.from_generators([]), "axes"),
        (lambda: Puzzle.from_generators([[]]), "not a permutation"),
        (lambda: Puzzle.from_generators([[1, 0]], [0, 0, 1]), "3 pieces"),
        (lambda: Puzzle.from_generators([[1, 0]], [5, 7]).solve([5, 6]), "no piece 6"),
        (lambda: Puzzle.from_matrices([[[1, 1]]], 5), "square"),
        (lambda: Puzzle.from_matrices([[[2]]], 4, inverses=True), "inverse"),
        (lambda: Puzzle.from_matrices([[[1]]], 1), "modulus"),
        (lambda: Puzzle.from_cayleypy("lrx"), "CayleyGraphDef"),
        (lambda: strata.resume("nowhere"), "nowhere"),
    ],
)
def test_bad_input_raises_a_value_error_with_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="metrik"):
        Puzzle("cube2", metrik="half")
    with pytest.raises(TypeError, match="memry"):
        Puzzle("cube2").count(memry="1GiB")


def test_results_show_themselves_and_suit_pandas():
    puzzle = Puzzle("pancake:4", start="2 4 1 3")
    table, answer, proof = puzzle.count(), puzzle.solve(), puzzle.prove(4)
    assert repr(table) == "Table('pancake:4', states=24, complete=True, layers=[1, 3, 6, 11, 3])"
    assert "length=4" in repr(answer) and "proved=True" in repr(proof) and "pancake:4" in repr(puzzle)
    assert "<svg" in table._repr_svg_() and "<svg" in puzzle.distances()._repr_svg_()
    assert answer._repr_html_().count("<") == 2
    assert [len(pandas.DataFrame(result.to_dict())) for result in (table, answer, proof)] == [5, 1, 1]


def test_everything_public_has_a_docstring():
    for name in set(strata.__all__) - {"__version__"}:
        item = getattr(strata, name)
        members = [member for key, member in vars(item).items() if not key.startswith("_") and inspect.isclass(item)]
        # A field's default of None has no docstring of its own.
        assert all(member.__doc__ for member in [item, *members] if member is not None), name


def test_the_command_is_included():
    command = Path(sys.executable).parent / "strata"
    done = subprocess.run([command, "count", "pancake:3", "--format", "bfile", "--run", "a"], capture_output=True, text=True, check=True)
    assert done.stdout == "0 1\n1 2\n2 2\n3 1\n"
    assert strata.resume("a").layers == [1, 2, 2, 1]
    assert subprocess.run([command, "count", "nothing"], capture_output=True, check=False).returncode == 2


def test_puzzles_and_results_pickle_and_compare_equal():
    Path("a.xsb").write_text(LEVEL)
    cube, level = Puzzle("cube2", moves="U,R", after="R U"), Puzzle("a.xsb")
    labelled = Puzzle.from_generators([[1, 2, 0], [1, 0, 2]], start=[5, 7, 7])
    os.remove("a.xsb")

    def results():
        tables = [labelled.distances(), cube.distances(3, directory="kept")]
        answers = [cube.solve(all=True), level.solve(), cube.prove(2), cube.prove(3), cube.replay("U'")]
        return [cube, level, labelled, Puzzle.from_matrices([[[1, 1], [0, 1]]], 5), cube.count(3), *answers, *tables]

    values = results()
    copies = pickle.loads(pickle.dumps(values))
    assert copies == values == results() and len(set(values + copies)) == len(values)
    assert copies[0].solve().moves == "U' R'" and copies[0].solve("1 2 3 4 5 6 7 8").length == 0
    assert copies[4].export("html") == values[4].export("html") and copies[6].html() == values[6].html()
    del values
    assert copies[-2][[7, 5, 7]] == 1
    assert cube != Puzzle("cube2", moves="U,R") and cube.count(3) == cube.count(3, engine="sorted") != cube.count(2)


def test_arrays_and_columns_of_text_are_states():
    puzzle, states = Puzzle("tiles:2x3"), ["123/4-5", "123/-45"]
    table = puzzle.distances()
    for given in (np.array(states), np.array(states, dtype=object), np.array(states, dtype="S"), pandas.Series(states, [7, 3])):
        assert table[given].tolist() == [1, 2]
        assert puzzle.to_array(given).tolist() == puzzle.to_array(states).tolist()
        assert puzzle.solve(given).length == 1 and len(Puzzle("tiles:2x3", start=given).starts) == 2
    with pytest.raises(ValueError, match="index 1"):
        table[pandas.Series(["123/4-5", None])]
