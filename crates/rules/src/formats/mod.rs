//! The readers of files.

pub mod psvn;
pub mod sas;

use crate::model::{Condition, Rule, State, Variables};
use crate::template::Template;

/// The line at which a file is wrong, and the cause.
pub type Fault = (usize, String);

pub struct File {
    pub variables: Variables,
    pub rules: Vec<Rule>,
    /// The rules as a search from the goals applies them, if the format defines that.
    pub backward: Vec<Template>,
    pub start: Option<State>,
    pub goals: Vec<Condition>,
}
