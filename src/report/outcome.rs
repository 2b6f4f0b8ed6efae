//! The answer of `solve`.

use serde_json::{Value, json};

use super::{Making, page};
use crate::error::Result;
use crate::puzzles::{self, Puzzle};
use crate::space::Solution;

pub enum Outcome {
    Solved(Solution),
    /// With the reason.
    Unsolvable(String),
    /// At its own time limit. No solution is shorter than the bound.
    GivenUp {
        lower_bound: u32,
    },
}

impl Outcome {
    /// As an object and as lines. They have the board after each move if the puzzle is given.
    pub fn facts(
        &self,
        puzzle: Option<&dyn Puzzle>,
    ) -> Result<(Value, Vec<(&'static str, String)>)> {
        let solution @ Solution { start, moves, length } = match self {
            Self::Solved(solution) => solution,
            Self::GivenUp { lower_bound } => {
                let lines = vec![
                    ("solvable", "unknown: given up at the time limit".into()),
                    ("lower bound", lower_bound.to_string()),
                ];
                return Ok((json!({ "solvable": null, "lower_bound": lower_bound }), lines));
            }
            Self::Unsolvable(reason) => {
                let lines = vec![("solvable", "no".into()), ("reason", reason.clone())];
                return Ok((json!({ "solvable": false, "reason": reason }), lines));
            }
        };
        let mut object =
            json!({ "solvable": true, "start": start, "length": length, "moves": moves });
        let mut lines = vec![
            ("start", start.clone()),
            ("length", format!("{length}, which is optimal")),
            ("moves", moves.clone()),
        ];
        if let Some(puzzle) = puzzle {
            let (names, states): (Vec<_>, Vec<_>) =
                puzzles::steps(puzzle, solution).collect::<Result<_>>()?;
            for ((name, state), number) in names.iter().zip(&states).zip(1..) {
                let rows: String =
                    state.split(['/', '|']).map(|row| format!("\n  {}", row.trim())).collect();
                lines.push(("move", format!("{number}: {name}{rows}")));
            }
            object["boards"] = states.into();
        }
        Ok((object, lines))
    }

    pub fn page(&self, puzzle: &dyn Puzzle, making: &Making) -> Result<String> {
        page::outcome(puzzle, self, making)
    }
}
