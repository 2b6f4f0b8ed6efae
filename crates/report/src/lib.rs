//! A run's result in the formats that users publish.

pub mod compare;
mod hardest_levels;
mod json;
mod latex;
pub mod npy;
mod outcome;
mod page;
mod plot;
mod series;
mod text;
pub mod triangle;

pub use outcome::{Outcome, plan};
pub use page::outcome as outcome_page;
pub use plot::Scale;
pub use series::csv_row;

use std::sync::Arc;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use strata_core::layer_table::{End, LayerTable};
use strata_core::machine::usage::Usage;
use strata_core::space::Solution;
use strata_kit::{Definition, Instance};

use series::Series;

/// What the counts of a run with [`Encoding::Transposes`](strata_kit::Encoding) mean.
pub const TRANSPOSITION_NOTE: &str =
    "An earlier release began this run, so a state and its transpose count as one.";

/// A form in which a table is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For reading.
    Table,
    /// The header `depth,states` and a row for each depth.
    Csv,
    /// One object.
    Json,
    /// An OEIS b-file: `depth states` on each line.
    Bfile,
    /// A table in the Markdown of GitHub.
    Markdown,
    /// A table with its caption, for LaTeX.
    Latex,
    /// A bar chart.
    Svg,
    /// One page with the chart, the table, and how it was made.
    Html,
    /// A solution with a move on each line, as the validator VAL reads plans. A count has none.
    Plan,
}

/// How a result came about.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub commands: Vec<String>,
    pub version: String,
    pub usage: Usage,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub puzzle: Definition,
    /// `None` if the puzzle cannot be opened, as when another program defines it.
    #[serde(skip)]
    pub instance: Option<Arc<dyn Instance>>,
    /// The bound, if the run is a proof.
    pub bound: Option<u32>,
    /// Whether this is a hardest-level search, whose layers count shapes instead of states.
    pub is_hardest_levels: bool,
    pub engine: String,
    pub generators: Vec<String>,
    /// The order of the symmetry group that the search has used.
    pub symmetry_order: usize,
    pub table: LayerTable,
    pub up_to_transposition: bool,
    /// A replayed solution of exactly `bound` moves, which a proof makes optimal.
    pub solution_at_bound: Option<Solution>,
    pub provenance: Provenance,
}

impl Report {
    /// Whether the search ran out of states.
    pub fn is_complete(&self) -> bool {
        self.table.end == Some(End::Exhausted)
    }

    /// The solution that refutes the bound.
    pub fn refutation(&self) -> Option<&Solution> {
        if let Some(End::Solved(solution)) = &self.table.end { Some(solution) } else { None }
    }

    /// The mean distance of all states from the starts, once a count has found them all.
    pub fn mean_distance(&self) -> Option<f64> {
        let weighted =
            (0u128..).zip(&self.table.layers).map(|(depth, &states)| depth * u128::from(states));
        (self.is_complete() && self.bound.is_none() && self.table.states() > 0)
            .then(|| weighted.sum::<u128>() as f64 / self.table.states() as f64)
    }

    /// False for a proof by IDA*, which keeps no states.
    pub fn has_layers(&self) -> bool {
        self.table.nodes.is_none()
    }

    pub fn optimal_solution(&self) -> Option<&Solution> {
        if self.is_complete() { self.solution_at_bound.as_ref() } else { None }
    }

    /// What a proof has established, in words.
    pub fn verdict(&self) -> Option<String> {
        let (bound, unit) = (self.bound?, self.puzzle.unit());
        Some(match self.refutation() {
            Some(Solution { cost: Some(cost), moves, .. }) => {
                format!("Refuted: the cheapest solution costs {cost}, less than {bound}: {moves}")
            }
            Some(Solution { length, moves, .. }) => {
                format!(
                    "Refuted: the shortest solution has {length} {unit}, fewer than {bound}: {moves}"
                )
            }
            None if self.is_complete() => {
                format!("Proved: no solution {}.", self.puzzle.falls_below(bound))
            }
            None => format!("Not finished: the bound {bound} is neither proved nor refuted."),
        })
    }

    fn title(&self) -> String {
        if self.is_hardest_levels {
            return hardest_levels::title(&self.puzzle);
        }
        self.puzzle.title_line()
            + if self.up_to_transposition { ", up to transposition" } else { "" }
    }

    /// The summary of the table. For a proof, the second line is the verdict.
    fn summary_lines(&self) -> Vec<String> {
        if self.is_hardest_levels {
            return self
                .table
                .hardest_levels
                .last()
                .map(hardest_levels::summary)
                .into_iter()
                .collect();
        }
        let mut total = format!("{} states", HumanCount(self.table.states()));
        if !self.puzzle.matching.is_empty() {
            total += " match";
        }
        if let Some(nodes) = self.table.nodes {
            total = format!("{} nodes, searched depth first", HumanCount(nodes));
        }
        if let Some(sets) = self.table.keys {
            total += &format!(" in {} occupied sets", HumanCount(sets));
        }
        if let Some(classes) = self.puzzle.classes {
            let count = HumanCount(self.table.classes.iter().sum());
            let joint = if self.table.keys.is_some() { ", which are" } else { " in" };
            total += &format!("{joint} {count} classes under {}", classes.description());
            if let Some(sets) = self.table.key_classes {
                total += &format!(", in {} classes of sets", HumanCount(sets));
            }
        }
        if self.up_to_transposition {
            total += ", counted up to transposition";
        }
        let mut lines = match (self.verdict(), self.table.layers.len().checked_sub(1)) {
            (Some(verdict), _) => vec![format!("{total}."), verdict],
            (None, _) if self.is_complete() && self.table.states() == 0 => {
                vec![format!("{total}.")]
            }
            (None, Some(depth)) if self.is_complete() && !self.puzzle.matching.is_empty() => {
                vec![format!("{total}, the farthest at {} {depth}.", self.depth_name())]
            }
            (None, Some(radius)) if self.is_complete() => {
                vec![format!("{total}, radius {radius}.")]
            }
            (None, Some(depth)) => {
                vec![format!(
                    "{total}. Not complete: the table stops at {} {depth}.",
                    self.depth_name()
                )]
            }
            (None, None) => vec!["Not complete: no layer has been found yet.".into()],
        };
        lines.extend(self.up_to_transposition.then(|| TRANSPOSITION_NOTE.into()));
        lines
    }

    fn summary(&self) -> String {
        self.summary_lines().join(" ")
    }

    fn series(&self) -> Series {
        if self.is_hardest_levels {
            return hardest_levels::series(&self.table.hardest_levels);
        }
        if self.puzzle.classes.is_none() {
            return self.states_series();
        }
        let (values, middle) =
            (self.table.classes.clone(), Some(("states", self.table.layers.clone())));
        Series { names: ["depth", "classes"], first: 0, values, middle }
    }

    /// The heading of the first column.
    fn depth_name(&self) -> &'static str {
        if self.puzzle.has_costs() { "cost" } else { "depth" }
    }

    fn states_series(&self) -> Series {
        Series {
            names: [self.depth_name(), "states"],
            first: 0,
            values: self.table.layers.clone(),
            middle: None,
        }
    }

    pub fn render(&self, format: Format, scale: Scale) -> String {
        match (format, self.is_hardest_levels) {
            (Format::Table, false) => text::render(self),
            (Format::Table, true) => hardest_levels::text(self),
            (Format::Json, false) => json::render(self),
            (Format::Json, true) => hardest_levels::json(self),
            (Format::Html, false) => page::table(self, scale),
            (Format::Html, true) => page::hardest_levels(self, scale),
            (Format::Plan, _) => {
                let found =
                    self.instance.as_deref().zip(self.refutation().or(self.optimal_solution()));
                found.map(|(puzzle, solution)| outcome::plan(puzzle, solution)).unwrap_or_default()
            }
            (Format::Csv, _) => self.series().csv(),
            (Format::Bfile, _) => self.series().bfile(),
            (Format::Markdown, _) => self.series().markdown(&self.title(), &self.summary()),
            (Format::Latex, _) => self.series().latex(&self.title(), &self.summary()),
            (Format::Svg, _) => {
                plot::draw(&self.series(), &self.title(), scale).into_string() + "\n"
            }
        }
    }
}
