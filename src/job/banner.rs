//! The lines at the start of a job that show how its input was read.

use super::{Job, Question};
use crate::puzzles::{Puzzle, tame};
use crate::report::TRANSPOSITION_NOTE;

const MAX_STATES_SHOWN: usize = 3;
const MAX_LINE_CHARACTERS: usize = 400;

/// The starts, the goals and the generators.
pub fn input_lines(job: &Job, puzzle: &dyn Puzzle) -> Vec<String> {
    let mut lines = state_lines("start", &job.puzzle.starts);
    if matches!(job.question, Question::Solve | Question::Prove(_)) {
        lines.extend(state_lines("goal", &job.puzzle.goals));
        if job.puzzle.goals.is_empty() {
            lines.push("goal: as the level marks it".into());
        }
    }
    let generators = puzzle.generators();
    if !generators.is_empty() {
        let mut line = format!("generators ({}): {}", generators.len(), generators.join(", "));
        line = shortened(&line);
        line.extend(job.puzzle.metric.as_ref().map(|metric| format!("; metric {metric}")));
        line.extend(job.puzzle.no_inverses.then_some(", no inverses"));
        lines.push(line);
    }
    lines
}

pub fn symmetry_line(puzzle: &dyn Puzzle, order: usize) -> String {
    let line = format!("symmetry group of order {order}");
    if puzzle.counts_up_to_transposition() { format!("{line}. {TRANSPOSITION_NOTE}") } else { line }
}

fn state_lines(role: &str, states: &[String]) -> Vec<String> {
    let shown = states.iter().take(MAX_STATES_SHOWN);
    let mut lines: Vec<_> = shown.map(|state| shortened(&format!("{role}: {state}"))).collect();
    if states.len() > MAX_STATES_SHOWN {
        lines.push(format!("{role}: {} more", states.len() - MAX_STATES_SHOWN));
    }
    lines
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARACTERS) {
        Some((end, _)) => tame(&line[..end]) + "…",
        None => tame(line),
    }
}
