//! Every layout of rows that random small puzzles allow, whether it would be chosen or not, against a
//! plain search. The puzzles have reflections, fixed parities and sums of twists, and linked sets.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use strata_core::bits::ones;
use strata_core::group::closure;
use strata_core::space::{RowMaps, Rows};
use strata_engines::bfs::dense::InMemory;
use strata_kit::Definition;
use strata_pdb::InMemoryBfs;

use super::*;
use crate::model::State;
use crate::open;

/// The slots and the orientations of each set.
type Shape = &'static [(usize, usize)];

const SHAPES: &[Shape] = &[
    &[(8, 1)],
    &[(5, 2)],
    &[(4, 3), (4, 1)],
    &[(5, 1), (5, 1)],
    &[(3, 3), (3, 2), (2, 1)],
    &[(4, 1), (4, 1), (4, 1)],
    &[(4, 1), (4, 1), (3, 1)],
    &[(3, 3), (3, 3)],
];

/// For each slot of each set, where its piece comes from and how it is twisted on arrival.
type Action = Vec<Vec<(usize, usize)>>;

fn is_odd(slots: &[(usize, usize)]) -> bool {
    let inversions = |at: usize| slots[..at].iter().filter(|slot| slot.0 > slots[at].0).count();
    (0..slots.len()).map(inversions).sum::<usize>() % 2 == 1
}

/// A move that keeps the sum of the parities of the `linked` sets, and of the twists of each set if
/// `keeps_sums`.
fn random_move(random: &mut Rng, shape: Shape, linked: &[usize], keeps_sums: bool) -> Action {
    let of_set = |&(size, twists): &(usize, usize)| {
        let mut slots = Vec::from_iter((0..size).map(|from| (from, random.usize(..twists))));
        random.shuffle(&mut slots);
        if keeps_sums {
            slots[0].1 = slots[1..].iter().map(|slot| twists - slot.1).sum::<usize>() % twists;
        }
        slots
    };
    let mut action: Action = shape.iter().map(of_set).collect();
    if linked.iter().filter(|&&set| is_odd(&action[set])).count() % 2 == 1 {
        action[linked[0]].swap(0, 1);
    }
    action
}

/// `action` as it looks after the slots are relabelled `by` a move, and mirrored if `is_mirror`.
fn conjugate(shape: Shape, action: &Action, by: &Action, is_mirror: bool) -> Action {
    let of_set = |set: usize| {
        let (twists, by) = (shape[set].1, &by[set]);
        let slot = |&(old, offset): &(usize, usize)| {
            let (from, twist) = action[set][old];
            let from = by.iter().position(|slot| slot.0 == from).unwrap();
            let twist = twist + offset + twists - by[from].1;
            (from, if is_mirror { twist * (twists - 1) } else { twist } % twists)
        };
        by.iter().map(slot).collect()
    };
    (0..shape.len()).map(of_set).collect()
}

fn random_puzzle(random: &mut Rng, shape: Shape, has_cosets: bool) -> Definition {
    let linked = Vec::from_iter((0..shape.len()).filter(|_| random.u8(..4) > 0));
    let moves = loop {
        let (keeps_sums, is_mirror) = (random.bool(), random.bool());
        let symmetry = random_move(random, shape, &[], false);
        let seeds = [0; 2].map(|_| random_move(random, shape, &linked, keeps_sums));
        let conjugates = |action: &Action, out: &mut Vec<Action>| {
            out.push(conjugate(shape, action, &symmetry, is_mirror));
        };
        if let Some(moves) = closure(seeds, 8, conjugates) {
            break moves;
        }
    };
    let numbers = |values: &mut dyn Iterator<Item = usize>| {
        values.map(|value| format!("{value} ")).collect::<String>() + "\n"
    };
    let (mut text, mut solved) = (String::new(), "Solved\n".to_owned());
    for (set, &(size, twists)) in shape.iter().enumerate() {
        text += &format!("Set S{set} {size} {twists}\n");
        let kinds = if !has_cosets && random.u8(..5) == 0 { 2 } else { size };
        solved += &format!("S{set}\n{}", numbers(&mut (0..size).map(|slot| 1 + slot % kinds)));
    }
    text += &solved;
    for (action, name) in moves.iter().zip('A'..) {
        text += &format!("End\nMoveTransformation {name}\n");
        for (set, slots) in action.iter().enumerate() {
            text += &format!("S{set}\n{}", numbers(&mut slots.iter().map(|slot| slot.0)));
            text += &numbers(&mut slots.iter().map(|slot| slot.1));
        }
    }
    let subgroup = random.choice(["A,", "A B A' B',", "A A,B B", "A B,B A"]).unwrap();
    Definition {
        name: "cube2".into(),
        text: Some(text + "End\n"),
        metric: Some("quarter".into()),
        no_inverses: random.u8(..4) == 0,
        subgroup: Vec::from_iter(has_cosets.then(|| subgroup.to_owned())),
        symmetry: true,
        ..Definition::default()
    }
}

fn plain_depths(puzzle: &Analysed) -> HashMap<Vec<u32>, u32> {
    let (mut depths, mut layer) = (HashMap::new(), puzzle.starts.clone());
    for depth in 0.. {
        layer.retain(|state| *depths.entry(puzzle.vector(state)).or_insert(depth) == depth);
        let play = |state: &State| {
            let moved = puzzle.moves.actions.iter().map(|action| puzzle.model.apply(state, action));
            Vec::from_iter(moved.map(|next| puzzle.representative(&next)))
        };
        layer = BTreeSet::from_iter(layer.iter().flat_map(play)).into_iter().collect();
        if layer.is_empty() {
            break;
        }
    }
    depths
}

/// Searches the rows that `build` gives. Their bits must stand for the states at their `depths`, and
/// must give back the depths of any states, reachable or not.
fn check(
    puzzle: &Analysed,
    depths: &HashMap<Vec<u32>, u32>,
    build: &dyn Fn() -> Box<dyn Rows>,
    context: &str,
) -> Box<dyn Rows> {
    let (rows, mut depth_of_bit, mut listed) = (build(), HashMap::new(), 0);
    let (vectors, layout) = (rows.vectors().unwrap(), rows.layout());
    let (resources, width) = (Resources::new(Some(1 << 30), Some(1)), puzzle.model.slots());
    let mut words = vec![0; layout.words(0) as usize];
    let mut visit = |layer: &dyn strata_core::space::NewestLayer, depth: u32| {
        layer.read(0..words.len(), &mut words)?;
        let of_word =
            |(at, &word): (u64, &u64)| ones(word).map(move |bit| 64 * at + u64::from(bit));
        let (bits, mut states) = (Vec::from_iter((0..).zip(&words).flat_map(of_word)), Vec::new());
        vectors.append_states(0, &bits, &mut states);
        assert!(states.chunks(width).all(|state| depths.get(state) == Some(&depth)), "{context}");
        let weight = |bit: &u64| {
            let row = (bit / 64 / layout.row_words) as usize;
            rows.symmetry().map_or(1, |symmetry| usize::from(symmetry.weights(0)[row]))
        };
        assert_eq!(bits.iter().map(weight).sum::<usize>(), states.len() / width, "{context}");
        listed += states.len() / width;
        depth_of_bit.extend(bits.into_iter().map(|bit| (bit, depth)));
        Ok(())
    };
    InMemory.for_each_layer(build(), resources, &CancelToken::new(), &mut visit).unwrap();
    assert_eq!(listed, depths.len(), "{context}");

    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let twisted = |&value| puzzle.model.twisted(value, random.u16(..6));
        let mut state = State::from_iter(puzzle.starts[0].iter().map(twisted));
        puzzle.model.sets.iter().for_each(|set| random.shuffle(&mut state[set.slots.clone()]));
        let found =
            vectors.locate(&puzzle.vector(&state)).and_then(|(_, bit)| depth_of_bit.get(&bit));
        assert_eq!(found, depths.get(&puzzle.vector(&puzzle.representative(&state))), "{context}");
    }
    rows
}

fn rows_of(product: &Product) -> Box<dyn Rows> {
    match product.clone().build(Resources::new(Some(1 << 30), Some(1)), &CancelToken::new()) {
        Ok(Some(Dense::Rows(rows))) => rows,
        _ => panic!("a split that fits has rows"),
    }
}

#[test]
fn slow_every_layout_gives_the_depths_of_a_plain_search() {
    let (mut random, mut seen) = (Rng::with_seed(7), BTreeMap::<&str, usize>::new());
    let mut note =
        |feature, is_there: bool| *seen.entry(feature).or_default() += usize::from(is_there);
    for round in 0..96 {
        let given = random_puzzle(&mut random, SHAPES[round % SHAPES.len()], round % 3 == 2);
        let context =
            format!("{:?} {}\n{}", given.subgroup, given.no_inverses, given.text.as_ref().unwrap());
        let puzzle = &open::twisty(None, given).unwrap().analysed;
        let (depths, states) = (plain_depths(puzzle), states_for_rows(puzzle).unwrap());
        if puzzle.cosets().is_some() {
            let product = cosets::product(puzzle, states);
            note("cosets without coordinates", product.is_none());
            let Some(product) = product else { continue };
            let rows = check(puzzle, &depths, &|| rows_of(&product), &context);
            note("cosets", true);
            note("cosets under symmetry", rows.symmetry().is_some());
            continue;
        }

        let plan = Arc::new(RowPlan::new(puzzle));
        let resources = Resources::new(Some(1 << 30), Some(1));
        let list = || PermutationRows::new(&plan, resources, &CancelToken::new()).unwrap().unwrap();
        check(puzzle, &depths, &|| Box::new(list()), &context);
        let (is_symmetric, has_twins) =
            (plan.symmetry_order() > 1, plan.decomposition.classes.twins);
        note("orders under symmetry", is_symmetric);
        note("twins under symmetry", has_twins && is_symmetric);
        note("twists in words under symmetry", is_symmetric && plan.decomposition.words.len() > 1);

        let fields = Fields::of_states(puzzle, &puzzle.starts);
        let mut candidates = Splitter::new(puzzle, &fields, states).unwrap().all();
        candidates.retain(|candidate| candidate.split.bits() < 1e7);
        random.shuffle(&mut candidates);
        candidates.sort_by_key(|candidate| candidate.symmetries.is_empty() && round % 4 > 0);
        for candidate in candidates.into_iter().take(8) {
            let product = product::product(puzzle, fields.clone(), candidate);
            let rows = check(puzzle, &depths, &|| rows_of(&product), &context);
            let RowMaps::Columns(maps) = rows.row_maps() else { panic!("rows of coordinates") };
            let (split, is_symmetric) = (&product.split, rows.symmetry().is_some());
            note("blocks under symmetry", maps.blocks() > 1 && is_symmetric);
            note("maps that depend on the block", split.blocks > 1.0 && split.variants > 1.0);
            note(
                "fibres under symmetry",
                split.blocks == 1.0 && split.variants > 1.0 && is_symmetric,
            );
            if puzzle.theory().is_full() && puzzle.states().is_some() && split.variants > 1.0 {
                assert_eq!(
                    [maps.blocks(), maps.columns].map(|size| size as f64),
                    [split.blocks, split.columns],
                    "{context}"
                );
            }
        }
    }
    assert!(seen.len() == 9 && seen.values().all(|&times| times >= 2), "{seen:?}");
}
