//! Whole jobs on a disk that fails at every call in turn.

use std::path::Path;
use std::time::Duration;

use super::*;
use crate::engine::End;
use crate::machine::stop::{Cause, Stop};
use crate::store::fake;

fn definition(name: &str) -> Definition {
    Definition { name: name.into(), symmetry: true, ..Definition::default() }
}

/// A kept run that commits at every chance.
fn order(job: Job, engine: Option<EngineKind>, max_depth: Option<u32>, path: &Path) -> Order {
    let checkpoint_every = Some(Duration::ZERO);
    let settings =
        Settings { max_depth, memory: Some(16 << 20), threads: Some(1), checkpoint_every };
    Order { engine, settings, path: Some(path.to_owned()), ..Order::new(job, &Stop::default()) }
}

/// Sweeps a job. `in_files` says whether the first sitting keeps bit arrays in files; later ones toss
/// a coin for that, for their threads, and for whether they commit at every chance.
fn sweep(
    given: Definition,
    question: Question,
    engine: Option<EngineKind>,
    depth: Option<u32>,
    in_files: bool,
    check: impl Fn(&Table),
) {
    let puzzle = given.open().unwrap();
    let job = Job::new(&*puzzle, question).unwrap();
    let roomy = Resources::new(Some(16 << 20), Some(1));
    let planner = Planner {
        puzzle: &*puzzle,
        job: &job,
        engine,
        max_depth: depth,
        resources: roomy,
        disk: u64::MAX,
    };
    let plan = planner.build(planner.estimate().unwrap()).unwrap();
    let calls = fake::sweep(1, |path, random| {
        let mut order = order(job.clone(), engine, depth, path);
        let is_first = !path.exists();
        if plan.dense.is_some() && if is_first { in_files } else { random.bool() } {
            order.settings.memory = Some(plan.memory_bytes - 1);
        }
        order.settings.threads = Some(if is_first { 1 } else { random.usize(1..3) });
        if !is_first && random.bool() {
            order.settings.checkpoint_every = None;
        }
        // A run that is deleted at its end must leave a folder in which the job can run again.
        order.leftover = question == Question::Solve;
        // Its first manifest is not synced, and may be torn.
        if !order.leftover && !fake::has_fault(path) && path.join("manifest.json").exists() {
            assert_eq!(Verdict::of(path)?.damaged, [].into());
        }
        check(&Run::complete(&order, &*puzzle)?.close()?.table);
        Ok(())
    });
    assert!(calls > 50, "{calls}");
}

fn sweep_count(given: Definition, engine: EngineKind, in_files: bool, layers: &[u64]) {
    let depth = Some(layers.len() as u32 - 1);
    sweep(given, Question::Count, Some(engine), depth, in_files, |table| {
        assert_eq!(table.layers, layers);
        assert_eq!(table.deepest.len() as u64, layers[layers.len() - 1]);
    });
}

fn published(puzzle: &str, layers: usize) -> Vec<u64> {
    let mut rows = include_str!("../../tests/data/layers.tsv").lines().map(|row| row.split('\t'));
    let row = rows.find(|row| row.clone().next() == Some(puzzle)).unwrap().next_back().unwrap();
    row.split(' ').take(layers).map(|layer| layer.parse().unwrap()).collect()
}

#[test]
fn bipartite_rows() {
    for in_files in [false, true] {
        sweep_count(
            definition("tiles:2x3"),
            EngineKind::Dense,
            in_files,
            &published("tiles:2x3", 5),
        );
    }
}

#[test]
fn rows_of_two_bits_a_state() {
    for in_files in [false, true] {
        sweep_count(
            definition("pancake:8"),
            EngineKind::Dense,
            in_files,
            &published("pancake:8", 4),
        );
    }
}

#[test]
fn ranks_without_rows() {
    for in_files in [false, true] {
        // Until the sixth disc moves, the others might as well not be there.
        sweep_count(
            definition("hanoi:4x6"),
            EngineKind::Dense,
            in_files,
            &published("hanoi:4x10", 4),
        );
    }
}

#[test]
fn sorted_files() {
    sweep_count(definition("tiles:2x3"), EngineKind::Sorted, false, &published("tiles:2x3", 6));
}

#[test]
fn a_search_from_both_ends_in_a_default_run() {
    let given = Definition { text: Some("7#|#-@$-.#|#5-#|7#".into()), ..definition("level.xsb") };
    sweep(given, Question::Solve, None, None, false, |table| {
        assert!(matches!(&table.end, Some(End::Solved(solution)) if solution.moves == "RR"));
    });
}

#[test]
fn a_last_layer_that_was_only_being_counted_is_written_once_the_depth_is_raised() {
    let puzzle = Definition { symmetry: false, ..definition("tiles:3x3") }.open().unwrap();
    let (job, folder) =
        (Job::new(&*puzzle, Question::Count).unwrap(), tempfile::tempdir().unwrap());
    let order = |depth| Order {
        leftover: true,
        ..order(job.clone(), Some(EngineKind::Sorted), Some(depth), folder.path())
    };
    let manifest =
        || std::fs::read_to_string(folder.path().join("manifest.json")).unwrap_or_default();
    // Each sitting takes one batch, and all but the first of the last layer are dropped.
    for _ in 0..3 {
        while {
            let order = order(20);
            order.stop.request(Cause::Interrupt);
            assert!(Run::complete(&order, &*puzzle).is_err());
            !manifest().contains("\"is_sampling\":true")
        } {}
    }
    assert_eq!(
        Run::complete(&order(23), &*puzzle).unwrap().report.table.layers,
        published("tiles:3x3", 24)
    );
}

#[test]
fn records() {
    sweep(definition("sokoban"), Question::Records, None, Some(4), false, |table| {
        // OEIS A195667, and the polyominoes of A000105.
        assert!(table.records.iter().map(|record| record.longest).eq([1, 2, 3, 5, 9]));
        assert_eq!(table.layers, [2, 5, 12, 35, 108]);
    });
}

#[test]
fn a_full_disk_says_how_much_is_needed() {
    let puzzle = definition("tiles:2x3").open().unwrap();
    let job = Job::new(&*puzzle, Question::Count).unwrap();
    for (engine, need) in
        [(EngineKind::Dense, "the job needs up to"), (EngineKind::Sorted, "perhaps")]
    {
        let mut explained = 0;
        fake::sweep(2, |path, _| {
            let result = Run::complete(&order(job.clone(), Some(engine), Some(1), path), &*puzzle);
            result.map(drop).inspect_err(|error| {
                let message = error.to_string();
                if message.contains("no storage space") && message.contains("write") {
                    assert!(
                        message.contains("has room for") && message.contains(need),
                        "{message}"
                    );
                    explained += 1;
                }
            })
        });
        assert!(explained > 0);
    }
}
