//! The help, the man page and the completions; and every command that the docs and the help show.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::common::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn subcommands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.run("--help").stdout;
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(String::from).collect()
}

/// A folder with the files that the examples name.
fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(Path::new(ROOT).join("data/cube2.tws"), sandbox.path("my.tws")).unwrap();
    sandbox.write("task.sas", include_str!("../data/rules/lamps.sas"));
    let level = "######\n#@$ .#\n######\n";
    sandbox.write("levels.xsb", [level; 3].join("\n"));
    let level: String = level.lines().map(|row| format!("<L>{row}</L>")).collect();
    let levels = format!("<Level Id='a'>{level}</Level>").repeat(12);
    sandbox.write(
        "levels.slc",
        format!("<SokobanLevels><LevelCollection>{levels}</LevelCollection></SokobanLevels>"),
    );
    sandbox.json("count tiles:5x5 --max-depth 5 --run five");
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(sandbox.path(""));
    shell.envs(sandbox.command("").get_envs().map(|(name, value)| (name, value.unwrap())));
    finish(shell.env("HOME", sandbox.path("")).env("STRATA", env!("CARGO_BIN_EXE_strata")))
}

/// Runs a line in a shell. It must succeed, or exit with 1 if its comment says "no". A job of more
/// than a few seconds is stopped, once it has shown that it is well-formed. What it was to write joins
/// `unfinished`, and a later line that reads this may fail.
fn try_out(sandbox: &Sandbox, line: &str, place: &str, unfinished: &mut Vec<String>) {
    let wrapper = r#"strata() {
        case "$1 $*" in
            *--help*|*--time-limit*) "$STRATA" "$@" ;;
            count*|prove*|solve*|records*|resume*) "$STRATA" "$@" --time-limit 3s ;;
            cache*) STRATA_CACHE=own-cache "$STRATA" "$@" ;;
            *) "$STRATA" "$@" ;;
        esac
    }"#;
    let outcome = shell(
        sandbox,
        &format!("{wrapper}\n{}", line.replace("scripts/", &format!("'{ROOT}'/scripts/"))),
    );
    let words: Vec<&str> = line.split_whitespace().collect();
    let comment = line.rsplit_once("# ").map_or("", |parts| parts.1);
    if outcome.status == 143 {
        let written = words
            .windows(2)
            .filter(|pair| ["--run", "--certificate", "--output"].contains(&pair[0]));
        unfinished.extend(written.map(|pair| pair[1].to_owned()));
    } else if !words.iter().any(|word| unfinished.iter().any(|name| name == word)) {
        assert_eq!(
            outcome.status,
            i32::from(comment.split([' ', ':', ',']).next() == Some("no")),
            "{place}: {line}\n{}",
            outcome.stderr
        );
    }
}

/// Whether `found` has the `shown` lines, in which `...` stands for any number of lines.
fn matches(shown: &[&str], found: &[&str]) -> bool {
    match shown {
        [] => found.is_empty(),
        ["...", rest @ ..] => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        [line, rest @ ..] => found.first() == Some(line) && matches(rest, &found[1..]),
    }
}

#[test]
fn the_guide_shows_the_real_output() {
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for block in include_str!("../../docs/guide.md").split("```console").skip(1) {
        for step in block.split("```").next().unwrap().split("\n$ ").skip(1) {
            let lines: Vec<&str> = step.lines().collect();
            let (command, shown) = (lines[0], &lines[1..]);
            if let Some(name) = command.strip_prefix("cat ") {
                sandbox.write(name, shown.join("\n") + "\n");
                continue;
            }
            let Outcome { stdout, stderr, .. } =
                shell(&sandbox, &format!("strata() {{ \"$STRATA\" \"$@\"; }}\n{command}"));
            let found: Vec<&str> = stdout.lines().collect();
            assert!(
                matches(shown, &found) && !stderr.contains("error"),
                "{command}\n{stdout}{stderr}"
            );
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}

/// The path and the text of each page of the manual.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let folders = ["docs", "docs/internals"]
        .map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    (folders.into_iter().flatten().map(|entry| entry.unwrap().path()))
        .chain([Path::new(ROOT).join("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn slow_the_commands_of_the_docs_work() {
    let mut count = 0;
    for (page, text) in pages() {
        let (sandbox, mut unfinished) = (furnished(), Vec::new());
        let is_ours = |line: &&str| {
            line.starts_with("strata ")
                || line.contains("| strata ")
                || line.contains("&& strata ")
                || line.starts_with("scripts/loopback")
        };
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            for line in block.lines().filter(is_ours) {
                try_out(&sandbox, line, &page.to_string_lossy(), &mut unfinished);
                count += 1;
            }
        }
    }
    assert!(count > 25, "{count}");
}

/// Runs a job that may be far too large for a test. A count must give its first two layers. A solve or a
/// proof must succeed, or else have begun when it is killed.
fn begin(sandbox: &Sandbox, command: &str) {
    let mut words = shlex::split(command).unwrap();
    if let Some(at) = words.iter().position(|word| word == "--max-depth") {
        words.drain(at..at + 2);
    }
    // The first line of a job whose plan fits ends with its instruction set.
    let has_begun = |line: &str| line.ends_with(" instructions");
    match &*words[0] {
        "count" => {
            let outcome = finish(sandbox.command("").args(&words).args(["--max-depth", "1"]));
            assert!(
                outcome.status == 0 && outcome.stderr.contains("depth 1:"),
                "{command}\n{}",
                outcome.stderr
            );
        }
        "info" => assert_eq!(sandbox.run(command).status, 0, "{command}"),
        _ => _ = kill_after_line(sandbox.command(command), has_begun, 0, Duration::ZERO),
    }
}

#[test]
fn slow_the_commands_in_tables_and_sentences_begin_their_jobs() {
    let mut commands = BTreeSet::new();
    for (_, text) in pages() {
        let prose = text.split("```").step_by(2);
        let spans = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2));
        commands.extend(spans.map(|span| span.trim_start_matches("strata ").to_owned()));
    }
    // The others only mention a command or an option, or need a file of the reader's.
    commands.retain(|command| match command.split(' ').collect::<Vec<_>>()[..] {
        ["count" | "solve" | "prove" | "info", puzzle, ..] => {
            puzzle.starts_with("data/")
                || puzzle.starts_with(char::is_lowercase) && !puzzle.contains('.')
        }
        ["records", .., cells] => cells.parse::<u32>().is_ok(),
        _ => false,
    });
    commands.iter().for_each(|command| {
        begin(&Sandbox::new(), &command.replace(" data/", &format!(" '{ROOT}'/data/")))
    });
    assert!(commands.len() > 25, "{commands:?}");
}

#[test]
fn the_scripts_of_the_docs_exist_and_have_the_options_shown() {
    let mut count = 0;
    for (page, text) in pages() {
        for span in
            text.split('`').filter(|span| span.starts_with("scripts/") && !span.contains('\n'))
        {
            let mut words = span.split(' ');
            let script = fs::read_to_string(Path::new(ROOT).join(words.next().unwrap()));
            let script = script.unwrap_or_else(|_| panic!("{}: {span}", page.display()));
            for option in words.filter(|word| word.starts_with("--")) {
                assert!(script.contains(&format!("\"{option}\"")), "{}: {span}", page.display());
            }
            count += 1;
        }
    }
    assert!(count > 25, "{count}");
}

#[test]
fn the_slurm_script_runs_its_job() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../docs/clusters.md"));
    let script = page.split("```bash\n").nth(1).unwrap().split("```").next().unwrap();
    // Slurm would start one task, on this machine.
    let srun = r#"srun() {
        shift
        SLURM_JOB_ID=1 SLURM_STEP_NODELIST=localhost SLURM_STEP_TASKS_PER_NODE=1 SLURM_NODEID=0 SLURM_LOCALID=0 \
            "$STRATA" "$@" --max-depth 2
    }"#;
    let outcome = shell(&sandbox, &format!("{srun}\n{}", script.replace("/scratch/$USER/", "")));
    let table = fs::read_to_string(sandbox.path("fifteen.txt")).expect(&outcome.stderr);
    assert!(table.ends_with("0 1\n1 2\n2 4\n"), "{table}");
}

#[test]
fn every_link_leads_to_a_file_and_to_its_heading() {
    let anchor = |heading: &str| {
        let is_kept = |c: char| c.is_alphanumeric() || " -".contains(c);
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(|c| !is_kept(c), "")
            .replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (page, text) in pages() {
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !(link.starts_with("https:")
                || target.exists() && (heading.is_empty() || has_heading()))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn slow_every_command_has_examples_that_work() {
    let sandbox = furnished();
    let names = subcommands(&sandbox);
    assert!(names.len() >= 15);
    let mut unfinished = Vec::new();
    for name in names.iter().map(String::as_str).chain(["", "cache list", "cache remove"]) {
        let help = sandbox.run(&format!("{name} --help")).stdout;
        let examples = help.split_once("Examples:\n").expect(name).1;
        assert!(examples.contains(&format!("strata {name}")));
        examples.lines().for_each(|line| try_out(&sandbox, line, name, &mut unfinished));
    }
}

#[test]
fn help_shows_only_what_applies() {
    let sandbox = Sandbox::new();
    for (command, absent) in [
        ("count", &["--adjust", "--bound", "--certificate", "--heuristic"][..]),
        ("solve", &["--engine", "--count-sets", "--max-depth", "--hosts", "bfile"]),
        ("prove", &["--engine", "--max-depth"]),
        ("replay", &["--heuristic", "--memory", "html"]),
        ("info", &["--count-sets", "--time-limit"]),
        ("status", &["--threads", "--scale"]),
    ] {
        let help = sandbox.run(&format!("{command} --help")).stdout;
        assert!(
            help.contains("--format") && !absent.iter().any(|option| help.contains(option)),
            "{help}"
        );
    }
}

#[test]
fn a_mistyped_puzzle_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    for (typed, meant) in [
        ("tlies:3x3", "tiles:3x3"),
        ("tiles3x5", "tiles:3x5"),
        ("pancakes:9", "pancake:9"),
        ("pancakes", "pancake:12"),
        ("burntpancake:5", "burnt-pancake:5"),
        ("Pyraminks", "pyraminx"),
        ("cubecorners", "cube-corners"),
        ("levels.xbs", "levels.xsb"),
    ] {
        sandbox.refuses(2, &format!("count {typed}"), &format!("did you mean {meant:?}?"));
    }
    assert_eq!(sandbox.json("info Cube_Corners")["puzzle"], "cube-corners");
    assert!(!sandbox.run("count chess").stderr.contains("did you mean"));
}

#[test]
fn the_man_page_and_the_completions_have_every_command() {
    let sandbox = Sandbox::new();
    let page = sandbox.run("man").stdout;
    assert!(page.contains(".TH strata 1") && page.contains(r"\-\-max\-depth"));
    for name in subcommands(&sandbox) {
        assert!(page.contains(&format!(".SH \"STRATA {}\"", name.to_uppercase())), "{name}");
    }
    for shell in ["zsh", "fish"] {
        assert!(sandbox.run(&format!("completions {shell}")).stdout.contains("checkpoint-every"));
    }
    sandbox.run("completions bash --output script");
    let complete = "source ./script; COMP_WORDS=(strata count --max); COMP_CWORD=2; _strata strata --max count; echo $COMPREPLY";
    assert_eq!(
        finish(Command::new("bash").args(["-c", complete]).current_dir(sandbox.path(""))).stdout,
        "--max-depth\n"
    );
}

#[test]
fn colour_is_left_out_on_request() {
    let sandbox = Sandbox::new();
    let is_coloured = |no_color| {
        finish(sandbox.command("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color))
            .stdout
            .contains('\u{1b}')
    };
    assert!(is_coloured("") && !is_coloured("1"));
}

#[test]
fn a_closed_pipe_is_no_error_where_no_work_is_lost() {
    let sandbox = furnished();
    for command in ["list", "man", "completions bash", "--help"] {
        let (_, writer) = std::io::pipe().unwrap();
        let outcome = finish(sandbox.command(command).stdout(Stdio::from(writer)));
        assert!(outcome.status == 0 && outcome.stderr.is_empty(), "{}", outcome.stderr);
    }
}
