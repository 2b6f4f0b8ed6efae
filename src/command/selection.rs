//! The options that say which puzzle is meant, and the walk through the levels of a collection.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;

use super::destination::Destination;
use super::exit::{Exit, Failure, Result, refuse};
use super::input::{Inputs, STANDARD_INPUT};
use super::level_list::LevelList;
use super::options::{EachLimitOption, SearchOptions};
use super::paths::{self, Role};
use super::signals::{HowToResume, Stop};
use crate::api::internal::CollectionPass;
use crate::{Collection, Count, Options, Problem, PuzzleOptions};

#[derive(Args)]
pub struct PuzzleArguments {
    /// A name such as `tiles:3x4` or `cube2`, a puzzle file, or - for Sokoban levels on standard
    /// input; see `strata list`
    #[arg(value_hint = clap::ValueHint::FilePath)]
    puzzle: String,

    /// Levels of a Sokoban collection or a Rush Hour file, from 1, such as 3 or 1-20,25 [default: every level]
    #[arg(long, value_name = "LIST", value_parser = LevelList::read)]
    level: Option<LevelList>,

    /// The start state, or a .json or .scr file that holds one. Repeat the option for several starts.
    /// A ? is a piece that does not matter [default: the solved state, or the level's start]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Vec<String>,

    /// Start from the state that these moves lead to, such as "R U F'". Depths and bounds count from
    /// there
    #[arg(long, value_name = "MOVES")]
    after: Option<String>,

    #[command(flatten)]
    options: PuzzleOptions,
}

#[derive(Args, Default)]
pub struct GoalOptions {
    /// The goal state. Repeat the option for several goals. A ? is a piece that does not matter, or
    /// after + such a twist [default: the solved state]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    pub goal: Vec<String>,

    /// Every rotation of a goal is a goal too, so that a cross may have any colour
    #[arg(long)]
    pub any_orientation: bool,

    #[command(flatten)]
    pub adjust: AdjustOption,

    /// The heuristic to prune with. Crystal: `published` or `distance`. Tiles: `manhattan`,
    /// `patterns` or `walking`. Sokoban: `matching`. Permutation puzzles: `patterns`, `gaps` or `none`
    #[arg(long, value_name = "NAME")]
    pub heuristic: Option<String>,
}

#[derive(Args, Default)]
pub struct AdjustOption {
    /// Turns of these generators before and after a solution are free, such as U or U,D
    #[arg(long, value_name = "NAMES")]
    adjust: Vec<String>,
}

/// Which states a count reports, and at which depths.
#[derive(Args)]
pub struct CountedOptions {
    /// A state's depth is its distance to the nearest goal. With a --start, or on a level, the states are those
    /// that the start reaches
    #[arg(long)]
    to_goal: bool,

    /// The goal state. Repeat the option for several goals. A ? is a piece that does not matter [default: the
    /// solved state]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true, requires = "to_goal")]
    goal: Vec<String>,

    /// Every rotation of a goal is a goal too, so that a cross may have any colour
    #[arg(long, requires = "to_goal")]
    any_orientation: bool,

    /// Count only the states that match this mask, or any of several. The search still passes through all
    #[arg(long, value_name = "MASK", allow_hyphen_values = true)]
    matching: Vec<String>,
}

impl CountedOptions {
    pub fn goals(&self) -> GoalOptions {
        GoalOptions {
            goal: self.goal.clone(),
            any_orientation: self.any_orientation,
            ..GoalOptions::default()
        }
    }

    pub fn add_to(&self, count: Count) -> Count {
        self.matching.iter().fold(count.to_goal(self.to_goal), |count, mask| count.matching(mask))
    }

    /// What these add to the question that a collection answers, in some form.
    pub fn question(&self) -> String {
        String::from_iter(
            self.matching
                .iter()
                .map(|mask| format!("\n{mask}"))
                .chain(self.to_goal.then(|| " to goal".into())),
        )
    }
}

/// The puzzles that a command is to work on.
pub struct Selection {
    collection: Collection,
    chosen: LevelList,
    is_batch: bool,
    after: Option<String>,
    inputs: Inputs,
    /// The puzzle's name, and all its options in some form.
    name: String,
    options: String,
    /// The pass through its items and the folder of that, once it has begun.
    pass: Option<(CollectionPass, PathBuf)>,
}

impl PuzzleArguments {
    pub fn select(
        self,
        goals: GoalOptions,
        search: &SearchOptions,
        mut inputs: Inputs,
    ) -> Result<Selection> {
        let name = self.puzzle;
        let has_start = self.after.is_some() || !self.start.is_empty();
        if (self.level.is_some() || self.options.grid.is_some()) && !Collection::has_levels(&name) {
            refuse!(
                "--level and --grid apply to Sokoban levels and Rush Hour boards, not to {name}"
            );
        }
        let mut options = PuzzleOptions {
            starts: read_state_files(self.start, &mut inputs)?,
            goals: read_state_files(goals.goal, &mut inputs)?,
            any_orientation: goals.any_orientation,
            adjust: goals.adjust.adjust,
            heuristic: goals.heuristic,
            no_symmetry: !search.allows_symmetry(),
            memory: inputs.memory(),
            ..self.options
        };
        let collection = if Collection::is_file(&name) {
            Collection::from_bytes(&name, inputs.read(name.as_ref())?, &options)?
        } else {
            Collection::open(&name, &options)?
        };
        let chosen = self.level.unwrap_or_else(LevelList::all);
        if chosen.highest() > collection.count() {
            refuse!(
                "--level {}: the last level of {name} is {}",
                chosen.highest(),
                collection.count()
            );
        }
        // A pass may be resumed with another budget.
        options.memory = None;
        let (after, options) = (self.after, format!("{options:?} {chosen:?}"));
        let selection = Selection {
            collection,
            chosen,
            is_batch: false,
            after,
            inputs,
            name,
            options,
            pass: None,
        };
        if has_start {
            selection.require_one("--start and --after")?;
        }
        Ok(selection)
    }
}

/// Replaces each of `states` that is the name of a `.json` or `.scr` file by that file's text.
fn read_state_files(states: Vec<String>, inputs: &mut Inputs) -> Result<Vec<String>> {
    let read = |state: String| {
        if ![".json", ".scr"].iter().any(|extension| state.to_lowercase().ends_with(extension)) {
            return Ok(state);
        }
        inputs.read_text(state.as_ref())
    };
    states.into_iter().map(read).collect()
}

impl Selection {
    /// The one puzzle that is selected, once for each position in the file at `path`.
    pub fn into_batch(mut self, path: &Path) -> Result<Self> {
        self.require_one("--batch")?;
        if path == STANDARD_INPUT && self.inputs.paths.iter().any(|input| input == path) {
            refuse!("standard input cannot hold both the puzzle and the --batch");
        }
        let problem = self.first()?;
        let collection =
            Collection::batch(&problem, &path.to_string_lossy(), self.inputs.read(path)?)?;
        Ok(Self { collection, chosen: LevelList::all(), is_batch: true, ..self })
    }

    pub fn is_range(&self) -> bool {
        self.collection.is_range()
    }

    pub fn levels(&self) -> impl Iterator<Item = usize> {
        self.chosen.within(self.collection.count())
    }

    /// The number of positions, if they are a batch of several.
    pub fn batch_size(&self) -> Option<u64> {
        (self.is_batch && self.is_several()).then(|| self.collection.count() as u64)
    }

    fn is_several(&self) -> bool {
        self.levels().nth(1).is_some()
    }

    pub fn require_one(&self, what: &str) -> Result<()> {
        let count = self.collection.count();
        match (self.is_several(), self.is_batch) {
            (false, _) => Ok(()),
            _ if self.is_range() => refuse!("a range has several sizes, and {what} takes only one"),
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
        let inputs = self.inputs.paths.iter().map(PathBuf::as_path).chain(hosts);
        let inputs: Vec<Role> = inputs.map(|path| ("an input file", Some(path))).collect();
        paths::check_distinct(outputs, &inputs, run)?;
        match run {
            Some(run) if self.is_several() => Ok(self.collection.check_directory(run)?),
            _ => Ok(()),
        }
    }

    /// Completes the `options` of the job on each puzzle.
    pub fn add_to(&self, options: &mut Options, search: &SearchOptions, limit: &EachLimitOption) {
        options.engine = search.engine();
        options.give_up_after = limit.each_limit;
        options.in_collection = self.is_several();
    }

    /// If there are several items, begins or continues the pass through them, and adds it to the
    /// `options`. `command` is the subcommand and its `arguments`. `question` has, in some form, those of
    /// its own options that decide a result.
    pub fn begin_pass(
        &mut self,
        (command, arguments): (&str, Vec<OsString>),
        question: &str,
        options: &mut Options,
        max_depth: Option<u32>,
    ) -> Result<()> {
        let files = std::mem::take(&mut self.inputs.files);
        if !self.is_several() {
            return Ok(());
        }
        let title = format!("{command} {}", self.name.rsplit('/').next().unwrap_or_default());
        let own = options.directory.as_deref().filter(|run| !self.collection.is_looked_up_in(run));
        let folder = match self.inputs.resumed_folder().or(own) {
            Some(folder) => folder.to_owned(),
            None => {
                let all = (
                    &self.options,
                    question,
                    max_depth,
                    options.engine,
                    options.give_up_after,
                    &options.directory,
                );
                CollectionPass::default_folder(&title, &format!("{all:?}"), &files)?
            }
        };
        let job = (title, self.levels().count());
        options.open_pass(&folder, job, (arguments, files), max_depth)?;
        self.pass = options.pass.clone().map(|pass| (pass, folder));
        Ok(())
    }

    pub fn open(&self, level: usize) -> Result<Problem, crate::Error> {
        let problem = self.collection.level(level)?;
        let Some(moves) = &self.after else { return Ok(problem) };
        problem.after(moves)
    }

    fn first(&self) -> Result<Problem> {
        Ok(self.open(self.levels().next().expect("one is selected"))?)
    }

    /// Gives each puzzle to `work`. If one level fails, that is reported and the others still run.
    pub fn each(
        &self,
        stop: &Stop,
        destination: &Destination,
        work: impl Fn(&Problem) -> Result<Exit>,
    ) -> Result<Exit> {
        let of_level =
            |level: usize, name: &mut dyn FnMut(&Problem)| work(&self.open(level).inspect(name)?);
        self.each_level(stop, destination, of_level, || Ok(()))
    }

    /// The same for `work` that opens each level itself, and hands the problem to its second argument, so that a
    /// failure can name it. `end` delivers a last result after those of several levels.
    pub fn each_level(
        &self,
        stop: &Stop,
        destination: &Destination,
        mut work: impl FnMut(usize, &mut dyn FnMut(&Problem)) -> Result<Exit>,
        end: impl FnOnce() -> Result<()>,
    ) -> Result<Exit> {
        if !self.is_several() {
            return work(self.levels().next().expect("one is selected"), &mut |_| {});
        }
        stop.set_collection(self.pass.as_ref().map(|(_, folder)| HowToResume::Run(folder.clone())));
        let mut has_work_left = false;
        let result = destination.collect(|| {
            let mut worst = Exit::YES;
            for level in self.levels().take_while(|_| !destination.is_closed()) {
                stop.set_how_to_resume(None);
                let mut place = String::new();
                let result = match stop.token.reason() {
                    Some(reason) => Err(Failure::Stopped(reason)),
                    None => work(level, &mut |problem| place = format!("{problem}: ")),
                };
                if let Err(Failure::Stopped(_) | Failure::Undelivered(_)) = result {
                    return result;
                }
                let exit = result.unwrap_or_else(|failure| failure.report(&place, stop));
                (worst, has_work_left) = (worst.max(exit), has_work_left || exit == Exit::FAILED);
            }
            end().map(|()| worst)
        });
        match (&self.pass, &result) {
            (Some((pass, _)), Ok(_)) => pass.end(has_work_left)?,
            (Some((pass, _)), Err(_)) => pass.save()?,
            (None, _) => {}
        }
        result
    }
}
