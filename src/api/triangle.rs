//! The table of a range of sizes.

use strata_report::compare::{self, Comparison};
use strata_report::{Format, triangle};

use super::error::{Result, invalid};
use super::table::Table;

/// One table for a [range of sizes](crate::Collection::is_range), with a row for each: its diameter, and
/// its counts.
#[derive(Debug)]
pub struct Triangle {
    format: Format,
    rows: triangle::Triangle,
}

impl Triangle {
    /// `format` must be that of a table, CSV, JSON or a b-file. JSON cannot have `only_diameters`.
    pub fn new(format: Format, only_diameters: bool) -> Result<Self> {
        if !triangle::FORMATS.contains(&format) {
            invalid!("the table of a range of sizes is written as text, CSV, JSON or a b-file");
        }
        if only_diameters && format == Format::Json {
            invalid!(
                "the diameters alone are written as text, CSV or a b-file; JSON has them as `radius`"
            );
        }
        Ok(Self { format, rows: triangle::Triangle::new(only_diameters) })
    }

    /// The text that adds the row of `table`. The first row begins with the heading.
    pub fn add(&mut self, table: &Table) -> String {
        self.rows.row(&table.report, self.format)
    }

    /// True if `table` is the count of a member of a range of sizes.
    pub fn has_row_for(table: &Table) -> bool {
        table.report.puzzle.is_member_of_range() && table.report.bound.is_none()
    }

    /// Compares the `tables` of a range, or `only_diameters`, with the `contents` of a published file.
    pub fn compare(
        tables: &[Table],
        only_diameters: bool,
        file_name: &str,
        contents: &[u8],
    ) -> Result<Comparison> {
        let reports = Vec::from_iter(tables.iter().map(|table| &table.report));
        compare::compare_range(&reports, triangle::Triangle::new(only_diameters), contents)
            .or_else(|cause| invalid!("{file_name}: {cause}"))
    }
}
