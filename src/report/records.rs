//! The result of `records`: the hardest level of the last size, and the table over all sizes.

use serde::Serialize;

use super::{Report, Series};
use crate::puzzles::Definition;
use crate::space::Record;

#[derive(Serialize)]
struct Object<'a> {
    puzzle: &'a str,
    grid: Option<&'a str>,
    metric: Option<&'a str>,
    boxes: Option<u32>,
    #[serde(flatten)]
    last: Option<&'a Record>,
    records: &'a [Record],
}

pub fn json(Report { puzzle, table, .. }: &Report) -> String {
    let (grid, metric, records) =
        (puzzle.grid.as_deref(), puzzle.metric.as_deref(), &table.records);
    let object = Object {
        puzzle: &puzzle.name,
        grid,
        metric,
        boxes: puzzle.boxes,
        last: records.last(),
        records,
    };
    serde_json::to_string(&object).expect("plain data") + "\n"
}

pub fn series(records: &[Record]) -> Series {
    let (first, values) = (
        records.first().map_or(0, |record| record.cells),
        records.iter().map(|record| record.longest.into()),
    );
    Series { names: ["cells", "longest"], first: first.into(), values: values.collect() }
}

pub fn title(puzzle: &Definition) -> String {
    let boxes = match puzzle.boxes {
        None => "any number of boxes".to_owned(),
        Some(1) => "one box".to_owned(),
        Some(boxes) => format!("at most {boxes} boxes"),
    };
    format!(
        "{}, {} grid, metric {}, {boxes}",
        puzzle.name,
        puzzle.grid.as_deref().unwrap_or_default(),
        puzzle.unit()
    )
}

pub fn summary(Record { cells, lengths, .. }: &Record) -> String {
    let sentence = |(name, length): (&String, _)| {
        format!(" {}: {length}.", name.replace("fewest_", "Fewest "))
    };
    format!("A hardest level on {cells} cells.{}", lengths.iter().map(sentence).collect::<String>())
}

pub fn text(Report { puzzle, table, .. }: &Report) -> String {
    let mut text = format!("{}\n\ncells  longest        shapes\n", title(puzzle));
    for Record { cells, longest, shapes, .. } in &table.records {
        text += &format!("{cells:>5}  {longest:>7}  {shapes:>12}\n");
    }
    if let Some(record) = table.records.last() {
        text += &format!("\n{}\n\n{}\n\n{}\n", summary(record), record.level, record.moves);
    }
    text
}
