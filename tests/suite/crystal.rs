//! The crystal puzzle through the command line. The first test to need the tables builds them.

use std::collections::HashSet;

use crate::common::*;

const SOLUTION: &str =
    "URULULLURRRDLLLULLRDLURLURRUDLLLLULURURRURUULDRDDDRRDLDRDRRRURUULDDDDRURULLDLDRDDLLURRRDDRDDD";

/// The crystals, ascending, and the player, as rows and columns from 0.
type State = (Vec<(i32, i32)>, (i32, i32));

fn is_target((row, column): (i32, i32)) -> bool {
    (row - 5).abs().max((column - 5).abs()) == 2
}

fn start() -> State {
    let cells = (0..121).map(|cell| (cell / 11, cell % 11));
    (cells.filter(|&cell| cell == (0, 0) || is_target(cell) && cell != (3, 3)).collect(), (9, 9))
}

/// The rules, written apart from Strata's.
fn play((crystals, player): &State, letter: char) -> Option<State> {
    let (down, right) = [(-1, 0), (1, 0), (0, -1), (0, 1)]["UDLR".find(letter).unwrap()];
    let open = crystals.iter().all(|&crystal| is_target(crystal));
    let ray: Vec<_> = (1..)
        .map(|steps| (player.0 + steps * down, player.1 + steps * right))
        .take_while(|&(r, c)| (0..11).contains(&r) && (0..11).contains(&c) && (open || r + c != 19))
        .collect();
    let to = *ray.iter().find(|cell| crystals.contains(cell)).or(ray.first())?;
    let mut crystals: Vec<_> =
        crystals.iter().map(|&c| if c == to { *player } else { c }).collect();
    crystals.sort();
    (*player != (10, 10)).then_some((crystals, to))
}

fn after(moves: &str) -> State {
    moves.chars().try_fold(start(), |state, letter| play(&state, letter)).unwrap()
}

fn least_image(state: State) -> State {
    let mut crystals: Vec<_> = state.0.iter().map(|&(row, column)| (column, row)).collect();
    crystals.sort();
    let image = (crystals, (state.1.1, state.1.0));
    state.min(image)
}

#[test]
fn the_published_solution_replays() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("replay crystal");
    assert!(result["moves"] == SOLUTION && result["length"] == 93 && result["solved"] == true);

    let places = [(6, 8), (7, 6), (7, 8), (4, 7), (5, 2), (8, 7), (5, 8), (7, 7), (8, 11)];
    for (group, place) in (1..).zip(places) {
        let result = sandbox.json_with(1, &format!("replay crystal {}", &SOLUTION[..10 * group]));
        let at = result["end"].as_str().unwrap().find(['@', '&']).unwrap();
        assert_eq!((at / 12 + 1, at % 12 + 1), place);
    }
}

#[test]
fn counts_match_a_plain_search_with_and_without_symmetry() {
    let sandbox = Sandbox::new();
    for (played, symmetry) in [0, 45, 88].into_iter().flat_map(|n| [(n, "auto"), (n, "off")]) {
        let successors = |state: &State| "UDLR".chars().filter_map(|l| play(state, l)).collect();
        let plain = plain_search(vec![after(&SOLUTION[..played])], 10, successors);
        let command = format!(
            "count crystal --after '{}' --symmetry {symmetry} --max-depth 9 --count-sets",
            &SOLUTION[..played]
        );
        let result = sandbox.json(&command);
        assert_eq!(layers(&result), sizes(&plain), "{command}");
        assert!(result["up_to_transposition"] == false && result.get("classes").is_none());

        let occupied = |(crystals, player): &State| {
            let mut cells = [&crystals[..], &[*player]].concat();
            cells.sort();
            (cells, (0, 0))
        };
        let sets: HashSet<State> = plain.iter().flatten().map(occupied).collect();
        assert_eq!(result["sets"], sets.len());
        if played == 0 && symmetry == "auto" {
            let classes = |states: &[State]| {
                HashSet::<State>::from_iter(states.iter().cloned().map(least_image)).len() as u64
            };
            let result = sandbox.json(&format!("{command} --classes symmetry"));
            assert_eq!(layers(&result), sizes(&plain));
            assert!(plain.iter().map(|layer| classes(layer)).eq(classes_of(&result)));
            assert_eq!(result["set_classes"], classes(&Vec::from_iter(sets)));
        }

        let printed = &antipodes(&result)[0];
        let again = sandbox.json(&format!(
            "count crystal --start '{printed}' --symmetry {symmetry} --max-depth 0"
        ));
        assert_eq!(&antipodes(&again)[0], printed);
    }
}

#[test]
fn slow_proofs_match_the_reference_layer_for_layer() {
    let sandbox = Sandbox::new();
    // A bound below h at the start needs no search, but it builds the tables.
    assert!(layers(&sandbox.json("prove crystal --bound 75")).is_empty());
    assert_eq!(layers(&sandbox.json("prove crystal --bound 76"))[0], 1);
    for ([bound, sets, states], expected) in rows(include_str!("../data/crystal.tsv")).take(4) {
        let result = sandbox.json(&format!(
            "prove crystal {bound} --heuristic published --count-sets --classes symmetry --memory 16MiB"
        ));
        assert_eq!(classes_of(&result), expected);
        let classes = expected.iter().sum::<u64>().to_string();
        assert_eq!([result["set_classes"].to_string(), classes], [sets, states]);
        assert!(result["proved"] == true && result.get("moves").is_none());
    }
}

#[test]
fn slow_later_positions_are_proved_optimal_and_false_bounds_refuted() {
    let sandbox = Sandbox::new();
    for (played, symmetry) in [(40, "auto"), (57, "off"), (70, "auto"), (90, "auto"), (93, "auto")]
    {
        let (prefix, left) = (&SOLUTION[..played], 93 - played);
        let prove = |bound| {
            format!("prove crystal --after '{prefix}' --symmetry {symmetry} --bound {bound}")
        };
        let result = sandbox.json(&prove(left));
        assert!(
            result["proved"] == true && result["optimal_solution"]["moves"] == SOLUTION[played..]
        );

        let result = sandbox.json_with(1, &prove(left + 1));
        let moves = result["moves"].as_str().unwrap();
        assert!(result["proved"] == false && moves.len() == left);
        assert_eq!(after(&format!("{prefix}{moves}")).1, (10, 10));
    }
}

#[test]
fn tables_are_not_built_in_too_little_memory() {
    let sandbox = Sandbox::new();
    let outcome = finish(
        sandbox
            .command("prove crystal --bound 81 --memory 256MiB")
            .env("STRATA_CACHE", sandbox.path("empty")),
    );
    assert!(outcome.status == 3 && outcome.stderr.contains("needs --memory"), "{}", outcome.stderr);
}
