//! The counts of a family for a range of sizes, as one table that grows by a row at a time.

use super::{Format, Report};

pub const FORMATS: [Format; 4] = [Format::Table, Format::Csv, Format::Json, Format::Bfile];

/// The diameters of the pancake graphs and of sorting by block transpositions from size 1 on: OEIS
/// A058986 and A065603.
const PANCAKE_DIAMETERS: [usize; 19] =
    [0, 1, 3, 4, 5, 7, 8, 9, 10, 11, 13, 14, 15, 16, 17, 18, 19, 20, 22];
const BLOCK_DIAMETERS: [usize; 15] = [0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 8, 9];

/// The triangle of a family in the OEIS. The row of size 1 is at index 1 in each.
struct OeisEntry {
    family: &'static str,
    number: &'static str,
    /// The index of its first term, which is 0 if it has a row for size 0.
    offset: u64,
    /// The number of terms in the row of a size, with the zeros that pad it.
    row_length: fn(usize) -> Option<usize>,
}

#[rustfmt::skip]
const OEIS_ENTRIES: [OeisEntry; 6] = [
    OeisEntry { family: "pancake", number: "A092113", offset: 1, row_length: |n| Some(PANCAKE_DIAMETERS.get(n - 1)? + 1) },
    OeisEntry { family: "block-transpositions", number: "A164366", offset: 1, row_length: |n| Some(BLOCK_DIAMETERS.get(n - 1)? + 1) },
    OeisEntry { family: "prefix-transpositions", number: "A164645", offset: 1, row_length: Some },
    OeisEntry { family: "reversals", number: "A300003", offset: 0, row_length: Some },
    OeisEntry { family: "transpositions", number: "A094638", offset: 1, row_length: Some },
    OeisEntry { family: "adjacent-transpositions", number: "A008302", offset: 1, row_length: |n| Some(n * (n - 1) / 2 + 1) },
];

impl OeisEntry {
    /// The entry that has the counts of `report`, if its options are the default ones.
    fn of(report: &Report) -> Option<&'static Self> {
        let puzzle = &report.puzzle;
        let is_plain = puzzle.moves.is_empty()
            && puzzle.subgroup.is_empty()
            && puzzle.classes.is_none()
            && !puzzle.no_inverses
            && puzzle.metric.as_deref() == Some("quarter");
        OEIS_ENTRIES
            .iter()
            .find(|entry| is_plain && puzzle.name.split(':').next() == Some(entry.family))
    }

    /// The index of the first term of the row of `size`.
    fn row_start(&self, size: usize) -> Option<u64> {
        Some(1 + (1..size).map(self.row_length).sum::<Option<usize>>()? as u64)
    }
}

#[derive(Debug, Default)]
pub struct Triangle {
    /// Whether each size has its diameter alone.
    pub has_only_diameters: bool,
    /// The index of the next term, once there is a row.
    next_index: Option<u64>,
}

fn size(report: &Report) -> u64 {
    report.puzzle.level.unwrap_or(1).into()
}

fn counts(report: &Report) -> (&[u64], &'static str) {
    match report.puzzle.classes {
        Some(_) => (&report.table.classes, "classes"),
        None => (&report.table.layers, "states"),
    }
}

fn last_depth(report: &Report) -> Option<u64> {
    report.is_complete().then(|| report.table.layers.len() as u64 - 1)
}

impl Triangle {
    pub fn new(has_only_diameters: bool) -> Self {
        Self { has_only_diameters, next_index: None }
    }

    /// The index at which a list of this triangle's terms begins, given its `first` row.
    pub fn offset(&self, first: &Report) -> u64 {
        OeisEntry::of(first)
            .filter(|_| !self.has_only_diameters)
            .map_or(size(first), |entry| entry.offset)
    }

    /// The index and the value of each term that the next row adds to a b-file.
    pub fn terms(&mut self, report: &Report) -> Vec<(u64, u64)> {
        let (size, mut row) = (size(report), counts(report).0.to_vec());
        let next_index = *self.next_index.get_or_insert(size);
        if self.has_only_diameters {
            return Vec::from_iter(last_depth(report).map(|diameter| (size, diameter)));
        }
        let entry = OeisEntry::of(report);
        let first = entry.and_then(|entry| entry.row_start(size as usize)).unwrap_or(next_index);
        if let Some(length) = entry.and_then(|entry| (entry.row_length)(size as usize))
            && report.is_complete()
        {
            row.resize(row.len().max(length), 0);
        }
        self.next_index = Some(first + row.len() as u64);
        (first..).zip(row).collect()
    }

    /// The text of the next row. That of the first begins with the heading.
    pub fn row(&mut self, report: &Report, format: Format) -> String {
        let (is_first, terms) = (self.next_index.is_none(), self.terms(report));
        let (size, (counts, unit)) = (size(report), counts(report));
        let is_group = report.instance.as_ref().is_some_and(|puzzle| puzzle.size().is_group());
        let extent = if is_group { "diameter" } else { "radius" };
        let last = last_depth(report).map(|depth| depth.to_string());
        let b_file =
            || terms.iter().map(|(index, value)| format!("{index} {value}\n")).collect::<String>();
        let (heading, row) = match (format, self.has_only_diameters) {
            (Format::Json, _) => return report.render(format, super::Scale::Linear),
            (Format::Csv, true) => {
                (format!("size,{extent}\n"), format!("{size},{}\n", last.unwrap_or_default()))
            }
            (Format::Csv, false) => {
                let last = last.unwrap_or_default();
                let lines = counts
                    .iter()
                    .enumerate()
                    .map(|(depth, count)| format!("{size},{last},{depth},{count}\n"));
                (format!("size,{extent},depth,{unit}\n"), lines.collect())
            }
            (Format::Bfile, true) if last.is_some() => return b_file(),
            (Format::Bfile, _) => {
                let entry = OeisEntry::of(report).filter(|_| !self.has_only_diameters);
                let heading = entry
                    .map(|entry| format!("# The indices are those of OEIS {}.\n", entry.number));
                let remark = last.map_or("not complete".into(), |last| format!("{extent} {last}"));
                (
                    heading.unwrap_or_default(),
                    format!("# {}: {remark}\n{}", report.puzzle.name, b_file()),
                )
            }
            (_, true) => (
                format!("size  {extent:>8}\n"),
                format!("{size:>4}  {:>8}\n", last.unwrap_or("?".into())),
            ),
            (_, false) => {
                let (counts, last) =
                    (Vec::from_iter(counts.iter().map(u64::to_string)), last.unwrap_or("?".into()));
                (
                    format!("size  {extent:>8}  {unit} at each depth\n"),
                    format!("{size:>4}  {last:>8}  {}\n", counts.join(" ")),
                )
            }
        };
        if is_first { heading + &row } else { row }
    }
}
