//! The global variables of a file. Each has a value, or the reason why Strata does not know it.

use indexmap::IndexMap;

use super::library::{GROUP_CONSTRUCTORS, extends_or_restricts};
use super::value::Value;
use crate::formats::Fault;

/// What may be in a variable whose value Strata does not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// The result of `Group(…)`, or whatever replaced such a result.
    Group,
    /// A function that the file defines.
    Function,
    /// A number, a string or a truth value.
    Scalar,
    Anything,
}

#[derive(Debug, Clone)]
pub enum Content {
    Known(Value),
    Unknown(Unknown, Fault),
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub content: Content,
    /// The line of the last assignment, and that assignment's number among all of the file.
    pub line: usize,
    pub assignment: usize,
}

impl Variable {
    pub fn value(&self) -> Result<&Value, Fault> {
        match &self.content {
            Content::Known(value) => Ok(value),
            Content::Unknown(_, reason) => Err(reason.clone()),
        }
    }

    pub fn is_unknown(&self, kind: Unknown) -> bool {
        matches!(self.content, Content::Unknown(own, _) if own == kind)
    }

    pub fn is_group(&self) -> bool {
        matches!(
            self.content,
            Content::Known(Value::Group(_)) | Content::Unknown(Unknown::Group, _)
        )
    }

    /// The items, if the variable is known to be a list.
    pub fn list(&self) -> Option<&[Value]> {
        if let Content::Known(Value::List(items)) = &self.content { Some(items) } else { None }
    }
}

/// Which groups of a file can be its puzzle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reading {
    #[default]
    AllGroups,
    /// Only those that `Group(…)` makes, as in the runs of formats 1 and 2.
    OnlyGroupCalls,
}

#[derive(Debug, Clone, Default)]
pub struct Variables {
    /// In the order of first assignment.
    pub by_name: IndexMap<String, Variable>,
    assignments: usize,
    pub reading: Reading,
}

impl Variables {
    pub fn new(reading: Reading) -> Self {
        Self { reading, ..Self::default() }
    }

    /// True if `function` makes a group whose generators the file gives.
    pub fn is_group_constructor(&self, function: &str) -> bool {
        GROUP_CONSTRUCTORS.contains(&function)
            || self.reading == Reading::AllGroups && extends_or_restricts(function)
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name)
    }

    /// Assigns a variable. Without a `name`, the value is stored under a generated name that is not
    /// a valid GAP identifier.
    pub fn assign(&mut self, name: Option<&str>, content: Content, line: usize) {
        self.assignments += 1;
        let name = name.map_or_else(|| format!(" {}", self.assignments), String::from);
        self.by_name.insert(name, Variable { content, line, assignment: self.assignments });
    }

    /// Makes a variable unknown. One that held a group still counts as a group, so that the
    /// puzzle cannot silently become an earlier group.
    pub fn forget(&mut self, name: &str, kind: Unknown, reason: Fault, line: usize) {
        let was_group = self.get(name).is_some_and(Variable::is_group);
        let kind = if was_group { Unknown::Group } else { kind };
        self.assign(Some(name), Content::Unknown(kind, reason), line);
    }
}
