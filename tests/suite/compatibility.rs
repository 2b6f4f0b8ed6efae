//! What releases 0.1.0 and 0.2.0 stored still opens, and a program that follows their manual still works.
//!
//! Those releases made the files of `tests/data/release-*`. Never make them anew.

use std::fs;
use std::path::Path;

use crate::common::*;

/// A folder with the release's files, of which the large ones are kept compressed.
fn files_of(release: &str) -> Sandbox {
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
    sandbox.copy(release, ".");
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
    let sandbox = files_of("release-0.1.0");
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
    let sandbox = files_of("release-0.1.0");
    assert_eq!(layers(&resumed(&sandbox, "count tiles:2x4")), published("tiles:2x4"));
    assert!(sandbox.list("default-runs").is_empty());
    let solve = "solve cube3 --after 'R U F D L B R2 U2' --run bidirectional";
    assert_eq!(resumed(&sandbox, solve)["length"], 8);
}

#[test]
fn its_run_of_a_misread_file_is_shown_with_a_warning_and_not_continued() {
    let sandbox = files_of("release-0.1.0");
    sandbox.refuses(2, "resume misread --max-depth 9", "read p.g as another puzzle");
    let (tables, outcome) = sandbox.json_lines("export misread");
    assert!(layers(&tables[0]) == [1, 2] && outcome.stderr.contains("read p.g as another puzzle"));
}

#[test]
fn slow_every_kind_of_checkpoint_of_the_second_release_resumes() {
    let sandbox = files_of("release-0.2.0");
    let run = |arguments: &str| {
        assert_eq!(
            sandbox.json(&format!("verify {}", arguments.split(' ').next().unwrap()))["intact"],
            true
        );
        sandbox.json(&format!("resume {arguments} --checkpoint-every 1h"))
    };
    // The lengths and counts are those that the release itself found.
    assert_eq!(run("ida-star")["length"], 11);
    assert_eq!(run("a-star")["length"], 22);
    assert_eq!(run("solutions")["solution_count"], "40");
    assert_eq!(layers(&run("distance-planes")), published("tiles:3x3"));
    assert_eq!(
        sandbox.json("solve tiles:3x3 --start 867/254/3-1 --run distance-planes")["length"],
        31
    );

    // This run names its table by the path that it had.
    let path = sandbox.path("to-table/manifest.json");
    let text = fs::read_to_string(&path).unwrap();
    let body = text[text.find("\"body\":").unwrap() + 7..text.len() - 1]
        .replace("/tmp/cube2-table", sandbox.path("cube2-table").to_str().unwrap());
    let checksum = crc32fast::hash(body.as_bytes());
    fs::write(path, format!(r#"{{"format":2,"crc32":{checksum},"body":{body}}}"#)).unwrap();
    let alone = sandbox.json("solve cube2 --after \"R U F' U2 R' F U R2 F' U R\"");
    assert_eq!(run("to-table")["length"], alone["length"]);
}

#[test]
fn slow_runs_of_the_second_release_keep_the_meaning_that_they_had() {
    let sandbox = files_of("release-0.2.0");
    // The figures are those that the release itself found.
    let group = &[1, 3, 6, 10, 16, 24, 29, 21, 6, 3, 1][..];
    for (run, depth, expected) in [
        ("skewb", 99, &published("skewb")[..]),
        ("pyraminx", 99, &published("pyraminx")),
        ("crystal", 9, &[1, 1, 3, 4, 9, 25, 72, 198, 535, 1443]),
        ("kpuzzle", 99, &[1, 4, 8, 11]),
        ("rush-hour", 9, &[1, 12, 63, 188, 375, 582, 827, 1157, 1415, 1455]),
        ("pegs", 99, &[1]),
        ("gap-subgroup", 99, group),
        ("gap-stabiliser", 99, group),
        ("slices", 4, &[1, 12, 60, 360, 1835]),
    ] {
        let result = sandbox.json(&format!("resume {run} --max-depth {depth}"));
        assert_eq!(layers(&result), expected, "{run}");
        assert_eq!(result["up_to_transposition"], run == "crystal");
        assert_eq!(layers(&sandbox.json(&format!("export {run}"))), expected, "{run}");
    }
    assert_eq!(sandbox.json("resume outside-coset --max-depth 9")["states"], 4);
    assert_eq!(sandbox.json("resume walled-exit --max-depth 9")["states"], 4);
    assert_eq!(sandbox.json("resume rotated-mask")["length"], 5);
    assert_eq!(sandbox.json("resume skewb-solve")["moves"], "R' B L' U R B' L U'");
    let proof = sandbox.json("resume crystal-proof");
    assert!(layers(&proof) == [1, 1, 2, 4, 5, 2] && proof["sets"] == 10 && proof["proved"] == true);
    let tables = |arguments| Vec::from_iter(sandbox.json_lines(arguments).0.iter().map(layers));
    assert_eq!(tables("count lrx:4..6 --run range"), tables("count lrx:4..6"));

    for format in ["table", "csv", "bfile", "markdown", "latex", "svg", "html"] {
        let outcome = sandbox.run(&format!("export crystal --format {format}"));
        assert!((outcome.stdout + &outcome.stderr).contains("transpose count as one"), "{format}");
    }
    // The same command now asks another question.
    sandbox.refuses(2, "count crystal --max-depth 9 --count-sets --run crystal", "earlier release");
    sandbox.refuses(2, "count skewb --engine sorted --run skewb", "choose another --run");
}

#[test]
fn runs_of_the_second_release_keep_their_encoding() {
    let sandbox = files_of("release-0.2.0");
    // The symmetries are those that the release itself used.
    for (run, job, symmetries) in [
        ("piece-orders", "topspin:9", 1),
        ("linked-parities", "cube3 --moves U2,D2,R2,L2,F2,B2", 48),
        ("coset-rows", "cube3 --moves U,R2,F2 --subgroup U2,R2,F2", 1),
        ("coset-keys", "cube3 --subgroup U,R", 1),
    ] {
        let old = resumed(&sandbox, &format!("resume {run} --max-depth 5"));
        let new = sandbox.json(&format!(
            "count {job} --max-depth 5 --engine {}",
            old["engine"].as_str().unwrap()
        ));
        assert_eq!(layers(&old), layers(&new), "{run}");
        assert_eq!(old["symmetry_order"], symmetries, "{run}");
    }
}

#[test]
fn its_distances_its_certificate_and_its_cached_table_open() {
    let sandbox = files_of("release-0.1.0");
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
        let sandbox = super::files_of("release-0.1.0");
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
