//! The notation of PSVN: a token for each position, in any case.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use strata_kit::grid::{split_rows, split_words};

use super::StateNotation;
use crate::model::{Condition, State, Value, Variable, Variables};

/// The most values that a message lists.
const MAX_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol {
    Dash,
    Constant(Value),
    Variable(usize),
}

#[derive(Clone, Copy)]
pub struct Token {
    pub symbol: Symbol,
    /// True if it is promised to match, and so is not tested.
    pub is_starred: bool,
}

/// What the left side of a rule tests.
pub fn condition(side: &[Token]) -> Condition {
    let (mut facts, mut groups) = (Vec::new(), IndexMap::<_, Vec<Variable>>::new());
    for (position, token) in (0..).zip(side).filter(|(_, token)| !token.is_starred) {
        match token.symbol {
            Symbol::Dash => {}
            Symbol::Constant(value) => facts.push((position, value)),
            Symbol::Variable(symbol) => groups.entry(symbol).or_default().push(position),
        }
    }
    Condition { facts, equal: groups.into_values().filter(|group| group.len() > 1).collect() }
}

struct Alphabet {
    values: Arc<[String]>,
    /// Each value by its name in lower case.
    by_name: FxHashMap<String, Value>,
}

pub struct Tokens {
    alphabets: Vec<Alphabet>,
    alphabet_of: Vec<usize>,
}

impl Tokens {
    pub fn new(variables: &Variables) -> Self {
        let (mut alphabets, mut alphabet_of) = (IndexMap::new(), Vec::new());
        for domain in &variables.domains {
            let entry = alphabets.entry(domain.name.to_lowercase());
            alphabet_of.push(entry.index());
            entry.or_insert_with(|| Alphabet {
                values: Arc::clone(&domain.values),
                by_name: domain
                    .values
                    .iter()
                    .map(|name| name.to_lowercase())
                    .zip(0..=Value::MAX)
                    .collect(),
            });
        }
        Self { alphabets: alphabets.into_values().collect(), alphabet_of }
    }

    pub fn width(&self) -> usize {
        self.alphabet_of.len()
    }

    fn alphabet(&self, position: usize) -> &Alphabet {
        &self.alphabets[self.alphabet_of[position]]
    }

    pub fn value(&self, position: usize, word: &str) -> Option<Value> {
        self.alphabet(position).by_name.get(&word.to_lowercase()).copied()
    }

    fn not_a_value(&self, position: usize, word: &str) -> String {
        let values = &self.alphabet(position).values;
        let shown = match values.len() {
            ..=MAX_SHOWN => values.join(" "),
            size => format!("{} … {}", values[..MAX_SHOWN - 1].join(" "), values[size - 1]),
        };
        format!("position {} has {word:?}, and its values are {shown}", position + 1)
    }

    /// `symbols` has the first position of each variable so far.
    pub fn token(
        &self,
        position: usize,
        word: &str,
        symbols: &mut IndexMap<String, usize>,
    ) -> Result<Token, String> {
        let (name, is_starred) = word.strip_prefix('*').map_or((word, false), |name| (name, true));
        let symbol = if name == "-" {
            Symbol::Dash
        } else if let Some(value) = self.value(position, name) {
            Symbol::Constant(value)
        } else if name.trim_start_matches(['-', '+']).chars().all(|c| c.is_ascii_digit())
            || name.contains(char::is_control)
        {
            return Err(self.not_a_value(position, word));
        } else {
            let entry = symbols.entry(name.to_lowercase());
            let (symbol, first) = (entry.index(), *entry.or_insert(position));
            if self.alphabet_of[first] != self.alphabet_of[position] {
                let [first, second] = [first + 1, position + 1];
                return Err(format!(
                    "the variable {name} is at positions {first} and {second}, whose domains differ"
                ));
            }
            Symbol::Variable(symbol)
        };
        Ok(Token { symbol, is_starred })
    }

    /// The word for each position. Values of one character need no separators.
    fn words<'a>(&self, text: &'a str) -> Result<Vec<&'a str>, String> {
        let spaced = Vec::from_iter(text.split_whitespace());
        let separated = Vec::from_iter(split_rows(text).flat_map(split_words));
        let has_values = |words: &[&str]| {
            (0..self.width()).zip(words).all(|(at, word)| self.value(at, word).is_some())
        };
        let characters =
            Vec::from_iter(separated.iter().flat_map(|word| word.split_inclusive(|_| true)));
        let is_short =
            |alphabet: &Alphabet| alphabet.values.iter().all(|name| name.chars().count() == 1);
        match self.width() {
            width if spaced.len() == width && (has_values(&spaced) || separated.len() != width) => {
                Ok(spaced)
            }
            width if separated.len() == width => Ok(separated),
            width if characters.len() == width && self.alphabets.iter().all(is_short) => {
                Ok(characters)
            }
            width => Err(format!("expected {width} values, found {}", separated.len())),
        }
    }
}

impl StateNotation for Tokens {
    fn read_state(&self, text: &str) -> Result<State, String> {
        let value = |(position, word)| {
            self.value(position, word).ok_or_else(|| self.not_a_value(position, word))
        };
        self.words(text)?.into_iter().enumerate().map(value).collect()
    }

    fn write_state(&self, state: &[Value]) -> String {
        self.write_goal(&Condition::of_state(state))
    }

    /// Like a `GOAL` line, with `?` for `-` too. A variable that occurs once is taken for a mistyped value.
    fn read_goal(&self, text: &str) -> Result<Condition, String> {
        let (words, mut symbols, mut side) = (self.words(text)?, IndexMap::new(), Vec::new());
        for (position, &word) in words.iter().enumerate() {
            let word = if word == "?" && self.value(position, word).is_none() { "-" } else { word };
            side.push(Token { is_starred: false, ..self.token(position, word, &mut symbols)? });
        }
        let goal = condition(&side);
        let is_repeated =
            |&first: &usize| goal.equal.iter().any(|group| group[0] as usize == first);
        match symbols.into_values().find(|first| !is_repeated(first)) {
            Some(position) => Err(self.not_a_value(position, words[position])),
            None => Ok(goal),
        }
    }

    fn write_goal(&self, goal: &Condition) -> String {
        let mut words = vec!["-".to_owned(); self.width()];
        for &(position, value) in &goal.facts {
            words[position as usize]
                .clone_from(&self.alphabet(position as usize).values[usize::from(value)]);
        }
        for (number, group) in (1..).zip(&goal.equal) {
            let mut name = format!("X{number}");
            while self.value(group[0] as usize, &name).is_some() {
                name.push('_');
            }
            group.iter().for_each(|&position| words[position as usize].clone_from(&name));
        }
        words.join(" ")
    }
}
