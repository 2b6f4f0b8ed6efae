//! The table of a range of sizes.

use super::error::{Result, invalid};
use super::table::Table;
use crate::report::{Format, triangle};

/// One table for a [range of sizes](crate::Collection::is_range), with a row for each: its diameter, and
/// its counts.
#[derive(Debug)]
pub struct Triangle {
    format: Format,
    first: Option<u32>,
    terms: usize,
}

impl Triangle {
    /// `format` must be that of a table, CSV, JSON or a b-file.
    pub fn new(format: Format) -> Result<Self> {
        if !triangle::FORMATS.contains(&format) {
            invalid!("the table of a range of sizes is written as text, CSV, JSON or a b-file");
        }
        Ok(Self { format, first: None, terms: 0 })
    }

    /// The text that adds the row of `table`. That of the first begins with the heading.
    pub fn add(&mut self, table: &Table) -> String {
        let first = *self.first.get_or_insert(table.report.puzzle.level.unwrap_or(1));
        let row = triangle::row(&table.report, self.format, first, self.terms);
        self.terms += table.layers().len();
        row
    }
}
