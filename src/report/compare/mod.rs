//! Holds a table against a b-file or a CSV file.

mod table;

use num_bigint::BigUint;

use super::Report;

pub struct Comparison {
    /// What the first column counts.
    pub name: &'static str,
    /// How many rows both have, and how many only the file has, beyond where the run stops.
    pub compared: usize,
    pub unchecked: usize,
    /// The first row that differs, with the run's value and the file's.
    pub difference: Option<(u64, u64, BigUint)>,
}

/// The error names the line and the cause.
pub fn compare(report: &Report, bytes: &[u8]) -> Result<Comparison, String> {
    let series = report.series();
    let rows = table::read(&encoding_rs::UTF_8.decode(bytes).0, series.names, series.first)?;
    let (mut compared, mut difference) = (0, None);
    for (&number, value) in &rows {
        let found =
            number.checked_sub(series.first).and_then(|at| series.values.get(at as usize)).copied();
        // After a search has run out, all layers are empty.
        let Some(found) = found.or((report.is_complete() && !report.is_records).then_some(0))
        else {
            continue;
        };
        compared += 1;
        if difference.is_none() && *value != found.into() {
            difference = Some((number, found, value.clone()));
        }
    }
    if compared == 0 {
        return Err(format!("it has no {} that the run has reached", series.names[0]));
    }
    Ok(Comparison { name: series.names[0], compared, unchecked: rows.len() - compared, difference })
}
