//! Reads a table that is a list of terms, as the OEIS shows a sequence: `1, 3, 6, 10`.

use super::Rows;
use super::table::{has_heading, whole_number, without_comment};

/// Two numbers are a row of a table.
const MIN_TERMS: usize = 3;

/// The terms from `first_index` on, if `text` is one list of them. It may have a title and brackets,
/// and may go on in the next line after a comma.
pub fn read(text: &str, first_index: u64) -> Option<Rows> {
    let is_title =
        |line: &&str| line.starts_with(char::is_alphabetic) && !line.contains([',', ';', '\t']);
    let lines = text.split(['\n', '\r']).map(|line| without_comment(line).trim());
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()).skip_while(is_title));
    let (_, earlier) = lines.split_last()?;
    if has_heading(text, "depth") || !earlier.iter().all(|line| line.ends_with([',', '[', '{'])) {
        return None;
    }
    let list = lines.join(" ");
    let list = list.trim_matches(|c: char| "[]{}()\".,;…".contains(c) || c.is_whitespace());
    // Between a comma and a space, a term may have commas of its own.
    let is_spaced = earlier.is_empty() && list.contains(", ");
    let words: Vec<&str> = match is_spaced {
        true => list.split(", ").map(str::trim).collect(),
        false => list.split([',', ';', '\t', ' ']).filter(|word| !word.is_empty()).collect(),
    };
    // In a row such as `1,,2` of a spreadsheet, the place of a term is in doubt.
    let has_gap = list.contains(",,") || list.contains(";;");
    let terms = (first_index..).zip(words).map(|(index, word)| Some((index, whole_number(word)?)));
    terms.collect::<Option<Rows>>().filter(|terms| terms.len() >= MIN_TERMS && !has_gap)
}
