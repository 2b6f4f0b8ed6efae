//! The lines at the start of a job that show how its input was read.

use std::path::Path;
use std::time::Duration;

use indicatif::BinaryBytes;
use strata_core::machine::Resources;
use strata_core::machine::cpu::Isa;
use strata_core::text::escape_controls;
use strata_engines::search::Method;
use strata_kit::Encoding;
use strata_report::TRANSPOSITION_NOTE;

use super::job::{Engine, Task};
use super::request::Request;

const MAX_STATES_SHOWN: usize = 3;
const MAX_LINE_CHARACTERS: usize = 400;

/// What the job is, how its input was read, and how it will run. The first line begins with its title.
pub fn session_lines(
    request: &Request,
    path: &Path,
    engine: Option<Engine>,
    method: Option<Method>,
    resources: Resources,
) -> Vec<String> {
    let (job, Resources { memory, threads, processes, .. }) = (&request.job, resources);
    let mut lines = vec![format!(
        "{} in {}: {} engine, {threads} threads, {}, {} instructions",
        job.title(),
        path.display(),
        job.engine_name(engine, method),
        BinaryBytes(memory),
        Isa::best().name(),
    )];
    lines.extend((processes > 1).then(|| format!("all {processes} processes have joined")));
    if job.task != Task::HardestLevels {
        lines.extend(input_lines(request));
        let order = match method {
            Some(Method::Bidirectional | Method::DistanceTable) => 1,
            _ => job.symmetry_order(&*request.puzzle, engine),
        };
        let mut line = format!("symmetry group of order {order}");
        if job.puzzle.encoding == Encoding::Transposes && job.task != Task::Solve {
            line += &format!(". {TRANSPOSITION_NOTE}");
        }
        lines.push(line);
    }
    lines.extend(method.map(|method| format!("the method is {method}")));
    let heuristic = match method {
        Some(method) => request.solver_facts().heuristic_of(method),
        None => job.bound().and(job.puzzle.heuristic.as_deref()),
    };
    lines.extend(heuristic.map(|name| format!("the heuristic is `{name}`")));
    if let Some(left) = request.cancel.time_left() {
        let left = Duration::from_secs(left.as_secs_f64().round().max(1.0) as u64);
        lines.push(format!("the time limit is in {}", humantime::format_duration(left)));
    }
    lines
}

/// The starts, the goals and the generators.
pub fn input_lines(request: &Request) -> Vec<String> {
    let job = &request.job;
    let mut lines = state_lines("start", &job.puzzle.starts);
    if matches!(job.task, Task::Solve | Task::Prove(_)) || job.puzzle.to_goal {
        lines.extend(state_lines("goal", &job.puzzle.goals));
        if job.puzzle.goals.is_empty() {
            lines.push("goal: as the puzzle defines it".into());
        }
    }
    lines.extend(
        job.puzzle.any_orientation.then(|| "every rotation of a goal is a goal too".into()),
    );
    lines.extend(state_lines("matching", &job.puzzle.matching));
    for (role, list) in [
        ("costs", &job.puzzle.costs),
        ("left out", &job.puzzle.omit),
        ("subgroup", &job.puzzle.subgroup),
        ("free turns", &job.puzzle.adjust),
    ] {
        lines
            .extend((!list.is_empty()).then(|| shortened(&format!("{role}: {}", list.join(", ")))));
    }
    let generators = request.puzzle.notation().generators();
    if !generators.is_empty() {
        let mut line = format!("generators ({}): {}", generators.len(), generators.join(", "));
        line = shortened(&line);
        line.extend(job.puzzle.metric.as_ref().map(|metric| format!("; metric {metric}")));
        line.extend(job.puzzle.no_inverses.then_some(", no inverses"));
        lines.push(line);
    }
    lines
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
        Some((end, _)) => escape_controls(&line[..end]) + "…",
        None => escape_controls(line),
    }
}
