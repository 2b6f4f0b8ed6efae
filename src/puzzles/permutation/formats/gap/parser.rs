//! The part of the GAP language in which permutations are written down.

use std::iter::Peekable;

use indexmap::IndexMap;

use crate::puzzles::permutation::formats::{At, Fault};
use crate::puzzles::permutation::model::MAX_SLOTS;

const MAX_NESTING: usize = 32;

/// The most points that all permutations of a file may hold, copies included.
const MAX_POINTS: usize = 1 << 24;

/// Calls that only print or measure something.
const IGNORED: &[&str] = &["Size", "Order", "Print", "Display", "quit", "QUIT"];

#[derive(Clone)]
pub enum Value {
    Number(usize),
    /// Where each point goes, counted from 0, and the name that it was last given.
    Permutation(Vec<u16>, Option<String>),
    List(Vec<Value>),
    Group(Vec<Value>),
}

impl Value {
    fn size(&self) -> usize {
        match self {
            Self::Number(_) => 8,
            Self::Permutation(images, _) => 8 + images.len(),
            Self::List(items) | Self::Group(items) => {
                8 + items.iter().map(Self::size).sum::<usize>()
            }
        }
    }

    fn depth(&self) -> usize {
        let (Self::List(items) | Self::Group(items)) = self else { return 0 };
        1 + items.iter().map(Self::depth).max().unwrap_or(0)
    }
}

/// The words, numbers and marks of a file, each with its line.
fn tokens(text: &str) -> impl Iterator<Item = (usize, String)> {
    let (mut line, mut characters) = (1, text.chars().peekable());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        let mut word = String::new();
        while let Some(c) = characters.next_if(|&c| word.is_empty() || is_word(c) || c == '\\') {
            match c {
                // GAP breaks a long line anywhere, also within a number.
                '\\' if characters.next_if_eq(&'\n').is_some() => line += 1,
                _ if is_word(c) || !word.is_empty() => word.push(c),
                '\n' => line += 1,
                '#' => while characters.next_if(|&c| c != '\n').is_some() {},
                '"' => {
                    line += characters
                        .by_ref()
                        .take_while(|&c| c != '"')
                        .filter(|&c| c == '\n')
                        .count();
                    return Some((line, c.into()));
                }
                ':' if characters.next_if_eq(&'=').is_some() => return Some((line, ":=".into())),
                _ if c.is_whitespace() => {}
                _ => return Some((line, c.into())),
            }
        }
        (!word.is_empty()).then_some((line, word))
    })
}

struct Parser<I: Iterator> {
    tokens: Peekable<I>,
    line: usize,
    /// Each name's value, and the line that set it.
    names: IndexMap<String, (Value, usize)>,
    points_left: usize,
}

/// The value of each statement of a file by its name, with its line.
pub fn definitions(text: &str) -> Result<IndexMap<String, (Value, usize)>, Fault> {
    let tokens = tokens(text).peekable();
    let mut parser = Parser { tokens, line: 1, names: IndexMap::new(), points_left: MAX_POINTS };
    while parser.tokens.peek().is_some() {
        parser.statement().at(parser.line)?;
    }
    Ok(parser.names)
}

/// `first`, and then `second`.
fn product(first: &[u16], second: &[u16]) -> Vec<u16> {
    let image =
        |images: &[u16], point: u16| images.get(usize::from(point)).copied().unwrap_or(point);
    (0..first.len().max(second.len()) as u16)
        .map(|point| image(second, image(first, point)))
        .collect()
}

fn power(images: &[u16], exponent: i64) -> Vec<u16> {
    let mut power = images.to_vec();
    for cycle in crate::group::cycles(&images.iter().map(|&image| image.into()).collect::<Vec<_>>())
    {
        let shift = exponent.rem_euclid(cycle.len() as i64) as usize;
        (0..cycle.len()).for_each(|at| power[cycle[at]] = cycle[(at + shift) % cycle.len()] as u16);
    }
    power
}

impl<I: Iterator<Item = (usize, String)>> Parser<I> {
    fn next(&mut self) -> Result<String, String> {
        let (line, token) =
            self.tokens.next().ok_or("the file ends in the middle of a statement")?;
        self.line = line;
        Ok(token)
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.tokens.next_if(|(_, token)| token == mark).map(|(line, _)| self.line = line).is_some()
    }

    fn expect(&mut self, mark: &str) -> Result<(), String> {
        match self.next()? {
            found if found == mark => Ok(()),
            found => Err(format!("expected {mark:?}, found {found:?}")),
        }
    }

    fn charge(&mut self, value: Value) -> Result<Value, String> {
        let too_many = format!("the file's permutations hold more than {MAX_POINTS} points");
        self.points_left = self.points_left.checked_sub(value.size()).ok_or(too_many)?;
        if value.depth() > MAX_NESTING {
            Err(format!("lists nest more than {MAX_NESTING} deep"))
        } else {
            Ok(value)
        }
    }

    fn statement(&mut self) -> Result<(), String> {
        let (mut name, mut token) = (None, self.next()?);
        if token == ";" {
            return Ok(());
        }
        if self.eat(":=") {
            name = Some(std::mem::replace(&mut token, self.next()?));
        }
        if IGNORED.contains(&&*token) {
            while self.tokens.next().is_some_and(|(_, token)| token != ";") {}
            return Ok(());
        }
        let line = self.line;
        let mut value = self.expression(token, 0)?;
        if let Value::Permutation(_, label) = &mut value {
            label.clone_from(&name);
        }
        // A value without a name is kept under one that no file can write.
        self.names.insert(name.unwrap_or_else(|| format!(" {}", self.names.len())), (value, line));
        if self.tokens.peek().is_some() { self.expect(";") } else { Ok(()) }
    }

    /// Products and powers. `token` is the first, which has been read.
    fn expression(&mut self, token: String, depth: usize) -> Result<Value, String> {
        let mut value = self.factor(token, depth)?;
        while self.eat("*") {
            let token = self.next()?;
            let (Value::Permutation(first, _), Value::Permutation(second, _)) =
                (value, self.factor(token, depth)?)
            else {
                return Err("only permutations can be multiplied".into());
            };
            value = self.charge(Value::Permutation(product(&first, &second), None))?;
        }
        Ok(value)
    }

    fn factor(&mut self, token: String, depth: usize) -> Result<Value, String> {
        let value = self.atom(token, depth)?;
        if !self.eat("^") {
            return Ok(value);
        }
        let (sign, token) = (if self.eat("-") { -1 } else { 1 }, self.next()?);
        let images = match (value, self.atom(token, depth)?) {
            (Value::Permutation(base, _), Value::Number(times)) => {
                power(&base, sign * times as i64)
            }
            (Value::Permutation(base, _), Value::Permutation(by, _)) if sign > 0 => {
                product(&product(&power(&by, -1), &base), &by)
            }
            _ => return Err("^ takes a permutation, and a number or a permutation".into()),
        };
        self.charge(Value::Permutation(images, None))
    }

    fn atom(&mut self, token: String, depth: usize) -> Result<Value, String> {
        if depth > MAX_NESTING {
            return Err(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        let starts_cycle = |(_, next): &(usize, String)| {
            next == ")" || next.starts_with(|c: char| c.is_ascii_digit())
        };
        let value = match &*token {
            "(" if self.tokens.peek().is_none_or(starts_cycle) => self.cycles()?,
            "(" => {
                let token = self.next()?;
                let value = self.expression(token, depth + 1)?;
                self.expect(")").map(|()| value)?
            }
            "[" => Value::List(self.items("]", depth)?),
            "Group" | "GroupWithGenerators" | "GroupByGenerators" if self.eat("(") => {
                match self.items(")", depth)? {
                    mut items if matches!(items.first(), Some(Value::List(_))) => {
                        match items.swap_remove(0) {
                            Value::List(items) => Value::Group(items),
                            _ => unreachable!("matched above"),
                        }
                    }
                    items => Value::Group(items),
                }
            }
            _ => match (token.parse::<u32>(), self.names.get(&token)) {
                (Ok(number), _) => Value::Number(number as usize),
                (_, Some((value, _))) => value.clone(),
                _ => {
                    return Err(format!(
                        "{token:?} is not a permutation, a list, or a name defined above"
                    ));
                }
            },
        };
        self.charge(value)
    }

    fn items(&mut self, closing: &str, depth: usize) -> Result<Vec<Value>, String> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            let token = self.next()?;
            items.push(self.expression(token, depth + 1)?);
            if let ([Value::Number(first)], true) = (&items[..], self.eat(".")) {
                self.expect(".")?;
                items = (*first..=self.point()?).map(Value::Number).collect();
            }
            if !self.eat(",") {
                return self.expect(closing).map(|()| items);
            }
        }
        Ok(items)
    }

    fn point(&mut self) -> Result<usize, String> {
        let token = self.next()?;
        let point = token.parse().ok().filter(|point| (1..=MAX_SLOTS).contains(point));
        point.ok_or(format!("expected a point from 1 to {MAX_SLOTS}, found {token:?}"))
    }

    /// Disjoint cycles, after the first opening bracket.
    fn cycles(&mut self) -> Result<Value, String> {
        let mut images: Vec<Option<u16>> = Vec::new();
        loop {
            let mut cycle = Vec::new();
            while !self.eat(")") {
                if !cycle.is_empty() {
                    self.expect(",")?;
                }
                let point = self.point()?;
                images.resize(images.len().max(point), None);
                if images[point - 1].replace(0).is_some() {
                    return Err(format!(
                        "point {point} occurs twice in one permutation; a product needs *"
                    ));
                }
                cycle.push(point - 1);
            }
            (0..cycle.len())
                .for_each(|at| images[cycle[at]] = Some(cycle[(at + 1) % cycle.len()] as u16));
            if !self.eat("(") {
                let images = (0..).zip(images).map(|(point, image)| image.unwrap_or(point));
                return Ok(Value::Permutation(images.collect(), None));
            }
        }
    }
}
