//! Builds a puzzle from its definition: reads the model, chooses the generators, and parses the
//! starts and goals.

use std::collections::HashSet;
use std::sync::Arc;

use super::cube::Cube;
use super::cube::facelets::Stickers;
use super::formats::{self, Fault, Reader, kpattern};
use super::metric::{self, Metric};
use super::model::{Model, Move, Role, State, Turn};
use super::orientation::{Orientation, fixed_slots};
use super::vocabulary::Vocabulary;
use super::{PermutationPuzzle, builtin, notation, orbits};
use crate::error::{Error, Result, refuse};
use crate::puzzles::{Definition, Instance, choose, escape_controls, file_name};
use crate::space::Graph;

/// The metrics of a puzzle, with its default first.
type Metrics = [&'static str; 2];

const HALF: Metrics = ["half", "quarter"];
const QUARTER: Metrics = ["quarter", "half"];

/// The most characters of a state that an error message quotes.
const QUOTED_CHARACTERS: usize = 200;

/// Opens `pancake:N`, `burnt-pancake:N`, `lrx:N` or `topspin:N`.
pub fn open_family(size: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    let family = given.name.split(':').next().unwrap_or("").trim().to_lowercase();
    let most = builtin::MAX_PIECES;
    let Some(pieces) =
        size.and_then(|size| size.trim().parse().ok()).filter(|n| (1..=most).contains(n))
    else {
        refuse!("{:?} needs 1 to {most} pieces, such as {family}:8", given.name);
    };
    let model = match &*family {
        "lrx" => builtin::ring(pieces, 2),
        "topspin" => builtin::ring(pieces, 4),
        _ => builtin::pancake(pieces, family == "burnt-pancake"),
    };
    given.name = format!("{family}:{pieces}");
    let model = model.map_err(|cause| Error::Input(format!("{}: {cause}", given.name)))?;
    PermutationPuzzle::open(model, given, QUARTER, false)
}

/// Opens a built-in twisty puzzle. A definition that already has its text has been opened before,
/// perhaps for a stored run of an earlier release, so its generators, starts and goals are kept
/// unchanged.
pub fn open_twisty(argument: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    given.name = given.name.trim().to_lowercase();
    let (Some(mut text), None) = (builtin::twisty(&given.name), argument) else {
        refuse!("{:?} takes nothing after its name", given.name);
    };
    let is_reopened = given.text.is_some();
    if !is_reopened {
        if given.name == "cube3" && Cube::moves_centres(&given.moves)? {
            text = Cube::ThreeWithCentres.text();
        }
        given.text = Some(text.into());
    }
    let model = read_model(formats::tws::read, &given)?;
    PermutationPuzzle::open(model, given, HALF, is_reopened)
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
    PermutationPuzzle::open(model, given, metrics, false)
}

fn read_model(read: Reader, given: &Definition) -> Result<Model> {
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
struct Choice {
    vocabulary: Vocabulary,
    generators: Vec<Turn>,
    orientation: Orientation,
}

impl Choice {
    fn on_cube(cube: Cube, model: &Model, chosen: &[String]) -> Result<Self> {
        let mut vocabulary = cube.vocabulary(model);
        let generators = metric::generators(model, &mut vocabulary, chosen)?;
        let orientation = cube.orientation(model, &vocabulary, &generators)?;
        Ok(Self { vocabulary, generators, orientation })
    }

    /// Chooses the generators of any puzzle but a built-in cube. A rotation that `moves()` names is
    /// treated as an ordinary move.
    fn in_model(model: &Model, chosen: &[String]) -> Result<Self> {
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
        let orientation = Orientation::new(vocabulary.rotations(), anchor, false);
        Ok(Self { vocabulary, generators, orientation })
    }
}

impl PermutationPuzzle {
    fn open(
        model: Model,
        given: Definition,
        metrics: Metrics,
        is_reopened: bool,
    ) -> Result<Box<dyn Instance>> {
        let metric_name = choose(
            "`metric()`",
            given.metric.as_deref(),
            if given.no_inverses { &["quarter"] } else { &metrics },
        )?;
        let metric = match metric_name {
            _ if given.no_inverses => Metric::Forward,
            "half" => Metric::Half,
            _ => Metric::Quarter,
        };
        choose("`heuristic()`", given.heuristic.as_deref(), &["none"])?;

        let cube = Cube::find(&given.name, given.text.as_deref().unwrap_or(""));
        let Choice { vocabulary, generators: chosen, orientation } =
            match cube.map(|cube| Choice::on_cube(cube, &model, &given.moves)) {
                Some(Ok(choice)) => choice,
                Some(Err(error)) if !is_reopened => return Err(error),
                _ => Choice::in_model(&model, &given.moves)?,
            };
        if metric == Metric::Quarter && given.moves.is_empty() && !model.bandaging.is_empty() {
            metric::check_bandaged_powers(&model, &vocabulary, &chosen)?;
        }
        let (turns, moves): (Vec<Turn>, Vec<Move>) =
            metric::moves(&model, &vocabulary, &chosen, metric)?.into_iter().unzip();
        let moved_slots: Vec<Vec<usize>> =
            turns.iter().map(|&turn| model.moved_slots(turn)).collect();
        let known: HashSet<(&Move, &Vec<usize>)> = moves.iter().zip(&moved_slots).collect();
        let is_reversible =
            known.iter().all(|&(action, slots)| known.contains(&(&model.inverse(action), slots)));

        let generators: Vec<Move> =
            chosen.iter().map(|&turn| vocabulary.action(&model, turn)).collect();
        let canonical_moves = match given.moves[..] {
            [] => Vec::new(),
            _ => metric::write_generators(&vocabulary, &chosen),
        };
        let mut this = Self {
            definition: Definition {
                metric: Some(metric_name.into()),
                moves: canonical_moves,
                heuristic: None,
                symmetry: given.symmetry && !given.certified,
                ..given
            },
            names: turns.iter().map(|&turn| vocabulary.name(turn)).collect(),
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
            model: Arc::new(model),
            theory: Arc::default(),
        };
        this.read_starts_and_goals(is_reopened)?;
        Ok(Box::new(this))
    }

    /// Parses the definition's starts and goals, and writes them back to it in canonical form.
    fn read_starts_and_goals(&mut self, is_reopened: bool) -> Result<()> {
        self.check_colour_schemes()?;
        let mut starts = self.read_states("`start()`", &self.definition.starts)?;
        let mut goals = self.read_states("`goal()`", &self.definition.goals)?;
        let (model, orientation) = (&*self.model, &self.orientation);
        let is_aligned = |state: &State| orientation.agree_on_anchor(state, &starts[0]);
        if orientation.follows_anchor
            && !is_reopened
            && !starts.iter().chain(&goals).all(is_aligned)
        {
            (starts, goals) = orientation.align_all(model, starts, &model.identity(), &goals)?;
        }
        self.definition.starts = starts.iter().map(|state| self.write(state)).collect();
        self.definition.goals = goals.iter().map(|state| self.write(state)).collect();
        (self.starts, self.goals) = (starts, goals);
        Ok(())
    }

    /// Refuses starts and goals whose colour schemes differ. Facelets are read relative to their
    /// own centres, so such a goal would not be the cube that the user meant.
    fn check_colour_schemes(&self) -> Result<()> {
        let Some(cube) = self.cube else { return Ok(()) };
        let schemes = |texts: &[String]| -> HashSet<_> {
            let scheme = |text: &String| Stickers::read(cube, text)?.ok()?.scheme(cube).ok();
            texts.iter().filter_map(scheme).collect()
        };
        let (starts, goals) = (schemes(&self.definition.starts), schemes(&self.definition.goals));
        if !starts.is_empty() && !goals.is_empty() && starts.union(&goals).count() > 1 {
            let fixed = if cube == Cube::Two { "corner at DBL" } else { "centres" };
            refuse!("`start()` and `goal()` must be held alike, with the same {fixed}");
        }
        Ok(())
    }

    /// The states in `texts`, sorted and without duplicates, or the solved state if `texts` is
    /// empty.
    fn read_states(&self, option: &str, texts: &[String]) -> Result<Vec<State>> {
        if texts.is_empty() {
            // The puzzle may forbid its own solved state.
            return Ok(vec![self.read_state("the solved state", &self.write(&self.model.solved))?]);
        }
        let mut states: Vec<State> =
            texts.iter().map(|text| self.read_state(option, text)).collect::<Result<_>>()?;
        states.sort();
        states.dedup();
        Ok(states)
    }

    /// Reads a state in any of the forms that users may give.
    pub(super) fn read_state(&self, option: &str, text: &str) -> Result<State> {
        let model = &*self.model;
        let stickers = self.cube.and_then(|cube| Some((cube, Stickers::read(cube, text)?)));
        let state = match stickers {
            Some((cube, stickers)) => stickers.and_then(|stickers| stickers.state(cube, model)),
            None if !kpattern::is_kpattern(text) => self.read_numbers(text),
            None if self.is_built_in_twisty() => Err(format!(
                "cubing.js numbers the pieces differently; give its KPuzzle file in place of {}",
                self.definition.name
            )),
            None => kpattern::read(model, text),
        };
        state.and_then(|state| notation::check(model, &state).map(|()| state)).map_err(|cause| {
            let mut quoted: String = text.chars().take(QUOTED_CHARACTERS).collect();
            if quoted.len() < text.len() || text.trim().contains('\n') {
                quoted = escape_controls(quoted.trim().lines().next().unwrap_or("")) + " …";
            }
            Error::Input(format!("{option} {quoted:?}: {cause}"))
        })
    }

    fn read_numbers(&self, text: &str) -> Result<State, String> {
        let state = notation::read_typed(&self.model, text);
        if state.is_err() && self.cube == Some(Cube::ThreeWithCentres) {
            // Centres that are left out are solved.
            let centres = if notation::is_cycles(text) { "()" } else { "1 2 3 4 5 6" };
            return notation::read_typed(&self.model, &format!("{text} / {centres}")).or(state);
        }
        state
    }

    pub(super) fn is_built_in_twisty(&self) -> bool {
        builtin::twisty(&self.definition.name).is_some()
    }
}
