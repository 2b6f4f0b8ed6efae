//! Whole jobs on a disk that fails at every call in turn.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use strata_core::error::Result;
use strata_core::layer_table::{End, LayerTable};
use strata_core::machine::Tuning;
use strata_kit::{Definition, Encoding, Instance};
use strata_run::*;
use strata_store::fake;

use crate::catalogue::{self, CATALOGUE};

fn definition(name: &str) -> Definition {
    Definition { name: name.into(), symmetry: true, ..Definition::default() }
}

/// A kept run that commits at every chance.
fn request(
    puzzle: &Arc<dyn Instance>,
    task: Task,
    engine: Option<Engine>,
    max_depth: Option<u32>,
    path: &Path,
) -> Request {
    let checkpoint_every = Some(Duration::ZERO);
    Request {
        engine,
        settings: Settings {
            max_depth,
            memory: Some(16 << 20),
            disk: None,
            threads: Some(1),
            checkpoint_every,
        },
        path: Some(path.to_owned()),
        tuning: &Tuning::TINY,
        ..Request::new(Job::new(&**puzzle, task).unwrap(), Arc::clone(puzzle), CATALOGUE)
    }
}

fn open(given: Definition) -> Arc<dyn Instance> {
    catalogue::open(given).unwrap().into()
}

fn table(request: &Request) -> Result<LayerTable> {
    let (report, run) = complete(request)?;
    run.close().map(|()| report.table)
}

/// Injects a fault at every disk call of a job, with the tiny and the default tuning. `in_files`
/// says whether the first session keeps its bit arrays in files. Later sessions choose that at
/// random, as well as their threads and whether they commit at every chance.
fn sweep(
    given: Definition,
    task: Task,
    engine: Option<Engine>,
    depth: Option<u32>,
    in_files: bool,
    check: impl Fn(&LayerTable),
) {
    sweep_job(
        given,
        task,
        engine,
        depth,
        in_files,
        |_| {},
        |table, _| {
            check(table);
            Ok(())
        },
    );
}

/// The same for a job with other `options`. `check` also gets the directory.
fn sweep_job(
    given: Definition,
    task: Task,
    engine: Option<Engine>,
    depth: Option<u32>,
    in_files: bool,
    options: fn(&mut Job),
    check: impl Fn(&LayerTable, &Path) -> Result<()>,
) {
    let puzzle = open(given);
    for tuning in [&Tuning::TINY, &Tuning::DEFAULT] {
        let request = |path: &Path| {
            let mut request = Request { tuning, ..request(&puzzle, task, engine, depth, path) };
            options(&mut request.job);
            request
        };
        let unconstrained = request(Path::new("."));
        let planner =
            Planner::new(&unconstrained, engine, Path::new("."), unconstrained.resources())
                .unwrap();
        let plan = planner.build(planner.estimate().unwrap()).unwrap();
        let tuning_to_page =
            if tuning.reader_bytes == 0 { &Tuning::TINY_PAGED } else { &Tuning::PAGED };
        let calls = fake::sweep(1, |path, random| {
            let (mut request, is_first) = (request(path), !path.exists());
            if plan.dense.is_some() && if is_first { in_files } else { random.bool() } {
                request.tuning = tuning_to_page;
            }
            request.settings.threads = Some(if is_first { 1 } else { random.usize(1..3) });
            if !is_first && random.bool() {
                request.settings.checkpoint_every = None;
            }
            // A run that is deleted at its end must leave a folder in which the job can run again.
            // Its first manifest is not synced, and may be torn.
            request.leftover = task == Task::Solve;
            if !request.leftover && !fake::has_fault(path) && path.join("manifest.json").exists() {
                assert_eq!(verify(path, CATALOGUE)?.damaged, []);
            }
            check(&table(&request)?, path)
        });
        assert!(calls > 50, "{calls}");
    }
}

fn sweep_count(given: Definition, engine: Engine, in_files: bool, layers: &[u64]) {
    let depth = Some(layers.len() as u32 - 1);
    sweep(given, Task::Count, Some(engine), depth, in_files, |table| {
        assert_eq!(table.layers, layers);
        assert_eq!(table.deepest.len() as u64, layers[layers.len() - 1]);
    });
}

fn published(puzzle: &str, layers: usize) -> Vec<u64> {
    let mut rows = include_str!("../tests/data/layers.tsv").lines().map(|row| row.split('\t'));
    let row = rows.find(|row| row.clone().next() == Some(puzzle)).unwrap().next_back().unwrap();
    row.split(' ').take(layers).map(|layer| layer.parse().unwrap()).collect()
}

#[test]
fn slow_bipartite_rows() {
    for in_files in [false, true] {
        sweep_count(definition("tiles:2x3"), Engine::Dense, in_files, &published("tiles:2x3", 5));
    }
}

#[test]
fn slow_bipartite_rows_under_symmetry() {
    let given = definition("tiles:2x2");
    assert_eq!(open(given.clone()).symmetry().dense_symmetry_order(), 2);
    for in_files in [false, true] {
        sweep_count(given.clone(), Engine::Dense, in_files, &published("tiles:2x2", 5));
    }
}

#[test]
fn slow_two_bit_bfs_on_rows() {
    for in_files in [false, true] {
        sweep_count(definition("pancake:8"), Engine::Dense, in_files, &published("pancake:8", 4));
    }
}

#[test]
fn slow_single_layers_of_a_reversible_graph() {
    sweep_count(definition("lrx:8"), Engine::Dense, true, &published("lrx:8", 7));
}

#[test]
fn slow_rows_of_coordinates_under_symmetry() {
    let given = definition("hanoi:4x9");
    assert_eq!(open(given.clone()).symmetry().dense_symmetry_order(), 6);
    for in_files in [false, true] {
        // Until the ninth disc moves, the tenth might as well not be there.
        sweep_count(given.clone(), Engine::Dense, in_files, &published("hanoi:4x10", 4));
    }
}

#[test]
fn slow_ranks_without_rows() {
    let given = Definition { encoding: Encoding::Rotations, ..definition("hanoi:4x6") };
    for in_files in [false, true] {
        sweep_count(given.clone(), Engine::Dense, in_files, &published("hanoi:4x10", 4));
    }
}

#[test]
fn slow_distances() {
    // The three tiles go round in a cycle of twelve states. The stack is that after `f4 f6`.
    for (puzzle, in_files, far, depth, limit) in [
        ("tiles:2x2", false, "-3/21", 6, None),
        ("pancake:6", false, "6 5 1 2 3 4", 2, Some(3)),
        ("pancake:6", true, "6 5 1 2 3 4", 2, Some(4)),
    ] {
        let (engine, options) = (Some(Engine::Dense), |job: &mut Job| job.distances = true);
        sweep_job(
            definition(puzzle),
            Task::Count,
            engine,
            limit,
            in_files,
            options,
            |table, path| {
                let distances = Distances::open(path, None, CATALOGUE)?;
                assert_eq!(distances.depths_of_texts(&[far], 1)?, [Some(depth)]);
                // This checks the number of states.
                (0..table.layers.len())
                    .try_for_each(|depth| distances.layer_vectors(depth, 1, &mut |_| Ok(true)))
            },
        );
    }
}

#[test]
fn slow_a_count_of_solutions() {
    let given = Definition { goals: vec!["4 3 2 1".into()], ..definition("lrx:4") };
    let options = |job: &mut Job| job.count_solutions = true;
    sweep_job(given, Task::Solve, None, None, false, options, |table, _| {
        // OEIS A378834.
        assert_eq!(table.solutions.as_deref(), Some("2"));
        Ok(())
    });
}

/// Every session stops at its first checkpoint, with buffers that take many spills and merges.
#[test]
fn slow_a_count_of_solutions_resumes_at_every_pause() {
    // OEIS A378834, and the two ways round the cycle of the smallest board.
    for (name, start, requires_heuristic, solutions) in
        [("lrx:6", "6 5 4 3 2 1", false, "6"), ("tiles:2x2", "-3/21", true, "2")]
    {
        let puzzle = open(Definition { starts: vec![start.into()], ..definition(name) });
        let folder = tempfile::tempdir().unwrap();
        let session = || {
            let mut session = Request {
                requires_heuristic,
                ..request(&puzzle, Task::Solve, None, None, folder.path())
            };
            session.job.count_solutions = true;
            session.cancel.cancel();
            table(&session)
        };
        let mut stops = 0;
        let found = loop {
            match session() {
                Err(strata_core::error::Error::Stopped(_)) => stops += 1,
                result => break result.unwrap(),
            }
        };
        assert!(found.solutions.as_deref() == Some(solutions) && stops > 20, "{stops}");
    }
}

#[test]
fn slow_sorted_files() {
    sweep_count(definition("tiles:2x3"), Engine::Sorted, false, &published("tiles:2x3", 6));
}

/// The smallest disc goes round three pegs, and the second follows it. The layers are worked out by hand.
#[test]
fn slow_layers_by_cost() {
    for (moves, no_inverses, costs, layers) in [
        ("1-2,2-3", false, "1-2=0,2-3=2", &[2, 0, 2, 0, 2][..]),
        ("1-2,2-3,3-1", true, "1-2=0,2-3=3", &[2, 0, 0, 2, 2][..]),
    ] {
        let (moves, costs) = (vec![moves.into()], vec![costs.into()]);
        let given = Definition { moves, no_inverses, costs, ..definition("hanoi:3x2") };
        let depth = Some(layers.len() as u32 - 1);
        sweep(given, Task::Count, None, depth, false, |table| assert_eq!(table.layers, layers));
    }
}

#[test]
fn slow_a_cheapest_path() {
    let (moves, costs, goals) =
        (vec!["1-2,2-3".into()], vec!["1-2=0,2-3=2".into()], vec!["3 2".into()]);
    let given = Definition { moves, costs, goals, ..definition("hanoi:3x2") };
    sweep(given, Task::Solve, None, None, false, |table| {
        assert!(
            matches!(&table.end, Some(End::Solved(solution)) if solution.moves == "1-2 2-3 1-2")
        );
    });
}

#[test]
fn slow_bidirectional_bfs_in_a_default_run() {
    let given = Definition { text: Some("7#|#-@$-.#|#5-#|7#".into()), ..definition("level.xsb") };
    sweep(given, Task::Solve, None, None, false, |table| {
        assert!(matches!(&table.end, Some(End::Solved(solution)) if solution.moves == "RR"));
    });
}

#[test]
fn a_last_layer_that_was_only_being_counted_is_written_once_the_depth_is_raised() {
    let puzzle = open(Definition { symmetry: false, ..definition("tiles:3x3") });
    let folder = tempfile::tempdir().unwrap();
    let session = |depth| Request {
        leftover: true,
        ..request(&puzzle, Task::Count, Some(Engine::Sorted), Some(depth), folder.path())
    };
    let manifest =
        || std::fs::read_to_string(folder.path().join("manifest.json")).unwrap_or_default();
    // Each session takes one batch, and all but the first of the last layer are dropped.
    for _ in 0..3 {
        while {
            let session = session(20);
            session.cancel.cancel();
            assert!(table(&session).is_err());
            !manifest().contains("\"is_sampling\":true")
        } {}
    }
    assert_eq!(table(&session(23)).unwrap().layers, published("tiles:3x3", 24));
}

#[test]
fn slow_hardest_levels() {
    sweep(definition("sokoban"), Task::HardestLevels, None, Some(4), false, |table| {
        // OEIS A195667, and the polyominoes of A000105.
        assert!(table.hardest_levels.iter().map(|hardest| hardest.longest).eq([1, 2, 3, 5, 9]));
        assert_eq!(table.layers, [2, 5, 12, 35, 108]);
    });
}

#[test]
fn slow_a_full_disk_says_how_much_is_needed() {
    let puzzle = open(definition("tiles:2x3"));
    for (engine, need) in [(Engine::Dense, "the job needs up to"), (Engine::Sorted, "perhaps")] {
        let mut explained = 0;
        fake::sweep(2, |path, _| {
            let result = table(&request(&puzzle, Task::Count, Some(engine), Some(1), path));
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
