//! Turns the levels of a file into definitions, one at a time.

use strata_core::error::{Result, refuse};
use strata_core::text::escape_controls;
use strata_kit::{Definition, Levels};

use super::drawing::Drawing;
use super::formats::{self, Entry};
use super::{options, read_level};

/// The most characters of a title that are kept.
const TITLE_CHARACTERS: usize = 200;

/// The distances between tab stops that editors use.
const TAB_WIDTHS: [usize; 2] = [8, 4];

/// The levels in `bytes`, each of which becomes `given` with its own board.
pub fn levels(bytes: Vec<u8>, given: Definition) -> Result<Levels> {
    options(&given)?;
    let collection = formats::open(&given.name, bytes);
    let count = collection.count();
    if count == 0 {
        refuse!("{}: no level is drawn in it, with # for walls", given.label());
    }
    let define = move |index: usize| {
        let Entry { title, line, rows } = collection.entry(index);
        let title = title.filter(|title| !title.is_empty());
        let title = title.map(|title| {
            escape_controls(&title.chars().take(TITLE_CHARACTERS).collect::<String>())
        });
        let definition = Definition { level: Some(index as u32 + 1), title, ..given.clone() };
        match rows.and_then(|rows| read_board(&rows, &given)) {
            Ok(drawing) => Ok(Definition { text: Some(drawing.one_line()), ..definition }),
            Err(cause) if cause.contains("(line ") => refuse!("{}: {cause}", definition.label()),
            Err(cause) => refuse!("{}: {cause} (line {line})", definition.label()),
        }
    };
    Ok(Levels { count, define: Box::new(define) })
}

/// The drawing of a valid level. If it has tabs, all tab widths that give a valid level must agree.
fn read_board(rows: &[(String, usize)], given: &Definition) -> Result<Drawing, String> {
    let check = |rows: &[(String, usize)]| {
        let drawing = Drawing::read(rows.iter().map(|(row, line)| (row.as_str(), Some(*line))))?;
        read_level(given, &drawing).map(|_| drawing)
    };
    if !rows.iter().any(|(row, _)| row.trim_end().contains('\t')) {
        return check(rows);
    }
    let [wide, narrow] = TAB_WIDTHS.map(|width| expand_tabs(rows, width));
    let has_inner_tab = rows.iter().any(|(row, _)| row.trim().contains('\t'));
    match (check(&wide), check(&narrow)) {
        (Ok(drawing), Ok(_)) if wide == narrow => Ok(drawing),
        (Ok(drawing), Err(_)) | (Err(_), Ok(drawing)) => Ok(drawing),
        (Err(cause), Err(_)) if !has_inner_tab => Err(cause),
        // Checking the unexpanded rows gives an error with the position of the first tab.
        _ => check(rows).map_err(|cause| {
            format!("{cause}. The width of its tabs is unclear; replace them with spaces")
        }),
    }
}

/// `rows` with spaces for tabs, and without the indentation that they all share.
fn expand_tabs(rows: &[(String, usize)], width: usize) -> Vec<(String, usize)> {
    let expand = |row: &str| {
        let (mut expanded, mut column) = (String::new(), 0);
        for character in row.trim_end().chars() {
            let (shown, times) =
                if character == '\t' { (' ', width - column % width) } else { (character, 1) };
            expanded.extend(std::iter::repeat_n(shown, times));
            column += times;
        }
        expanded
    };
    let mut rows: Vec<_> = rows.iter().map(|(row, line)| (expand(row), *line)).collect();
    let indentation = |row: &str| row.find(|character| character != ' ');
    let shared = rows.iter().filter_map(|(row, _)| indentation(row)).min().unwrap_or(0);
    for (row, _) in &mut rows {
        row.drain(..shared.min(row.len()));
    }
    rows
}
