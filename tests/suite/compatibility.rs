//! What release 0.1.0 stored still opens, and a program written against it still works.
//!
//! That release made the files of `tests/data/release-0.1.0`. Never make them anew, and never adapt
//! the program here to a later interface.

use std::fs;
use std::path::Path;

use crate::common::*;

/// A folder with the release's files, of which the large ones are kept compressed.
fn release_files() -> Sandbox {
    fn decompress(path: &Path) {
        if path.is_dir() {
            fs::read_dir(path).unwrap().for_each(|entry| decompress(&entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "zst") {
            let contents = zstd::decode_all(&fs::read(path).unwrap()[..]).unwrap();
            fs::write(path.with_extension(""), contents).unwrap();
            fs::remove_file(path).unwrap();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.copy("release-0.1.0", ".");
    decompress(&sandbox.path(""));
    sandbox
}

fn resumed(sandbox: &Sandbox, command: &str) -> serde_json::Value {
    let (mut results, outcome) = sandbox.json_lines(command);
    assert!(outcome.status == 0 && outcome.stderr.contains("resuming after"), "{}", outcome.stderr);
    results.remove(0)
}

#[test]
fn slow_its_stopped_runs_resume() {
    let sandbox = release_files();
    for (run, puzzle) in
        [("dense-in-memory", "tiles:3x3"), ("dense-in-files", "pancake:11"), ("sorted", "cube2")]
    {
        assert_eq!(sandbox.json(&format!("verify {run}"))["intact"], true);
        let result = resumed(&sandbox, &format!("resume {run} --checkpoint-every 1h"));
        assert_eq!(layers(&result), published(puzzle));
    }
}

#[test]
fn the_same_commands_find_its_runs() {
    let sandbox = release_files();
    assert_eq!(layers(&resumed(&sandbox, "count tiles:2x4")), published("tiles:2x4"));
    assert!(sandbox.list("default-runs").is_empty());
    let solve = "solve cube3 --after 'R U F D L B R2 U2' --run bidirectional";
    assert_eq!(resumed(&sandbox, solve)["length"], 8);
}

#[test]
fn its_run_of_a_misread_file_is_shown_with_a_warning_and_not_continued() {
    let sandbox = release_files();
    sandbox.refuses(2, "resume misread --max-depth 9", "read p.g as another puzzle");
    let (tables, outcome) = sandbox.json_lines("export misread");
    assert!(layers(&tables[0]) == [1, 2] && outcome.stderr.contains("read p.g as another puzzle"));
}

#[test]
fn its_distances_its_certificate_and_its_cached_table_open() {
    let sandbox = release_files();
    assert_eq!(sandbox.json("solve tiles:2x3 --after ULL --run distances")["moves"], "RRD");
    assert_eq!(
        layers(&resumed(&sandbox, "resume distances --max-depth 99")),
        published("tiles:2x3")
    );
    assert_eq!(sandbox.json("check proof.cert")["bound"], 6);
    let mut prove = sandbox.command("prove tiles:2x2 --start=-3/21 --bound 6 --heuristic patterns");
    let outcome = finish(prove.env("STRATA_CACHE", "cache"));
    assert!(outcome.status == 0 && !outcome.stderr.contains("building"), "{}", outcome.stderr);
}

/// Uses every public item of the release.
mod program {
    use std::time::Duration;

    use strata::rank::*;
    use strata::*;

    struct Lamps(u32);

    impl Puzzle for Lamps {
        type State = u64;

        fn name(&self) -> String {
            format!("{} lamps", self.0)
        }
        fn starts(&self) -> Vec<u64> {
            vec![0]
        }
        fn successors(&self, lit: u64, out: &mut Vec<u64>) {
            out.extend((0..self.0).map(|lamp| lit ^ 1 << lamp));
        }
    }

    struct Ring;

    impl Puzzle for Ring {
        type State = u64;

        fn name(&self) -> String {
            "ring".into()
        }
        fn starts(&self) -> Vec<u64> {
            vec![0]
        }
        fn successors(&self, at: u64, out: &mut Vec<u64>) {
            out.extend([(at + 1) % 6, (at + 5) % 6]);
        }
        fn graph(&self) -> Graph {
            [Graph::Directed, Graph::Reversible, Graph::Bipartite][2]
        }
        fn ranks(&self) -> Option<u64> {
            Some(6)
        }
        fn describe(&self, at: u64) -> String {
            format!("at {at}")
        }
    }

    fn is_state<S: State>() {}
    fn is_error<E: std::error::Error + Send + Sync + 'static>() {}
    fn is_shared<T: Send + Sync>() {}
    fn is_value<T: Copy + Eq + std::fmt::Debug>() {}

    fn configured(count: Count, folder: &std::path::Path) -> Count {
        let count = count.max_depth(9).directory(folder).memory(16 << 20).threads(2);
        count.checkpoint_every(Duration::from_secs(60)).show_progress()
    }

    #[test]
    fn a_count_has_all_its_options_and_results() {
        let _ = [
            is_state::<u64>,
            is_state::<u128>,
            is_state::<[u64; 4]>,
            is_state::<[u64; 8]>,
            is_state::<[u64; 32]>,
        ];
        let _ = [is_error::<Error>, is_shared::<Table>, is_shared::<Count>];
        let _ = [is_value::<Engine>, is_value::<Format>, is_value::<Graph>];
        assert_eq!(serde_json::to_string(&Engine::Dense).unwrap(), "\"dense\"");
        for engine in [Engine::Dense, Engine::Sorted] {
            let folder = tempfile::tempdir().unwrap();
            let result: Result<Table, Error> =
                configured(Count::new(Ring).engine(engine), folder.path()).run();
            let table = result.unwrap();
            let (layers, antipodes): (&[u64], &[String]) = (table.layers(), table.antipodes());
            assert!(layers == [1, 2, 2, 1] && antipodes == ["at 3"]);
            assert!(table.is_complete() && table.states() == 6u64);
            for (format, part) in [
                (Format::Table, "6 states, radius 3."),
                (Format::Csv, "depth,states\n0,1\n"),
                (Format::Json, "\"layers\":[1,2,2,1]"),
                (Format::Bfile, "2 2\n3 1\n"),
                (Format::Markdown, "| 3 | 1 |"),
                (Format::Latex, "3 & 1"),
                (Format::Svg, "<svg"),
                (Format::Html, "<h1>ring</h1>"),
            ] {
                assert!(table.export(format).contains(part), "{format:?}");
            }
        }
    }

    #[test]
    fn its_run_goes_deeper() {
        let sandbox = super::release_files();
        let table = Count::new(Lamps(10)).directory(sandbox.path("library")).run().unwrap();
        assert_eq!(table.layers(), [1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1]);
        let log = std::fs::read_to_string(sandbox.path("library/log.txt")).unwrap();
        assert!(log.contains("resuming after depth 3"));
    }

    fn first_object<E: Encoder>(encoder: &E, zero: E::Index) -> Vec<usize> {
        let mut object = vec![0; encoder.width()];
        encoder.unrank(zero, &mut object).unwrap();
        assert_eq!(encoder.rank(&object).unwrap().to_string(), "0");
        object
    }

    fn count_of<I: Index>(encoder: impl Encoder<Index = I> + Clone + std::fmt::Debug) -> String {
        encoder.count().to_string()
    }

    #[test]
    fn the_encoders_are_all_there() {
        assert_eq!(count_of(Permutations::<u32>::new(4).unwrap()), "24");
        assert_eq!(count_of(Permutations::<u128>::with_parity(4, Parity::Even).unwrap()), "12");
        assert_eq!(count_of(Combinations::<u64>::new(5, 2).unwrap()), "10");
        assert_eq!(count_of(Multisets::<u64>::new(&[2, 1]).unwrap()), "3");
        let digits: MixedRadix = MixedRadix::new(&[2, 3]).unwrap();
        assert_eq!(first_object(&digits, 0), [0, 0]);

        let odd: Permutations = Permutations::with_parity(3, Parity::Odd).unwrap();
        assert_eq!(odd.rank(&[0, 1, 2]), Err(RankError::Parity));
        assert!(matches!(odd.rank(&[0]), Err(RankError::Length { .. })));
        assert!(matches!(odd.rank(&[0, 0, 1]), Err(RankError::Element { .. })));
        assert!(matches!(odd.unrank(3, &mut [0; 3]), Err(RankError::Rank { .. })));
        assert!(matches!(Permutations::<u64>::new(21), Err(RankError::Overflow { .. })));
        assert!(matches!(
            Combinations::<u64>::new(MAX_ELEMENTS + 1, 1),
            Err(RankError::TooManyElements)
        ));
    }
}
