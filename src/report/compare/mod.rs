//! Compares a table with a b-file or a CSV file.

mod table;

use super::Report;

/// How a table agrees with a published one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// What the first column counts: `depth` or `cells`.
    pub name: &'static str,
    /// The number of rows that both have.
    pub compared: usize,
    /// The number of rows that only the published table has, beyond where this one stops.
    pub unchecked: usize,
    /// The first row that differs: its number, the value here, and the published value in decimal.
    pub difference: Option<(u64, u64, String)>,
}

/// Compares `report` with the published table in `bytes`. An error names the line and the cause.
pub fn compare(report: &Report, bytes: &[u8]) -> Result<Comparison, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let has_only_states =
        table::has_heading(&text, "states") && !table::has_heading(&text, "classes");
    let compares_states = report.puzzle.classes.is_some() && has_only_states;
    let series = if compares_states { report.states_series() } else { report.series() };
    let rows = table::read(&text, series.names, series.first)?;
    let (mut compared, mut difference) = (0, None);
    for (&number, value) in &rows {
        let found =
            number.checked_sub(series.first).and_then(|at| series.values.get(at as usize)).copied();
        // Beyond the end of a complete search, all layers are empty.
        let Some(found) =
            found.or((report.is_complete() && !report.is_hardest_levels).then_some(0))
        else {
            continue;
        };
        compared += 1;
        if difference.is_none() && *value != found.into() {
            difference = Some((number, found, value.to_string()));
        }
    }
    if compared == 0 {
        return Err(format!("it has no {} that the run has reached", series.names[0]));
    }
    Ok(Comparison { name: series.names[0], compared, unchecked: rows.len() - compared, difference })
}
