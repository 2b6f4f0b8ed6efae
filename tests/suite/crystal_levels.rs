//! Crystal levels of the user's own, against a plain search.

use std::collections::BTreeSet;

use crate::common::*;
use fastrand::Rng;

type Point = (usize, usize);
type State = (Point, BTreeSet<Point>);

struct Level(Vec<Vec<char>>);

impl Level {
    /// A random level, which may be its own transpose, or that but for its player.
    fn random(random: &mut Rng) -> Self {
        let (rows, mirrored) = (random.usize(3..5), random.bool());
        let columns = if mirrored { rows } else { random.usize(2..6) };
        let mut grid = vec![vec!['.'; columns]; rows];
        let mut put = |(row, column): Point, mark, mirrored| {
            grid[row][column] = mark;
            if mirrored {
                grid[column][row] = mark;
            }
        };
        for mark in ["*o", "**oO", "o+*", "*+o*", "O+", "*"][random.usize(..6)].chars() {
            put((random.usize(..rows), random.usize(..columns)), mark, mirrored);
        }
        if random.u8(..4) > 0 {
            put((rows - 1, columns - 2), '+', false);
            put((rows - 2, columns - 1), '+', false);
        }
        put((rows - 1, columns - 1), 'E', false);
        put((random.usize(..4) / 3, 0), if random.u8(..4) == 0 { '&' } else { '@' }, false);
        Self(grid)
    }

    fn find(&self, marks: &str) -> BTreeSet<Point> {
        let points =
            (0..self.0.len()).flat_map(|row| (0..self.0[0].len()).map(move |column| (row, column)));
        points.filter(|&(row, column)| marks.contains(self.0[row][column])).collect()
    }

    fn is_symmetric(&self) -> bool {
        let rows = self.0.len();
        rows == self.0[0].len()
            && (0..rows * rows)
                .all(|at| self.0[at / rows][at % rows] == self.0[at % rows][at / rows])
    }

    fn play(&self, (player, crystals): &State, letter: char) -> Option<State> {
        let (down, right) = [(-1, 0), (1, 0), (0, -1), (0, 1)]["UDLR".find(letter).unwrap()];
        let open = self.find("oO&").is_subset(crystals);
        let enter = |steps: isize| {
            let at = (
                player.0.checked_add_signed(steps * down)?,
                player.1.checked_add_signed(steps * right)?,
            );
            (*self.0.get(at.0)?.get(at.1)? != '+' || open).then_some(at)
        };
        let ray: Vec<Point> = (1..).map_while(enter).collect();
        let to = *ray.iter().find(|at| crystals.contains(at)).or(ray.first())?;
        let crystals = crystals.iter().map(|&at| if at == to { *player } else { at }).collect();
        (self.0[player.0][player.1] != 'E').then_some((to, crystals))
    }
}

#[test]
fn slow_random_levels_match_a_plain_search_and_their_certificates_hold() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
    let (mut solved, mut symmetric, mut on_gates) = (0, 0, 0);
    for _ in 0..120 {
        let level = Level::random(&mut random);
        let text: String =
            level.0.iter().map(|row| row.iter().collect::<String>() + "\n").collect();
        sandbox.write("a.crystal", &text);
        let start = (*level.find("@&").first().unwrap(), level.find("*O"));
        let successors =
            |state: &State| "UDLR".chars().filter_map(|letter| level.play(state, letter)).collect();
        let plain = plain_search(vec![start.clone()], usize::MAX, successors);
        let count = sandbox.json("count a.crystal");
        assert_eq!(layers(&count), sizes(&plain), "{text}");
        assert_eq!(count["symmetry_order"] == 2, level.is_symmetric(), "{text}");

        let (exit, gates) = (level.find("E"), level.find("+"));
        let distance =
            plain.iter().position(|layer| layer.iter().any(|state| exit.contains(&state.0)));
        let result =
            sandbox.json_with(distance.is_none().into(), "solve a.crystal --certificate c");
        assert_eq!(result["length"].as_u64().map(|length| length as usize), distance, "{text}");
        assert_eq!(sandbox.json("check c")["bound"], result["length"], "{text}");
        let moves =
            |state: &State| "UDLR".chars().filter_map(|letter| level.play(state, letter)).collect();
        assert_eq!(
            counted(
                &sandbox.json_with(distance.is_none().into(), "solve a.crystal --count-solutions")
            ),
            plain_count(vec![start.clone()], |state| exit.contains(&state.0), moves),
            "{text}"
        );
        if let Some(moves) = result["moves"].as_str() {
            assert!(
                exit.contains(
                    &moves
                        .chars()
                        .try_fold(start, |state, letter| level.play(&state, letter))
                        .unwrap()
                        .0
                )
            );
            assert_eq!(sandbox.json_with(1, &format!("prove a.crystal --bound {}", moves.len() + 1))["moves"].as_str().unwrap().len(), moves.len());
            solved += 1;
        }
        symmetric += usize::from(level.is_symmetric());
        on_gates += usize::from(plain.iter().flatten().any(|state| !state.1.is_disjoint(&gates)));
    }
    assert!(
        (30..110).contains(&solved) && symmetric > 20 && on_gates > 10,
        "{solved} {symmetric} {on_gates}"
    );
}

#[test]
fn more_crystals_than_a_payload_has_bits() {
    let sandbox = Sandbox::new();
    // The player changes places with each crystal in turn, and then walks.
    sandbox.write("a.crystal", format!("@{}.E", "*".repeat(80)));
    assert_eq!(sandbox.json("solve a.crystal --certificate c")["moves"], "R".repeat(82));
    assert_eq!(sandbox.json("check c")["bound"], 82);
}

#[test]
fn the_published_bound_is_used_only_where_it_holds() {
    let (sandbox, published) = (Sandbox::new(), include_str!("../../data/sinking-star.crystal"));
    for (text, heuristic, symmetric) in [
        (published.to_owned(), "published", true),
        (published.replace("\n*.", "\n.*"), "published", false),
        (published.replace("...oOOOO...", "....OOOOo.."), "distance", false),
        (published.replace("\n*.", "\n**"), "distance", false),
        (published.replace("@+", "@.").replace("+E", ".E"), "distance", true),
    ] {
        sandbox.write("a.crystal", text);
        let result = sandbox.json("prove a.crystal --bound 2");
        assert!(result["heuristic"] == heuristic && (result["symmetry_order"] == 2) == symmetric);
        let forced = sandbox.run("prove a.crystal --bound 2 --heuristic published");
        assert_eq!(forced.status, if heuristic == "published" { 0 } else { 2 });
    }
}

#[test]
fn a_level_is_read_as_people_save_it_and_shown_move_by_move() {
    let sandbox = Sandbox::new();
    for text in
        ["@*+\n.oE", "\u{feff}My level\r\n\r\n @ * + ; top\r\n . o E \r\n; end\r\n", "@*+/.oE"]
    {
        sandbox.write("a.crystal", text);
        let result = sandbox.json("solve a.crystal --boards --after D");
        assert!(
            result["moves"] == "RR"
                && result["boards"] == serde_json::json!([".*+/.&E", ".*+/.o@"])
        );
    }
    assert!(
        sandbox.run("solve a.crystal --boards --after D").stdout.contains("1: R\n  .*+\n  .&E\n")
    );
    for (text, cause) in [
        ("; a\n@*+\n.xE", "row 2, column 2 (line 3) is 'x'"),
        ("xxx\n@*+\n..E", "row 1, column 1 is 'x'"),
        ("@*+\n.E", "row 2 has 2 cells"),
        ("@*@\n..E", "the second is at row 1, column 3"),
        ("@*+", "one exit, not 0"),
        ("", "one exit, not 0"),
        (&format!("@{}E", ".".repeat(99)), "at most 100"),
    ] {
        sandbox.write("a.crystal", text);
        sandbox.refuses(2, "solve a.crystal", cause);
    }
}

/// The published level has keys and a heuristic of its own, and its transposition is a symmetry.
#[test]
fn slow_the_endings_of_the_published_level_are_counted_as_by_a_plain_search() {
    let text = include_str!("../../data/sinking-star.crystal")
        .lines()
        .filter(|line| !line.starts_with(';'));
    let level =
        Level(text.filter(|line| !line.is_empty()).map(|line| line.chars().collect()).collect());
    let solution =
        include_str!("../../data/sinking-star.moves").lines().filter(|line| !line.starts_with(';'));
    let opening: String =
        solution.flat_map(str::chars).filter(char::is_ascii_uppercase).take(82).collect();
    let start = (*level.find("@&").first().unwrap(), level.find("*O"));
    let start =
        opening.chars().try_fold(start, |state, letter| level.play(&state, letter)).unwrap();
    let moves =
        |state: &State| "UDLR".chars().filter_map(|letter| level.play(state, letter)).collect();
    let plain = plain_count(vec![start], |state| state.0 == (10, 10), moves);
    for options in ["", "--symmetry off", "--heuristic distance"] {
        let solve = format!("solve crystal --after {opening} --count-solutions {options}");
        assert_eq!(counted(&Sandbox::new().json(&solve)), plain, "{options}");
    }
}
