//! Symmetry, classes, masks and cosets of random small puzzles, against a plain search.
//!
//! Here a puzzle is a set of stickers with colours, and its symmetries are found by trying every
//! relabelling of the stickers.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::common::*;
use fastrand::Rng;

/// The sticker that each sticker goes to.
type Permutation = Vec<usize>;

/// A set, the label of a piece, and which of its sides this is.
type Colour = (usize, usize, usize);
type State = Vec<Colour>;

/// The label of the pieces that a mask hides.
const HIDDEN: usize = 99;

/// The slots and the orientations of each set.
type Shape = &'static [(usize, usize)];

const SHAPES: &[Shape] = &[
    &[(7, 1)],
    &[(5, 2)],
    &[(4, 3)],
    &[(3, 4)],
    &[(3, 3), (4, 1)],
    &[(4, 2), (3, 1)],
    &[(2, 3), (3, 2)],
    &[(5, 1), (4, 1)],
];

/// With identical pieces in these, the dense engine often finds symmetry worth its tables.
const LARGER_SHAPES: &[Shape] = &[&[(5, 1), (5, 1)], &[(6, 1), (5, 1)], &[(8, 1)], &[(6, 2)]];

/// The set and the first sticker of each slot, and how many stickers it has.
fn slots(shape: Shape) -> Vec<(usize, usize, usize)> {
    let mut all: Vec<(usize, usize, usize)> = Vec::new();
    for (set, &(size, twists)) in shape.iter().enumerate() {
        (0..size)
            .for_each(|_| all.push((set, all.last().map_or(0, |last| last.1 + last.2), twists)));
    }
    all
}

fn product(first: &Permutation, second: &Permutation) -> Permutation {
    first.iter().map(|&sticker| second[sticker]).collect()
}

fn inverse(permutation: &Permutation) -> Permutation {
    moved(&Vec::from_iter(0..permutation.len()), permutation)
}

fn moved<T: Clone>(state: &[T], permutation: &Permutation) -> Vec<T> {
    let mut next = state.to_vec();
    state.iter().zip(permutation).for_each(|(colour, &to)| next[to] = colour.clone());
    next
}

fn conjugate(action: &Permutation, by: &Permutation) -> Permutation {
    product(&product(&inverse(by), action), by)
}

/// Every permutation that keeps the stickers of a slot together, and their cyclic order too unless
/// `mirrors` may reverse it throughout a set.
fn relabellings(shape: Shape, mirrors: bool) -> Vec<Permutation> {
    let mut all = vec![Vec::new()];
    for &(size, twists) in shape {
        let (first, signs) =
            (all[0].len(), if mirrors && twists > 2 { vec![1, twists - 1] } else { vec![1] });
        let mut longer = Vec::new();
        for sign in signs {
            let mut some = all.clone();
            for _ in 0..size {
                let extend = |known: &Permutation| {
                    let free = (first..first + size * twists).filter(|to| !known.contains(to));
                    let sides = |to: usize| {
                        (0..twists).map(move |side| {
                            to - (to - first) % twists + (to - first + sign * side) % twists
                        })
                    };
                    free.map(|to| known.iter().copied().chain(sides(to)).collect())
                        .collect::<Vec<_>>()
                };
                some = some.iter().flat_map(extend).collect();
            }
            longer.extend(some);
        }
        all = longer;
    }
    all
}

struct Puzzle {
    shape: Shape,
    solved: State,
    generators: Vec<Permutation>,
    /// A slot's first sticker, and the label that it must not hold.
    illegal: Vec<(usize, usize)>,
}

impl Puzzle {
    /// Most often, some relabelling maps the generators to themselves.
    fn new(random: &mut Rng, shape: Shape, has_like_pieces: bool) -> Self {
        let (elements, with_mirrors) = (relabellings(shape, false), relabellings(shape, true));
        loop {
            let mut generators: Vec<Permutation> = Vec::new();
            let symmetries = [0; 2].map(|_| random.choice(&with_mirrors).unwrap());
            let symmetries = &symmetries[..random.usize(1..3)];
            let mut open: Vec<_> = (0..random.usize(1..3))
                .map(|_| random.choice(&elements).unwrap().clone())
                .collect();
            while let (Some(action), ..=8) = (open.pop(), generators.len()) {
                if !generators.contains(&action) {
                    open.extend(symmetries.iter().map(|symmetry| conjugate(&action, symmetry)));
                    generators.push(action);
                }
            }
            let mut solved = State::new();
            let kinds = if has_like_pieces { random.usize(2..5) } else { usize::MAX };
            for (set, &(size, twists)) in shape.iter().enumerate() {
                solved.extend((0..size * twists).map(|at| (set, at / twists % kinds, at % twists)));
            }
            let reaches = |from: usize| {
                plain_search(vec![from], usize::MAX, |&at| {
                    generators.iter().map(|g| g[at]).collect()
                })
                .concat()
            };
            let is_transitive = slots(shape).iter().all(|&(set, first, twists)| {
                HashSet::<usize>::from_iter(
                    reaches(first).iter().map(|at| (at + 60 - first) / twists),
                )
                .len()
                    == shape[set].0
            });
            if generators.len() <= 8 && is_transitive {
                return Self { shape, solved, generators, illegal: Vec::new() };
            }
        }
    }

    fn file(&self) -> String {
        let slots = slots(self.shape);
        let block = |cells: &dyn Fn(usize, usize) -> [usize; 2]| {
            let mut text = String::new();
            for set in 0..self.shape.len() {
                let own = || slots.iter().filter(|slot| slot.0 == set);
                let line = |at: usize| {
                    own()
                        .map(|slot| format!("{} ", cells(slot.1, own().next().unwrap().1)[at]))
                        .collect::<String>()
                };
                text += &format!("S{set}\n{}\n{}\n", line(0), line(1));
            }
            text + "End\n"
        };
        let mut text: String = (0..)
            .zip(self.shape)
            .map(|(set, (size, twists))| format!("Set S{set} {size} {twists}\n"))
            .collect();
        text += &format!("Solved\n{}", block(&|sticker, _| [self.solved[sticker].1 + 1, 0]));
        for (action, name) in self.generators.iter().zip('A'..) {
            let source = |sticker: usize, first: usize| {
                let (from, twists) =
                    (inverse(action)[sticker] - first, self.shape[self.solved[sticker].0].1);
                [from / twists, from % twists]
            };
            text += &format!("MoveTransformation {name}\n{}", block(&source));
        }
        let rule = |&(sticker, label): &(usize, usize)| {
            format!("Illegal S0 {} {}\n", sticker / self.shape[0].1 + 1, label + 1)
        };
        text + &self.illegal.iter().map(rule).collect::<String>()
    }

    /// `shows_twist` is false for the pieces whose twist a mask hides.
    fn text(&self, state: &State, shows_twist: &dyn Fn(Colour) -> bool) -> String {
        let piece = |&(_, sticker, twists): &(usize, usize, usize)| match (
            state[sticker],
            twists == 1 || shows_twist(state[sticker]),
        ) {
            ((_, HIDDEN, twist), true) if twists > 1 => format!("?+{twist}"),
            ((_, HIDDEN, _), _) => "?".into(),
            ((_, label, _), false) => format!("{}+?", label + 1),
            ((_, label, 0), _) => format!("{}", label + 1),
            ((_, label, _), _) if matches!(self.shape, [(_, 2)]) => format!("-{}", label + 1),
            ((_, label, twist), _) => format!("{}+{twist}", label + 1),
        };
        let slots = slots(self.shape);
        let sets = slots
            .chunk_by(|a, b| a.0 == b.0)
            .map(|set| set.iter().map(piece).collect::<Vec<_>>().join(" "));
        sets.collect::<Vec<_>>().join(" / ")
    }

    fn moves(&self, metric: &str) -> BTreeSet<Permutation> {
        let identity = Vec::from_iter(0..self.solved.len());
        let of_generator = |action: &Permutation| match metric {
            "--no-inverses" => vec![action.clone()],
            "--metric quarter" => vec![action.clone(), inverse(action)],
            _ => {
                plain_search(vec![action.clone()], usize::MAX, |power| vec![product(power, action)])
                    .concat()
            }
        };
        self.generators.iter().flat_map(of_generator).filter(|action| *action != identity).collect()
    }

    fn is_legal(&self, state: &State) -> bool {
        self.illegal.iter().all(|&(sticker, label)| state[sticker].1 != label)
    }

    fn search(&self, start: &State, moves: &BTreeSet<Permutation>) -> Vec<Vec<State>> {
        plain_search(vec![start.clone()], usize::MAX, |state| {
            moves
                .iter()
                .map(|action| moved(state, action))
                .filter(|next| self.is_legal(next))
                .collect()
        })
    }

    /// Each relabelling that keeps the moves, with the renaming of the colours that restores `start`.
    fn symmetries(
        &self,
        start: &State,
        moves: &BTreeSet<Permutation>,
    ) -> Vec<(Permutation, HashMap<Colour, Colour>)> {
        let mut seen = HashSet::new();
        let symmetry = |by: Permutation| {
            let images: Vec<_> = moves
                .iter()
                .map(|action| Some(conjugate(action, &by)).filter(|image| moves.contains(image)))
                .collect::<Option<_>>()?;
            let pairs: HashSet<(Colour, Colour)> =
                moved(start, &by).into_iter().zip(start.iter().copied()).collect();
            let names = HashMap::from_iter(pairs.iter().copied());
            let twists = self.shape[0].1;
            let keeps_rule = |&(sticker, label): &(usize, usize)| {
                self.illegal.contains(&(by[sticker] / twists * twists, names[&(0, label, 0)].1))
            };
            (names.len() == pairs.len()
                && self.illegal.iter().all(keeps_rule)
                && seen.insert(images))
            .then_some((by, names))
        };
        relabellings(self.shape, true).into_iter().filter_map(symmetry).collect()
    }
}

/// The number of classes in each layer, given all the images of a state.
fn classes(layers: &[Vec<State>], images: impl Fn(&State) -> Vec<State>) -> Vec<u64> {
    let count = |layer: &Vec<State>| {
        let mut seen = HashSet::new();
        layer
            .iter()
            .filter(|state| !seen.contains(*state) && (seen.extend(images(state)), true).1)
            .count() as u64
    };
    layers.iter().map(count).collect()
}

const METRICS: [&str; 3] = ["--metric half", "--metric quarter", "--no-inverses"];
const ENGINES: [&str; 4] = ["dense", "dense --symmetry off", "sorted", "sorted --symmetry off"];

fn check_random(seed: u64, has_masks: bool) {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
    let mut with_symmetry: HashMap<&str, usize> = HashMap::new();
    let larger = LARGER_SHAPES.iter().cycle().take(if has_masks { 0 } else { 32 });
    for &shape in SHAPES.iter().cycle().take(48).chain(larger) {
        let has_like_pieces = !has_masks && (LARGER_SHAPES.contains(&shape) || random.bool());
        let mut puzzle = Puzzle::new(&mut random, shape, has_like_pieces);
        if !has_masks && random.usize(..4) == 0 {
            puzzle.illegal = vec![(0, 1), (puzzle.shape[0].1, 0)];
        }
        let metric = *random.choice(&METRICS).unwrap();

        // The first piece of each set always shows its twist, which keeps all stickers distinct.
        let [hidden, untwisted] =
            [0; 2].map(|_| if has_masks { random.u32(..) & random.u32(..) & !1 } else { 0 });
        let hidden = if has_masks { hidden | 6 } else { 0 };
        let hides_twists = random.bool();
        let shows_twist = |(_, label, _): Colour| {
            if label == HIDDEN { !hides_twists } else { untwisted >> label & 1 == 0 }
        };
        let mask = |&(set, label, side): &Colour| {
            let label = if hidden >> label & 1 == 1 { HIDDEN } else { label };
            (set, label, if shows_twist((set, label, side)) { side } else { 0 })
        };
        let start: State = puzzle.solved.iter().map(mask).collect();
        let (file, moves) = (puzzle.file(), puzzle.moves(metric));
        sandbox.write("random.tws", &file);
        let given = format!("random.tws {metric} --start '{}'", puzzle.text(&start, &shows_twist));

        let (plain, symmetries) =
            (puzzle.search(&start, &moves), puzzle.symmetries(&start, &moves));
        let images = |state: &State| -> Vec<State> {
            symmetries
                .iter()
                .map(|(by, names)| moved(state, by).iter().map(|colour| names[colour]).collect())
                .collect()
        };
        let mut expected = vec![("symmetry", classes(&plain, images))];
        if !has_masks && !has_like_pieces && puzzle.illegal.is_empty() && metric != "--no-inverses"
        {
            let invert = |state: &State| {
                let homes = state
                    .iter()
                    .map(|colour| start.iter().position(|other| other == colour).unwrap());
                moved(&start, &homes.collect())
            };
            expected.push((
                "symmetry+inverse",
                classes(&plain, |state| [images(state), images(&invert(state))].concat()),
            ));
        }
        let deepest: BTreeSet<String> =
            plain[plain.len() - 1].iter().map(|state| puzzle.text(state, &shows_twist)).collect();
        for engine in ENGINES {
            let result = sandbox.json(&format!("count {given} --engine {engine}"));
            assert_eq!(layers(&result), sizes(&plain), "{given} {engine}\n{file}");
            assert!(lists_antipodes(&result, &deepest), "{given} {engine}\n{file}");
            *with_symmetry.entry(engine).or_default() += usize::from(result["symmetry_order"] != 1);
            if engine == "sorted" {
                assert_eq!(result["symmetry_order"], symmetries.len(), "{given}\n{file}");
            }
            for (kind, classes) in &expected {
                let result =
                    sandbox.json(&format!("count {given} --engine {engine} --classes {kind}"));
                assert_eq!(layers(&result), sizes(&plain), "{given} {engine}\n{file}");
                assert_eq!(
                    result["classes"],
                    serde_json::json!(classes),
                    "{given} {engine} {kind}\n{file}"
                );
            }
        }

        let depth = random.usize(..plain.len());
        let goal = puzzle.text(random.choice(&plain[depth]).unwrap(), &shows_twist);
        assert_eq!(
            sandbox.json(&format!("solve {given} --goal '{goal}'"))["length"],
            depth,
            "{given} {goal}\n{file}"
        );
        sandbox.json(&format!("prove {given} --goal '{goal}' --bound {depth}"));
        sandbox.json_with(1, &format!("prove {given} --goal '{goal}' --bound {}", depth + 1));
    }
    assert!(with_symmetry["dense"] >= 3 && with_symmetry["sorted"] >= 10, "{with_symmetry:?}");
    assert!(with_symmetry[ENGINES[1]] + with_symmetry[ENGINES[3]] == 0);
}

#[test]
fn slow_counts_and_classes_match_a_plain_search() {
    check_random(1, false);
}

#[test]
fn slow_masks_match_a_plain_search() {
    check_random(2, true);
}

#[test]
fn slow_cosets_match_a_plain_search() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(3));
    let (mut with_symmetry, mut whole_with_classes) = (0, 0);
    for round in 0..40 {
        let puzzle = Puzzle::new(&mut random, SHAPES[round % SHAPES.len()], false);
        let (file, metric) = (puzzle.file(), *random.choice(&METRICS).unwrap());
        sandbox.write("random.tws", &file);
        let identity = Vec::from_iter(0..puzzle.solved.len());
        let mut word = |length| {
            let letters: Vec<usize> =
                (0..length).map(|_| random.usize(..puzzle.generators.len())).collect();
            let element = letters
                .iter()
                .fold(identity.clone(), |so_far, &at| product(&so_far, &puzzle.generators[at]));
            (
                letters
                    .iter()
                    .map(|&at| format!("{} ", (b'A' + at as u8) as char))
                    .collect::<String>(),
                element,
            )
        };
        let (names, generators): (Vec<String>, Vec<Permutation>) =
            (1..=1 + round % 2).map(&mut word).unzip();
        let (scramble, scrambled) = word(9);
        let subgroup = plain_search(vec![identity.clone()], usize::MAX, |h| {
            generators.iter().map(|g| product(h, g)).collect()
        })
        .concat();
        let coset =
            |element: &Permutation| subgroup.iter().map(|h| product(h, element)).min().unwrap();
        let moves = puzzle.moves(metric);
        let search = |from: &Permutation| {
            plain_search(vec![coset(from)], usize::MAX, |g| {
                moves.iter().map(|m| coset(&product(g, m))).collect()
            })
        };

        let (given, plain) =
            (format!("random.tws {metric} --subgroup '{},'", names.join(",")), search(&identity));
        for engine in ENGINES {
            let result = sandbox.json(&format!("count {given} --engine {engine}"));
            assert_eq!(layers(&result), sizes(&plain), "{given} {engine}\n{file}");
            with_symmetry += usize::from(result["symmetry_order"] != 1);
        }
        assert_eq!(
            sandbox.json(&format!("info {given}"))["states"],
            plain.concat().len().to_string()
        );
        let optimum = search(&scrambled).iter().position(|layer| layer.contains(&coset(&identity)));
        assert_eq!(
            sandbox.json(&format!("solve {given} --after '{scramble}'"))["length"],
            optimum.unwrap(),
            "{given}\n{file}"
        );

        // The last layer can be given back as a start.
        let result = sandbox.json(&format!("count {given} --classes symmetry"));
        if metric != "--no-inverses" {
            assert_eq!(
                sandbox.json(&format!("solve {given} --start '{}'", antipodes(&result)[0]))["length"],
                plain.len() - 1
            );
        }
        let keeps_subgroup =
            |by: &Permutation| generators.iter().all(|h| subgroup.contains(&conjugate(h, by)));
        let symmetries = puzzle.symmetries(&puzzle.solved, &moves).into_iter().map(|(by, _)| by);
        let symmetries = Vec::from_iter(symmetries.filter(keeps_subgroup));
        let class = |g: &Permutation| symmetries.iter().map(|by| coset(&conjugate(g, by))).min();
        let classes =
            plain.iter().map(|layer| BTreeSet::from_iter(layer.iter().map(class)).len() as u64);
        // If cosets are states with identical pieces, those may have more symmetries than the puzzle.
        let last = &antipodes(&result)[0];
        let are_distinct = |set: &str| {
            let labels =
                set.split_whitespace().map(|piece| piece.trim_start_matches('-').split('+').next());
            BTreeSet::from_iter(labels).len() == set.split_whitespace().count()
        };
        let are_whole = !last.contains('?') && last.split('/').all(are_distinct);
        let classes = if are_whole { Vec::from_iter(classes) } else { classes_of(&result) };
        whole_with_classes += usize::from(are_whole && classes != sizes(&plain));
        for engine in ENGINES {
            let result =
                sandbox.json(&format!("count {given} --classes symmetry --engine {engine}"));
            assert_eq!(classes_of(&result), classes, "{given} {engine}\n{file}");
        }
    }
    assert!(with_symmetry >= 8 && whole_with_classes >= 3, "{with_symmetry} {whole_with_classes}");
}

/// The first two subgroups have coordinates. The others have too many cosets of one mask.
#[test]
fn slow_cosets_of_the_cube_have_the_same_layers_and_distances_under_symmetry() {
    let sandbox = Sandbox::new();
    for (number, (subgroup, order)) in
        [("U2,D2,R2,L2,F2,B2", 48), ("U,R", 4), ("U", 8), ("U,D", 16)].into_iter().enumerate()
    {
        let count = format!("count cube3 --subgroup {subgroup} --max-depth 4 --classes symmetry");
        let reduced = sandbox.json(&format!("{count} --distances --run run{number}"));
        let plain = sandbox.json(&format!("{count} --symmetry off"));
        assert!(reduced["symmetry_order"] == order && plain["symmetry_order"] == 1, "{subgroup}");
        assert!(
            reduced["layers"] == plain["layers"] && reduced["classes"] == plain["classes"],
            "{subgroup}"
        );
        for scramble in ["F", "R F' L2", "F L B D'", "U R U2 B"] {
            let solve = format!("solve cube3 --subgroup {subgroup} --after \"{scramble}\"");
            assert_eq!(
                sandbox.json(&format!("{solve} --run run{number}"))["length"],
                sandbox.json(&solve)["length"],
                "{solve}"
            );
        }
    }
}

#[test]
fn slow_cosets_of_a_start_outside_the_group_match_a_plain_search() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(11));
    for _ in 0..60 {
        let mut shuffled = |first: usize, last: usize| {
            let mut order = Vec::from_iter(0..6);
            random.shuffle(&mut order[first..last]);
            order
        };
        let (a, b, start) = (shuffled(0, 3), shuffled(2, 5), shuffled(0, 6));
        let text =
            |order: &[usize]| Vec::from_iter(order.iter().map(|at| (at + 1).to_string())).join(" ");
        let file = format!(
            "Set P 6 1\nSolved\nEnd\nMove A\nP\n{}\nEnd\nMove B\nP\n{}\nEnd\n",
            text(&a),
            text(&b)
        );
        sandbox.write("p.tws", &file);
        let after = |state: &Vec<usize>, by: &Vec<usize>| {
            Vec::from_iter(by.iter().map(|&from| state[from]))
        };
        let powers = |by: &Vec<usize>| {
            plain_search(vec![Vec::from_iter(0..6)], 9, |state| vec![after(state, by)]).concat()
        };
        let (subgroup, moves) = (powers(&a), [powers(&a), powers(&b)].concat());
        let coset = |state: &Vec<usize>| {
            subgroup.iter().map(|renaming| after(renaming, state)).min().unwrap()
        };
        let plain = plain_search(vec![coset(&start)], usize::MAX, |state| {
            moves.iter().map(|by| coset(&after(state, by))).collect()
        });
        let given = format!("p.tws --subgroup A --start '{}'", text(&start));
        assert_eq!(
            layers(&sandbox.json(&format!("count {given}"))),
            sizes(&plain),
            "{given}\n{file}"
        );
        let known = &sandbox.json(&format!("info {given}"))["states"];
        let states = plain.concat().len().to_string();
        assert!(known.is_null() || *known == states, "{given}\n{file}");

        let goal = plain.last().unwrap().last().unwrap();
        let (given, length) = (format!("{given} --goal '{}'", text(goal)), plain.len() - 1);
        assert_eq!(sandbox.json(&format!("solve {given}"))["length"], length, "{given}\n{file}");
        if length == 0 {
            continue;
        }
        // The cosets of the trivial subgroup have no pattern databases.
        for heuristic in &["none", "patterns"][..subgroup.len().min(2)] {
            let prove = format!("prove {given} --bound {} --heuristic {heuristic}", length + 1);
            assert_eq!(sandbox.json_with(1, &prove)["length"], length, "{given}\n{file}");
        }
    }
    sandbox.json("count cube3 --moves U,R --subgroup U --after F2 --max-depth 3");
}
