//! Compares a table, or those of a range of sizes, with a published one.

mod by_size;
mod table;
mod terms;

use std::collections::BTreeMap;

use num_bigint::BigUint;
use strata_core::text::decode;

use super::Report;
use super::series::Series;
use super::triangle::Triangle;

/// The value at each index of a published table.
type Rows = BTreeMap<u64, BigUint>;

/// How a table agrees with a published one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// What the first column counts: `depth` or `cells`, or for a range of sizes `index` or `size`.
    pub name: &'static str,
    /// The number of rows that both have.
    pub compared: usize,
    /// The number of rows that only the published table has, beyond where this one stops.
    pub unchecked: usize,
    /// The first row that differs: its number, the value here, and the published value in decimal.
    pub difference: Option<(u64, u64, String)>,
    /// If a range of sizes is compared depth by depth, the size that has that row.
    pub size: Option<u32>,
}

impl Comparison {
    /// Compares the published `rows` with those that `found` gives.
    fn of(name: &'static str, rows: &Rows, found: impl Fn(u64) -> Option<u64>) -> Self {
        let both =
            Vec::from_iter(rows.iter().filter_map(|(&at, value)| Some((at, found(at)?, value))));
        let difference = both.iter().find(|(_, found, value)| **value != (*found).into());
        let difference = difference.map(|&(at, found, value)| (at, found, value.to_string()));
        Self {
            name,
            compared: both.len(),
            unchecked: rows.len() - both.len(),
            difference,
            size: None,
        }
    }

    /// Fails if nothing was compared.
    fn checked(self) -> Result<Self, String> {
        if self.compared == 0 {
            return Err(format!("it has no {} that the run has reached", self.name));
        }
        Ok(self)
    }
}

/// Compares `report` with the published table in `bytes`. An error names the line and the cause.
pub fn compare(report: &Report, bytes: &[u8]) -> Result<Comparison, String> {
    let text = decode(bytes.into());
    let series = series_for(report, &text);
    let rows = match by_size::read(&text, series.names[1])? {
        Some(tables) => {
            tables.rows_of(report).cloned().ok_or("it has no row for the size of the run")?
        }
        None => read(&text, series.names, series.first)?,
    };
    compare_series(report, &series, &rows).checked()
}

/// The same for the `reports` of a range of sizes. A file that has no table for each size has the terms
/// of their `triangle`.
pub fn compare_range(
    reports: &[&Report],
    mut triangle: Triangle,
    bytes: &[u8],
) -> Result<Comparison, String> {
    let (text, first) = (decode(bytes.into()), reports.first().ok_or("the run has no row")?);
    let tables = by_size::read(&text, series_for(first, &text).names[1])?;
    if let Some(tables) = tables.filter(|_| !triangle.has_only_diameters) {
        let mut all = Comparison::of("depth", &Rows::new(), |_| None);
        for (report, rows) in
            reports.iter().filter_map(|report| Some((report, tables.rows_of(report)?)))
        {
            let Comparison { compared, difference, .. } =
                compare_series(report, &series_for(report, &text), rows);
            all.compared += compared;
            if all.difference.is_none() && difference.is_some() {
                (all.difference, all.size) = (difference, report.puzzle.level);
            }
        }
        return Comparison { unchecked: tables.rows() - all.compared, ..all }.checked();
    }
    let names = if triangle.has_only_diameters { ["size", "diameter"] } else { ["index", "value"] };
    let rows = read(&text, names, triangle.offset(first))?;
    let terms: BTreeMap<u64, u64> =
        reports.iter().flat_map(|report| triangle.terms(report)).collect();
    Comparison::of(names[0], &rows, |index| terms.get(&index).copied()).checked()
}

fn read(text: &str, names: [&str; 2], first_index: u64) -> Result<Rows, String> {
    terms::read(text, first_index).map_or_else(|| table::read(text, names, first_index), Ok)
}

/// The column of `report` that the published `text` has.
fn series_for(report: &Report, text: &str) -> Series {
    let has_only_states =
        table::has_heading(text, "states") && !table::has_heading(text, "classes");
    if report.puzzle.classes.is_some() && has_only_states {
        report.states_series()
    } else {
        report.series()
    }
}

fn compare_series(report: &Report, series: &Series, rows: &Rows) -> Comparison {
    // Beyond the end of a complete search, all layers are empty.
    let beyond = (report.is_complete() && !report.is_hardest_levels).then_some(0);
    let found =
        |index: u64| index.checked_sub(series.first).and_then(|at| series.values.get(at as usize));
    Comparison::of(series.names[0], rows, |index| found(index).copied().or(beyond))
}
