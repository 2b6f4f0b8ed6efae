//! Finds a shortest solution in the cheapest way there is: by theory, by look-up, or by a run.

use std::path::Path;
use std::time::Instant;

use super::{
    Distances, EngineKind, Job, Method, Order, Question, Run, VERSION, banner, certificate,
};
use crate::check::{self, Means};
use crate::engine::End;
use crate::error::{Error, Result, refuse};
use crate::machine::usage::Usage;
use crate::puzzles::{Definition, Puzzle};
use crate::report::{Making, Outcome};
use crate::space::Solution;

/// The outcome, and the run that found it if one was needed.
pub fn solve(
    order: &Order,
    puzzle: &dyn Puzzle,
    say: &dyn Fn(&str),
) -> Result<(Outcome, Option<Run>)> {
    if order.engine == Some(EngineKind::Dense) {
        refuse!("the dense engine only counts, and cannot solve; leave --engine out");
    }
    puzzle.check_can_solve()?;
    if let Some(reason) = puzzle.obstacle() {
        banner::input_lines(&order.job, puzzle).iter().for_each(|line| say(line));
        return Ok((Outcome::Unsolvable(reason), None));
    }
    if let Some(path) = order.path.as_deref().filter(|path| Distances::are_in(path)) {
        return Ok((look_up(order, puzzle, path)?, None));
    }
    let run = Run::complete(order, puzzle)?;
    let outcome = match run.report.table.end.clone() {
        Some(End::Solved(solution)) => Outcome::Solved(solution),
        None => Outcome::GivenUp { lower_bound: run.report.table.lower_bound() },
        Some(End::Exhausted) => Outcome::Unsolvable(
            "A complete search, which left out only what is provably useless, found no way from the start to a goal.".into(),
        ),
    };
    Ok((outcome, Some(run)))
}

/// How a solution came about: by its `run`, or else since it `began`.
pub fn making(order: &Order, run: Option<&Run>, began: Instant) -> Making {
    let alone = || {
        let usage = Usage { seconds: began.elapsed().as_secs_f64(), ..Usage::of_process() };
        Making { commands: order.after(Vec::new()), version: VERSION.into(), usage }
    };
    run.map_or_else(alone, |run| run.report.making.clone())
}

/// Writes the certificate of an `outcome`, by a proof whose run lies within that of `order`.
pub fn certify(
    order: &Order,
    outcome: &Outcome,
    method: Option<Method>,
    path: &Path,
    say: &dyn Fn(&str),
) -> Result<()> {
    let mut definition = Definition { certified: true, ..order.job.puzzle.clone() };
    if method != Some(Method::IterativeDeepening) {
        definition.heuristic = None;
    }
    let puzzle = definition.open()?;
    let solution =
        if let Outcome::Solved(solution) = outcome { Some(solution.clone()) } else { None };
    let bound = solution.as_ref().map_or(u32::MAX, |solution| solution.length);
    let job = Job { solution, ..Job::new(&*puzzle, Question::Prove(bound))? };
    if job.solution.is_none() {
        // The checker knows some invariants, and no layers are needed if one of them applies.
        let draft = certificate::write(path, &job, &*puzzle, None, None)?;
        if check::check(draft.path(), Means { memory: 0, threads: 1, say: &|_| {} }).is_ok() {
            draft.publish()?;
            say(&format!("the certificate is {}", path.display()));
            return Ok(());
        }
    }
    let path = order.path.as_ref().filter(|_| !order.leftover).map(|path| path.join("proof"));
    let proof =
        Order { job, path, leftover: false, engine: None, give_up_after: None, ..order.clone() };
    match Run::complete(&proof, &*puzzle)?.close()?.refutation() {
        None => Ok(()),
        Some(_) => Err(Error::Inconsistent("the proof has found a better solution".into())),
    }
}

/// Replays a solution by the puzzle's plain rules.
pub(super) fn check(puzzle: &dyn Puzzle, solution: &Solution) -> Result<()> {
    match puzzle.replay(&solution.start, &solution.moves) {
        Ok(replay) if replay.solved && replay.length == solution.length => Ok(()),
        _ => Err(Error::Inconsistent("the solution found does not replay".into())),
    }
}

/// The distances from a run's starts are those to them, where moves can be undone.
fn look_up(order: &Order, puzzle: &dyn Puzzle, path: &Path) -> Result<Outcome> {
    if order.insists_on_heuristic {
        refuse!("--heuristic does not apply to a look-up in {}", path.display());
    }
    let (distances, wanted) = (Distances::open(path)?, puzzle.definition());
    let mut needed = distances.job().clone();
    needed.puzzle = wanted.clone();
    let stored = &distances.job().puzzle;
    (needed.puzzle.starts, needed.puzzle.goals) = (wanted.goals.clone(), stored.goals.clone());
    (needed.puzzle.symmetry, needed.puzzle.heuristic) = (stored.symmetry, stored.heuristic.clone());
    (needed.puzzle.level, needed.puzzle.title) = (stored.level, stored.title.clone());
    if let Some(difference) = needed.difference(distances.job()) {
        let difference = if difference == "start" { "goal" } else { difference };
        refuse!("{} holds the distances for another {difference}", path.display());
    }
    match distances.way_home(&wanted.starts, order.settings.resources())? {
        Some(solution) => check(puzzle, &solution).map(|()| Outcome::Solved(solution)),
        None if distances.table().end.is_some() => Ok(Outcome::Unsolvable(
            "The run holds every state that leads to the goal, and the start is not among them."
                .into(),
        )),
        None => {
            let depth = distances.table().layers.len() - 1;
            refuse!(
                "the start is more than {depth} moves from the goal, where {} ends; take that run deeper",
                path.display()
            )
        }
    }
}
