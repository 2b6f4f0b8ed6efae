//! Moves by the names of their rules: `(pick ball1 rooma left)` in SAS+, and `LEFT` in PSVN. Names need
//! not be unique. Where two rules of one name apply and differ, `LEFT#3` is the third rule of that name.

use rustc_hash::FxHashMap;
use strata_core::error::{Result, refuse};

use crate::model::{State, Task, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// In brackets, as plans have them.
    Operators,
    Labels,
}

pub struct MoveNames {
    style: Style,
    pub has_repeats: bool,
    /// The numbers of the rules of each name, in lower case.
    rules: FxHashMap<String, Vec<usize>>,
}

/// A name in lower case, with single spaces and without brackets.
pub fn normalised(name: &str, style: Style) -> String {
    let is_space = |c: char| c.is_whitespace() || style == Style::Operators && "()".contains(c);
    Vec::from_iter(name.split(is_space).filter(|word| !word.is_empty())).join(" ").to_lowercase()
}

/// The generator that a rule of this name belongs to: the action of an operator, or else the whole label.
pub fn generator(name: &str) -> &str {
    name.split(' ').next().unwrap_or(name)
}

impl MoveNames {
    pub fn new(task: &Task, style: Style) -> Self {
        let mut rules = FxHashMap::<_, Vec<_>>::default();
        for (number, rule) in task.rules.iter().enumerate() {
            rules.entry(rule.name.to_lowercase()).or_default().push(number);
        }
        Self { style, has_repeats: rules.len() < task.rules.len(), rules }
    }

    /// The rules that have the same name as the one of this `number`.
    pub fn namesakes(&self, task: &Task, number: usize) -> &[usize] {
        &self.rules[&task.rules[number].name.to_lowercase()]
    }

    pub fn short_name(&self, task: &Task, number: usize) -> String {
        let name = &task.rules[number].name;
        if self.style == Style::Operators { format!("({name})") } else { name.to_string() }
    }

    /// A name that no other rule has.
    pub fn unique_name(&self, task: &Task, number: usize) -> String {
        let (name, namesakes) = (self.short_name(task, number), self.namesakes(task, number));
        match namesakes.binary_search(&number) {
            Ok(at) if namesakes.len() > 1 => format!("{name}#{}", at + 1),
            _ => name,
        }
    }

    /// The name of a rule that applies to `state`.
    pub fn name(&self, task: &Task, state: &[Value], number: usize) -> String {
        match outcomes(task, state, self.namesakes(task, number)).len() {
            1 => self.short_name(task, number),
            _ => self.unique_name(task, number),
        }
    }

    /// The moves of a text, which may be a plan file with its comments and step numbers.
    pub fn split(&self, text: &str) -> Vec<String> {
        let lines = text.lines().map(|line| line.split(';').next().unwrap_or(""));
        let mut moves = Vec::new();
        for line in lines {
            match self.style {
                Style::Operators if line.contains('(') => {
                    for part in line.split('(').skip(1) {
                        let (name, after) = part.split_once(')').unwrap_or((part, ""));
                        let number = after
                            .split([' ', '\t', ','])
                            .next()
                            .filter(|word| word.starts_with('#'));
                        moves.push(format!("({name}){}", number.unwrap_or("")));
                    }
                }
                Style::Operators => {
                    moves.extend(line.split(',').map(|name| format!("({})", name.trim())))
                }
                Style::Labels => {
                    for word in line.split_whitespace().take_while(|word| !word.starts_with('#')) {
                        let label = word.split('#').next().unwrap_or(word).to_lowercase();
                        let is_whole = self.rules.contains_key(&label);
                        moves.extend(word.split(|c| c == ',' && !is_whole).map(String::from));
                    }
                }
            }
        }
        moves.retain(|name| !normalised(name, self.style).is_empty());
        moves
    }

    /// Plays the move that a text has at that `place`. Returns its result and its cost.
    pub fn play(
        &self,
        task: &Task,
        state: &[Value],
        (place, text): (usize, &str),
    ) -> Result<(State, u32)> {
        let (name, number) = match text
            .rsplit_once('#')
            .filter(|_| self.style == Style::Labels || !text.ends_with(')'))
        {
            Some((name, number)) => (name, Some(number)),
            None => (text, None),
        };
        let Some(mut rules) = self.rules.get(&normalised(name, self.style)).map(Vec::as_slice)
        else {
            refuse!("move {place}, {text}, is the name of no rule in use");
        };
        if let Some(number) = number {
            let Some(rule) =
                number.parse::<usize>().ok().and_then(|number| rules.get(number.checked_sub(1)?))
            else {
                refuse!("move {place}, {text}, needs a number from 1 to {}", rules.len());
            };
            rules = std::slice::from_ref(rule);
        }
        match &outcomes(task, state, rules)[..] {
            [] => refuse!("move {place}, {text}, does not apply there"),
            [(number, next)] => Ok((next.clone(), task.rules[*number].cost)),
            [first, second, ..] => {
                let [first, second] =
                    [first.0, second.0].map(|number| self.unique_name(task, number));
                refuse!(
                    "move {place}, {text}, could be several rules; name one, such as {first} or {second}"
                )
            }
        }
    }
}

/// The first two of some `rules` that apply to `state` and differ in their result or their cost.
fn outcomes(task: &Task, state: &[Value], rules: &[usize]) -> Vec<(usize, State)> {
    let values = task.variables.values(state);
    let result =
        |&number: &usize| Some((number, task.variables.apply(&task.rules[number], &values)?));
    let mut all = rules.iter().filter_map(result);
    let Some(first) = all.next() else { return Vec::new() };
    let cost = |number: usize| task.rules[number].cost;
    let other = all.find(|other| other.1 != first.1 || cost(other.0) != cost(first.0));
    [first].into_iter().chain(other).collect()
}
