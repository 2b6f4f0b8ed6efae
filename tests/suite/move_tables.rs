//! Puzzles that are searched through move tables: a user's own, the Tower of Hanoi, and tiles with a
//! mask or with classes.

use std::collections::{BTreeSet, HashSet};

use crate::common::*;
use fastrand::Rng;
use serde_json::json;
use strata::{Classes, Engine, MoveTables, Problem};

/// A table for each coordinate.
type Move = Vec<Vec<u32>>;

fn apply(tables: &Move, state: &[u32]) -> Option<Vec<u32>> {
    let value = |(table, &value): (&Vec<u32>, &u32)| {
        Some(table[value as usize]).filter(|&value| value != MoveTables::FORBIDDEN)
    };
    tables.iter().zip(state).map(value).collect()
}

fn text(state: &[u32]) -> String {
    state.iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn slow_random_tables_match_a_plain_search() {
    let (sandbox, mut random, mut with_symmetric_rows) = (Sandbox::new(), Rng::with_seed(7), 0);
    for round in 0..60 {
        // Exchanging coordinates of one size, or negating all values, may be a symmetry.
        let sizes = *random
            .choice(&[&[6, 6, 6, 90][..], &[30, 30, 40], &[300, 70], &[1, 9], &[50]])
            .unwrap();
        let (is_partial, is_injective) = (random.bool(), random.usize(..5) > 0);
        let mut table = |&size: &u32| {
            let mut table: Vec<u32> = (0..size).collect();
            random.shuffle(&mut table[random.clone().usize(..size as usize) / 2..]);
            for entry in &mut table {
                match random.usize(..12) {
                    0 if is_partial => *entry = MoveTables::FORBIDDEN,
                    1 if !is_injective => *entry = 0,
                    _ => {}
                }
            }
            table
        };
        let mut moves: Vec<Move> = (0..2).map(|_| sizes.iter().map(&mut table).collect()).collect();
        let alike = sizes.iter().filter(|&&size| size == sizes[0]).count();
        for (mut tables, by) in moves
            .clone()
            .into_iter()
            .flat_map(|tables| (1..alike).map(move |by| (tables.clone(), by)))
        {
            tables[..alike].rotate_left(by);
            moves.push(tables);
        }
        let negated = |table: &Vec<u32>| {
            let negate = |value: u32| {
                if value == MoveTables::FORBIDDEN {
                    value
                } else {
                    (table.len() as u32 - value) % table.len() as u32
                }
            };
            (0..table.len() as u32).map(|value| negate(table[negate(value) as usize])).collect()
        };
        if random.bool() {
            moves.extend(
                moves.clone().iter().map(|tables| tables.iter().map(negated).collect::<Move>()),
            );
        }
        let inverse = |table: &Vec<u32>| {
            (0..table.len() as u32)
                .map(|value| {
                    table
                        .iter()
                        .position(|&to| to == value)
                        .map_or(MoveTables::FORBIDDEN, |at| at as u32)
                })
                .collect()
        };
        if is_injective && random.bool() {
            moves.extend(
                moves.clone().iter().map(|tables| tables.iter().map(inverse).collect::<Move>()),
            );
        }

        let plain = plain_search(vec![vec![0; sizes.len()]], usize::MAX, |state| {
            moves.iter().filter_map(|tables| apply(tables, state)).collect()
        });
        let tables =
            moves.iter().enumerate().fold(MoveTables::new("random", sizes), |tables, (at, own)| {
                tables.with_move(&format!("m{at}"), own.clone())
            });
        let problem = Problem::from_move_tables(tables).unwrap();
        let deepest: BTreeSet<String> =
            plain[plain.len() - 1].iter().map(|state| text(state)).collect();
        let mut classes = HashSet::new();
        for (engine, symmetry) in [Engine::Dense, Engine::Sorted]
            .into_iter()
            .flat_map(|engine| [(engine, true), (engine, false)])
        {
            let count = || problem.clone().symmetry(symmetry).unwrap().count().engine(engine);
            let folder = |name| sandbox.path(&format!("{round}-{engine:?}-{symmetry}-{name}"));
            let table = count().directory(folder("states")).run().unwrap();
            assert_eq!(
                table.layers(),
                crate::common::sizes(&plain),
                "{round} {engine:?} {symmetry}"
            );
            assert!(table.antipodes().iter().all(|state| deepest.contains(state)));
            assert_eq!(table.antipodes().len(), deepest.len().min(1000));
            with_symmetric_rows +=
                usize::from(engine == Engine::Dense && table.symmetry_order() > 1);
            if let Ok(table) = count().directory(folder("classes")).classes(Classes::Symmetry).run()
            {
                classes.insert(table.classes().to_vec());
            }
        }
        assert!(classes.len() <= 1, "{round}");

        let goal = problem.goal(&text(&plain[plain.len() / 2][0])).unwrap();
        let solver =
            goal.solver().directory(sandbox.path(&format!("{round}-solve"))).build().unwrap();
        assert_eq!(
            solver.solve(&goal).unwrap().solution().unwrap().length as usize,
            plain.len() / 2
        );
    }
    assert!(with_symmetric_rows >= 5, "{with_symmetric_rows}");
}

#[test]
fn bad_tables_are_refused_with_the_place() {
    let pair = || MoveTables::new("pair", [2, 2]);
    for (tables, cause) in [
        (MoveTables::new("none", [2, 0]), "a size of at least 1"),
        (pair().with_move("a", [vec![1, 0]]), "1 tables for 2 coordinates"),
        (pair().with_move("a", [vec![1, 0], vec![0]]), "table 1 has 1 entries"),
        (pair().with_move("a", [vec![1, 2], vec![0, 1]]), "move \"a\": table 0 has 2"),
        (pair().with_move("a b", [vec![1, 0], vec![0, 1]]), "without spaces"),
        (MoveTables::new("long", [2; 300]), "more than 256 bits"),
    ] {
        let message = Problem::from_move_tables(tables).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let problem = Problem::from_move_tables(pair()).unwrap();
    assert!(
        problem.start("0 2").is_err()
            && problem.clone().metric("half").is_err()
            && problem.omit("A").is_err()
    );
}

/// The number of distinct least images in each layer.
fn classes<S: Ord>(layers: &[Vec<S>], images: impl Fn(&S) -> Vec<S>) -> Vec<usize> {
    layers
        .iter()
        .map(|layer| {
            BTreeSet::from_iter(layer.iter().map(|state| images(state).into_iter().min())).len()
        })
        .collect()
}

#[test]
fn slow_hanoi_has_its_classes_under_the_free_pegs() {
    let successors = |pegs: &Vec<u8>| {
        let top = |peg| pegs.iter().position(|&other| other == peg);
        let pairs = (0..4).flat_map(|from| (0..4).map(move |to| (from, to)));
        let legal = pairs.filter_map(|(from, to)| {
            top(from)
                .filter(|&disc| top(to).is_none_or(|other| disc < other))
                .map(|disc| (disc, to))
        });
        legal.map(|(disc, to)| [&pegs[..disc], &[to], &pegs[disc + 1..]].concat()).collect()
    };
    let plain = plain_search(vec![vec![0u8; 9]], usize::MAX, successors);
    let orders =
        [[0, 1, 2, 3], [0, 1, 3, 2], [0, 2, 1, 3], [0, 2, 3, 1], [0, 3, 1, 2], [0, 3, 2, 1]];
    let expected = classes(&plain, |pegs| {
        orders
            .iter()
            .map(|order| pegs.iter().map(|&peg| order[usize::from(peg)]).collect())
            .collect()
    });
    let sandbox = Sandbox::new();
    for engine in ["dense", "dense --symmetry off", "sorted", "sorted --symmetry off"] {
        let result = sandbox.json(&format!("count hanoi:4x9 --classes symmetry --engine {engine}"));
        assert!(
            layers(&result) == sizes(&plain) && result["classes"] == json!(expected),
            "{engine}"
        );
        assert_eq!(result["symmetry_order"], if engine.contains("off") { 1 } else { 6 });
    }
}

/// The boards one slide from a board of 3 by 3, on which the blank is 0.
fn slides(board: &[u8; 9], reach: usize) -> Vec<[u8; 9]> {
    let (blank, mut all) = (board.iter().position(|&tile| tile == 0).unwrap() as isize, Vec::new());
    for (down, right) in [(0, 1), (0, -1), (1, 0), (-1, 0)] {
        let (mut board, mut row, mut column) = (*board, blank / 3, blank % 3);
        for _ in 0..reach {
            if (0..3).contains(&(row + down)) && (0..3).contains(&(column + right)) {
                board.swap(
                    (3 * row + column) as usize,
                    (3 * (row + down) + column + right) as usize,
                );
                (row, column) = (row + down, column + right);
                all.push(board);
            }
        }
    }
    all
}

#[test]
fn slow_tiles_take_masks_and_have_classes_under_the_whole_square() {
    let sandbox = Sandbox::new();
    for (metric, reach) in [("single", 1), ("multi", 2)] {
        let plain = plain_search(vec![[1, 2, 3, 9, 9, 9, 9, 9, 0]], usize::MAX, |board| {
            slides(board, reach)
        });
        for engine in ["dense", "sorted"] {
            let result = sandbox.json(&format!(
                "count tiles:3x3 --start '123/???/??-' --metric {metric} --engine {engine}"
            ));
            assert_eq!(layers(&result), sizes(&plain));
        }
        let optimum =
            plain.iter().position(|layer| layer.contains(&[9, 9, 9, 9, 9, 0, 3, 2, 1])).unwrap();
        let result = sandbox.json(&format!(
            "solve tiles:3x3 --start '867/54-/321' --goal '123/???/??-' --metric {metric}"
        ));
        assert_eq!(result["length"], optimum);
    }

    let start = [1, 2, 3, 4, 0, 5, 6, 7, 8];
    let plain = plain_search(vec![start], usize::MAX, |board| slides(board, 1));
    let image = |board: &[u8; 9], symmetry: usize| {
        let flip = |at: usize, bit: usize| if symmetry >> bit & 1 == 1 { 2 - at } else { at };
        let cell = |at: usize| {
            if symmetry < 4 {
                3 * flip(at / 3, 0) + flip(at % 3, 1)
            } else {
                3 * flip(at % 3, 0) + flip(at / 3, 1)
            }
        };
        let name = |tile: u8| start[(0..9).find(|&at| start[cell(at)] == tile).unwrap()];
        std::array::from_fn(|at| name(board[cell(at)]))
    };
    let expected = classes(&plain, |board| (0..8).map(|symmetry| image(board, symmetry)).collect());
    for engine in ["dense", "sorted"] {
        let result = sandbox.json(&format!(
            "count tiles:3x3 --start 123/4-5/678 --classes symmetry --engine {engine}"
        ));
        assert!(
            layers(&result) == sizes(&plain) && result["classes"] == json!(expected),
            "{engine}"
        );
    }
    // With the blank in a corner, an oblong board has no symmetry.
    let oblong = sandbox.json("count tiles:2x3 --classes symmetry");
    assert!(oblong["classes"] == oblong["layers"] && layers(&oblong) == published("tiles:2x3"));
}
