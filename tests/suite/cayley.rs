//! Families of Cayley graphs, ranges of sizes, and groups of matrices.

use crate::common::*;
use fastrand::Rng;
use strata::Problem;

const TABLES: &str = include_str!("../data/cayley.tsv");

#[test]
fn the_published_tables_hold_on_both_engines() {
    let sandbox = Sandbox::new();
    for ([arguments, ..], published) in
        rows(TABLES).filter(|row| row.1.iter().sum::<u64>() < 10_000_000)
    {
        let engines = if published.iter().sum::<u64>() < 100_000 {
            &["auto", "sorted"][..]
        } else {
            &["auto"]
        };
        for engine in engines {
            assert_eq!(
                layers(&sandbox.json(&format!("count {arguments} --engine {engine}"))),
                published,
                "{arguments}"
            );
        }
    }
}

#[test]
fn slow_the_stored_tables_begin_as_published_and_have_all_states() {
    let stored = include_str!("../../data/tables/families.tsv").lines().skip(1);
    let mut compared = 0;
    for row in stored.map(|row| Vec::from_iter(row.split('\t'))) {
        let name = row[0].replace('N', row[1]);
        let layers: Vec<u64> = row[3].split(' ').map(|layer| layer.parse().unwrap()).collect();
        let states = Problem::builtin(&name).unwrap().info().unwrap().states;
        assert_eq!(states, Some(layers.iter().sum::<u64>().to_string()), "{name}");
        for (_, published) in rows(TABLES).filter(|row| row.0[0].replace('_', "-") == name) {
            assert_eq!(layers, published, "{name}");
            compared += 1;
        }
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn a_range_is_one_table_in_each_format() {
    let sandbox = Sandbox::new();
    let text = |options: &str| {
        sandbox.run(&format!("count adjacent-transpositions:2..4 {options}")).stdout
    };
    // The Mahonian numbers, OEIS A008302.
    let rows: [&[u64]; 3] = [&[1, 1], &[1, 2, 2, 1], &[1, 3, 5, 6, 5, 3, 1]];
    assert!(text("").ends_with("   3         3  1 2 2 1\n   4         6  1 3 5 6 5 3 1\n"));
    assert!(
        text("--format csv").starts_with("size,diameter,depth,states\n2,1,0,1\n2,1,1,1\n3,3,0,1\n")
    );
    let b_file = text("--format bfile");
    let terms = b_file
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(' ').nth(1).unwrap().parse().unwrap());
    assert_eq!(terms.collect::<Vec<u64>>(), rows.concat());
    let results = sandbox.json_lines("count adjacent-transpositions:2..4 --run all").0;
    assert_eq!(results.iter().map(layers).collect::<Vec<_>>(), rows);

    // A longer range finds the rows that are done.
    let longer = sandbox.run("count adjacent-transpositions:2..5 --run all");
    assert!(longer.stdout.ends_with("1 4 9 15 20 22 20 15 9 4 1\n"));
    assert_eq!(sandbox.list("all"), ["collection", "level-2", "level-3", "level-4", "level-5"]);
    sandbox.refuses(2, "count pancake:5..3", "needs one range");
    sandbox.refuses(2, "count pancake:3..5 --format svg", "text, CSV, JSON or a b-file");
    sandbox.refuses(2, "count consecutive-k-cycles:4", "N,K with K from 2 to N");
    sandbox.refuses(2, "count transpositions:200", "more than 16384 generators");
}

#[test]
fn the_b_file_of_a_range_lines_up_with_its_entry() {
    let sandbox = Sandbox::new();
    let terms = |arguments: &str| {
        let text = sandbox.run(&format!("count {arguments} --format bfile")).stdout;
        Vec::from_iter(text.lines().filter(|line| !line.starts_with('#'))).join(",")
    };
    // OEIS A092113 begins 1; 1, 1; 1, 2, 2, 1; 1, 3, 6, 11, 3, and A058986 has the diameters.
    assert_eq!(terms("pancake:3..4"), "4 1,5 2,6 2,7 1,8 1,9 3,10 6,11 11,12 3");
    assert_eq!(terms("pancake:3..6 --diameters"), "3 3,4 4,5 5,6 7");
    // Row n of A164645 has n terms, so the eighth ends at index 36 with a zero.
    assert!(terms("prefix-transpositions:8..8").ends_with(",36 0"));

    sandbox.json_lines("count pancake:3..5 --run all");
    sandbox.write("table.csv", sandbox.run("count pancake:4..6 --format csv").stdout);
    sandbox.write("wrong.csv", "size,depth,states\n4,3,12\n");
    assert_eq!(sandbox.json("export all/level-4 --compare table.csv")["agrees"], true);
    assert_eq!(sandbox.json_with(1, "export all/level-4 --compare wrong.csv")["agrees"], false);
}

#[test]
fn every_family_solves_its_scrambles_and_draws_them() {
    let sandbox = Sandbox::new();
    let families = [
        "lx:6",
        "reversals:7",
        "signed-reversals:4",
        "block-transpositions:7",
        "prefix-transpositions:7",
        "down-cycles:6",
        "lrx-coset:12",
        "globe:1,2",
        "cnot:3",
        "heisenberg:3,5",
        "sl-root-weyl:2,7",
        "klotski",
        "pegs:triangle",
    ];
    for name in families {
        let state = sandbox.run(&format!("scramble {name} --seed 3")).stdout;
        let start = sandbox.json(&format!("count {name} --max-depth 0"))["starts"][0]
            .as_str()
            .unwrap()
            .to_owned();
        let position = format!("{name} --start '{start}' --goal '{}'", state.trim());
        let solution = sandbox.json(&format!("solve {position}"));
        let replay = sandbox.json(&format!("replay {position} {}", solution["moves"]));
        assert!(replay["solved"] == true && replay["length"] == solution["length"], "{name}");
        assert_eq!(
            sandbox.json(&format!("prove {position} --bound {}", solution["length"]))["proved"],
            true
        );
        assert!(
            sandbox.run(&format!("solve {position} --format html")).stdout.contains("<svg"),
            "{name}"
        );
        assert!(sandbox.json(&format!("info {name}"))["engine"].is_string());
    }
}

type Matrix = Vec<Vec<i64>>;

fn product(left: &Matrix, right: &Matrix, modulus: i64) -> Matrix {
    let entry = |row: &Vec<i64>, column: usize| {
        row.iter().zip(right).map(|(a, b)| a * b[column]).sum::<i64>().rem_euclid(modulus)
    };
    left.iter().map(|row| (0..right.len()).map(|column| entry(row, column)).collect()).collect()
}

#[test]
fn random_matrices_match_a_plain_search() {
    let (mut random, folder, mut groups) = (Rng::with_seed(5), Sandbox::new(), 0);
    for case in 0..60 {
        let (size, modulus) = [(2, 4), (2, 6), (2, 7), (2, 9), (3, 2), (3, 3)][case % 6];
        let mut matrix =
            |_| (0..size).map(|_| (0..size).map(|_| random.i64(-9..10)).collect()).collect();
        let generators: Vec<Matrix> = (0..2).map(&mut matrix).collect();
        let identity: Matrix = (0..size)
            .map(|row| (0..size).map(|column| i64::from(row == column)).collect())
            .collect();
        let search = |moves: &[Matrix]| {
            plain_search(vec![identity.clone()], usize::MAX, |state| {
                moves.iter().map(|own| product(own, state, modulus)).collect()
            })
        };
        let problem =
            |inverses| Problem::from_matrices(&generators, modulus as u32, None, inverses);
        let count = |problem: &Problem, name| {
            problem.count().directory(folder.path(&format!("{name}{case}"))).run().unwrap()
        };
        let reached = search(&generators);
        assert_eq!(count(&problem(false).unwrap(), "directed").layers(), sizes(&reached));

        let inverse = |own| {
            reached.iter().flatten().find(|other| product(own, other, modulus) == identity).cloned()
        };
        if let Some(inverses) = generators.iter().map(inverse).collect::<Option<Vec<_>>>() {
            assert_eq!(
                count(&problem(true).unwrap(), "both").layers(),
                sizes(&search(&[generators, inverses].concat()))
            );
            groups += 1;
        } else {
            assert!(problem(true).unwrap_err().to_string().contains("has no inverse"));
        }
    }
    assert!(groups > 10);
}

#[test]
fn matrices_read_the_same_however_they_are_typed() {
    let sandbox = Sandbox::new();
    let published = sandbox.json("count sl-fundamental-roots:2,5");
    for text in [
        "modulus 5\na\n1 1\n0 1\nb\n1 0\n1 1\n",
        "\u{feff}# SL(2, 5)\r\nMOD 5\r\n\r\n1\t1\r\n0\t1\r\n\r\n1,0\r\n-4,1",
        "Title: two shears\nmodulo = 5;\nA := [[1, 1], [0, 1]];\nB = [1 0; 6 1]  # wraps\n",
        "mod 5\n{{1,1},{0,1}}\n1 0 / 1 1",
    ] {
        sandbox.write("a.matrices", text);
        assert_eq!(sandbox.json("count a.matrices")["layers"], published["layers"], "{text}");
    }
    for (text, cause) in [
        ("1 1\n0 1\nmod 5", "a.matrices:3: the modulus must come before the matrices"),
        ("mod 5\n1 1\n0 1 2", "a.matrices:3: this row has 3 entries"),
        ("mod 5\n1 1\n0 1.5", "a.matrices:3: \"1.5\" is no whole number"),
        ("mod 5\n1 1\n0 1\n1 0", "a.matrices:4: the file must end with a whole square matrix"),
        ("mod 1\n1", "a.matrices:1: the modulus must be"),
        ("mod 4\n2 0\n0 1", "--no-inverses"),
    ] {
        sandbox.write("a.matrices", text);
        sandbox.refuses(2, "count a.matrices", cause);
    }
}
