//! PSVN, as the manual of Holte, Arneson and Burch (2014) defines it.

use std::iter::Peekable;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use strata_core::space::MAX_COST;

use super::{Fault, File};
use crate::model::{
    Domain, Effect, MAX_FACTS, MAX_RULES, MAX_VALUES, MAX_VARIABLES, Rule, Source, Variable,
    Variables,
};
use crate::notation::tokens::{Symbol, Token, Tokens, condition};
use crate::template::Template;

type Read<T> = Result<T, Fault>;

const ARROW: &str = "=>";

struct Reader<'a, I: Iterator<Item = (usize, &'a str)>> {
    words: Peekable<I>,
    /// The line of the last word.
    line: usize,
}

pub fn read(text: &str) -> Read<File> {
    let words = (1..).zip(text.lines()).flat_map(|(number, line)| {
        let code = line.split(['#', ';']).next().unwrap_or("");
        code.split_whitespace().map(move |word| (number, word))
    });
    let mut reader = Reader { words: words.peekable(), line: 1 };
    let variables = reader.variables()?;
    let tokens = Tokens::new(&variables);
    let (mut forward, mut backward, mut lines, mut goals) = (vec![], vec![], vec![], vec![]);
    while let Some(&(line, _)) = reader.words.peek() {
        let mut symbols = IndexMap::new();
        if reader.takes("goal") {
            let mut pattern = reader.side(&tokens, &mut symbols, "this goal")?;
            pattern.iter_mut().for_each(|token| token.is_starred = false);
            goals.push(condition(&pattern));
            continue;
        }
        let left = reader.side(&tokens, &mut symbols, "the left side of this rule")?;
        if !reader.takes(ARROW) {
            let (word, width) = (reader.word(ARROW)?, left.len());
            return reader.fault(format!(
                "expected {ARROW} after {width} tokens, found {word:?}; a title begins with #"
            ));
        }
        let right = reader.side(&tokens, &mut symbols, "the right side of this rule")?;
        let (name, cost) = reader.label_and_cost()?;
        let name: Arc<str> =
            name.map_or_else(|| format!("rule_{}", lines.len() + 1).into(), Arc::from);
        forward.push(template(&left, &right, Arc::clone(&name), cost));
        let (left, right) = reversed(&left, &right, symbols.len());
        backward.push(template(&left, &right, name, cost));
        lines.push(line);
    }
    let rules = Template::ground(&forward, &variables)
        .map_err(|number| (lines[number], too_many_rules()))?;
    Ok(File { variables, rules, backward, start: None, goals })
}

pub fn too_many_rules() -> String {
    format!(
        "with a rule for each value that a variable may take, the rules are too many or too long; at most {MAX_RULES} fit"
    )
}

/// The two sides of a rule that is applied backward. The rule has so many `symbols`.
fn reversed(left: &[Token], right: &[Token], symbols: usize) -> (Vec<Token>, Vec<Token>) {
    let pair = |(position, (&before, &after)): (usize, (&Token, &Token))| match (
        before.symbol,
        after.symbol,
    ) {
        (_, Symbol::Dash) => (before, after),
        (Symbol::Dash, _) => {
            (after, Token { symbol: Symbol::Variable(symbols + position), is_starred: false })
        }
        _ => (after, before),
    };
    left.iter().zip(right).enumerate().map(pair).unzip()
}

fn template(left: &[Token], right: &[Token], name: Arc<str>, cost: u32) -> Template {
    // A variable is read where it is tested, if anywhere.
    let mut bound = FxHashMap::default();
    for is_starred in [false, true] {
        for (position, token) in (0..).zip(left).filter(|(_, token)| token.is_starred == is_starred)
        {
            bound.entry(token.symbol).or_insert(position);
        }
    }
    let (mut effects, mut unbound) = (Vec::new(), IndexMap::<_, Vec<Variable>>::new());
    for (position, (before, after)) in (0..).zip(left.iter().zip(right)) {
        let source = match (after.symbol, bound.get(&after.symbol)) {
            (Symbol::Dash, _) => continue,
            (symbol, _) if symbol == before.symbol && !before.is_starred => continue,
            (Symbol::Constant(value), _) => Source::Constant(value),
            (_, Some(&from)) => Source::Copy(from),
            (symbol, None) => {
                unbound.entry(symbol).or_default().push(position);
                continue;
            }
        };
        effects.push(Effect::new(position, source));
    }
    let rule = Rule { name, cost, condition: condition(left), effects };
    Template { rule, unbound: unbound.into_values().collect() }
}

impl<'a, I: Iterator<Item = (usize, &'a str)>> Reader<'a, I> {
    fn fault<T>(&self, cause: String) -> Read<T> {
        Err((self.line, cause))
    }

    fn word(&mut self, expected: &str) -> Read<&'a str> {
        let Some((line, word)) = self.words.next() else {
            return self.fault(format!("the file ends before {expected}"));
        };
        self.line = line;
        Ok(word)
    }

    /// Reads the `keyword`, if it is next.
    fn takes(&mut self, keyword: &str) -> bool {
        let next = self.words.next_if(|(_, word)| word.eq_ignore_ascii_case(keyword));
        next.inspect(|&(line, _)| self.line = line).is_some()
    }

    fn number(&mut self, what: &str, least: usize, most: usize) -> Read<usize> {
        let word = self.word(what)?;
        match word.parse() {
            Ok(number) if (least..=most).contains(&number) => Ok(number),
            _ => self.fault(format!("expected {what}, from {least} to {most}, found {word:?}")),
        }
    }

    fn variables(&mut self) -> Read<Variables> {
        let mut known: FxHashMap<String, Arc<[String]>> = FxHashMap::default();
        while self.takes("domain") {
            let name = self.word("the name of a domain")?;
            if known.contains_key(&name.to_lowercase()) {
                return self.fault(format!("there are two domains named {name}"));
            }
            known.insert(name.to_lowercase(), self.values(name)?);
        }
        let width = self.number("DOMAIN or the length of a state", 1, MAX_VARIABLES);
        let width = width.map_err(|(line, cause)| (line, cause + "; a title begins with #"))?;
        let (mut domains, mut facts) = (Vec::new(), 0);
        for position in 1..=width {
            let word = self.word("the domain of each position")?;
            let name = word.to_lowercase();
            if !known.contains_key(&name) {
                let (digits, first) =
                    name.strip_suffix('n').map_or((&*name, 0), |digits| (digits, 1));
                let Ok(size @ 1..=MAX_VALUES) = digits.parse() else {
                    return self.fault(format!(
                        "position {position} of {width} has the domain {word:?}, which is neither declared nor a size from 1 to {MAX_VALUES}"
                    ));
                };
                known.insert(
                    name.clone(),
                    (first..first + size).map(|value| value.to_string()).collect(),
                );
            }
            facts += known[&name].len();
            if facts > MAX_FACTS {
                return self
                    .fault(format!("the positions have more than {MAX_FACTS} values in all"));
            }
            domains.push(Domain { name: word.into(), values: Arc::clone(&known[&name]) });
        }
        Ok(Variables { domains, ..Variables::default() })
    }

    fn values(&mut self, domain: &str) -> Read<Arc<[String]>> {
        let mut values = IndexMap::new();
        for _ in 0..self.number("the size of the domain", 1, MAX_VALUES)? {
            let value = self.word("the last value of a domain")?;
            if ["-", ARROW].contains(&value) || value.starts_with('*') {
                return self
                    .fault(format!("{value:?} cannot be a value of {domain}, since rules use it"));
            }
            if values.insert(value.to_lowercase(), value.to_owned()).is_some() {
                return self.fault(format!(
                    "the domain {domain} has {value} twice; is its size too large?"
                ));
            }
        }
        Ok(values.into_values().collect())
    }

    /// A token for each position. `symbols` has the first position of each variable so far.
    fn side(
        &mut self,
        tokens: &Tokens,
        symbols: &mut IndexMap<String, usize>,
        what: &str,
    ) -> Read<Vec<Token>> {
        let width = tokens.width();
        let mut side = Vec::new();
        for position in 0..width {
            let word = self.word("the end of the last rule or goal")?;
            let is_keyword = [ARROW, "label", "cost", "goal", "domain"]
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known));
            if is_keyword && tokens.value(position, word).is_none() {
                let doubt = if word == ARROW { ", or the rule before it is too short" } else { "" };
                return self.fault(format!(
                    "{what} has {position} of its {width} tokens before {word}{doubt}"
                ));
            }
            side.push(tokens.token(position, word, symbols).or_else(|cause| self.fault(cause))?);
        }
        Ok(side)
    }

    fn label_and_cost(&mut self) -> Read<(Option<&'a str>, u32)> {
        let (mut label, mut cost) = (None, None);
        loop {
            if label.is_none() && self.takes("label") {
                label = Some(self.word("the label")?);
            } else if cost.is_none() && self.takes("cost") {
                cost = Some(self.number("a cost", 0, MAX_COST as usize)? as u32);
            } else {
                return Ok((label, cost.unwrap_or(1)));
            }
        }
    }
}
