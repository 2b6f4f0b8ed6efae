//! Sequences of moves as cubers write them: `R U2 F'`, `(R U)3`, `[A: B]` and `[A, B]`.

use super::model::{Model, Move};

/// The most moves that a sequence may expand to, and the deepest that its brackets may nest.
const MAX_TURNS: usize = 100_000;
const MAX_NESTING: usize = 64;

/// A power of one of the model's named moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turn {
    pub named: usize,
    pub power: i32,
}

impl Turn {
    /// `R`, `R2`, `R'` or `R2'`. Where that would read as something else: `f3^2` or `a^-1`.
    pub fn name(self, model: &Model) -> String {
        let (name, times) = (&model.moves[self.named].name, self.power.unsigned_abs());
        let count = if times == 1 { String::new() } else { times.to_string() };
        let usual = format!("{name}{count}{}", if self.power < 0 { "'" } else { "" });
        if self.power == 1 || read(model, &usual) == Ok(vec![self]) {
            usual
        } else {
            format!("{name}^{}", self.power)
        }
    }

    pub fn action(self, model: &Model) -> Move {
        model.power(&model.moves[self.named].action, self.power)
    }
}

fn needs_caret(name: &str) -> bool {
    name.ends_with(|c: char| c.is_ascii_digit() || c == '\'')
}

pub fn read(model: &Model, text: &str) -> Result<Vec<Turn>, String> {
    let names: Vec<&str> = model.moves.iter().map(|named| &*named.name).collect();
    read_with(&names, text)
}

/// Reads a sequence whose moves are numbered by their place in `names`.
pub fn read_with(names: &[&str], text: &str) -> Result<Vec<Turn>, String> {
    let mut reader = Reader { names, rest: text.trim_start_matches('\u{feff}') };
    let turns = reader.sequence(0, false)?;
    match reader.rest.chars().next() {
        None => Ok(turns),
        Some(stray) => Err(format!("{stray:?} has no opening bracket")),
    }
}

pub fn product(model: &Model, turns: &[Turn]) -> Move {
    turns.iter().fold(model.identity(), |so_far, turn| model.product(&so_far, &turn.action(model)))
}

fn inverted(turns: &[Turn]) -> Vec<Turn> {
    turns.iter().rev().map(|turn| Turn { power: -turn.power, ..*turn }).collect()
}

struct Reader<'a> {
    names: &'a [&'a str],
    rest: &'a str,
}

impl Reader<'_> {
    fn eat(&mut self, marks: &[char]) -> Option<char> {
        let mark = self.rest.chars().next().filter(|next| marks.contains(next))?;
        self.rest = &self.rest[mark.len_utf8()..];
        Some(mark)
    }

    /// Reads up to a closing mark. A comma is one `in_brackets`, and elsewhere only parts moves.
    fn sequence(&mut self, depth: usize, in_brackets: bool) -> Result<Vec<Turn>, String> {
        if depth > MAX_NESTING {
            return Err(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        let mut turns = Vec::new();
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c.is_whitespace() || c == ',' && !in_brackets);
            if self.rest.starts_with("//") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after);
                continue;
            }
            if self.rest.is_empty() || self.rest.starts_with([')', ']', ',', ':']) {
                return Ok(turns);
            }
            let Some(group) = self.group(depth)? else {
                turns.push(self.turn()?);
                continue;
            };
            let power = self.power(false)?;
            let group = if power < 0 { inverted(&group) } else { group };
            if turns.len() + group.len() * power.unsigned_abs() as usize > MAX_TURNS {
                return Err(format!("the sequence is longer than {MAX_TURNS} moves"));
            }
            turns.extend(group.repeat(power.unsigned_abs() as usize));
        }
    }

    fn group(&mut self, depth: usize) -> Result<Option<Vec<Turn>>, String> {
        let Some(opening) = self.eat(&['(', '[']) else { return Ok(None) };
        let first = self.sequence(depth + 1, opening == '[')?;
        if opening == '(' {
            return self.eat(&[')']).map(|_| Some(first)).ok_or("a ( is not closed".into());
        }
        let kind = self.eat(&[',', ':']).ok_or("a [ needs a comma or a colon, as in [A, B]")?;
        let second = self.sequence(depth + 1, true)?;
        self.eat(&[']']).ok_or("a [ is not closed")?;
        let undone = if kind == ',' { inverted(&second) } else { Vec::new() };
        Ok(Some([&first[..], &second, &inverted(&first), &undone].concat()))
    }

    /// The longest name that fits, so that moves need no spaces between them.
    fn turn(&mut self) -> Result<Turn, String> {
        let fits = |name: &str| {
            let digit = |c: char| c.is_ascii_digit();
            self.rest
                .strip_prefix(name)
                .is_some_and(|after| !(name.ends_with(digit) && after.starts_with(digit)))
        };
        let candidates =
            self.names.iter().enumerate().filter(|(_, name)| !name.is_empty() && fits(name));
        let Some((named, name)) = candidates.max_by_key(|(_, name)| name.len()) else {
            let word = self.rest.split(|c: char| c.is_whitespace() || "()[],:".contains(c)).next();
            let more = if self.names.len() > 24 { " …" } else { "" };
            let known = self.names[..self.names.len().min(24)].join(" ");
            return Err(format!(
                "there is no move {:?}; the moves are {known}{more}",
                word.unwrap_or("")
            ));
        };
        self.rest = &self.rest[name.len()..];
        Ok(Turn { named, power: self.power(needs_caret(name))? })
    }

    fn power(&mut self, needs_caret: bool) -> Result<i32, String> {
        let caret = self.eat(&['^']).is_some();
        let negative = caret && self.eat(&['-']).is_some();
        let digits = self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len());
        let mut power = 1;
        if caret || digits > 0 && !needs_caret {
            let (count, rest) = self.rest.split_at(digits);
            let count = count.parse().ok().filter(|&count: &i32| count as usize <= MAX_TURNS);
            power = count.ok_or(format!("a power must be a number up to {MAX_TURNS}"))?;
            self.rest = rest;
        }
        Ok(if negative != self.eat(&['\'', '’', '′']).is_some() { -power } else { power })
    }
}
