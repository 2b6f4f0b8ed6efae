//! `strata records`, against the published rows, a plain search, and the stored tables.

use std::collections::{BTreeSet, HashSet};

use crate::common::sokoban::{Board, Point};
use crate::common::*;
use serde_json::Value;

/// From 3 cells on: OEIS A195667, A195668 and A195669, and the shapes of A000105 and A000228.
const MOVES: [u64; 14] = [1, 2, 3, 5, 9, 14, 17, 22, 27, 35, 40, 48, 59, 77];
const ONE_BOX: [u64; 14] = [1, 2, 3, 5, 9, 11, 15, 18, 21, 25, 28, 32, 35, 41];
const ONE_BOX_HEX: [u64; 9] = [1, 2, 4, 7, 9, 13, 15, 18, 20];
const POLYOMINOES: [u64; 14] =
    [2, 5, 12, 35, 108, 369, 1285, 4655, 17073, 63600, 238591, 901971, 3426576, 13079255];
const POLYHEXES: [u64; 13] =
    [3, 7, 22, 82, 333, 1448, 6572, 30490, 143552, 683101, 3274826, 15796897, 76581875];

fn column(result: &Value, name: &str) -> Vec<u64> {
    result["records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record[name].as_u64().unwrap())
        .collect()
}

fn agree(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// Each level has its cells, its solution and its lengths, and the shapes are all there.
fn check_levels(result: &Value) {
    let (hex, metric) = (result["grid"] == "hex", result["metric"].as_str().unwrap());
    assert!(agree(&column(result, "shapes"), if hex { &POLYHEXES } else { &POLYOMINOES }));
    for record in result["records"].as_array().unwrap() {
        let board = Board::read(record["level"].as_str().unwrap(), hex);
        assert_eq!(record["cells"], board.floor.len());
        assert!(board.goals.len() as u64 <= result["boxes"].as_u64().unwrap_or(u64::MAX));
        assert_eq!(record["longest"], board.cost(record["moves"].as_str().unwrap(), metric));
        assert_eq!(record["longest"], record[format!("fewest_{metric}")]);
        for metric in ["moves", "pushes"] {
            assert_eq!(
                record[format!("fewest_{metric}")],
                board.distance(&board.layers(metric)).unwrap()
            );
        }
    }
}

#[test]
fn slow_the_published_rows_and_the_stored_tables() {
    let sandbox = Sandbox::new();
    for (stored, options, published) in [
        (include_str!("../../data/records/moves.json"), "--cells 12", &MOVES[..]),
        (include_str!("../../data/records/pushes.json"), "--cells 11 --metric pushes", &[]),
        (include_str!("../../data/records/one-box.json"), "--cells 12 --boxes 1", &ONE_BOX),
        (
            include_str!("../../data/records/one-box-hex.json"),
            "--cells 11 --boxes 1 --grid hex",
            &ONE_BOX_HEX,
        ),
    ] {
        let stored: Value = serde_json::from_str(stored).unwrap();
        assert!(agree(&column(&stored, "longest"), published));
        check_levels(&stored);
        let fresh = sandbox.json(&format!("records sokoban {options}"));
        assert!(
            stored["records"].as_array().unwrap().starts_with(fresh["records"].as_array().unwrap())
        );
        assert_eq!(fresh["longest"], *column(&fresh, "longest").last().unwrap());
    }
}

fn subsets(cells: &BTreeSet<Point>, size: usize) -> Vec<BTreeSet<Point>> {
    let pick = |mask: u32| {
        cells
            .iter()
            .enumerate()
            .filter(|(at, _)| mask >> at & 1 == 1)
            .map(|(_, &cell)| cell)
            .collect()
    };
    (0..1 << cells.len())
        .filter(|mask: &u32| mask.count_ones() as usize == size)
        .map(pick)
        .collect()
}

/// For each number of boxes, the lengths in moves and pushes of all levels: a forward search from
/// every start on every shape, with nothing left out.
fn all_lengths(cells: usize, hex: bool) -> Vec<BTreeSet<[usize; 2]>> {
    let mut board = Board { floor: [].into(), goals: [].into(), start: ((0, 0), [].into()), hex };
    let mut shapes = HashSet::from([BTreeSet::from([(0, 0)])]);
    for _ in 1..cells {
        let grow = |shape: &BTreeSet<Point>| {
            let around = shape
                .iter()
                .flat_map(|at| board.steps().iter().map(move |(_, (r, c))| (at.0 + r, at.1 + c)));
            let with = |new: Point| {
                let first = new.min(*shape.first().unwrap());
                shape.iter().chain([&new]).map(|at| (at.0 - first.0, at.1 - first.1)).collect()
            };
            around.filter(|new| !shape.contains(new)).map(with).collect::<Vec<_>>()
        };
        shapes = shapes.iter().flat_map(grow).collect();
    }
    let mut lengths = vec![BTreeSet::new(); cells];
    for shape in shapes {
        board.floor = shape.clone();
        for boxes in (1..cells).flat_map(|size| subsets(&shape, size)) {
            for &player in shape.difference(&boxes) {
                board.start = (player, boxes.clone());
                let both = ["moves", "pushes"].map(|metric| board.layers(metric));
                for (_, goals) in both[1].iter().flatten() {
                    board.goals = goals.clone();
                    lengths[boxes.len()]
                        .insert(both.each_ref().map(|layers| board.distance(layers).unwrap()));
                }
            }
        }
    }
    lengths
}

#[test]
fn slow_small_sizes_match_a_plain_search_of_every_level() {
    let sandbox = Sandbox::new();
    for (grid, cells) in [("square", 6), ("square", 7), ("hex", 6)] {
        let lengths = all_lengths(cells, grid == "hex");
        for boxes in [1, 2, cells - 1] {
            for (first, metric) in ["moves", "pushes"].into_iter().enumerate() {
                let options =
                    format!("--cells {cells} --grid {grid} --boxes {boxes} --metric {metric}");
                let result = sandbox.json(&format!("records sokoban {options}"));
                let best = lengths[..=boxes]
                    .iter()
                    .flatten()
                    .max_by_key(|both| [both[first], both[1 - first]]);
                assert_eq!(
                    [&result["fewest_moves"], &result["fewest_pushes"]]
                        .map(|n| n.as_u64().unwrap() as usize),
                    *best.unwrap(),
                    "{options}"
                );
                check_levels(&result);
            }
        }
    }
}

#[test]
fn a_kept_run_is_exported_and_taken_further() {
    let sandbox = Sandbox::new();
    sandbox.json("records sokoban --cells 6 --run run");
    assert_eq!(sandbox.run("export run --format bfile").stdout, "3 1\n4 2\n5 3\n6 5\n");
    let further = sandbox.run("records sokoban --cells 7 --run run --format csv");
    assert!(
        further.stdout.starts_with("cells,longest\n3,1\n") && further.stdout.ends_with("7,9\n")
    );
    assert!(further.stderr.contains("7 cells:") && !further.stderr.contains("6 cells:"));
    assert_eq!(sandbox.json("status run")["cells"], 7);
    assert_eq!(sandbox.json("records sokoban --cells 5 --run run")["longest"], 3);
    for (options, cause) in [
        ("--cells 7 --boxes 1 --run run", "another --boxes"),
        ("--cells 2", "a push needs 3 cells"),
        ("--cells 21", "the limit is 20"),
        ("--cells 5 --grid triangle", "use square or hex"),
    ] {
        sandbox.refuses(2, &format!("records sokoban {options}"), cause);
    }
}
