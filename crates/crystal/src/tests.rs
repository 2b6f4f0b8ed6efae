//! Tests the packed space against the plain rules, and the heuristic against its definition.

use std::collections::BTreeSet;

use fastrand::Rng;
use strata_core::bits::ones;
use strata_core::space::{Goal, Pruning, Space};
use strata_kit::grid::Direction;

use super::board::{BOARD, CELLS, EXIT, GATES};
use super::*;

fn crystal(symmetry: bool) -> Crystal {
    Crystal::new(Definition { symmetry, ..Definition::default() }).unwrap()
}

fn transposed(state: &State) -> State {
    let crystals = state.crystals.iter().map(|&cell| BOARD.transpose(cell)).collect();
    State { crystals, player: BOARD.transpose(state.player) }
}

/// The states along the published solution, and random ones: with any number of points outside the
/// core, and with occupied sets that are their own transpose.
fn states(crystal: &Crystal, count: usize) -> Vec<State> {
    let mut states = vec![crystal.level.start.clone()];
    for straight_move in read_straight_moves(&content(SOLUTION)).unwrap() {
        states
            .push(crystal.level.play(&states[states.len() - 1], straight_move.direction).unwrap());
    }
    let mut random = Rng::with_seed(8);
    while states.len() < count {
        let (in_core, symmetric, mut points) = (random.f64(), random.u8(..4) == 0, BTreeSet::new());
        while points.len() < 17 {
            let core = random.f64() < in_core;
            let [row, column] = [(); 2].map(|()| random.usize(if core { 3..8 } else { 0..11 }));
            points.insert(11 * row + column);
            points.extend(symmetric.then_some(11 * column + row));
        }
        if points.len() == 17
            && [GATES[0], GATES[1], EXIT].iter().all(|cell| !points.contains(cell))
        {
            let player = *points.iter().nth(random.usize(..17)).unwrap();
            points.remove(&player);
            states.push(State { crystals: points, player });
        }
    }
    states
}

#[test]
fn packed_moves_match_the_reference_rules() {
    for symmetry in [false, true] {
        let crystal = crystal(symmetry);
        let (level, packed) = (&crystal.level, PublishedSpace::new(crystal.clone(), None));
        for state in states(&crystal, 5000) {
            let key = packed.keys.key(&state);
            let read = |text: &String| crystal.read_state(text).unwrap();
            let described: Vec<State> = packed.describe(key).iter().map(read).collect();
            let image = Some(transposed(&state)).filter(|image| symmetry && *image != state);
            assert!(described.contains(&state) && image.iter().all(|own| described.contains(own)));
            assert_eq!(described.len(), 1 + image.iter().len());
            assert_eq!(
                packed.keys.key(&transposed(&state)) == key,
                symmetry || transposed(&state) == state
            );
            assert_eq!(packed.goal_in(key).is_some(), level.is_solved(&state));

            let mut records = Vec::new();
            packed.successors(key, &mut records);
            let apart =
                |&record: &u128| ones(record % (1 << 17)).map(move |p| record >> 17 << 17 | 1 << p);
            let found: BTreeSet<u128> = records.iter().flat_map(apart).collect();
            let expected =
                level.moves(&state).iter().map(|(_, next)| packed.keys.key(next)).collect();
            assert_eq!(found, expected, "{:?}", packed.describe(key));
        }
    }
}

/// Hβ word for word as the paper defines it, over all 17 points.
fn reference_beta(state: &State) -> i32 {
    const ETA: [i32; 11] = [-2, -1, 0, 0, 0, 0, 0, 0, 0, 1, 2];
    let cells: Vec<usize> = state.crystals.iter().copied().chain([state.player]).collect();
    let r: Vec<[i32; 2]> = cells.iter().map(|cell| [ETA[cell / 11], ETA[cell % 11]]).collect();
    let z = |i: usize, e: usize| if i == e { 2 } else { 0 };
    let d = |e: usize| -> i32 {
        (0..17).map(|i| (r[i][0] - z(i, e)).abs() + (r[i][1] - z(i, e)).abs()).sum()
    };
    let delta = |j: usize, v: usize, z: i32| {
        let along =
            |l: usize| (r[j][l] - r[v][l]).abs() + (r[v][l] - z).abs() - (r[j][l] - z).abs();
        along(0).min(along(1))
    };
    let pairs =
        |v: usize| (0..17).flat_map(move |e| (0..17).filter(move |&j| j != v).map(move |j| (e, j)));
    let d_v = |v: usize| pairs(v).map(|(e, j)| d(e) + delta(j, v, z(j, e))).min().unwrap();
    let waiting = (0..16).filter(|&v| r[v] != [0, 0] && cells[v] != CELLS - 1);
    waiting.map(d_v).fold((0..17).map(d).min().unwrap(), i32::max)
}

#[test]
fn cached_beta_is_the_published_formula() {
    let (crystal, beta) = (crystal(true), Beta::new());
    assert_eq!(reference_beta(&crystal.level.start), 10);
    let states = states(&crystal, 4000);
    // The second round reads the cache.
    for state in states.iter().chain(&states) {
        let signature = state.crystals.iter().chain([&state.player]).map(|&c| beta.weight(c)).sum();
        assert_eq!(beta.get(signature, state.player) as i32, reference_beta(state));
    }
}

/// Whether a move is a walk that changes the player's remainder.
fn is_outer_walk(from: &State, to: &State) -> bool {
    let eta = |state: &State| {
        [state.player / 11, state.player % 11].map(|line| line as i32 - (line as i32).clamp(2, 8))
    };
    from.crystals == to.crystals && eta(from) != eta(to)
}

/// A random state from which one move leads to `state`.
fn predecessor(crystal: &Crystal, state: &State, random: &mut Rng) -> Option<State> {
    let rays = Direction::ALL.into_iter().flat_map(|direction| BOARD.ray(state.player, direction));
    let undo = |player: usize| {
        let moved = |&cell: &usize| if cell == player { state.player } else { cell };
        State { crystals: state.crystals.iter().map(moved).collect(), player }
    };
    let is_real = |before: &State| {
        crystal.level.moves(before).iter().any(|(_, next)| next == state)
            && crystal.read_state(&crystal.level.write(before)).is_ok()
    };
    random.choice(rays.map(undo).filter(is_real).collect::<Vec<_>>())
}

/// Checks each step of the admissibility proof in `docs/crystal.md`.
fn the_admissibility_proof_holds_on_real_moves(crystal: &Crystal, alpha: &Alpha) {
    let points = |state: &State| {
        state.crystals.iter().copied().chain([state.player]).collect::<BTreeSet<_>>()
    };
    let table = |state: &State, by_corner| {
        alpha.of(points(state).into_iter().map(board::mask_of).sum(), by_corner).get(state.player)
    };
    let is_north_west = |cell: usize| cell / 11 < 3 && cell % 11 < 3;
    for state in states(crystal, 20_000) {
        for (_, next) in crystal.level.moves(&state) {
            // An exchange moves no point, and a walk changes either the abstract state or a remainder.
            assert!(next.crystals == state.crystals || points(&next) == points(&state));
            for by_corner in [false, true] {
                let (before, after) = (table(&state, by_corner), table(&next, by_corner));
                assert!(if is_outer_walk(&state, &next) {
                    before == after
                } else {
                    before <= after + 1
                });
            }
        }
        assert!(!is_north_west(state.player) || table(&state, true) <= table(&state, false));
    }

    // On any path to the exit, each term is at most the number of moves of the kind that it counts.
    let (mut random, mut corners, mut tight) = (Rng::with_seed(9), 0, 0);
    let published = states(crystal, 94);
    for round in 0..150 {
        let (mut state, mut moves) = (published[93].clone(), [0, 0]);
        for step in 1..200 {
            let known =
                published[..93].iter().rev().nth(step - 1).filter(|_| step <= round).cloned();
            let Some(before) = known.or_else(|| predecessor(crystal, &state, &mut random)) else {
                break;
            };
            moves[usize::from(is_outer_walk(&before, &state))] += 1;
            state = before;
            let by_corner = points(&state).into_iter().any(is_north_west);
            let terms = [table(&state, by_corner), reference_beta(&state) as u32];
            assert!(
                terms[0] <= moves[0] && terms[1] <= moves[1],
                "{}",
                crystal.level.write(&state)
            );
            (corners, tight) =
                (corners + u32::from(by_corner), tight + u32::from(terms[1] == moves[1]));
        }
    }
    assert!(corners > 1000 && tight > 1000, "{corners} {tight}");
}

#[test]
fn slow_the_tables_have_the_published_figures_and_prune_alike_everywhere() {
    let (crystal, alpha) = (crystal(true), Alpha::build().unwrap());
    let [(direct, longest), (by_corner, longest_by_corner)] = alpha.finite_entries_and_maximum();
    assert_eq!([direct, by_corner], [584_039_298; 2]);
    assert_eq!(longest.max(longest_by_corner), 77);

    the_admissibility_proof_holds_on_real_moves(&crystal, &alpha);

    let packed = PublishedSpace::new(crystal.clone(), Some((alpha, Beta::new())));
    let h = |state: &State| {
        (0..).find(|&h| packed.within(packed.keys.key(state), h).is_some()).unwrap()
    };
    let states = states(&crystal, 3000);
    assert_eq!(h(&states[0]), 65 + 10);
    assert!((0..=93).all(|played| played + h(&states[played as usize]) <= 93));
    for state in &states {
        let (key, moves) = (packed.keys.key(state), h(state).saturating_sub(1));
        let (mut fused, mut apart) = (Vec::new(), Vec::new());
        packed.expand_within(&[key], moves, &mut fused);
        packed.successors(key, &mut apart);
        packed.retain_within(&mut apart, moves);
        assert_eq!(fused, apart);
    }
}
