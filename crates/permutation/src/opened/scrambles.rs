//! Turns each scramble of a `.scr` file into a definition: its start, and the metric, generators
//! and goals that the file asks for.

use strata_core::error::{Error, Result, refuse};
use strata_core::text::escape_controls;
use strata_kit::instance::Open;
use strata_kit::{Definition, Levels, choose};

use crate::formats::blocks::{self, Section, number};
use crate::formats::scr::{self, Scramble, Settings};
use crate::formats::{At, Fault};
use crate::model::{Model, State};
use crate::notation::{self, metric};
use crate::opened::OpenPuzzle;

/// ksolve's default for `MaxDepth`, which stands for no limit.
const UNLIMITED_DEPTH: u32 = 999;

/// The most goals that the `?` of one scramble may allow.
const MAX_GOALS: usize = 20_000;

const TITLE_CHARACTERS: usize = 100;

/// `puzzle` must be the result of opening `given`.
pub fn read(
    puzzle: OpenPuzzle,
    file_name: &str,
    text: String,
    given: Definition,
    open: Open,
) -> Result<Levels> {
    if !given.starts.is_empty() {
        refuse!(
            "`start()` does not apply to {file_name}, whose scrambles begin at the solved state"
        );
    }
    let name = file_name.to_owned();
    let error = move |Fault { line, cause }| Error::Input(format!("{name}:{line}: {cause}"));
    let scrambles = scr::read(text).map_err(&error)?;
    if scrambles.count() == 0 {
        refuse!("{file_name} has no Scramble or ScrambleAlg");
    }
    let puzzle = puzzle.quotient.as_ref().map_or(&puzzle, |quotient| &quotient.whole).clone();
    let count = scrambles.count();
    let define = move |at: usize| {
        let scramble = &scrambles.get(at);
        let definition = define(&puzzle, scramble, given.clone(), open).map_err(&error)?;
        let title = match &*scramble.name {
            "" => format!("line {}", scramble.line),
            name => escape_controls(&name.chars().take(TITLE_CHARACTERS).collect::<String>()),
        };
        Ok(Definition { level: Some(at as u32 + 1), title: Some(title), ..definition })
    };
    Ok(Levels { count, define: Box::new(define) })
}

fn define(
    puzzle: &OpenPuzzle,
    scramble: &Scramble,
    mut given: Definition,
    open: Open,
) -> Result<Definition, Fault> {
    let (model, line) = (puzzle.file_model(), scramble.line);
    if !scramble.has_end {
        return Err("this scramble has no End").at(line);
    }
    apply_settings(puzzle, &scramble.settings, &mut given).map_err(|fault| Fault {
        cause: format!("{} (it applies to the scramble on line {line})", fault.cause),
        ..fault
    })?;
    let opened = match &*scramble.keyword {
        "scramblealg" => open(given).and_then(|solved| {
            open(solved.notation().after(solved.definition().clone(), &scramble.body)?)
        }),
        "randomscramble" => {
            return Err("RandomScramble names no position; give a Scramble or a ScrambleAlg")
                .at(line);
        }
        "cpos" => return Err("Strata does not read twsearch's compact positions").at(line),
        _ if puzzle.is_built_in_twisty() => {
            return Err(format!(
                "this scramble numbers the pieces as its own definition file does; give that file \
                 in place of {}, or use ScrambleAlg",
                puzzle.definition.name
            ))
            .at(line);
        }
        keyword => {
            let position = Position::read(model, scramble, u32::from(keyword == "scramble"))?;
            notation::check(model, &position.state).at(line)?;
            given.starts = vec![notation::write(model, &position.state)];
            if position.has_wildcards() {
                if !given.goals.is_empty() {
                    return Err("a scramble with ? has its own goals, so `goal()` does not apply")
                        .at(line);
                }
                let goals = position.goals(model).at(line)?;
                given.goals = goals.iter().map(|goal| notation::write(model, goal)).collect();
            }
            open(given)
        }
    };
    opened.map(|opened| opened.definition().clone()).map_err(|error| error.to_string()).at(line)
}

fn apply_settings(
    puzzle: &OpenPuzzle,
    settings: &Settings,
    given: &mut Definition,
) -> Result<(), Fault> {
    if let Some((line, depth @ ..UNLIMITED_DEPTH)) = settings.max_depth {
        return Err(format!(
            "Strata cannot apply MaxDepth {depth}, since it searches until it has a shortest \
             solution; remove this line"
        ))
        .at(line);
    }
    given.slack = settings.slack.map(|(_, slack)| slack).filter(|&slack| slack > 0);
    if let Some((line, metric)) = settings.metric {
        if let Some(other) = &given.metric
            && choose("`metric()`", Some(other), &[metric]).is_err()
        {
            return Err(format!(
                "this line asks for the metric {metric}, and `metric()` for {other}"
            ))
            .at(line);
        }
        given.metric = Some(metric.into());
    }
    let mut generators = puzzle.notation.chosen.clone();
    for limit in settings.move_limits.iter() {
        let (Some(name), 0) = (limit.name.strip_suffix('*'), limit.most) else {
            return Err("Strata can apply only a limit that removes a move with all its powers, \
                        such as `F* 0`")
            .at(limit.line);
        };
        let [removed] = puzzle.notation.vocabulary.read(name).at(limit.line)?[..] else {
            return Err(format!("{name:?} is not a single move")).at(limit.line);
        };
        generators.retain(|&turn| {
            let mut parts = puzzle.notation.vocabulary.entry(turn).sequence.iter().chain([&turn]);
            parts.all(|part| part.named != removed.named)
        });
        if generators.is_empty() {
            return Err("the limits leave no move").at(limit.line);
        }
        given.moves = metric::write_generators(&puzzle.notation.vocabulary, &generators);
    }
    Ok(())
}

/// A scramble that lists its pieces. A `?` marks a slot whose final piece or twist does not matter.
struct Position {
    state: State,
    any_piece: Vec<bool>,
    any_twist: Vec<bool>,
}

/// Splits `?3` into `true` and 3. A bare `?` has no number.
fn entry(word: &str) -> Result<(bool, Option<u32>), String> {
    match word.strip_prefix('?') {
        Some("") => Ok((true, None)),
        Some(hint) => Ok((true, Some(number(hint)?))),
        None => Ok((false, Some(number(word)?))),
    }
}

impl Position {
    /// The scramble counts pieces from `origin`. A set that it leaves out is solved.
    fn read(model: &Model, scramble: &Scramble, origin: u32) -> Result<Self, Fault> {
        let text = format!("{}End", scramble.body);
        let mut lines = blocks::lines(&text, scramble.line + 1);
        let unmarked = vec![false; model.slots()];
        let mut this =
            Self { state: model.solved.clone(), any_piece: unmarked.clone(), any_twist: unmarked };
        for section in blocks::sections(model, &mut lines, scramble.line, blocks::Dialect::Ksolve)?
        {
            this.read_pieces(model, &section, origin).at(section.pieces.0)?;
            if let Some((line, words)) = &section.twists {
                this.read_twists(model, section.set, words).at(*line)?;
            }
        }
        Ok(this)
    }

    fn read_pieces(&mut self, model: &Model, section: &Section, origin: u32) -> Result<(), String> {
        let (set, first_label) = (&model.sets[section.set], model.first_label());
        let solved_kind = |slot: usize| model.split(model.solved[slot]).0;
        let mut unlisted: Vec<usize> = set.slots.clone().map(solved_kind).collect();
        let mut unknown = Vec::new();
        for (slot, word) in set.slots.clone().zip(&section.pieces.1) {
            let (is_wild, piece) = entry(word)?;
            self.any_piece[slot] = is_wild;
            let Some(piece) = piece else {
                unknown.push(slot);
                continue;
            };
            let label = piece.saturating_add(first_label).checked_sub(origin);
            let kind = label.and_then(|label| model.kind(section.set, label));
            let kind = kind.ok_or(format!("{} has no piece {piece}", set.name))?;
            let Some(at) = unlisted.iter().position(|&other| other == kind) else {
                return Err(format!("piece {piece} of {} is there too often", set.name));
            };
            unlisted.remove(at);
            self.state[slot] = model.kinds[kind].first;
        }
        // The pieces behind a bare `?` can be put in any order if no rule and no goal needs them.
        for (slot, kind) in unknown.into_iter().zip(unlisted) {
            let is_needed = |slot: usize| !self.any_piece[slot] && solved_kind(slot) == kind;
            if model.is_restricted() || set.slots.clone().any(is_needed) {
                return Err(format!(
                    "it matters where piece {} of {} is; write its number after the ?",
                    model.kinds[kind].label + origin - first_label,
                    set.name
                ));
            }
            self.state[slot] = model.kinds[kind].first;
        }
        Ok(())
    }

    fn read_twists(&mut self, model: &Model, set: usize, words: &[&str]) -> Result<(), String> {
        let set = &model.sets[set];
        for (slot, word) in set.slots.clone().zip(words) {
            let (is_wild, twist) = entry(word)?;
            let twist = twist.unwrap_or(0);
            if twist >= set.twists.into() {
                return Err(format!("an orientation is from 0 to {}, not {twist}", set.twists - 1));
            }
            // twsearch writes `?` wherever a piece stands whose twist the puzzle itself ignores.
            let shows_twist = model.kinds[model.split(self.state[slot]).0].twists > 1;
            self.any_twist[slot] = is_wild && shows_twist;
            self.state[slot] = model.twisted(self.state[slot], twist as u16);
        }
        Ok(())
    }

    fn has_wildcards(&self) -> bool {
        self.any_piece.contains(&true) || self.any_twist.contains(&true)
    }

    /// Every legal state that agrees with the solved state wherever there is no `?`.
    fn goals(&self, model: &Model) -> Result<Vec<State>, String> {
        let mut goals = vec![model.solved.clone()];
        // Decides one slot at a time, by exchanging its piece with that of a later free slot.
        for slot in (0..model.slots()).filter(|&slot| self.any_piece[slot] || self.any_twist[slot])
        {
            let later = slot + 1..model.set_of(slot).slots.end;
            let partners = later.filter(|&other| self.any_piece[slot] && self.any_piece[other]);
            let partners: Vec<usize> = [slot].into_iter().chain(partners).collect();
            let mut next = Vec::new();
            for goal in &goals {
                let mut tried = Vec::new();
                for &partner in &partners {
                    let kind = model.split(goal[partner]).0;
                    if tried.contains(&kind) {
                        continue;
                    }
                    tried.push(kind);
                    let (kind, solved) = (&model.kinds[kind], model.split(model.solved[slot]).1);
                    let twists =
                        if self.any_twist[slot] { 0..kind.twists } else { solved..solved + 1 };
                    for twist in twists {
                        let mut goal = goal.clone();
                        goal[partner] = goal[slot];
                        goal[slot] = model.twisted(kind.first, twist);
                        next.push(goal);
                    }
                    if next.len() > MAX_GOALS {
                        return Err(format!("the ? wildcards allow more than {MAX_GOALS} goals"));
                    }
                }
            }
            goals = next;
        }
        goals.retain(|goal| model.illegal_slot(goal).is_none());
        Ok(goals)
    }
}
