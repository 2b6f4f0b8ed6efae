//! The scramble files of ksolve and twsearch, divided into scrambles. What a scramble means for a
//! puzzle is in [`scrambles`](crate::opened::scrambles).

use std::sync::Arc;

use strata_kit::items::{ItemReader, Items, Lines};

use super::blocks::{number, words};
use super::{At, Fault};

/// In lower case: the commands that begin a scramble, and those that apply to all later scrambles.
const SCRAMBLES: [&str; 6] =
    ["scramble", "scramblestate", "startstate", "scramblealg", "randomscramble", "cpos"];
const SETTINGS: [&str; 5] = ["maxdepth", "slack", "qtm", "htm", "movelimits"];

pub struct Scramble {
    /// In lower case.
    pub keyword: String,
    pub line: usize,
    pub name: String,
    /// The lines between the first and `End`.
    pub body: String,
    pub has_end: bool,
    pub settings: Settings,
}

/// The commands in force, each with its line.
#[derive(Clone, Default)]
pub struct Settings {
    pub metric: Option<(usize, &'static str)>,
    pub max_depth: Option<(usize, u32)>,
    pub slack: Option<(usize, u32)>,
    pub move_limits: Arc<[MoveLimit]>,
}

pub struct MoveLimit {
    pub line: usize,
    /// The name of a move. With a trailing `*` it includes all powers of the move.
    pub name: String,
    pub most: u32,
}

fn begins_with(keywords: &[&str], line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or("");
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(first))
}

fn is_command(line: &str) -> bool {
    begins_with(&SCRAMBLES, line) || begins_with(&SETTINGS, line)
}

/// Whether `text` begins as a scramble file does.
pub fn is_scramble_file(text: &str) -> bool {
    let mut lines = Lines::new(text).map(|(_, line)| line);
    lines.find(|line| !words(line).is_empty()).is_some_and(is_command)
}

/// Splits the file into scrambles. A mistake within a scramble is reported only when that scramble
/// is used. A mistake between scrambles fails the whole file, since it may be a command that was
/// meant to apply to the later scrambles.
pub fn read(text: String) -> Result<Items<Scrambles>, Fault> {
    let (scrambles, reader) = Items::new(text, Scrambles::default());
    reader.fault.map_or(Ok(scrambles), Err)
}

#[derive(Clone, Default)]
pub struct Scrambles {
    settings: Settings,
    fault: Option<Fault>,
}

impl ItemReader for Scrambles {
    type Item = Scramble;

    fn next_item(&mut self, lines: &mut Lines) -> Option<Scramble> {
        next_scramble(lines, &mut self.settings).map_err(|fault| self.fault = Some(fault)).ok()?
    }
}

fn next_scramble(lines: &mut Lines, settings: &mut Settings) -> Result<Option<Scramble>, Fault> {
    while let Some((line, whole)) = lines.next() {
        let all = words(whole);
        let Some((first, arguments)) = all.split_first() else { continue };
        let keyword = first.to_ascii_lowercase();
        let mut block = || {
            let mut body = String::new();
            while let Some((_, text)) = lines.next_if(|text| !is_command(text)) {
                let mut words = words(text);
                let has_end = words.pop_if(|last| last.eq_ignore_ascii_case("end")).is_some();
                body += &words.join(" ");
                body.push('\n');
                if has_end {
                    return (body, true);
                }
            }
            (body, false)
        };
        match (&*keyword, arguments) {
            ("qtm", []) => settings.metric = Some((line, "quarter")),
            ("htm", []) => settings.metric = Some((line, "half")),
            ("maxdepth", [depth]) => settings.max_depth = Some((line, number(depth).at(line)?)),
            ("slack", [slack]) => settings.slack = Some((line, number(slack).at(line)?)),
            ("movelimits", []) => match block() {
                (body, true) => settings.move_limits = move_limits(&body, line + 1)?,
                _ => return Err("this block has no End").at(line),
            },
            _ if SCRAMBLES.contains(&&*keyword) => {
                let (body, has_end) =
                    if keyword == "cpos" { (String::new(), true) } else { block() };
                let name = whole.trim_start()[first.len()..].trim().to_owned();
                let settings = settings.clone();
                return Ok(Some(Scramble { keyword, line, name, body, has_end, settings }));
            }
            _ => {
                return Err(format!(
                    "expected Scramble, ScrambleState, ScrambleAlg, QTM, HTM, MoveLimits, \
                     `MaxDepth N` or `Slack N`, found {:?}",
                    all[..all.len().min(4)].join(" ")
                ))
                .at(line);
            }
        }
    }
    Ok(None)
}

fn move_limits(body: &str, first: usize) -> Result<Arc<[MoveLimit]>, Fault> {
    let limit = |(line, words): (usize, Vec<&str>)| match words[..] {
        [name, most] => Ok(MoveLimit { line, name: name.into(), most: number(most).at(line)? }),
        _ => Err("MoveLimits takes a move and a number on each line").at(line),
    };
    super::blocks::lines(body, first).map(limit).collect()
}
