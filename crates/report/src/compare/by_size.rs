//! Reads the table of a range of sizes, in the forms in which a count of a range writes it.

use std::collections::BTreeMap;

use super::Rows;
use super::table::{Line, whole_number};
use crate::Report;

/// The rows of each size by their depths. A b-file names its sizes in full, as `lrx:5`.
#[derive(Default)]
pub struct BySize(BTreeMap<String, Rows>);

impl BySize {
    pub fn rows_of(&self, report: &Report) -> Option<&Rows> {
        let (name, level) = (&report.puzzle.name, report.puzzle.level);
        let first_number = || name.split([':', ',']).nth(1).map(String::from);
        self.0
            .get(name)
            .or_else(|| self.0.get(&level.map(|size| size.to_string()).or_else(first_number)?))
    }

    pub fn rows(&self) -> usize {
        self.0.values().map(Rows::len).sum()
    }

    fn add(
        &mut self,
        line: &Line,
        size: &str,
        depth: Option<u64>,
        value: Option<&String>,
    ) -> Result<(), String> {
        let row = depth.zip(value.and_then(|value| whole_number(value)));
        let (depth, value) =
            row.ok_or_else(|| line.error("a size, a depth or a count is no whole number"))?;
        match self.0.entry(size.into()).or_default().insert(depth, value) {
            Some(_) => Err(line.error(&format!("depth {depth} of size {size} has a row already"))),
            None => Ok(()),
        }
    }
}

/// The size that a comment such as `# lrx:5: diameter 10` begins.
fn size_of_comment(line: &str) -> Option<&str> {
    let (name, remark) = line.strip_prefix("# ")?.rsplit_once(": ")?;
    let is_ours =
        ["diameter ", "radius ", "not complete"].iter().any(|start| remark.starts_with(start));
    (is_ours && name.contains(':')).then_some(name)
}

/// `None` if `text` is no such table. Its counts are headed `name`.
pub fn read(text: &str, name: &str) -> Result<Option<BySize>, String> {
    let text = text.replace("\r\n", "\n");
    let (mut tables, mut lines) = (BySize::default(), (1..).zip(text.split(['\n', '\r'])));
    if lines.clone().any(|(_, line)| size_of_comment(line).is_some()) {
        let (mut size, mut depths) = ("", 0..);
        for (number, text) in lines {
            let line = Line::new(number, text);
            match size_of_comment(text) {
                Some(next) => (size, depths) = (next, 0..),
                None if line.fields.is_empty() => {}
                None => tables.add(&line, size, depths.next(), line.fields.get(1))?,
            }
        }
        return Ok(Some(tables));
    }

    let column = |line: &Line, name: &str| {
        line.fields.iter().position(|field| field.eq_ignore_ascii_case(name))
    };
    let columns = |(number, text)| {
        let line = Line::new(number, text);
        let has_all_depths = line.fields.iter().any(|field| field == "each");
        Some((column(&line, "size")?, column(&line, "depth")?, column(&line, name), has_all_depths))
    };
    let Some((size, depth, value, has_all_depths)) = lines.find_map(columns) else {
        return Ok(None);
    };
    let value = value.ok_or(format!("it has no column `{name}`"))?;
    for line in
        lines.map(|(number, text)| Line::new(number, text)).filter(|line| !line.fields.is_empty())
    {
        let size = line.fields.get(size).filter(|size| size.parse::<u32>().is_ok());
        let size = size.ok_or_else(|| line.error("a row needs its size"))?;
        if has_all_depths {
            let mut counts = (0..).zip(line.fields.iter().skip(value));
            counts
                .try_for_each(|(depth, count)| tables.add(&line, size, Some(depth), Some(count)))?;
        } else {
            let depth = line.fields.get(depth).and_then(|depth| depth.parse().ok());
            tables.add(&line, size, depth, line.fields.get(value))?;
        }
    }
    Ok(Some(tables))
}
