//! Tables of distances: their look-ups and their exports, against a plain search and a ranking that
//! follows `docs/distances.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::ControlFlow;

use crate::common::permutation::{Random, State};
use crate::common::*;
use fastrand::Rng;
use strata::{DistanceTable, Engine, ErrorKind, Problem};

/// The shape and the elements of a `.npy` file.
fn read_npy(sandbox: &Sandbox, name: &str) -> (Vec<usize>, Vec<u32>) {
    let bytes = fs::read(sandbox.path(name)).unwrap();
    let end = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    let header = std::str::from_utf8(&bytes[10..end]).unwrap();
    assert!(bytes.starts_with(b"\x93NUMPY\x01\0") && end % 64 == 0 && header.ends_with('\n'));
    let size: usize = header.strip_prefix("{'descr': '<u").unwrap()[..1].parse().unwrap();
    let shape = header.split(['(', ')']).nth(1).unwrap().split_terminator(',');
    let shape: Vec<usize> = shape.map(|length| length.parse().unwrap()).collect();
    assert_eq!(bytes.len() - end, size * shape.iter().product::<usize>());
    let element =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
    (shape, bytes[end..].chunks(size).map(element).collect())
}

fn export(sandbox: &Sandbox, arguments: &str) -> (Vec<usize>, Vec<u32>) {
    let outcome = sandbox.run(&format!("export {arguments} --output out.npy"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    read_npy(sandbox, "out.npy")
}

fn arrangements(pieces: &[usize]) -> usize {
    let factorial = |n: usize| (1..=n).product::<usize>();
    let copies = BTreeSet::from_iter(pieces)
        .into_iter()
        .map(|kind| pieces.iter().filter(|&other| other == kind).count());
    copies.fold(factorial(pieces.len()), |ways, copies| ways / factorial(copies))
}

/// How many distinct arrangements of the pieces come before this one.
fn lexicographic_rank(pieces: &[usize]) -> usize {
    let Some((first, rest)) = pieces.split_first() else { return 0 };
    let beginning_with = |lower: &usize| {
        let mut others = pieces.to_vec();
        others.remove(others.iter().position(|other| other == lower).unwrap());
        arrangements(&others)
    };
    let lower = BTreeSet::from_iter(rest.iter().filter(|&other| other < first));
    lower.into_iter().map(beginning_with).sum::<usize>() + lexicographic_rank(rest)
}

fn layer(table: &DistanceTable, depth: usize) -> Vec<String> {
    let mut states = Vec::new();
    let add = |more| {
        states.extend::<Vec<String>>(more);
        ControlFlow::Continue(())
    };
    table.layer(depth, add).unwrap();
    states.sort();
    states
}

/// The vector of a state of a random puzzle.
fn vector(puzzle: &Random, state: &State) -> Vec<u32> {
    let of_set = |((_, twists), pieces): (&(_, Vec<usize>), &Vec<(usize, usize)>)| {
        let labels = BTreeSet::from_iter(pieces.iter().map(|piece| piece.0));
        let entry = |&(label, twist): &(usize, usize)| {
            labels.range(..label).map(|&lower| twists[lower]).sum::<usize>() + twist
        };
        pieces.iter().map(|piece| entry(piece) as u32).collect::<Vec<_>>()
    };
    puzzle.sets.iter().zip(state).flat_map(of_set).collect()
}

/// The index of a state that the moves of a random puzzle make of its solved one, and how many there are.
fn index(puzzle: &Random, state: &State) -> (usize, usize) {
    let (mut index, mut entries) = (0, 1);
    let mut digit =
        |value: usize, radix: usize| (index, entries) = (index * radix + value, entries * radix);
    for (set, pieces) in state.iter().enumerate() {
        let orbit = |slot| {
            let sources =
                |&slot: &usize| puzzle.moves.iter().map(|action| action[set][slot].0).collect();
            BTreeSet::from_iter(plain_search(vec![slot], usize::MAX, sources).concat())
        };
        for orbit in BTreeSet::from_iter((0..pieces.len()).map(orbit)) {
            let labels: Vec<usize> = orbit.iter().map(|&slot| pieces[slot].0).collect();
            digit(lexicographic_rank(&labels), arrangements(&labels));
            let is_twisted = |&slot: &usize| {
                puzzle.solved[set][slot].1 != 0
                    || puzzle.moves.iter().any(|action| action[set][slot].1 != 0)
            };
            if orbit.iter().any(is_twisted) {
                let radix = labels.iter().map(|&label| puzzle.sets[set].1[label]).max().unwrap();
                orbit.iter().for_each(|&slot| digit(pieces[slot].1, radix));
            }
        }
    }
    (index, entries)
}

#[test]
fn slow_random_puzzles_match_a_plain_search_and_the_documented_order() {
    let (mut random, mut outside) = (Rng::with_seed(11), 0);
    for case in 0..120 {
        let extension = ["tws", "json", "g"][case % 3];
        let (sandbox, puzzle) = (Sandbox::new(), Random::new(&mut random, extension));
        sandbox.write(&format!("a.{extension}"), puzzle.file(extension));
        let metric = random.choice(["--metric half", "--metric quarter", "--no-inverses"]).unwrap();
        let engine = if case % 4 == 0 { "sorted" } else { "dense" };
        let count = format!("count a.{extension} {metric} --distances --engine {engine} --run run");
        let context = format!("{count}\n{}", puzzle.file(extension));
        let mut plain = plain_search(vec![puzzle.solved.clone()], usize::MAX, |state| {
            puzzle.successors(state, metric)
        });
        let mut asked = plain.concat();
        asked.extend((0..50).map(|_| puzzle.scrambled(&mut random)));
        sandbox.json(&format!("{count} --max-depth 1"));
        plain.truncate(if random.bool() { random.usize(2..9) } else { usize::MAX });
        sandbox.json(&format!("{count} --max-depth {}", plain.len().max(2) - 1));

        let table = DistanceTable::open(sandbox.path("run")).unwrap();
        let depths: BTreeMap<&State, u32> = (0..)
            .zip(&plain)
            .flat_map(|(depth, layer)| layer.iter().map(move |state| (state, depth)))
            .collect();
        let expected: Vec<Option<u32>> =
            asked.iter().map(|state| depths.get(state).copied()).collect();
        let texts: Vec<String> = asked.iter().map(|state| puzzle.text(state)).collect();
        let vectors: Vec<u32> = asked.iter().flat_map(|state| vector(&puzzle, state)).collect();
        assert_eq!(table.get_many(&texts).unwrap(), expected, "{context}");
        assert_eq!(table.get_vectors(&vectors).unwrap(), expected, "{context}");
        outside += expected.iter().rev().take(50).filter(|depth| depth.is_none()).count();

        let depth = random.usize(..plain.len());
        let mut listed: Vec<String> = plain[depth].iter().map(|state| puzzle.text(state)).collect();
        listed.sort();
        assert_eq!(layer(&table, depth), listed, "{context}");
        let (shape, rows) = export(&sandbox, &format!("run --layer {depth}"));
        assert_eq!(shape, [listed.len(), table.width()]);
        let rows = BTreeSet::from_iter(rows.chunks(shape[1]).map(<[u32]>::to_vec));
        assert_eq!(
            rows,
            plain[depth].iter().map(|state| vector(&puzzle, state)).collect(),
            "{context}"
        );

        let mut all =
            vec![if plain.len() > 255 { 65_535 } else { 255 }; index(&puzzle, &puzzle.solved).1];
        depths.iter().for_each(|(state, &depth)| all[index(&puzzle, state).0] = depth);
        assert!(export(&sandbox, "run --distances") == (vec![all.len()], all), "{context}");
    }
    assert!(outside > 1000, "{outside}");
}

#[test]
fn the_array_of_the_eight_puzzle_is_in_lexicographic_order() {
    let slide = |board: &Vec<usize>| {
        let blank = board.iter().position(|&tile| tile == 0).unwrap();
        let is_beside =
            |cell: &usize| (cell / 3).abs_diff(blank / 3) + (cell % 3).abs_diff(blank % 3) == 1;
        let swapped = |cell| {
            let mut next = board.clone();
            next.swap(blank, cell);
            next
        };
        (0..9).filter(is_beside).map(swapped).collect()
    };
    let mut expected = vec![255; 362_880];
    for (depth, layer) in (0..).zip(plain_search(vec![vec![1, 2, 3, 4, 5, 6, 7, 8, 0]], 99, slide))
    {
        layer.iter().for_each(|board| expected[lexicographic_rank(board)] = depth);
    }
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("count tiles:3x3 --distances --run run --engine {engine}"));
        assert!(export(&sandbox, "run --distances").1 == expected);
        let (shape, mut rows) = export(&sandbox, "run --layer last --format npy");
        let first = if rows[0] == 6 { 0 } else { 9 };
        rows.rotate_left(first);
        assert_eq!(
            (shape, rows),
            (vec![2, 9], vec![6, 4, 7, 8, 5, 0, 3, 2, 1, 8, 6, 7, 2, 5, 4, 3, 0, 1])
        );
    }
}

#[test]
fn a_deep_table_has_wider_entries_and_little_memory_takes_several_passes() {
    let sandbox = Sandbox::new();
    sandbox.json("count hanoi:3x9 --distances --run deep --engine dense");
    // The largest disc that is not on the target peg costs 2ⁿ⁻¹ moves, and the smaller ones must make way.
    let distance = |index: u32| {
        let (mut target, mut moves) = (0, 0);
        for disc in (0..9).rev() {
            let peg = index / 3u32.pow(8 - disc) % 3;
            if peg != target {
                (target, moves) = (3 - target - peg, moves + (1 << disc));
            }
        }
        moves
    };
    assert!(export(&sandbox, "deep --distances").1.into_iter().eq((0..19_683).map(distance)));

    sandbox.json("count pancake:11 --distances --run wide --max-depth 5");
    let (whole, in_parts) =
        (export(&sandbox, "wide --distances"), export(&sandbox, "wide --distances --memory 16MiB"));
    let at = |depth| whole.1.iter().filter(|&&found| found == depth).count() as u64;
    assert!(whole == in_parts && (0..6).map(at).eq(published("pancake:11")[..6].iter().copied()));
}

#[test]
fn slow_both_engines_agree_on_every_kind_of_space_and_their_paths_replay() {
    for (puzzle, goal) in [
        ("tiles:2x4", ""),
        ("tiles:2x3 --metric multi", ""),
        ("tiles:1x6", ""),
        ("tiles:2x3 --start 123/45- --start 213/4-5", "--goal 123/45- --goal 213/4-5"),
        ("tiles:3x4 --start '1 2 ? ?/? ? ? ?/? ? 11 -'", "--goal '1 2 ? ?/? ? ? ?/? ? 11 -'"),
        ("tiles:3x3 --classes symmetry", ""),
        ("hanoi:4x8", ""),
        ("burnt-pancake:5", ""),
        ("cube2 --moves U,R", ""),
        ("cube3 --moves U2,D2,R2,L2", ""),
        ("cube3 --moves U2,R2,F2 --symmetry off", ""),
        ("cube3 --omit EDGES --subgroup U,D,R2,L2,F2,B2", ""),
        ("cube3 --moves U,R --omit EDGES --subgroup 'U R,'", ""),
        ("cube-corners --start '1 2 3+? ? ? ? ? ?'", "--goal '1 2 3+? ? ? ? ? ?'"),
    ] {
        let sandbox = Sandbox::new();
        let [dense, sorted] = ["dense", "sorted"].map(|engine| {
            sandbox.json(&format!("count {puzzle} --distances --engine {engine} --run {engine}"));
            DistanceTable::open(sandbox.path(engine)).unwrap()
        });
        assert!(dense.layers() == sorted.layers() && dense.is_complete(), "{puzzle}");
        for (depth, &size) in dense.layers().iter().enumerate() {
            let states = layer(&dense, depth);
            assert!(
                states.len() as u64 == size && states == layer(&sorted, depth),
                "{puzzle} {depth}"
            );
            assert!(states.windows(2).all(|pair| pair[0] != pair[1]));
            for table in [&dense, &sorted] {
                assert!(
                    table
                        .get_many(&states)
                        .unwrap()
                        .iter()
                        .all(|&found| found == Some(depth as u32)),
                    "{puzzle}"
                );
            }
        }
        let (depth, rules) = (
            dense.layers().len() - 1,
            puzzle.split(" --start").next().unwrap().replace("--classes symmetry", ""),
        );
        let far = layer(&dense, depth).pop().unwrap();
        assert_eq!(dense.path(&far).unwrap().unwrap().length as usize, depth, "{puzzle}");
        let solve = format!("solve {rules} --start='{far}' {goal} --count-solutions");
        let searched = counted(&sandbox.json(&solve));
        for run in ["dense", "sorted"] {
            assert_eq!(
                counted(&sandbox.json(&format!("{solve} --run {run}"))),
                searched,
                "{solve}"
            );
        }
        assert_eq!(searched.0, Some(depth));
    }
}

/// In 20 MiB, Hanoi has no room for rows. It takes ranks, whose arrays are mapped files.
#[test]
fn slow_a_table_of_hanoi_in_little_memory_has_the_right_distances() {
    let (sandbox, count) =
        (Sandbox::new(), "count hanoi:4x13 --distances --engine dense --threads 2");
    assert!(
        peak_allocation(&mut sandbox.command(&format!("{count} --run tight --memory 20MiB")))
            <= 20 << 10
    );
    let table = DistanceTable::open(sandbox.path("tight")).unwrap();
    assert_eq!(table.table().unwrap().states(), 4u64.pow(13));
    // The Frame-Stewart numbers of 13, 12 and 11 discs.
    for (state, distance) in [("4444444444444", 97), ("3333333333331", 81), ("2222222222211", 65)] {
        assert_eq!(table.get(state).unwrap(), Some(distance));
    }
}

/// A run keeps the rows that it began with, and those that Hanoi takes in ample memory need 28 MiB.
#[test]
fn slow_a_table_that_outgrows_the_memory_is_the_same_and_survives_kills() {
    for (puzzle, mebibytes) in [("tiles:3x4", 20), ("pancake:11", 20), ("hanoi:4x13", 28)] {
        let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(12));
        let count = format!("count {puzzle} --distances --engine dense --threads 2");
        let whole = layers(&sandbox.json(&format!("{count} --run memory")));
        let tight = format!("{mebibytes}MiB");
        let peak =
            peak_memory(&mut sandbox.command(&format!("{count} --run files --memory {tight}")));
        assert!(peak <= mebibytes << 10, "{puzzle}: {peak}");
        for _ in 0..10 {
            let memory = random.choice([&tight, "60MiB", "1GiB"]).unwrap();
            let count = format!("{count} --run killed --memory {memory} --checkpoint-every 0s");
            kill_during_search(sandbox.command(&count), &mut random);
        }
        assert_eq!(sandbox.json("verify killed")["intact"], true);
        assert_eq!(layers(&sandbox.json("resume killed --checkpoint-every 5m")), whole);
        let contents = |run: &str| {
            let read =
                |name: &String| fs::read(sandbox.path(&format!("{run}/data/{name}"))).unwrap();
            BTreeSet::from_iter(sandbox.list(&format!("{run}/data")).iter().map(read))
        };
        assert!(
            contents("memory") == contents("files") && contents("memory") == contents("killed"),
            "{puzzle}"
        );
        let table = DistanceTable::open(sandbox.path("killed")).unwrap();
        assert_eq!(layer(&table, 5).len() as u64, whole[5]);
    }
}

#[test]
fn a_resumed_count_is_refused_with_a_memory_that_would_do() {
    let sandbox = Sandbox::new();
    let count = "count hanoi:4x13 --distances --engine dense --threads 2 --run run";
    sandbox.json(&format!("{count} --max-depth 3"));
    let refusal = sandbox.run(&format!("{count} --max-depth 5 --memory 20MiB"));
    assert_eq!(refusal.status, 3);
    let advice = refusal.stderr.split("needs ").nth(1).unwrap().split(" or more").next().unwrap();
    assert_eq!(layers(&sandbox.json(&format!("{count} --max-depth 5 {advice}"))).len(), 6);
}

#[test]
fn the_table_of_two_faces_of_the_cube_takes_a_few_bits_a_state() {
    for (symmetry, bits) in [("auto", 6), ("off", 7)] {
        let sandbox = Sandbox::new();
        let count = sandbox
            .json(&format!("count cube3 --moves U,R --distances --run run --symmetry {symmetry}"));
        assert!(count["engine"] == "dense" && count["states"] == 73_483_200);
        assert!(
            sandbox.json("status run")["disk_bytes"].as_u64().unwrap() <= 73_483_200 * bits / 8
        );
        assert_eq!(
            sandbox.json("solve cube3 --moves U,R --after \"R U R' U R U2 R'\" --run run")["length"],
            7
        );
    }
}

fn snapshot(sandbox: &Sandbox, run: &str) -> Vec<(String, Vec<u8>, std::time::SystemTime)> {
    let of_folder = |folder: String| {
        sandbox.list(&folder).into_iter().map(move |name| format!("{folder}/{name}"))
    };
    let facts = |name: String| {
        let path = sandbox.path(&name);
        (name, fs::read(&path).unwrap_or_default(), fs::metadata(path).unwrap().modified().unwrap())
    };
    [run.into(), format!("{run}/data")].into_iter().flat_map(of_folder).map(facts).collect()
}

#[test]
fn a_table_is_only_read_by_any_number_of_users_and_certificates() {
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("count lrx:7 --distances --run run --max-depth 9 --engine {engine}"));
        let (before, _open) =
            (snapshot(&sandbox, "run"), DistanceTable::open(sandbox.path("run")).unwrap());
        // The second is beyond the table.
        for (start, method) in [("2134567", None), ("7654321", Some("BFS to a distance table"))] {
            let solve = format!("solve lrx:7 --start {start}");
            let result = sandbox.json(&format!("{solve} --run run --certificate c"));
            assert_eq!(
                (result["method"].as_str(), &result["length"]),
                (method, &sandbox.json(&solve)["length"])
            );
            assert_eq!(sandbox.json("check c")["bound"], result["length"]);
        }
        export(&sandbox, "run --distances");
        assert!(snapshot(&sandbox, "run") == before && sandbox.list("default-runs").is_empty());
        sandbox.refuses(2, "resume run --max-depth 10", "is open as a table of distances");
    }
}

#[test]
fn a_stopped_search_to_a_table_resumes_by_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.json("count hanoi:4x13 --distances --run table --max-depth 20");
    let solve = "solve hanoi:4x13 --start 4444444444444 --run table --checkpoint-every 0s";
    assert!(kill_during_search(sandbox.command(solve), &mut Rng::with_seed(1)));
    sandbox.json("resume table --max-depth 30");
    let run = sandbox.list("default-runs").remove(0);
    // The Frame-Stewart number.
    assert_eq!(
        sandbox.json(&format!("resume default-runs/{run} --checkpoint-every 5m"))["length"],
        97
    );
}

#[test]
fn a_damaged_table_gives_an_error_and_never_a_wrong_distance() {
    for engine in [Engine::Dense, Engine::Sorted] {
        let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(13));
        let count = Problem::builtin("pancake:7").unwrap().distances().engine(engine);
        let table = count.directory(sandbox.path("run")).run().unwrap();
        let states: Vec<String> =
            (0..table.layers().len()).flat_map(|depth| layer(&table, depth)).collect();
        let files = sandbox.list("run/data");
        for _ in 0..100 {
            let name = format!("run/data/{}", random.choice(&files).unwrap());
            let intact = fs::read(sandbox.path(&name)).unwrap();
            let (mut damaged, at) = (intact.clone(), random.usize(..intact.len()));
            if random.bool() {
                damaged.truncate(at);
            } else {
                damaged[at] ^= 1 << random.u8(..8);
            }
            sandbox.write(&name, damaged);
            let error = DistanceTable::open(sandbox.path("run"))
                .and_then(|table| table.get_many(&states))
                .unwrap_err();
            assert!(
                error.kind() == ErrorKind::Damaged && error.to_string().contains(&name),
                "{error}"
            );
            sandbox.write(&name, intact);
        }
        sandbox.write(&format!("run/data/{}", files[0]), "");
        sandbox.refuses(3, "solve pancake:7 --after f3 --run run", "is damaged");
        sandbox.refuses(3, "export run --distances --output out.npy", "is damaged");
        assert!(!sandbox.path("out.npy").exists());
    }
}

#[test]
fn a_table_answers_no_other_question() {
    let sandbox = Sandbox::new();
    sandbox.json("count lrx:6 --distances --run near --max-depth 2");
    sandbox.json("count lrx:6 --start '1 2 ? ? ? ?' --distances --run masked");
    sandbox.json("count lrx:6 --moves L,X --no-inverses --distances --run directed");
    sandbox.json("count cube3 --distances --run cube --max-depth 1");
    sandbox.json("count lrx:6 --run plain");
    for (arguments, cause) in [
        ("solve lrx:6 --start 213456 --goal 654321 --run near", "for another goal"),
        ("solve lrx:6 --goal '2 1 ? ? ? ?' --run near", "for another goal"),
        ("solve lrx:6 --start 654321 --run masked", "for another goal"),
        ("solve lrx:6 --start 654321 --goal '? ? ? ? 5 6' --run masked", "for another goal"),
        ("solve lrx:6 --moves L,X --no-inverses --start 654321 --run directed", "cannot be undone"),
        ("solve lrx:7 --run near", "for another puzzle"),
        ("export near --layer 3", "last layer is 2"),
        ("export near --layer 1 --format csv", "or as --format npy"),
        ("export near --format npy", "only to --layer and --distances"),
        ("export near --distances", "--output"),
        ("export cube --distances --output a.npy", "export each --layer instead"),
        ("export plain --layer 1", "count with --distances"),
    ] {
        sandbox.refuses(2, arguments, cause);
    }
    let table = DistanceTable::open(sandbox.path("near")).unwrap();
    for (result, cause) in [
        (table.get_vectors(&[0, 1, 2]), "a state has 6 entries"),
        (table.get_vectors(&[0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 6]), "state 1: entry 5 is 6"),
        (table.get_vectors(&[0, 1, 2, 3, 4, 4]), "there too often"),
        (table.get_many(&["1 2 3"]), "there are 3 pieces"),
        (table.get_many(&["1 2 ? ? ? ?"]), "?"),
    ] {
        assert!(result.is_err_and(|error| error.to_string().contains(cause)), "{cause}");
    }
    let directed = DistanceTable::open(sandbox.path("directed")).unwrap();
    assert_eq!(directed.get_many(&["234561", "612345"]).unwrap(), [Some(1), Some(5)]);
    assert!(directed.path("234561").is_err());
}
