//! `strata replay`

use serde_json::json;

use super::Answer;
use super::options::{GoalOptions, PuzzleOptions, SearchOptions};
use super::output::FactsOutput;
use crate::error::{Result, refuse};

#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if the moves do not end at a goal.

Examples:
  strata replay crystal
  strata replay tiles:3x3 RR --start 123/456/-78")]
pub struct Replay {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    /// The moves to play [default: the published solution, if there is one]
    #[arg(id = "sequence", value_name = "MOVES")]
    moves: Option<String>,

    #[command(flatten)]
    goals: GoalOptions,

    #[command(flatten)]
    output: FactsOutput,
}

impl Replay {
    pub fn run(self) -> Result<Answer> {
        let puzzle = self.puzzle.open(self.goals, &SearchOptions::default())?;
        let [start] = &puzzle.definition().starts[..] else { refuse!("replay takes one --start") };
        let Some(moves) = self.moves.or_else(|| Some(puzzle.known_solution()?.moves)) else {
            refuse!("no solution is known from this start; give the moves to play");
        };
        let replay = puzzle.replay(start, &moves)?;
        let object = json!({
            "start": start,
            "moves": moves,
            "length": replay.length,
            "end": replay.end,
            "solved": replay.solved,
        });
        let lines = [
            ("start", start.clone()),
            ("moves", moves),
            ("length", replay.length.to_string()),
            ("end", replay.end),
            ("solved", if replay.solved { "yes" } else { "no" }.into()),
        ];
        self.output.facts(&object, &lines)?;
        Ok(if replay.solved { Answer::Yes } else { Answer::No })
    }
}
