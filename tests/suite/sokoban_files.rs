//! Sokoban collections as people write them: titles, notes, banners, tabs and bad levels.

use std::fs::File;

use crate::common::sokoban::Board;
use crate::common::*;
use serde_json::{Value, json};

/// These take one and two moves.
const ONE: &str = "#####\n#@$.#\n#####";
const TWO: &str = "######\n#@$ .#\n######";

/// A field of each level's solution. No level may be bad.
fn solved(sandbox: &Sandbox, name: &str, text: &str, field: &str) -> Value {
    sandbox.write(name, text);
    let (results, outcome) = sandbox.json_lines(&format!("solve {name}"));
    assert_eq!(outcome.status, 0, "{text}\n{}", outcome.stderr);
    results.iter().map(|result| result[field].clone()).collect()
}

#[test]
fn titles_before_and_after_the_board() {
    let sandbox = Sandbox::new();
    for layout in [
        "A\n\n<1>\n\nB\n\n<2>",
        "; A\n\n<1>\n\n; B\n<2>",
        "A\n-----\n<1>\n\nB\n=====\n<2>",
        "Title: A\n<1>\nTitle: B\n<2>",
        "Title: A\nAuthor: X\n<1>\n\nTitle: B\nAuthor: X\n<2>",
        "Title: A\nAuthor: X\n\n<1>\n\nTitle: B\nAuthor: X\n\n<2>",
        "<1>\nTitle: A\n<2>\nTitle: B",
        "<1>\n\nTitle: A\nAuthor: X\n\n<2>\n\nTitle: B\nAuthor: X",
        "Title: All\nAuthor: X\n\n<1>\n\nTitle: A\n\n<2>\n\nTitle: B",
        "<1>\n; A\n\n<2>\n; B",
        "<1>\n\n; A\n\n<2>\n\n; B",
        "<1>\nComment:\nTitle: no\n\n####\n#$$#\n####\nComment-End:\nTitle: A\n\n<2>\nTitle: B",
        "<1>\nTitle: A\nComment: short\n\n<2>\nTitle: B\nComment:\n<1>\nComment_End:",
    ] {
        let text = layout.replace("<1>", ONE).replace("<2>", TWO);
        assert_eq!(solved(&sandbox, "a.sok", &text, "title"), json!(["A", "B"]), "{layout}");
    }
    for title in ["No. #1+", "Lvl #2 by a@b.c", "#3.", "#4 $5 x"] {
        for gap in ["\n", "\n\n"] {
            let titles = solved(&sandbox, "a.sok", &format!("{title}{gap}{ONE}"), "title");
            assert_eq!(titles, json!([title]));
        }
    }
}

#[test]
fn banners_and_rules_are_not_levels() {
    let sandbox = Sandbox::new();
    for between in [
        "\n#############\n# My levels #\n#############\n",
        "\n#############\n#           #\n# (c) a@b.c #\n# v1.0      #\n# 2020      #\n#############\n",
        "\n*************\n* My levels *\n*************\n",
        "\n-------------\n- My levels -\n-------------\n",
        "\n#############\n#############\n#############\n",
        "-------------",
        "=============",
    ] {
        let text = format!("{between}\n{ONE}\n{between}\n{TWO}\n{between}");
        assert_eq!(solved(&sandbox, "a.xsb", &text, "length"), json!([1, 2]), "{between}");
    }
}

#[test]
fn tabs_are_read_where_their_width_is_clear() {
    let sandbox = Sandbox::new();
    for (text, length) in [
        ("\t#####\n\t#@$.#\n\t#####", 1),
        ("############\n#@$\t.  #\n#          #\n############", 6),
        ("#######\n#@$\t. #\n#######", 2),
    ] {
        assert_eq!(solved(&sandbox, "a.xsb", text, "length"), json!([length]), "{text}");
    }
    sandbox.write("a.xsb", "############\n#@$\t.#\n############");
    sandbox.refuses(2, "solve a.xsb", "The width of its tabs is unclear");
}

#[test]
fn an_opening_matters_only_if_the_player_can_get_to_it() {
    let sandbox = Sandbox::new();
    for (open, closed) in [
        ("#######\n# $ . #\n#@#####", "#######\n# $ . #\n#@#####\n###"),
        ("######\n@ $ .#\n######", "#######\n#@ $ .#\n#######"),
        ("### #\n#@$.#\n#####", "#####\n#@$.#\n#####"),
        ("######\n#@$.#  #\n#### ###", "#####\n#@$.#\n#####"),
    ] {
        sandbox.write("a.xsb", open);
        let board = Board::read(closed, false);
        let plain = board.layers("moves");
        assert_eq!(layers(&sandbox.json("count a.xsb")), sizes(&plain), "{open}");
        let length = sandbox.json("solve a.xsb --certificate c")["length"].clone();
        assert_eq!(length, json!(board.distance(&plain)), "{open}");
        assert_eq!(sandbox.json("check c")["bound"], length);
    }
    for (open, place) in [
        ("## ###\n#@$ .#\n######", "row 1, column 3"),
        ("#####\n#@$.\n#####", "row 2, column 4"),
        ("#######\n# $ . #\n#@### #", "row 3, column 2"),
    ] {
        sandbox.write("a.xsb", open);
        sandbox.refuses(2, "solve a.xsb", &format!("the wall is open at {place}"));
    }
    sandbox.write("a.xsb", "### #\n#@$.#\n#####");
    sandbox.refuses(2, "solve a.xsb --start '###-#|#-$+#|#####'", "the wall is open");
}

#[test]
fn the_extension_or_the_option_decides_a_level_that_reads_both_ways() {
    let sandbox = Sandbox::new();
    let diamond = "    #\n   # #\n  #   #\n #     #\n# @ $ . #\n #     #\n  #   #\n   # #\n    #";
    let [square, hex] = [false, true].map(|hex| {
        let board = Board::read(diamond, hex);
        json!([board.distance(&board.layers("moves"))])
    });
    assert_ne!(square, hex);
    for (name, length) in
        [("a.sok", &square), ("a.txt", &square), ("a.xsb", &square), ("a.hsb", &hex)]
    {
        assert_eq!(solved(&sandbox, name, diamond, "length"), *length, "{name}");
    }
    assert_eq!(sandbox.json("solve a.sok --grid hex")["length"], hex[0]);
    let piped = |options: &str| {
        let input = File::open(sandbox.path("a.sok")).unwrap();
        finish(sandbox.command(&format!("solve - {options}")).stdin(input))
    };
    let unsure = piped("");
    assert!(unsure.status == 2 && unsure.stderr.contains("--grid square or --grid hex"));
    assert_eq!(piped("--grid square").status, 0);
}

fn xml_level(id: &str, board: &str) -> String {
    let rows: String = board.lines().map(|row| format!("<L>{row}</L>\n")).collect();
    format!("<Level Id=\"{id}\">\n{rows}</Level>\n")
}

#[test]
fn a_bad_level_in_xml_is_named_and_the_others_are_solved() {
    let sandbox = Sandbox::new();
    assert_eq!(solved(&sandbox, "a.slc", &format!("; plain text\n{TWO}"), "length"), json!([2]));

    let (first, last) = (xml_level("A", ONE), xml_level("C", TWO));
    let head = format!("<SokobanLevels><!-- <Level> -->\n{first}");
    for (bad, cause) in [
        (xml_level("B", "#####\n#@$x.#\n#####"), "row 2, column 4 (line 9): unknown character"),
        (xml_level("B", "#####\n#@$&.#\n#####"), "bad XML (line 9)"),
        (xml_level("B\"\"", ONE).replace("Id=", "Id"), "bad XML (line 7)"),
        (xml_level("B", ONE).replace("</Level>", ""), "the level has no </Level>"),
        (xml_level("B", ""), "(line 7)"),
    ] {
        sandbox.write("a.slc", format!("{head}{bad}{last}</SokobanLevels>"));
        let (results, outcome) = sandbox.json_lines("solve a.slc");
        let numbers: Value = results.iter().map(|result| result["level"].clone()).collect();
        assert!(numbers == json!([1, 3]) && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    sandbox.write("a.slc", head);
    let (results, outcome) = sandbox.json_lines("solve a.slc");
    assert!(results.len() == 1 && outcome.status == 2 && outcome.stderr.contains("ends too soon"));
}

#[test]
fn any_level_of_a_long_collection_is_found_with_its_title_and_line() {
    let sandbox = Sandbox::new();
    let board = |number| if number % 7 == 0 { "#####\n# $.#\n#####" } else { ONE };
    let text: String = (1..=50).map(|n| format!("; {n}\r\n{}\r\n\r\n", board(n))).collect();
    let xml: String = (1..=50).map(|n| xml_level(&n.to_string(), board(n))).collect();
    for (name, contents) in [("a.sok", text), ("a.slc", xml)] {
        sandbox.write(name, contents);
        let (results, outcome) = sandbox.json_lines(&format!("info {name}"));
        assert_eq!(results.len(), 43);
        assert!(
            results.iter().all(|result| result["title"] == result["level"].to_string().as_str())
        );
        // Each level takes five lines, and its board begins on the second.
        assert!(outcome.stderr.contains("level 49: ") && outcome.stderr.contains("(line 242)"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_collection_takes_little_more_memory_than_its_file() {
    let sandbox = Sandbox::new();
    // The file has 4 MB. A string for each of its lines would alone exceed the limit.
    sandbox.write("a.sok", format!("{ONE}\nTitle: a\n").repeat(150_000));
    let outcome = finish(&mut sandbox.limited("ulimit -d 24000", "replay a.sok R --level 150000"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
}
