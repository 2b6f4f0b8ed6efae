//! The forms in which results are published, and the check of a run against a published table.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::*;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

const TITLE: &str = r"<script>alert(1)</script> & \input{x} 5% *a* [b](c) | $_^";

fn print(sandbox: &Sandbox, arguments: &str) -> String {
    let outcome = sandbox.run(arguments);
    assert_eq!(outcome.status, 0, "{arguments}\n{}", outcome.stderr);
    outcome.stdout
}

/// The height of each bar of a chart, which must be well-formed.
fn bars(svg: &str) -> Vec<f64> {
    let (mut reader, mut path) = (Reader::from_str(svg), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.try_get_attribute("class").unwrap().is_some() => {
                let found = tag.try_get_attribute("d").unwrap().unwrap();
                path = found.normalized_value(XmlVersion::Implicit1_0).unwrap().into();
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let height = |bar: &str| {
        let numbers: Vec<f64> = bar.split([' ', 'M', 'V', 'H']).flat_map(str::parse).collect();
        numbers[1] - numbers[2]
    };
    path.split_terminator('Z').map(height).collect()
}

#[test]
fn bars_are_as_high_as_their_layers() {
    let (sandbox, layers) = (Sandbox::new(), published("tiles:3x3"));
    let linear = bars(&print(&sandbox, "count tiles:3x3 --format svg"));
    let log = bars(&print(&sandbox, "count tiles:3x3 --format svg --scale log"));
    assert_eq!([linear.len(), log.len()], [layers.len(); 2]);
    let widest = layers[24] as f64;
    for (depth, &states) in layers.iter().enumerate() {
        assert!((linear[depth] / linear[24] - states as f64 / widest).abs() < 1e-3);
        assert!(
            ((log[depth] - log[0]) / (log[24] - log[0]) - (states as f64).ln() / widest.ln()).abs()
                < 1e-3
        );
    }
    assert!(log[0] > 1.0);
    for job in [
        "count tiles:3x3 --max-depth 0",
        "prove tiles:3x3 --bound 0",
        "count hanoi:3x12",
        "records sokoban --cells 6",
    ] {
        for scale in ["linear", "log"] {
            let chart = print(&sandbox, &format!("{job} --format svg --scale {scale}"));
            assert!(
                bars(&chart).len() <= 2048 && !chart.contains("NaN") && !chart.contains("inf"),
                "{job}"
            );
        }
    }
}

#[test]
fn a_page_has_the_table_its_figures_and_its_making() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:3x3 --run 'my run' --max-depth 9");
    sandbox.json("resume 'my run' --max-depth 40");
    let page = print(&sandbox, "export 'my run' --format html");
    let layers = published("tiles:3x3");
    let mean =
        (0..).zip(&layers).map(|(depth, states)| depth * states).sum::<u64>() as f64 / 181_440.0;
    let (total, growth) =
        (layers[..=24].iter().sum::<u64>(), layers[24] as f64 / layers[23] as f64);
    for part in [
        "<dt>Radius</dt><dd>31</dd>",
        &format!("<dd>{mean:.4}</dd>"),
        &format!(
            "<td>24</td><td>24,047</td><td>{},{:03}</td><td>{growth:.3}</td>",
            total / 1000,
            total % 1000
        ),
        "<title>647/85-/321</title>",
        "<title>867/254/3-1</title>",
        "strata count tiles:3x3 --run 'my run' --max-depth 9",
        "strata resume 'my run'",
        concat!("Strata ", env!("CARGO_PKG_VERSION")),
        "MiB at the most",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains(" src=") && !page.contains(" href=") && !page.contains("url("));
}

#[test]
fn tables_for_papers_have_every_row() {
    let sandbox = Sandbox::new();
    let (markdown, latex) = (
        print(&sandbox, "count tiles:3x3 --format markdown"),
        print(&sandbox, "count tiles:3x3 --format latex"),
    );
    assert!(
        markdown.contains("| depth | states |\n|--:|--:|\n| 0 | 1 |\n")
            && markdown.contains("| 24 | 24,047 |\n")
    );
    assert!(latex.contains("24 & 24\\,047 \\\\\n") && latex.contains("181,440 states, radius 31."));
    assert_eq!([markdown.matches("\n| ").count(), latex.matches(" & ").count()], [33; 2]);
    assert!(print(&sandbox, "count tiles:2x5 --format latex").contains("\\begin{longtable}"));
    assert!(
        print(&sandbox, "count tiles:3x3 --max-depth 3 --format markdown").contains("Not complete")
    );
    assert!(print(&sandbox, "records sokoban --cells 7 --format markdown").contains("| 7 | 9 |"));
}

#[test]
fn a_title_stays_text() {
    let (sandbox, name) = (Sandbox::new(), "<b>\u{1b}.xsb");
    sandbox.write(name, format!("#####\n#@$.#\n#####\nTitle: {TITLE}\n"));
    for command in ["count --format html", "solve --format html", "count --format svg"] {
        let page = print(&sandbox, &format!("{command} '{name}'"));
        assert!(page.contains("&lt;script&gt;alert(1)&lt;/script&gt; &amp; "), "{command}");
        assert!(
            !page.contains("<script>alert") && !page.contains("<b>") && !page.contains('\u{1b}'),
            "{command}"
        );
    }
    let markdown = print(&sandbox, &format!("count '{name}' --format markdown"));
    assert!(markdown.contains(
        r"&lt;script&gt;alert(1)&lt;/script&gt; &amp; \\input\{x\} 5% \*a\* \[b\](c) \| \$\_\^"
    ));
    let latex = print(&sandbox, &format!("count '{name}' --format latex"));
    assert!(latex.contains(
        r"\& \textbackslash{}input\{x\} 5\% *a* {[}b{]}(c) \textbar{} \$\_\textasciicircum{}"
    ));
}

#[test]
fn latex_needs_no_font_beyond_the_default() {
    let sandbox = Sandbox::new();
    for (title, typeset) in [
        ("Né à Łódź, Straße", r"N\'{e} \`{a} \L{}\'{o}d\'{z}, Stra\ss{}e"),
        ("nai\u{308}ve ą 3×3", r#"na\"{\i}ve a 3$\times$3"#),
        ("Сокобан", "Sokoban"),
        ("北京", "Bei Jing"),
        ("😀 ％ \u{10fffd}", r"grinning  \% {[}U+10FFFD{]}"),
    ] {
        sandbox.write("a.xsb", format!("#####\n#@$.#\n#####\nTitle: {title}\n"));
        let latex = print(&sandbox, "count a.xsb --format latex");
        assert!(latex.is_ascii() && latex.contains(typeset), "{latex}");
    }
}

#[test]
fn a_run_is_held_against_a_file() {
    let (sandbox, layers) = (Sandbox::new(), published("tiles:3x3"));
    sandbox.json("count tiles:3x3 --run whole");
    sandbox.json("count tiles:3x3 --run part --max-depth 9");
    let bfile = |layers: &[u64]| {
        layers
            .iter()
            .enumerate()
            .map(|(depth, states)| format!("{depth} {states}\r\n"))
            .collect::<String>()
    };
    sandbox.write("right", format!("\u{feff}# A089473\r\n{}", bfile(&layers)));
    let verdict = sandbox.json("export part --compare right");
    assert_eq!(
        (&verdict["agrees"], &verdict["compared"], &verdict["unchecked"]),
        (&true.into(), &10.into(), &22.into())
    );
    sandbox.write("own.csv", print(&sandbox, "export part --format csv"));
    assert_eq!(sandbox.json("export whole --compare own.csv")["compared"], 10);

    let mut wrong = layers.clone();
    (wrong[20], wrong[25]) = (16_992, 0);
    sandbox.write("wrong", bfile(&wrong));
    let outcome = sandbox.run("export whole --compare wrong");
    assert!(
        outcome.status == 1
            && outcome.stdout.contains("first at depth 20: the run has 16993, and the file 16992")
    );
    sandbox.write("longer", bfile(&[&layers[..], &[0, 7]].concat()));
    assert_eq!(sandbox.json_with(1, "export whole --compare longer")["difference"]["depth"], 33);

    sandbox.write("beyond", "12 748\n");
    sandbox.refuses(2, "export part --compare beyond", "no depth that the run has reached");
    sandbox.write("rounded", "depth,states\n24,2.40E+04\n");
    sandbox.refuses(2, "export whole --compare rounded", "rounded: line 2");
    sandbox.write("gap.csv", "states,depth\n16,4\n#N/A,5\n39,6\n");
    sandbox.refuses(2, "export whole --compare gap.csv", "gap.csv: line 3: \"#N/A\" is not");
    sandbox.refuses(2, "export whole --compare right --format svg", "table or json");
}

#[test]
fn an_output_file_is_replaced_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "precious");
    fs::set_permissions(sandbox.path("old"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("old", sandbox.path("link")).unwrap();
    sandbox.json("count pancake:8 --run run");
    let cut_short = finish(
        &mut sandbox
            .limited("trap '' XFSZ && ulimit -f 4", "export run --format html --output link"),
    );
    assert_eq!(cut_short.status, 3, "{}", cut_short.stderr);
    sandbox.refuses(
        143,
        "count tiles:6x6 --max-depth 30 --time-limit 1s --output link",
        "time limit",
    );
    assert_eq!(fs::read_to_string(sandbox.path("old")).unwrap(), "precious");

    print(&sandbox, "export run --format bfile --output link");
    assert!(
        fs::read_to_string(sandbox.path("old")).unwrap().starts_with("0 1\n1 7\n")
            && sandbox.path("link").is_symlink()
    );
    assert_eq!(fs::metadata(sandbox.path("old")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 4);
    assert!(print(&sandbox, "export run --format bfile --output /dev/stdout").starts_with("0 1\n"));
}
