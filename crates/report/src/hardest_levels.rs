//! The report of a hardest-level search: the hardest level of the last size, and the table of all
//! sizes.

use serde::Serialize;
use strata_core::space::HardestOfSize;
use strata_kit::Definition;

use super::{Report, Series};

#[derive(Serialize)]
struct Object<'a> {
    puzzle: &'a str,
    grid: Option<&'a str>,
    metric: Option<&'a str>,
    boxes: Option<u32>,
    #[serde(flatten)]
    last: Option<&'a HardestOfSize>,
    #[serde(rename = "records")]
    hardest_levels: &'a [HardestOfSize],
}

pub fn json(Report { puzzle, table, .. }: &Report) -> String {
    let (grid, metric, hardest_levels) =
        (puzzle.grid.as_deref(), puzzle.metric.as_deref(), &table.hardest_levels);
    let object = Object {
        puzzle: &puzzle.name,
        grid,
        metric,
        boxes: puzzle.boxes,
        last: hardest_levels.last(),
        hardest_levels,
    };
    serde_json::to_string(&object).expect("plain data") + "\n"
}

pub fn series(hardest_levels: &[HardestOfSize]) -> Series {
    let (first, values) = (
        hardest_levels.first().map_or(0, |hardest| hardest.cells),
        hardest_levels.iter().map(|hardest| hardest.longest.into()),
    );
    Series {
        names: ["cells", "longest"],
        first: first.into(),
        values: values.collect(),
        middle: None,
    }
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

pub fn summary(HardestOfSize { cells, lengths, .. }: &HardestOfSize) -> String {
    let sentence = |(name, length): (&String, _)| {
        format!(" {}: {length}.", name.replace("fewest_", "Fewest "))
    };
    format!("A hardest level on {cells} cells.{}", lengths.iter().map(sentence).collect::<String>())
}

pub fn text(Report { puzzle, table, .. }: &Report) -> String {
    let mut text = format!("{}\n\ncells  longest        shapes\n", title(puzzle));
    for HardestOfSize { cells, longest, shapes, .. } in &table.hardest_levels {
        text += &format!("{cells:>5}  {longest:>7}  {shapes:>12}\n");
    }
    if let Some(hardest) = table.hardest_levels.last() {
        text += &format!("\n{}\n\n{}\n\n{}\n", summary(hardest), hardest.level, hardest.moves);
    }
    text
}
