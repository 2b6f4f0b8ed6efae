//! `strata scramble`

use super::destination::Destination;
use super::exit::{Exit, Result};
use super::input::Inputs;
use super::options::SearchOptions;
use super::selection::{GoalOptions, PuzzleArguments};
use super::signals::Stop;
use super::terminal::say;

#[derive(clap::Args)]
#[command(after_help = "Every state that the moves can reach from the start is equally likely.

Examples:
  strata scramble cube3 --number 5 --seed 1
  strata scramble pancake:30 --number 100 | strata solve pancake:30 --batch -")]
pub struct Scramble {
    #[command(flatten)]
    puzzle: PuzzleArguments,

    /// How many states to print, one on each line
    #[arg(long, default_value_t = 1)]
    number: usize,

    /// The same seed gives the same states [default: a random one, which is shown]
    #[arg(long)]
    seed: Option<u64>,

    #[command(flatten)]
    destination: Destination,
}

impl Scramble {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        let selection = self.puzzle.select(
            GoalOptions::default(),
            &SearchOptions::default(),
            Inputs::new(None, None),
        )?;
        selection.require_one("scramble")?;
        selection.check_paths(&[("--output", self.destination.path())], None, None)?;
        self.destination.check()?;
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        selection.each(stop, &self.destination, |problem| {
            let states = problem.random_states(seed)?;
            if self.seed.is_none() {
                say(&format!("the seed is {seed}"));
            }
            self.destination.stream(|sink| {
                for state in states.take(self.number) {
                    if !sink((state + "\n").as_bytes())? {
                        break;
                    }
                }
                Ok(())
            })?;
            Ok(Exit::YES)
        })
    }
}
