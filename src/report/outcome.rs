//! The answer of `solve`.

use serde_json::{Value, json};

use crate::space::Solution;

pub enum Outcome {
    Solved(Solution),
    /// With the reason.
    Unsolvable(String),
}

impl Outcome {
    pub fn json(&self) -> Value {
        match self {
            Self::Solved(Solution { start, moves, length }) => {
                json!({ "solvable": true, "start": start, "length": length, "moves": moves })
            }
            Self::Unsolvable(reason) => json!({ "solvable": false, "reason": reason }),
        }
    }

    pub fn lines(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Solved(Solution { start, moves, length }) => {
                vec![
                    ("start", start.clone()),
                    ("length", format!("{length}, which is optimal")),
                    ("moves", moves.clone()),
                ]
            }
            Self::Unsolvable(reason) => vec![("solvable", "no".into()), ("reason", reason.clone())],
        }
    }
}
