//! `strata replay`

use serde_json::json;

use super::exit::{Exit, Result, refuse};
use super::input::Inputs;
use super::options::{SearchOptions, hidden};
use super::output::FactsOutput;
use super::selection::{GoalOptions, PuzzleArguments};
use super::signals::Stop;
use crate::Problem;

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
    puzzle: PuzzleArguments,

    /// The moves to play [default: the published solution, if there is one]
    #[arg(id = "sequence", value_name = "MOVES")]
    moves: Option<String>,

    #[command(flatten)]
    goals: GoalOptions,

    #[command(flatten)]
    output: FactsOutput,
}

impl Replay {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        if self.goals.heuristic.is_some() {
            refuse!("--heuristic does not apply to replay, which searches nothing");
        }
        let selection =
            self.puzzle.select(self.goals, &SearchOptions::default(), Inputs::new(None, None))?;
        selection.require_one("replay")?;
        selection.check_paths(&[("--output", self.output.destination.path())], None, None)?;
        selection.each(stop, &self.output.destination, |problem| {
            replay(problem, self.moves.clone(), &self.output)
        })
    }
}

fn replay(problem: &Problem, moves: Option<String>, output: &FactsOutput) -> Result<Exit> {
    let [start] = problem.start_states() else { refuse!("replay takes one --start") };
    let Some(moves) = moves.or_else(|| Some(problem.published_solution()?.moves)) else {
        refuse!("no solution is known from this start; give the moves to play");
    };
    let replay = problem.replay(&moves)?;
    let mut object = json!({
        "start": start,
        "moves": moves,
        "length": replay.length,
        "end": replay.end,
        "solved": replay.solved,
    });
    let mut lines = vec![
        ("start", start.clone()),
        ("moves", moves),
        ("length", replay.length.to_string()),
        ("end", replay.end),
        ("solved", if replay.solved { "yes" } else { "no" }.into()),
    ];
    if let Some(cost) = replay.cost {
        object["cost"] = cost.into();
        lines.insert(3, ("cost", cost.to_string()));
    }
    output.facts(&object, &lines)?;
    Ok(Exit::of(replay.solved))
}
