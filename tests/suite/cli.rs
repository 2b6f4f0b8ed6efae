//! What users type, and the forms in which they get their results.

use crate::common::*;
use serde_json::json;

#[test]
fn each_format_has_its_shape() {
    let sandbox = Sandbox::new();
    let print =
        |format| sandbox.run(&format!("count tiles:2x2 --max-depth 2 --format {format}")).stdout;
    assert_eq!(print("csv"), "depth,states\n0,1\n1,2\n2,2\n");
    assert_eq!(print("bfile"), "0 1\n1 2\n2 2\n");
    assert!(
        print("table")
            .ends_with("    2        2\n\n5 states. Not complete: the table stops at depth 2.\n")
    );

    let outcome = sandbox.run("count tiles:1x2 --format bfile --output b.txt");
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("depth 1: 1 states"));
    assert_eq!(std::fs::read_to_string(sandbox.path("b.txt")).unwrap(), "0 1\n1 1\n");
}

#[test]
fn a_state_is_read_as_people_type_it() {
    let sandbox = Sandbox::new();
    let start = |puzzle, text: &str| {
        sandbox.json(&format!("count {puzzle} --start '{text}' --max-depth 0"))["starts"].clone()
    };
    for text in [
        "6 4 7/8 5 -/3 2 1",
        "647/85-/321",
        "647850321",
        "647,85x,321",
        "6,4,7,8,5,0,3,2,1",
        "[[6, 4, 7], [8, 5, 0], [3, 2, 1]]",
        "\u{feff}6\t4\t7\r\n8\t5\t_\r\n\r\n3\t2\t1\r\n",
        " 647 85X 321 ",
    ] {
        assert_eq!(start("tiles:3x3", text), json!(["647/85-/321"]), "{text:?}");
    }
    assert_eq!(start("Tiles:2X2", "-1/23"), json!(["-1/23"]));
    assert_eq!(
        start("tiles:2x6", "01 2 3 4 5 6 7 8 9 10 0 11"),
        json!(["1 2 3 4 5 6/7 8 9 10 - 11"])
    );
    assert_eq!(
        sandbox.json("count tiles:3x3 --after 'u2, L d' --max-depth 0")["starts"],
        json!(["152/4-3/786"])
    );
}

#[test]
fn bad_input_names_the_place_and_the_cause() {
    let sandbox = Sandbox::new();
    let level = "*........../.........../.........../...oOOOO.../...O...O.../...O...O.../...O...O.../...OOOOO.../.........../.........@+/.........+E";
    let drawn = |from, to| format!("count crystal --start '{}'", level.replacen(from, to, 1));
    for (arguments, cause) in [
        ("count tile:3x3", "no puzzle \"tile:3x3\""),
        ("count tiles", "needs a size"),
        ("count tiles:3", "needs a size"),
        ("count tiles:1x1", "2 to 1024 cells"),
        ("count tiles:0x5", "2 to 1024 cells"),
        ("count tiles:33x32", "2 to 1024 cells"),
        ("count tiles:9999999999999x9999999999999", "2 to 1024 cells"),
        ("count tiles:3x3 --start ''", "there are 0 cells"),
        ("count tiles:3x3 --start 123/456/77-", "tile 7 is repeated and tile 8 is missing"),
        ("count tiles:3x3 --start 123/456/789", "\"9\" is neither a tile from 1 to 8"),
        ("count tiles:3x3 --start 123/4é6/78-", "\"é\" is neither"),
        ("count tiles:2x3 --start 12/34/5-", "row 1 has 2 cells"),
        ("count tiles:3x4 --start 123456789ab-", "put spaces or commas"),
        ("count tiles:3x3 --after UUU", "move 3 (U) takes the blank off"),
        ("count tiles:3x3 --after 'U Q'", "character 3 of the moves is 'Q'"),
        ("count tiles:3x3 --after U99999999999999999999", "use 1 to 1024"),
        ("count tiles:3x3 --metric quarter", "use single or multi"),
        ("count tiles:3x3 --count-sets", "does not apply to tiles:3x3"),
        ("count tiles:3x3 --memory 1MiB", "at least 16MiB"),
        ("count tiles:3x3 --memory 99999999999TiB", "write a size"),
        ("count tiles:3x3 --threads 0", "--threads"),
        ("count tiles:3x3 --output no/such/file", "no folder no/such"),
        ("count tiles:5x5 --max-depth 3 --engine dense", "use --engine sorted"),
        ("prove tiles:3x3 --bound 5 --engine dense", "only counts"),
        ("prove tiles:3x3 --bound 5 --heuristic published", "use manhattan"),
        ("prove crystal --bound 5 --goal x", "goal is the exit"),
        ("count pancake:0", "1 to 900 pieces"),
        ("count topspin:3", "needs N from 4"),
        ("count hanoi:2x3", "3 to 9 pegs"),
        ("count hanoi:3x2 --after '1-2 1-2'", "move 2 (1-2) has no disc"),
        ("count cube2:3", "takes nothing"),
        ("count cube2 --moves U,M", "--moves: there is no move \"M\""),
        ("count cube2 --metric half --no-inverses", "use quarter"),
        ("count tiles:3x3 --moves U", "--moves and --no-inverses do not apply to tiles:3x3"),
        ("count pancake:3 --start '1 2'", "there are 2 pieces"),
        ("count burnt-pancake:2 --start '1+2 2'", "twists go from 0 to 1"),
        ("count crystal --after R", "move 1 (R) cannot be played from row 10, column 10"),
        (&drawn("*", "?"), "row 1, column 1 is '?'"),
        (&drawn("*", "."), "there are 15 crystals"),
        (&drawn("*.", "*@"), "one player, not 2"),
        (&drawn("o", "."), "row 4, column 4 is '.', where the level needs 'o'"),
        (&drawn("@+", ".@"), "the gates are closed"),
    ] {
        sandbox.refuses(2, arguments, cause);
    }
    assert!(!sandbox.path("default-runs").exists());
}

#[test]
fn info_gives_the_size_and_the_engine() {
    let sandbox = Sandbox::new();
    let info = sandbox.json("info tiles:2x7 --memory 8GiB");
    assert!(info["states"] == "43589145600" && info["engine"] == "dense");
    // A bit for each state, in two arrays, of which checkpoints hold up to three at a time.
    assert_eq!(info["disk_bytes"], 43_589_145_600u64 / 16 * 3);
    assert!(info["memory_bytes"].as_u64() > Some(43_589_145_600 / 8));
    assert!(
        sandbox.json("info tiles:2x7 --memory 64MiB")["memory_bytes"].as_u64() < Some(64 << 20)
    );

    let info = sandbox.json("info tiles:5x5 --max-depth 20 --memory 1GiB");
    assert!(info["states"] == "7755605021665492992000000" && info["engine"] == "sorted");
    assert!(info["memory_bytes"] == 1 << 30 && info["disk_bytes"].is_u64());
    assert_eq!(sandbox.json("info tiles:4x4 --max-depth 20")["engine"], "sorted");
    assert_eq!(sandbox.json("info hanoi:4x17 --max-depth 30")["engine"], "sorted");
    assert_eq!(sandbox.json("info tiles:1x9")["states"], "9");
    assert!(sandbox.json("info crystal")["states"].is_null());
}

#[test]
fn every_listed_puzzle_runs() {
    let sandbox = Sandbox::new();
    let listed = sandbox.json("list")["puzzles"].as_array().unwrap().clone();
    let names: Vec<&str> = listed.iter().map(|entry| entry["example"].as_str().unwrap()).collect();
    assert!(names.contains(&"cube3") && names.contains(&"FILE.tws"));
    for name in
        names.iter().filter(|name| !name.starts_with("FILE") && !["-", "sokoban"].contains(name))
    {
        assert_eq!(layers(&sandbox.json(&format!("count {name} --max-depth 1"))).len(), 2);
    }
}

#[test]
fn the_span_is_printed_on_request_and_follows_the_threads() {
    let sandbox = Sandbox::new();
    let parallelism = |threads: usize| {
        let mut count = sandbox.command(&format!("count pancake:12 --threads {threads} --quiet"));
        let stderr = finish(count.env("STRATA_SPAN", "1")).stderr;
        let ["span:", "work", work, "s,", "critical", "path", path, "s"] =
            Vec::from_iter(stderr.split_whitespace())[..]
        else {
            panic!("{stderr}")
        };
        work.parse::<f64>().unwrap() / path.parse::<f64>().unwrap()
    };
    assert!((0.99..1.01).contains(&parallelism(1)));
    assert!((1.5..=4.0).contains(&parallelism(4)));
    assert_eq!(sandbox.run("count tiles:2x2 --quiet").stderr, "");
}
