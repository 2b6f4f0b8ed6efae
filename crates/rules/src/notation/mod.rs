//! States, goals and moves as text, by the file's own names.

mod atoms;
pub mod moves;
pub mod tokens;

pub use atoms::Atoms;

use crate::model::{Condition, State, Value};

/// How a format writes states and goals. A goal that more than one state could match is never read as
/// a state.
pub trait StateNotation: Send + Sync {
    fn read_state(&self, text: &str) -> Result<State, String>;

    fn write_state(&self, state: &[Value]) -> String;

    fn read_goal(&self, text: &str) -> Result<Condition, String>;

    fn write_goal(&self, goal: &Condition) -> String;
}
