//! Builds a puzzle from its definition: reads the model, and chooses the generators.

use std::collections::HashSet;
use std::sync::Arc;

use super::cube::{Cube, FACES};
use super::families::{FAMILIES, MAX_PIECES};
use super::formats::{self, Fault, Reader};
use super::metric::{self, Metric};
use super::model::{Model, Move, Role, Turn};
use super::orientation::{Orientation, Reference, fixed_slots};
use super::relabelling::Relabelling;
use super::vocabulary::Vocabulary;
use super::{PermutationPuzzle, builtin, identical, orbits, slices, tips};
use crate::error::{Error, Result, refuse};
use crate::puzzles::options::{self, member_name, read_numbers};
use crate::puzzles::{Definition, Instance, choose, file_name};
use crate::space::Graph;

/// The metrics of a puzzle, with its default first. A cube also has `slice`.
type Metrics = [&'static str; 2];

const HALF: Metrics = ["half", "quarter"];
const QUARTER: Metrics = ["quarter", "half"];

/// Opens a member of one of the [`FAMILIES`].
pub fn open_family(size: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(Box::new(family(size, given)?))
}

pub(super) fn family(size: Option<&str>, mut given: Definition) -> Result<PermutationPuzzle> {
    let (name, numbers) = (options::family(&given.name), read_numbers(size));
    let family =
        FAMILIES.iter().find(|family| family.name == name).expect("a name of the catalogue");
    let member = member_name(&name, &numbers);
    let Some(model) = family.model(&member, &numbers, given.memory) else {
        let example = if family.numbers.contains(',') {
            String::new()
        } else {
            format!(", such as {name}:8")
        };
        refuse!("{:?} needs {}, for 1 to {MAX_PIECES} pieces{example}", given.name, family.numbers);
    };
    given.name = member;
    given.no_inverses |= family.is_directed;
    PermutationPuzzle::open(model?, given, QUARTER, false)
}

/// Opens a built-in twisty puzzle. A definition that already has its text has been opened before,
/// perhaps for a stored run of an earlier release, so its generators, starts and goals are kept
/// unchanged.
pub fn open_twisty(argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(Box::new(twisty(argument, given)?))
}

pub(super) fn twisty(argument: Option<&str>, mut given: Definition) -> Result<PermutationPuzzle> {
    given.name = options::normalised(&given.name);
    let (Some(mut text), None) = (builtin::twisty(&given.name), argument) else {
        refuse!("{:?} takes nothing after its name", given.name);
    };
    let is_reopened = given.text.is_some();
    if !is_reopened {
        let by_slices = is_slice_metric(&given);
        if given.name == "cube3" && Cube::moves_centres(&given.moves, by_slices)? {
            text = Cube::ThreeWithCentres.text();
        } else if tips::are_named(&given) {
            text = builtin::PYRAMINX_WITH_TIPS;
        }
        given.text = Some(text.into());
    }
    let model = read_model(formats::tws::read, &given)?;
    PermutationPuzzle::open(model, given, HALF, is_reopened)
}

pub(super) fn is_slice_metric(given: &Definition) -> bool {
    choose("`metric()`", given.metric.as_deref(), &["half", "slice"])
        .is_ok_and(|name| name == "slice")
}

pub fn open_tws(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::tws::read, given, HALF)
}

pub fn open_ksolve(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::tws::read_ksolve, given, HALF)
}

pub fn open_kpuzzle(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::kpuzzle::read, given, HALF)
}

/// In a Cayley graph a generator and its inverse cost 1, so `quarter` is the default.
pub fn open_gap(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::gap::read, given, QUARTER)
}

fn open_file(read: Reader, mut given: Definition, metrics: Metrics) -> Result<Box<dyn Instance>> {
    let model = read_model(read, &given)?;
    given.name = file_name(&given.name);
    Ok(Box::new(PermutationPuzzle::open(model, given, metrics, false)?))
}

pub(super) fn read_model(read: Reader, given: &Definition) -> Result<Model> {
    let text = given.text.as_deref().unwrap_or("");
    read(text).map_err(|Fault { line, cause }| {
        let shown: String =
            text.lines().nth(line - 1).unwrap_or("").trim().chars().take(100).collect();
        Error::Input(format!(
            "{}:{line}: {cause}\n  {line} | {}",
            given.name,
            shown.replace(char::is_control, " ")
        ))
    })
}

/// The chosen generators, with the move names and the whole-puzzle rotations that apply to them.
pub(super) struct Choice {
    pub vocabulary: Vocabulary,
    pub generators: Vec<Turn>,
    /// The turns of a cube's middle layers, if they cost 1 too.
    slices: Vec<Turn>,
    pub orientation: Orientation,
}

impl Choice {
    pub fn new(
        cube: Option<Cube>,
        model: &Model,
        chosen: &[String],
        by_slices: bool,
    ) -> Result<Self> {
        match cube {
            Some(cube) => Self::on_cube(cube, model, chosen, by_slices),
            // A file's own slice moves would turn the centres too.
            None if by_slices && chosen.is_empty() => {
                Self::in_model(model, &[FACES.join(",")], true)
            }
            None => Self::in_model(model, chosen, by_slices),
        }
    }

    fn on_cube(cube: Cube, model: &Model, chosen: &[String], by_slices: bool) -> Result<Self> {
        let mut vocabulary = cube.vocabulary(model);
        let generators = metric::generators(model, &mut vocabulary, chosen)?;
        let mut slices = Vec::new();
        if by_slices {
            slices = slices::between(model, Some(cube), &mut vocabulary, &generators)?;
        }
        let all = [&generators[..], &slices].concat();
        let orientation = cube.orientation(model, &vocabulary, &all)?;
        if orientation.reference == Reference::Nothing {
            for generator in all {
                for turn in
                    vocabulary.entry(generator).sequence.clone().into_iter().chain([generator])
                {
                    vocabulary.treat_all_names_as_move(model, turn.named);
                }
            }
        }
        Ok(Self { vocabulary, generators, slices, orientation })
    }

    /// Chooses the generators of any puzzle but a built-in cube. A rotation that `moves()` names is
    /// treated as an ordinary move.
    fn in_model(model: &Model, chosen: &[String], by_slices: bool) -> Result<Self> {
        let mut vocabulary = Vocabulary::new(model);
        let generators = metric::generators(model, &mut vocabulary, chosen)?;
        for &generator in &generators {
            for turn in vocabulary.entry(generator).sequence.clone().into_iter().chain([generator])
            {
                vocabulary.treat_as_move(turn.named);
            }
        }
        let mut anchor = Vec::new();
        if vocabulary.rotations().next().is_some() {
            let own = model.moves.iter().filter(|named| named.role == Role::Generator);
            let chosen = generators.iter().map(|&turn| vocabulary.action(model, turn));
            let actions: Vec<Move> = own.map(|named| named.action.clone()).chain(chosen).collect();
            anchor = fixed_slots(model, &actions);
        }
        let orientation = Orientation::new(vocabulary.rotations(), anchor, Reference::Axes);
        let mut slices = Vec::new();
        if by_slices {
            slices = slices::between(model, None, &mut vocabulary, &generators)?;
        }
        Ok(Self { vocabulary, generators, slices, orientation })
    }
}

impl PermutationPuzzle {
    fn open(
        model: Model,
        mut given: Definition,
        metrics: Metrics,
        is_reopened: bool,
    ) -> Result<Self> {
        let (mut model, mut omission) = (Arc::new(model), None);
        if !given.omit.is_empty() {
            let (relabelling, names) = Relabelling::omitting(&model, &given.omit)?;
            (model, given.omit) = (Arc::clone(&relabelling.to), names);
            omission = Some(Arc::new(relabelling));
        }
        let cube = Cube::find(&given.name, given.text.as_deref().unwrap_or(""));
        let (mut are_aligned, mut missing_goal) = (is_reopened, None);
        if let Some(recoloured) = identical::recolour(&model, cube, &mut given)? {
            (model, missing_goal) = (Arc::new(recoloured.model), recoloured.missing_goal);
            (omission, are_aligned) = (None, true);
        }
        let mut metrics = if given.no_inverses { vec!["quarter"] } else { metrics.to_vec() };
        if !given.no_inverses && (cube.is_some() || slices::faces(&model).is_some()) {
            metrics.push("slice");
        }
        let metric_name = choose("`metric()`", given.metric.as_deref(), &metrics)?;
        let metric = match metric_name {
            _ if given.no_inverses => Metric::Forward,
            "quarter" => Metric::Quarter,
            _ => Metric::Half,
        };

        let Choice { vocabulary, generators: chosen, slices, orientation } =
            Choice::new(cube, &model, &given.moves, metric_name == "slice")?;
        if metric == Metric::Quarter && given.moves.is_empty() && !model.bandaging.is_empty() {
            metric::check_bandaged_powers(&model, &vocabulary, &chosen)?;
        }
        let all = [&chosen[..], &slices].concat();
        let (turns, moves): (Vec<Turn>, Vec<Move>) =
            metric::moves(&model, &vocabulary, &all, metric)?.into_iter().unzip();
        let multiplicities = metric::multiplicities(&model, &vocabulary, &all, metric)?;
        let moved_slots: Vec<Vec<usize>> =
            turns.iter().map(|&turn| model.moved_slots(turn)).collect();
        let known: HashSet<(&Move, &Vec<usize>)> = moves.iter().zip(&moved_slots).collect();
        let is_reversible =
            known.iter().all(|&(action, slots)| known.contains(&(&model.inverse(action), slots)));

        // A slice turn that keeps the centres fixed is a product of the chosen generators.
        let generating = if cube == Some(Cube::ThreeWithCentres) { &all } else { &chosen };
        let generators: Vec<Move> =
            generating.iter().map(|&turn| vocabulary.action(&model, turn)).collect();
        let canonical_moves = match given.moves[..] {
            [] => Vec::new(),
            _ => metric::write_generators(&vocabulary, &chosen),
        };
        let this = Self {
            definition: Definition {
                metric: Some(metric_name.into()),
                moves: canonical_moves,
                symmetry: given.symmetry && !given.certified,
                ..given
            },
            names: turns.iter().map(|&turn| vocabulary.name(turn)).collect(),
            multiplicities,
            moves,
            moved_slots,
            graph: if is_reversible { Graph::Reversible } else { Graph::Directed },
            starts: Vec::new(),
            goals: Vec::new(),
            orbits: orbits(model.slots(), &generators),
            generators,
            chosen,
            vocabulary: Arc::new(vocabulary),
            orientation: Arc::new(orientation),
            cube,
            slices,
            model,
            omission,
            quotient: None,
            missing_goal,
            derived: Arc::default(),
        };
        let mut this = this.with_given_states(are_aligned)?;
        if this.missing_goal.is_some() {
            this.definition.goals.clear();
        }
        let heuristic =
            choose("`heuristic()`", this.definition.heuristic.as_deref(), this.heuristic_names())?;
        this.definition.heuristic = (heuristic != "none").then(|| heuristic.into());
        Ok(this)
    }

    /// This puzzle with its tips, if it is `pyraminx` without them and `moves` turn one.
    pub(super) fn with_tips_for(&self, moves: &str) -> Result<Option<Self>> {
        tips::added_for(&self.definition, moves).map(|given| twisty(None, given)).transpose()
    }

    pub(super) fn is_built_in_twisty(&self) -> bool {
        builtin::twisty(&self.definition.name).is_some()
    }
}
