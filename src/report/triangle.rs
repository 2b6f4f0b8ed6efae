//! The counts of a family for a range of sizes, as one table that grows by a row at a time.

use super::{Format, Report};

pub const FORMATS: [Format; 4] = [Format::Table, Format::Csv, Format::Json, Format::Bfile];

/// The row of one size. `terms` is the number of counts in the rows before it, and `first` the size
/// of the first row, at which a b-file begins.
pub fn row(report: &Report, format: Format, first: u32, terms: usize) -> String {
    let (size, layers) = (report.puzzle.level.unwrap_or(first), &report.table.layers);
    let is_group = report.instance.as_ref().is_some_and(|puzzle| puzzle.size().is_group());
    let extent = if is_group { "diameter" } else { "radius" };
    let last = report.is_complete().then(|| (layers.len() - 1).to_string());
    let classes = report.puzzle.classes.map(|_| &report.table.classes);
    let (counts, unit) = classes.map_or((layers, "states"), |classes| (classes, "classes"));
    let (heading, row) = match format {
        Format::Json => return report.render(format, super::Scale::Linear),
        Format::Csv => {
            let last = last.unwrap_or_default();
            let lines = counts
                .iter()
                .enumerate()
                .map(|(depth, count)| format!("{size},{last},{depth},{count}\n"));
            (format!("size,{extent},depth,{unit}\n"), lines.collect())
        }
        Format::Bfile => {
            let lines = (first as usize + terms..)
                .zip(counts)
                .map(|(index, count)| format!("{index} {count}\n"));
            let remark = last.map_or("not complete".into(), |last| format!("{extent} {last}"));
            (
                String::new(),
                format!("# {}: {remark}\n{}", report.puzzle.name, lines.collect::<String>()),
            )
        }
        _ => {
            let (counts, last) =
                (Vec::from_iter(counts.iter().map(u64::to_string)), last.unwrap_or("?".into()));
            (
                format!("size  {extent:>8}  {unit} at each depth\n"),
                format!("{size:>4}  {last:>8}  {}\n", counts.join(" ")),
            )
        }
    };
    if terms == 0 { heading + &row } else { row }
}
