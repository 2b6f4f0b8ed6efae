//! Work that is stopped, or whose result cannot be delivered, is kept.

use std::process::Stdio;

use serde_json::json;

use crate::common::*;

#[test]
fn a_result_that_nobody_reads_is_an_error_and_its_run_stays() {
    let sandbox = Sandbox::new();
    let (_, writer) = std::io::pipe().unwrap();
    let outcome = finish(sandbox.command("count tiles:2x4").stdout(Stdio::from(writer)));
    assert!(outcome.status == 3 && outcome.stderr.contains("broken pipe"), "{}", outcome.stderr);
    let run = format!("default-runs/{}", sandbox.list("default-runs")[0]);
    assert_eq!(layers(&sandbox.json(&format!("export {run}"))), published("tiles:2x4"));
}

/// Repeats a command in time slots until it ends. Returns its results and the number of slots.
fn in_slots(sandbox: &Sandbox, arguments: &str) -> (Vec<serde_json::Value>, usize) {
    for slots in 1.. {
        // The slots grow, so that even a very slow machine gets some work into one.
        let (results, outcome) =
            sandbox.json_lines(&format!("{arguments} --time-limit {}ms", 100 + 10 * slots));
        match outcome.status {
            0 => return (results, slots),
            status => assert_eq!(status, 143, "{}", outcome.stderr),
        }
    }
    unreachable!()
}

#[test]
fn slow_a_stopped_batch_goes_on_where_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("positions.txt", sandbox.run("scramble tiles:2x3 --number 700 --seed 1").stdout);
    let solve = "solve tiles:2x3 --batch positions.txt --engine sorted";
    let (whole, _) = sandbox.json_lines(solve);

    // The results outgrow the pipe, so the job cannot end first. Each is kept before it is printed, and a search announces itself.
    let mut child = sandbox.command(&format!("{solve} --format json"));
    let mut child = child.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
    lines.nth(20);
    child.kill().unwrap();
    child.wait().unwrap();
    let folder =
        sandbox.list("default-runs").into_iter().find(|name| name.starts_with("solve-")).unwrap();
    let folder = format!("default-runs/{folder}");
    assert_eq!(sandbox.json(&format!("verify {folder}"))["intact"], true);
    let (resumed, outcome) = sandbox.json_lines(&format!("resume {folder}"));
    assert!(!outcome.stderr.contains("level 20 in") && outcome.stderr.contains("level 700 in"));

    for results in [resumed, in_slots(&sandbox, solve).0] {
        assert!(
            results.iter().map(|one| &one["length"]).eq(whole.iter().map(|one| &one["length"]))
        );
    }
    assert!(sandbox.list("default-runs").is_empty());
}

#[test]
fn the_folder_of_a_range_is_a_run_like_any_other() {
    let sandbox = Sandbox::new();
    sandbox.json_lines("count pancake:4..7 --max-depth 3 --run all");
    let (resumed, _) = sandbox.json_lines("resume all --max-depth 99");
    let (exported, _) = sandbox.json_lines("export all");
    for results in [resumed, exported] {
        // OEIS A058986.
        assert_eq!(
            json!(Vec::from_iter(results.iter().map(|one| &one["radius"]))),
            json!([4, 5, 7, 8])
        );
    }
    assert!(sandbox.json_lines("status all").0.iter().map(|one| &one["state"]).eq(["finished"; 4]));
    assert_eq!(sandbox.json("verify all")["intact"], true);
    sandbox.write("all/level-6/manifest.json", "{}");
    assert_eq!(sandbox.json_with(1, "verify all")["intact"], false);
}

#[test]
fn slow_a_star_keeps_its_nodes_across_stops() {
    let sandbox = Sandbox::new();
    let rows = "##########|#   #    #|# $   $  #|#       .#|#  $ $  .#|## # # #.#|#    @  .#|#   #    #|##########";
    sandbox.write("room.xsb", rows.replace('|', "\n"));
    let solve = "solve room.xsb --metric pushes-then-moves";
    let whole = sandbox.json(solve);
    // Each session is given up after a twentieth of the time that one alone takes.
    let slice = whole["seconds"].as_f64().unwrap() / 20.0;
    let result = wait_for(|| {
        let (mut results, outcome) =
            sandbox.json_lines(&format!("{solve} --run run --each-limit {slice:.6}s"));
        (outcome.status == 0).then(|| results.remove(0))
    });
    assert!(result["method"] == whole["method"] && result["length"] == whole["length"]);
    assert_eq!(result["moves"].as_str().unwrap().len(), whole["moves"].as_str().unwrap().len());
}

#[test]
fn a_table_of_distances_that_is_given_up_has_its_finished_layers() {
    for (engine, micros) in [strata::Engine::Dense, strata::Engine::Sorted]
        .into_iter()
        .flat_map(|engine| [0, 3_000, 40_000].map(|micros| (engine, micros)))
    {
        let (sandbox, problem) = (Sandbox::new(), strata::Problem::builtin("pancake:10").unwrap());
        let count = || problem.distances().engine(engine).directory(sandbox.path("run"));
        let table = count().give_up_after(std::time::Duration::from_micros(micros)).run().unwrap();
        assert!(published("pancake:10").starts_with(table.layers()));
        assert_eq!(table.table().unwrap().is_given_up(), !table.is_complete());
        let last = table.layers().len() - 1;
        let states = table.sample(last, 50, 1, &strata::CancelToken::new()).unwrap();
        assert!(
            table.get_vectors(&states).unwrap().iter().all(|&depth| depth == Some(last as u32))
        );
        drop(table);
        let deeper = count().max_depth(last as u32 + 1).run().unwrap();
        assert!(published("pancake:10").starts_with(deeper.layers()));
        // The same call needs no lock that the open table would be in the way of.
        assert_eq!(count().max_depth(last as u32 + 1).run().unwrap().layers(), deeper.layers());
    }
}
