//! The options that say which puzzle is meant, and the walk through the levels of a collection.

use std::path::{Path, PathBuf};

use clap::Args;

use super::destination::Destination;
use super::level_list::LevelList;
use super::options::SearchOptions;
use super::output::complain;
use super::paths::{self, Role};
use super::{Answer, Failures};
use crate::error::{Error, Result, refuse};
use crate::job::{Distances, Order};
use crate::machine::stop::Stop;
use crate::puzzles::{self, Definition, Levels, Puzzle, STANDARD_INPUT};
use crate::store;

#[derive(Args)]
pub struct PuzzleOptions {
    /// A name such as `tiles:3x4` or `cube2`, a puzzle file, or - for Sokoban levels on standard
    /// input; see `strata list`
    #[arg(value_hint = clap::ValueHint::FilePath)]
    puzzle: String,

    /// Levels of a Sokoban collection, from 1, such as 3 or 1-20,25 [default: every level]
    #[arg(long, value_name = "LIST", value_parser = LevelList::read)]
    level: Option<LevelList>,

    /// Start here instead of at the solved state or the level's start: a state, or a .json or .scr
    /// file of one. Repeat it to give several
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Vec<String>,

    /// Start where these moves lead, such as "URDL". Depths and bounds count from there
    #[arg(long, value_name = "MOVES")]
    after: Option<String>,

    /// What costs 1. Tiles: `single` or `multi`. Sokoban: `moves` or `pushes`. Permutation puzzles:
    /// `half` (every power of a move) or `quarter` (a move and its inverse)
    #[arg(long)]
    metric: Option<String>,

    /// The lattice of Sokoban levels, `square` or `hex`, where the file leaves doubt
    #[arg(long)]
    grid: Option<String>,

    /// Use only these generators of a permutation puzzle, such as U,R,F
    #[arg(long, value_name = "NAMES")]
    moves: Vec<String>,

    /// Use each generator just as given, which can make the graph directed
    #[arg(long)]
    no_inverses: bool,
}

#[derive(Args, Default)]
pub struct GoalOptions {
    /// Aim for this instead of the solved state. Repeat it to give several
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    goal: Vec<String>,

    /// The lower bound to prune with. Crystal: `published` or `distance`. Tiles: `manhattan` or
    /// `patterns`. Sokoban: `matching`
    #[arg(long, value_name = "NAME")]
    pub heuristic: Option<String>,

    /// Set by a proof that wants a certificate.
    #[arg(skip)]
    pub certified: bool,
}

/// The puzzles that a command is to work on.
pub struct Selection {
    levels: Levels,
    chosen: LevelList,
    is_batch: bool,
    after: Option<String>,
    /// The files that have been read.
    inputs: Vec<PathBuf>,
}

impl PuzzleOptions {
    pub fn select(self, goals: GoalOptions, search: &SearchOptions) -> Result<Selection> {
        let (name, has_start) = (self.puzzle, self.after.is_some() || !self.start.is_empty());
        if (self.level.is_some() || self.grid.is_some()) && !puzzles::is_collection(&name) {
            refuse!("--level and --grid apply to Sokoban levels, not to {name}");
        }
        let mut inputs = Vec::new();
        let given = Definition {
            name: name.clone(),
            grid: self.grid,
            moves: self.moves,
            no_inverses: self.no_inverses,
            metric: self.metric,
            starts: read_state_files(self.start, &mut inputs)?,
            goals: read_state_files(goals.goal, &mut inputs)?,
            heuristic: goals.heuristic,
            certified: goals.certified,
            symmetry: search.symmetry(),
            ..Definition::default()
        };
        let levels = if puzzles::is_file(&name) {
            inputs.push(name.clone().into());
            puzzles::levels(super::read_input(name.as_ref())?, given)?
        } else {
            Levels::one(given)
        };
        let chosen = self.level.unwrap_or_else(LevelList::all);
        if chosen.highest() > levels.count {
            refuse!("--level {}: the last level of {name} is {}", chosen.highest(), levels.count);
        }
        let selection = Selection { levels, chosen, is_batch: false, after: self.after, inputs };
        if has_start {
            selection.require_one("--start and --after")?;
        }
        Ok(selection)
    }
}

/// Replaces each of `states` that is the name of a `.json` or `.scr` file by that file's text.
fn read_state_files(states: Vec<String>, files: &mut Vec<PathBuf>) -> Result<Vec<String>> {
    let read = |state: String| {
        if ![".json", ".scr"].iter().any(|extension| state.to_lowercase().ends_with(extension)) {
            return Ok(state);
        }
        let text = puzzles::decode(&super::read_input(state.as_ref())?);
        files.push(state.into());
        Ok(text)
    };
    states.into_iter().map(read).collect()
}

impl Selection {
    /// The one puzzle that is selected, once for each position in the file at `path`.
    pub fn into_batch(mut self, path: &Path) -> Result<Self> {
        self.require_one("--batch")?;
        if path == STANDARD_INPUT && self.inputs.iter().any(|input| input == path) {
            refuse!("standard input cannot hold both the puzzle and the --batch");
        }
        let given = (self.levels.define)(self.indices().next().expect("one is selected"))?;
        // A fault of the puzzle itself is reported once, and not for every position.
        given.clone().open()?;
        let levels = puzzles::batch(&path.to_string_lossy(), &super::read_input(path)?, given)?;
        self.inputs.push(path.to_owned());
        Ok(Self { levels, chosen: LevelList::all(), is_batch: true, ..self })
    }

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.chosen.within(self.levels.count).map(|level| level - 1)
    }

    pub fn is_several(&self) -> bool {
        self.indices().nth(1).is_some()
    }

    pub fn require_one(&self, what: &str) -> Result<()> {
        let count = self.levels.count;
        match (self.is_several(), self.is_batch) {
            (false, _) => Ok(()),
            (true, true) => refuse!("the batch has {count} positions, and {what} takes only one"),
            (true, false) => {
                refuse!("the file has {count} levels; for {what}, choose one with --level")
            }
        }
    }

    /// Refuses `outputs` that would overwrite each other, an input or the `run`, and a `run` folder
    /// that cannot take a run for each level.
    pub fn check_paths(
        &self,
        outputs: &[Role],
        hosts: Option<&Path>,
        run: Option<&Path>,
    ) -> Result<()> {
        let inputs = self.inputs.iter().map(PathBuf::as_path).chain(hosts);
        let inputs: Vec<Role> = inputs.map(|path| ("an input file", Some(path))).collect();
        paths::check_distinct(outputs, &inputs, run)?;
        match run {
            Some(run) if self.is_several() && !self.looks_up_in(run) => {
                store::check_collection(run)
            }
            _ => Ok(()),
        }
    }

    fn looks_up_in(&self, run: &Path) -> bool {
        self.is_batch && Distances::are_in(run)
    }

    /// Gives each of several levels a run of its own within the `--run` folder.
    pub fn place(&self, mut order: Order) -> Order {
        order.in_collection = self.is_several();
        if let (Some(folder), Some(level)) = (&order.path, order.job.puzzle.level)
            && order.in_collection
            && !self.looks_up_in(folder)
        {
            order.path = Some(folder.join(format!("level-{level}")));
        }
        order
    }

    fn open(&self, at: usize) -> Result<Box<dyn Puzzle>> {
        let definition = (self.levels.define)(at)?;
        match &self.after {
            Some(moves) => definition.open_after(moves),
            None => definition.open(),
        }
    }

    /// Gives each puzzle to `work`. A level that fails does not hold up the others.
    pub fn each(
        &self,
        stop: &Stop,
        destination: &Destination,
        failures: Failures,
        work: impl Fn(&dyn Puzzle) -> Result<Answer>,
    ) -> Result<Answer> {
        if !self.is_several() {
            return work(&*self.open(self.indices().next().expect("one is selected"))?);
        }
        destination.gather(|| self.each_level(stop, destination, failures, work))
    }

    fn each_level(
        &self,
        stop: &Stop,
        destination: &Destination,
        failures: Failures,
        work: impl Fn(&dyn Puzzle) -> Result<Answer>,
    ) -> Result<Answer> {
        let mut worst = Answer::YES;
        for at in self.indices().take_while(|_| !destination.is_closed()) {
            stop.set_run(None);
            let mut place = String::new();
            let go_on = stop.cause().map_or(Ok(()), |cause| Err(Error::Stopped(cause)));
            let answer = go_on.and_then(|()| self.open(at)).and_then(|puzzle| {
                place = puzzle.definition().label() + ": ";
                work(&*puzzle)
            });
            if let Err(Error::Stopped(_)) = answer {
                complain("the same command again goes on with all levels");
                return answer;
            }
            worst = worst
                .max(answer.unwrap_or_else(|error| super::fail(&place, &error, stop, failures)));
        }
        Ok(worst)
    }
}
