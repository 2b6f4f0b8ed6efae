//! The options that say which puzzle is meant, and the walk through the levels of a collection.

use clap::Args;

use super::Answer;
use super::destination::Destination;
use super::options::SearchOptions;
use super::output::complain;
use crate::error::{Error, Result, refuse};
use crate::job::Order;
use crate::machine::stop::Stop;
use crate::puzzles::{self, Definition, Levels, Puzzle};
use crate::store;

#[derive(Args)]
pub struct PuzzleOptions {
    /// A name such as `tiles:3x4` or `cube2`, a puzzle file, or - for Sokoban levels on standard
    /// input; see `strata list`
    #[arg(value_hint = clap::ValueHint::FilePath)]
    puzzle: String,

    /// One level of a Sokoban collection, from 1 [default: every level]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    level: Option<u32>,

    /// Start here instead of at the solved state or the level's start. Repeat it to give several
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
    heuristic: Option<String>,

    /// Set by a proof that wants a certificate.
    #[arg(skip)]
    pub certified: bool,
}

/// The puzzles that a command is to work on.
pub struct Selection {
    levels: Levels,
    chosen: std::ops::Range<usize>,
    after: Option<String>,
}

impl PuzzleOptions {
    pub fn select(self, goals: GoalOptions, search: &SearchOptions) -> Result<Selection> {
        let (name, has_start) = (self.puzzle, self.after.is_some() || !self.start.is_empty());
        if (self.level.is_some() || self.grid.is_some()) && !puzzles::is_collection(&name) {
            refuse!("--level and --grid apply to Sokoban levels, not to {name}");
        }
        let given = Definition {
            name: name.clone(),
            grid: self.grid,
            moves: self.moves,
            no_inverses: self.no_inverses,
            metric: self.metric,
            starts: self.start,
            goals: goals.goal,
            heuristic: goals.heuristic,
            certified: goals.certified,
            symmetry: search.symmetry(),
            ..Definition::default()
        };
        let levels = match puzzles::is_file(&name) {
            true => puzzles::levels(&super::read_input(name.as_ref())?, given)?,
            false => Levels::one(given),
        };
        let chosen = match self.level.map(|level| level as usize) {
            Some(level) if level > levels.count => {
                refuse!("--level {level}: the last level of {name} is {}", levels.count)
            }
            Some(level) => level - 1..level,
            None => 0..levels.count,
        };
        let selection = Selection { levels, chosen, after: self.after };
        if has_start {
            selection.require_one("--start and --after")?;
        }
        Ok(selection)
    }
}

impl Selection {
    pub fn is_several(&self) -> bool {
        self.chosen.len() > 1
    }

    pub fn require_one(&self, what: &str) -> Result<()> {
        if self.is_several() {
            refuse!(
                "the file has {} levels; for {what}, choose one with --level",
                self.levels.count
            );
        }
        Ok(())
    }

    /// Gives each of several levels a run of its own within the `--run` folder.
    pub fn place(&self, mut order: Order) -> Result<Order> {
        let level = order.job.puzzle.level.filter(|_| self.is_several());
        if let (Some(folder), Some(level)) = (&order.path, level) {
            order.path = Some(store::level_run(folder, level)?);
        }
        Ok(order)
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
        work: impl Fn(&dyn Puzzle) -> Result<Answer>,
    ) -> Result<Answer> {
        if !self.is_several() {
            return work(&*self.open(self.chosen.start)?);
        }
        destination.gather(|| self.each_level(stop, destination, work))
    }

    fn each_level(
        &self,
        stop: &Stop,
        destination: &Destination,
        work: impl Fn(&dyn Puzzle) -> Result<Answer>,
    ) -> Result<Answer> {
        let mut worst = Answer::YES;
        for at in self.chosen.clone().take_while(|_| !destination.is_closed()) {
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
            worst = worst.max(answer.unwrap_or_else(|error| super::fail(&place, &error, stop)));
        }
        Ok(worst)
    }
}
