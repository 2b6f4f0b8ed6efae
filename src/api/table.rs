//! The layers that a run has found.

use std::fmt;

use strata_report::compare::{self, Comparison};
use strata_report::{Format, Report, Scale, TRANSPOSITION_NOTE};
use strata_run::Request;

use super::error::{Result, invalid};
use super::pending::Pending;

/// The number of states at each depth: the result of a [`Count`](crate::Count), and part of that of
/// a proof.
pub struct Table {
    pub(super) report: Report,
    pub(super) is_given_up: bool,
    pub(super) warning: Option<String>,
}

/// The level with the longest optimal solution on some number of cells.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct HardestLevel<'a> {
    /// The number of its floor cells.
    pub cells: u32,
    /// The length of its optimal solution.
    pub longest: u32,
    /// Its drawing.
    pub level: &'a str,
    /// An optimal solution of it.
    pub moves: &'a str,
}

impl Table {
    pub(super) fn of_stored(report: Report, warning: Option<String>) -> Self {
        Self { report, is_given_up: false, warning }
    }

    /// Takes the run of `request` to its end.
    pub(super) fn complete(request: &Request) -> Result<Pending<Self>> {
        let (report, run) = strata_run::complete(request)?;
        Ok(Pending::new(
            Self { report, is_given_up: run.is_given_up, warning: None },
            Some(run),
            None,
        ))
    }

    /// The number of states at each depth, from 0.
    pub fn layers(&self) -> &[u64] {
        &self.report.table.layers
    }

    /// The number of states in all layers.
    pub fn states(&self) -> u64 {
        self.report.table.states()
    }

    /// Whether the search ran out of states, and did not just stop at its depth limit.
    pub fn is_complete(&self) -> bool {
        self.report.is_complete()
    }

    /// Whether the search was ended by `give_up_after`.
    pub fn is_given_up(&self) -> bool {
        self.is_given_up
    }

    /// Up to 1,000 states of the last layer.
    pub fn antipodes(&self) -> &[String] {
        &self.report.table.deepest
    }

    /// The number of classes at each depth that [`Count::classes`](crate::Count::classes) asked for.
    /// Without that option, this is empty.
    pub fn classes(&self) -> &[u64] {
        &self.report.table.classes
    }

    /// The order of the symmetry group by which the search reduced its work.
    pub fn symmetry_order(&self) -> usize {
        self.report.symmetry_order
    }

    /// The number of distinct sets of occupied cells, if `count_sets` asked for it.
    pub fn sets(&self) -> Option<u64> {
        self.report.table.keys
    }

    /// The number of classes of those sets, if `classes` was asked for too.
    pub fn set_classes(&self) -> Option<u64> {
        self.report.table.key_classes
    }

    /// For a search for hardest levels, that of each size.
    pub fn hardest_levels(&self) -> impl Iterator<Item = HardestLevel<'_>> {
        self.report.table.hardest_levels.iter().map(|found| HardestLevel {
            cells: found.cells,
            longest: found.longest,
            level: &found.level,
            moves: &found.moves,
        })
    }

    /// The table as `strata count --format` prints it.
    pub fn export(&self, format: Format) -> String {
        self.export_scaled(format, Scale::Linear)
    }

    /// The same, with this scale for the chart of [`Format::Svg`] and [`Format::Html`].
    pub fn export_scaled(&self, format: Format, scale: Scale) -> String {
        self.report.render(format, scale)
    }

    /// What a reader of the table should know, and `format` has no place for.
    pub(crate) fn remarks(&self, format: Format) -> Vec<String> {
        let (report, mut remarks) = (&self.report, Vec::from_iter(self.warning.clone()));
        if matches!(format, Format::Csv | Format::Bfile | Format::Svg) && !report.is_hardest_levels
        {
            let partial = (!report.is_complete()).then(|| "The table is not complete.".to_owned());
            remarks.extend(report.verdict().or(partial));
            remarks.extend(report.up_to_transposition.then(|| TRANSPOSITION_NOTE.to_owned()));
        }
        remarks
    }

    /// Compares the table with a published one: the contents of an OEIS b-file or a CSV file.
    ///
    /// # Errors
    /// If a row cannot be read, or the two have no row in common. The message uses `file_name`.
    pub fn compare(&self, file_name: &str, contents: &[u8]) -> Result<Comparison> {
        compare::compare(&self.report, contents).or_else(|cause| invalid!("{file_name}: {cause}"))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Table")
            .field("layers", &self.layers())
            .field("is_complete", &self.is_complete())
            .finish()
    }
}
