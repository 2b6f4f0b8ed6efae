//! The GAP files that earlier releases read as a different puzzle. Their runs store the text of the
//! file, which must not be given to the current reader as it is.

use strata_kit::Definition;

use super::lexer::{Kind, Lexer, text_at};
use super::script::{self, ScriptOutcome};
use super::variables::Reading;
use super::{Fault, Generator, choose_generators, degree, identical_points, read, read_as};
use crate::model::Model;

/// A script for the puzzle that `text` was in a run of format 1 or 2, if it now is another.
pub fn restated(text: &str) -> Option<String> {
    let script = script_of(&read_as(text, Reading::OnlyGroupCalls).ok()?);
    read(text).map_or(true, |model| script_of(&model) != script).then_some(script)
}

fn script_of(model: &Model) -> String {
    let (mut script, mut names) = (String::new(), Vec::new());
    for named in &model.moves {
        let images =
            Vec::from_iter(model.inverse(&named.action).from.iter().map(|image| image + 1));
        script += &format!("{} := PermList({images:?});\n", named.name);
        names.push(&*named.name);
    }
    let points_of = |kind: usize| {
        Vec::from_iter(
            (1..=model.slots()).filter(|point| model.split(model.solved[point - 1]).0 == kind),
        )
    };
    let classes = Vec::from_iter((0..model.kinds.len()).map(points_of));
    format!("{script}Group({});\nip := {classes:?};\n", names.join(", "))
}

/// True if 0.1.0, which must have accepted `definition`, may have read it as another puzzle.
pub fn was_misread(definition: &Definition) -> bool {
    let name = definition.name.to_lowercase();
    let is_gap = name.ends_with(".g") || name.ends_with(".gap");
    let text = definition.text.as_deref().unwrap_or_default();
    is_gap && readings_differ(text).unwrap_or(true)
}

fn readings_differ(text: &str) -> Result<bool, Fault> {
    let outcome = script::run(text, Reading::OnlyGroupCalls)?;
    let generators = generators_of(&outcome)?;

    // 0.1.0 treated all points that `ip` leaves out as identical.
    let classes = identical_points(&outcome.variables)?;
    let unlisted = degree(&generators, &classes) - classes.iter().flatten().count();
    if outcome.variables.get("ip").is_some() && unlisted > 1 || has_misread_syntax(text)? {
        return Ok(true);
    }

    // 0.1.0 ignored a group within `Size(…)`, and ordered the variables by their first assignment.
    let mut old = outcome;
    old.nested_group = None;
    for (number, variable) in old.variables.by_name.values_mut().enumerate() {
        variable.assignment = number;
    }
    Ok(generators_of(&old)? != generators)
}

fn generators_of(outcome: &ScriptOutcome) -> Result<Vec<Generator>, Fault> {
    Ok(choose_generators(outcome, 1)?.0)
}

/// 0.1.0 read on after `quit`, and took the `(2)` of `a^(2)` for a cycle.
fn has_misread_syntax(text: &str) -> Result<bool, Fault> {
    let mut lexer = Lexer::new(text);
    while let Some(tokens) = lexer.statement()? {
        if script::is_quit(&tokens[0]) {
            return Ok(lexer.statement()?.is_some());
        }
        for (index, token) in tokens.iter().enumerate() {
            let around = |offset| text_at(&tokens, index.wrapping_add_signed(offset));
            let is_misread = match token.kind {
                Kind::Integer => {
                    [around(-1), around(1)] == ["(", ")"]
                        && ["^", "(", ":="].contains(&around(-2))
                        && around(2) != "("
                }
                Kind::Quoted => is_misread_literal(&token.text),
                _ => false,
            };
            if is_misread {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// 0.1.0 knew no character literals, and began or ended a string at every `"`, even at `\"`. That
/// did no harm if the quotes were in pairs, with no `;` or `#` between them.
fn is_misread_literal(literal: &str) -> bool {
    let has_odd_quotes = literal.matches('"').count() % 2 == 1;
    has_odd_quotes || literal.split('"').step_by(2).any(|exposed| exposed.contains([';', '#']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_that_now_give_another_puzzle_are_reported() {
        for (statements, is_misread) in [
            ("G := Group(b); H := Group(a); G := Group(a, b);", true),
            ("G := Group(b); G := Group(a, b);", false),
            (r#"G := Group(a); Print("\""); G := Group(a, b); Print("\"");"#, true),
            (r#"G := Group(a); Print("the \"cube\"\n");"#, false),
            ("G := Group(a^(2));", true),
            ("G := Group(a^2, (1)(2,3));", false),
            ("G := Group(a); quit; G := Group(b);", true),
            ("G := Group(a); quit;", false),
            ("Size(Group(a));", true),
            ("Size(Group(b, a));", false),
            ("ip := [[1,2]];", true),
            ("ip := [[1,2],[3]];", false),
        ] {
            let text = format!("a := (1,2,3,4); b := (1,2); {statements}");
            let definition =
                Definition { name: "p.g".into(), text: Some(text), ..Definition::default() };
            assert_eq!(was_misread(&definition), is_misread, "{statements}");
        }
    }
}
