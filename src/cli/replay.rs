//! `strata replay`

use serde_json::json;

use super::options::SearchOptions;
use super::output::FactsOutput;
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Failures, hidden};
use crate::error::{Result, refuse};
use crate::machine::stop::Stop;
use crate::puzzles::Puzzle;

#[derive(clap::Args)]
#[command(
    mut_arg("heuristic", hidden),
    after_help = "The exit status is 1 if the moves do not end at a goal.

Examples:
  strata replay crystal
  strata replay tiles:3x3 RR --start 123/456/-78"
)]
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
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        if self.goals.heuristic.is_some() {
            refuse!("--heuristic does not apply to replay, which searches nothing");
        }
        let selection = self.puzzle.select(self.goals, &SearchOptions::default())?;
        selection.require_one("replay")?;
        selection.check_paths(&[("--output", self.output.destination.path())], None, None)?;
        selection.each(stop, &self.output.destination, Failures::ExitThree, |puzzle| {
            replay(puzzle, self.moves.clone(), &self.output)
        })
    }
}

fn replay(puzzle: &dyn Puzzle, moves: Option<String>, output: &FactsOutput) -> Result<Answer> {
    let [start] = &puzzle.definition().starts[..] else { refuse!("replay takes one --start") };
    let Some(moves) = moves.or_else(|| Some(puzzle.known_solution()?.moves)) else {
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
    output.facts(&object, &lines)?;
    Ok(Answer::of(replay.solved))
}
