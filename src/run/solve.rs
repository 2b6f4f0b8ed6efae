//! Finds a shortest solution in the cheapest way there is: by theory, by look-up, or by a search.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::distances::Distances;
use super::job::{Engine, Job, Task};
use super::manifest::VERSION;
use super::request::Request;
use super::session::{Completed, complete};
use super::{banner, certificate};
use crate::bfs::End;
use crate::check::{self, CheckOptions};
use crate::error::{Error, Result, refuse};
use crate::machine::usage::Usage;
use crate::observer::Event;
use crate::puzzles::{self, Definition, Instance};
use crate::report::{Outcome, Provenance};
use crate::search::Method;

/// The outcome, its provenance, and the run that found it if a search was needed.
pub fn solve(request: &Request) -> Result<(Outcome, Provenance, Option<Completed>)> {
    let began = Instant::now();
    if let Some(outcome) = without_search(request)? {
        let usage = Usage { seconds: began.elapsed().as_secs_f64(), ..Usage::of_process() };
        let commands = request.commands_after(Vec::new());
        return Ok((outcome, Provenance { commands, version: VERSION.into(), usage }, None));
    }
    let (report, run) = complete(request)?;
    let outcome = match report.table.end {
        Some(End::Solved(solution)) => Outcome::Solved(solution),
        Some(End::Exhausted) => Outcome::Unsolvable(
            "A complete search, which left out only what is provably useless, found no path from the start to a goal.".into(),
        ),
        None => Outcome::GivenUp { lower_bound: report.table.lower_bound() },
    };
    Ok((outcome, report.provenance, Some(run)))
}

fn without_search(request: &Request) -> Result<Option<Outcome>> {
    if request.engine == Some(Engine::Dense) {
        refuse!("the dense engine only counts, and cannot solve; leave `engine()` out");
    }
    request.puzzle.solvability().check_can_solve()?;
    if let Some(reason) = request.puzzle.solvability().unsolvability_reason() {
        banner::input_lines(request).iter().for_each(|line| request.notify(Event::Message(line)));
        return Ok(Some(Outcome::Unsolvable(reason)));
    }
    let Some(path) = request.path.as_deref().filter(|path| Distances::are_in(path)) else {
        return Ok(None);
    };
    if request.requires_heuristic {
        refuse!("`heuristic()` does not apply to a look-up in {}", path.display());
    }
    Distances::open(path, None)?.solve(&*request.puzzle, request.resources()).map(Some)
}

/// Writes the certificate of an `outcome` by running a proof. If `request` has a directory of the
/// user's, the proof runs in a subdirectory of it.
pub fn certify(
    request: &Request,
    outcome: &Outcome,
    method: Option<Method>,
    path: &Path,
) -> Result<()> {
    let solution = match outcome {
        Outcome::Solved(solution) => Some(solution.clone()),
        Outcome::Unsolvable(_) => None,
        Outcome::GivenUp { .. } => return Ok(()),
    };
    let mut definition = Definition { certified: true, ..request.job.puzzle.clone() };
    if method != Some(Method::IterativeDeepening) {
        definition.heuristic = None;
    }
    let puzzle: Arc<dyn Instance> = puzzles::open(definition)?.into();
    let bound = solution.as_ref().map_or(u32::MAX, |solution| solution.length);
    let proof = Request {
        job: Job { solution, ..Job::new(&*puzzle, Task::Prove(bound))? },
        puzzle,
        path: request.path.as_ref().filter(|_| !request.leftover).map(|path| path.join("proof")),
        leftover: false,
        engine: None,
        give_up_after: None,
        ..request.clone()
    };
    if proof.job.solution.is_none() {
        // The checker knows some invariants, and no layers are needed if one of them applies.
        let draft = certificate::write(path, &proof, None, None)?;
        let means = CheckOptions { memory: 0, threads: 1, say: &|_| {}, is_cancelled: &|| false };
        if check::check(draft.path(), means).is_ok() {
            draft.publish()?;
            request.notify(Event::Message(&format!("the certificate is {}", path.display())));
            return Ok(());
        }
    }
    let (report, run) = complete(&proof)?;
    run.close()?;
    match report.refutation() {
        None => Ok(()),
        Some(_) => Err(Error::Inconsistent("the proof has found a better solution".into())),
    }
}
