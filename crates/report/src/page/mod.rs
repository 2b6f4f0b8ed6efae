//! A result as one page that needs no other file. All text goes through maud, which escapes it.

mod board;

use indicatif::{BinaryBytes, HumanCount};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use strata_core::error::Result;
use strata_core::space::Solution;
use strata_kit::Instance;

use super::plot::{self, Scale};
use super::{Outcome, Provenance, Report};

/// The most antipodes that are drawn, and the most cells in all of them.
const MAX_BOARDS: usize = 100;
const MAX_CELLS: usize = 20_000;

/// The content security policy, which keeps the page from loading any resource.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn frame(title: &str, provenance: &Provenance, body: &Markup) -> String {
    let usage = provenance.usage;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                h2 { "How it was made" }
                dl {
                    @for command in &provenance.commands { dt { "Command" } dd { code { (command) } } }
                    dt { "Version" } dd { "Strata " (provenance.version) }
                    dt { "Time" } dd { (format!("{:.2} s", usage.seconds)) }
                    dt { "Memory" } dd { (BinaryBytes(usage.memory)) " at the most" }
                    dt { "Disk" } dd { (BinaryBytes(usage.disk)) " at the most; " (usage.traffic) }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn states(puzzle: Option<&dyn Instance>, states: &[String]) -> (usize, Markup) {
    let cells = states
        .first()
        .and_then(|state| puzzle?.notation().picture(state))
        .map_or(1, |picture| picture.ground.len().max(1));
    let shown = &states[..states.len().min((MAX_CELLS / cells).clamp(1, MAX_BOARDS))];
    let boards = html! {
        div.states {
            @for state in shown {
                @match puzzle.and_then(|puzzle| puzzle.notation().picture(state)) {
                    Some(picture) => (board::draw(&picture, state, if cells > 40 { 20 } else { 30 })),
                    None => code { (state) },
                }
            }
        }
    };
    (shown.len(), boards)
}

fn plots(report: &Report, scale: Scale) -> Markup {
    let (series, title) = (report.series(), report.title());
    let scales = [(Scale::Linear, "linear", "Linear"), (Scale::Log, "log", "Logarithmic")];
    html! {
        div {
            @for (own, id, name) in scales {
                input type="radio" name="scale" id=(id) checked[own == scale];
                label for=(id) { (name) }
            }
            @for (own, id, _) in scales { div class=(id) { (plot::draw(&series, &title, own)) } }
        }
    }
}

fn layers(report: &Report) -> Markup {
    let (layers, classes) = (&report.table.layers, &report.table.classes);
    let totals = layers.iter().scan(0u64, |total, &states| {
        *total = total.saturating_add(states);
        Some(*total)
    });
    html! {
        div.table { table {
            thead { tr { th { "Depth" } th { "States" } th { "Total" } th { "Growth" } @if !classes.is_empty() { th { "Classes" } } } }
            tbody {
                @for (depth, total) in totals.enumerate() {
                    tr {
                        td { (depth) } td { (HumanCount(layers[depth])) } td { (HumanCount(total)) }
                        td { @if depth > 0 { (format!("{:.3}", layers[depth] as f64 / layers[depth - 1] as f64)) } }
                        @if let Some(&classes) = classes.get(depth) { td { (HumanCount(classes)) } }
                    }
                }
            }
        } }
    }
}

pub fn table(report: &Report, scale: Scale) -> String {
    let (table, puzzle) = (&report.table, report.instance.clone());
    let (puzzle, is_whole) = (puzzle.as_deref(), report.is_complete() && report.bound.is_none());
    let shown = report.refutation().or(report.optimal_solution());
    let stepper = puzzle.zip(shown).and_then(|(puzzle, shown)| board::stepper(puzzle, shown).ok());
    let body = html! {
        p { (report.summary()) }
        @if let Some(mean) = report.mean_distance() {
            dl {
                dt { "Radius" } dd { (table.layers.len() - 1) }
                dt { "Mean distance" } dd { (format!("{mean:.4}")) }
            }
        }
        (plots(report, scale))
        @if let Some(stepper) = stepper {
            h2 { "A shortest solution" } (stepper)
        } @else {
            h2 { "Start" } (states(puzzle, &report.puzzle.starts).1)
        }
        @if let (None, Some(&all), [_, ..]) = (report.bound, table.layers.last(), &table.deepest[..]) {
            @let (count, boards) = states(puzzle, &table.deepest);
            h2 { @if is_whole { "Antipodes" } @else { "The deepest states found" } }
            @if (count as u64) < all { p { (count) " of " (HumanCount(all)) ":" } }
            (boards)
        }
        h2 { "Layers" }
        (layers(report))
    };
    frame(&report.title(), &report.provenance, &body)
}

pub fn hardest_levels(report: &Report, scale: Scale) -> String {
    let hardest_levels = &report.table.hardest_levels;
    let stepper = hardest_levels.last().and_then(|hardest| {
        let level = report.instance.as_ref()?.notation().level_of_family(&hardest.level)?;
        let start = level.definition().starts.first()?.clone();
        board::stepper(&*level, &Solution::new(start, hardest.moves.clone(), hardest.longest)).ok()
    });
    let body = html! {
        p { (report.summary()) }
        @if let Some(stepper) = stepper { (stepper) }
        h2 { "All sizes" }
        (plots(report, scale))
        div.table { table {
            thead { tr { th { "Cells" } th { "Longest" } th { "Shapes" } } }
            tbody { @for hardest in hardest_levels { tr { td { (hardest.cells) } td { (hardest.longest) } td { (HumanCount(hardest.shapes)) } } } }
        } }
    };
    frame(&report.title(), &report.provenance, &body)
}

pub fn outcome(
    puzzle: &dyn Instance,
    outcome: &Outcome,
    solution_count: Option<&str>,
    provenance: &Provenance,
) -> Result<String> {
    let definition = puzzle.definition();
    let body = match outcome {
        Outcome::Solved(found) => html! {
            p { "The shortest solution has " (found.length) " " (definition.unit()) "." }
            @if let Some(count) = solution_count {
                p { "The number of shortest solutions is " (count) "." }
            }
            (board::stepper(puzzle, found)?)
        },
        Outcome::GivenUp { lower_bound } => html! {
            p { "The search was given up. No solution " (definition.falls_below(*lower_bound)) "." }
            (states(Some(puzzle), &definition.starts).1)
        },
        Outcome::Unsolvable(reason) => html! {
            p { "There is no solution. " (reason) }
            (states(Some(puzzle), &definition.starts).1)
        },
    };
    Ok(frame(&definition.title_line(), provenance, &body))
}
