//! Reads a published table from a b-file or a CSV file.
//!
//! Titles, headings, comments and a line of totals are skipped. Every other line is a row, and a
//! row that cannot be read is an error: a comparison that skipped it would vouch for too much.

use std::collections::BTreeMap;

use num_bigint::BigUint;
use strata_kit::is_error_value;

/// The accepted thousands separators.
const THOUSANDS_SEPARATORS: [char; 6] = [',', '_', '\'', ' ', '\u{a0}', '\u{202f}'];

const TWO_NUMBERS: &str = "a row needs two whole numbers, such as `5 26` or `5,26`";

/// The fields of a line, without its comment and without empty fields at its end.
pub struct Line {
    number: usize,
    pub fields: Vec<String>,
    /// False if only spaces separate the fields, as they do the words of a title.
    has_delimiter: bool,
}

/// Where a row has its index and its value.
#[derive(Clone, Copy)]
struct Columns {
    index: usize,
    value: usize,
    /// The number of fields of the heading, if there is one.
    width: Option<usize>,
    /// True if the heading names these columns. Otherwise they are the first two.
    is_named: bool,
}

/// The rows of the columns headed `names`, or else of the first two. A complete table begins at the
/// index `first_index`.
pub fn read(
    text: &str,
    names: [&str; 2],
    first_index: u64,
) -> Result<BTreeMap<u64, BigUint>, String> {
    let text = text.replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r'])).map(|(number, line)| Line::new(number, line));
    let mut lines = lines.filter(|line| !line.fields.is_empty() && !line.is_total());

    let mut preamble =
        Preamble { columns: Columns::FIRST_TWO, heading: None, suspects: Vec::new() };
    let first_row = lines.find_map(|line| preamble.take(line, names));
    let first_row = first_row.ok_or("it has no row of two numbers")?;
    let columns = preamble.finish(&first_row, first_index)?;

    let width = first_row.fields.len();
    let mut rows = BTreeMap::new();
    for line in std::iter::once(first_row).chain(lines) {
        let (index, value) =
            columns.read(&line, width, names[1]).map_err(|cause| line.error(&cause))?;
        if rows.insert(index, value).is_some() {
            return Err(line.error(&format!("{index} has a row already")));
        }
    }
    Ok(rows)
}

/// True if a line has a column headed `name`, beside one headed `depth`.
pub fn has_heading(text: &str, name: &str) -> bool {
    text.split(['\n', '\r']).map(|line| Line::new(0, line)).any(|line| {
        ["depth", name]
            .iter()
            .all(|name| line.fields.iter().any(|field| field.eq_ignore_ascii_case(name)))
    })
}

/// The lines before the first row.
struct Preamble {
    columns: Columns,
    /// The line that `columns` come from.
    heading: Option<Line>,
    /// The lines with a number in one of the two columns: titles such as `15 puzzle`, or damaged rows.
    suspects: Vec<Line>,
}

impl Preamble {
    /// Returns `line` if it is the first row.
    fn take(&mut self, line: Line, names: [&str; 2]) -> Option<Line> {
        let has_data = |field: &String| is_numeric(field) || is_error_value(field);
        let is_numeric_at = |column: usize| line.fields.get(column).is_some_and(|f| is_numeric(f));
        let is_under_heading = self.columns.is_named && self.heading_fits(&line);
        if is_under_heading && line.fields.iter().any(has_data)
            || line.fields.iter().take(2).all(has_data) && (is_numeric_at(0) || is_numeric_at(1))
        {
            return Some(line);
        }
        let columns = Columns::of_heading(&line, names);
        if !columns.is_named && (is_numeric_at(0) || is_numeric_at(1)) {
            self.suspects.push(line);
        } else if columns.is_named || !is_under_heading {
            if columns.is_named {
                self.suspects.clear();
            }
            self.columns = columns;
            self.heading = Some(line);
        }
        None
    }

    /// False if the heading is a title that happens to contain a column's name.
    fn heading_fits(&self, row: &Line) -> bool {
        self.heading.as_ref().is_some_and(|heading| {
            heading.fields.len() == row.fields.len() || heading.has_delimiter && row.has_delimiter
        })
    }

    /// The columns of the table. Fails if a skipped line could be a row that is missing from it.
    fn finish(self, first_row: &Line, first_index: u64) -> Result<Columns, String> {
        let columns = if self.heading_fits(first_row) { self.columns } else { Columns::FIRST_TWO };
        let index_in = |line: &Line| line.fields.get(columns.index)?.parse::<u64>().ok();
        let Some(start) = index_in(first_row) else { return Ok(columns) };
        let could_be_row = |line: &&Line| {
            let has_shape_of_row = line.has_delimiter == first_row.has_delimiter
                && line.fields.len() == first_row.fields.len();
            match index_in(line) {
                Some(index) => index <= start.saturating_add(1) || line.has_delimiter,
                None => has_shape_of_row && start > first_index,
            }
        };
        match self.suspects.iter().find(could_be_row) {
            Some(line) => {
                Err(line.error(&format!("{TWO_NUMBERS}; if this is a title, begin it with #")))
            }
            None => Ok(columns),
        }
    }
}

impl Columns {
    const FIRST_TWO: Self = Self { index: 0, value: 1, width: None, is_named: false };

    fn of_heading(heading: &Line, names: [&str; 2]) -> Self {
        let find = |name: &str| heading.fields.iter().position(|f| f.eq_ignore_ascii_case(name));
        let width = heading.fields.len();
        let (index, value, is_named) = match names.map(find) {
            [Some(index), Some(value)] => (index, value, true),
            [None, Some(value)] if value > 0 => (0, value, true),
            [None, Some(0)] if width == 2 => (1, 0, true),
            [Some(1), None] if width == 2 => (1, 0, true),
            [Some(index), None] if index > 0 && index + 1 < width => (index, index + 1, true),
            _ => (0, 1, false),
        };
        Self { index, value, width: Some(width), is_named }
    }

    /// `first_width` is the number of fields of the first row, and `name` the values' heading.
    fn read(&self, line: &Line, first_width: usize, name: &str) -> Result<(u64, BigUint), String> {
        let index = line.fields.get(self.index).and_then(|index| index.parse().ok());
        let (Some(index), Some(value)) = (index, line.fields.get(self.value)) else {
            return Err(TWO_NUMBERS.into());
        };
        // An unquoted `1,234` shows as one field too many.
        let fields = line.fields.len();
        let fits = match self.width {
            Some(width) if self.is_named => fields <= width,
            width => fields <= first_width && (fields == 2 || Some(fields) == width),
        };
        if !fits {
            return Err(format!(
                "it has {fields} fields; quote a number that has commas, or head a column `{name}`"
            ));
        }
        let shown: String = value.chars().take(40).collect();
        let value = whole_number(value);
        Ok((index, value.ok_or(format!("{shown:?} is not a whole number written in full"))?))
    }
}

impl Line {
    pub fn new(number: usize, text: &str) -> Self {
        let text = without_comment(text).trim();
        // The delimiter is what follows the first field, so that numbers may use the other
        // characters as thousands separators.
        let after_first =
            text.trim_start_matches(|c: char| !",;\t ".contains(c)).trim_start_matches(' ');
        let is_row = text.starts_with(|c: char| c.is_ascii_digit());
        let candidates =
            if is_row { &after_first[..after_first.ceil_char_boundary(1)] } else { text };
        let Some(delimiter) = ['\t', ';', ','].into_iter().find(|&c| candidates.contains(c)) else {
            let fields = text.split_ascii_whitespace().map(String::from).collect();
            return Self { number, fields, has_delimiter: false };
        };
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(delimiter as u8)
            .from_reader(text.as_bytes());
        let record = reader.records().flatten().next().unwrap_or_default();
        let mut fields: Vec<String> = record.iter().map(|field| field.trim().into()).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        Self { number, fields, has_delimiter: true }
    }

    fn is_total(&self) -> bool {
        self.fields[0].eq_ignore_ascii_case("total")
    }

    pub fn error(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.number)
    }
}

/// `line` up to the `#` that begins its comment. The `#` of a spreadsheet's error value does not.
pub fn without_comment(line: &str) -> &str {
    let mut start = 0;
    while let Some(hash) = line[start..].find('#').map(|offset| start + offset) {
        let word = line[hash..].split([',', ';', '\t', ' ', '"']).next().unwrap_or_default();
        start = hash + word.len();
        // A line of `###` is a rule, unless a delimiter shows that it is a cell.
        let is_delimited = line[..hash].ends_with([',', ';', '\t', '"'])
            || line[start..].starts_with([',', ';', '\t', '"']);
        if !is_error_value(word) || word.ends_with('#') && !is_delimited {
            return &line[..hash];
        }
    }
    line
}

/// True if `field` begins as a number does.
fn is_numeric(field: &str) -> bool {
    field.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
}

pub fn whole_number(text: &str) -> Option<BigUint> {
    let groups: Vec<&str> = text.split(THOUSANDS_SEPARATORS).collect();
    let is_grouped = groups.len() == 1
        || (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    (is_grouped && digits.len() <= 1000 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use strata_core::fuzz;

    #[test]
    fn a_table_is_read_as_people_save_it() {
        for text in [
            "0 1\n1 1234\n",
            "# A000001\n\n0\t1\r\n1   1234 # the last",
            "15 puzzle, single moves\r\ndepth,states\r0,1\r1,\"1,234\"\r,\rTotal,1235",
            "sep=;\n\"Depth\";\"Classes\";\"States\"\n\"0\";\"7\";\"1\"\n\"1\";\"7\";\"1 234\"",
            "states,depth\n1,0\n1234,1",
            "depth,,states\n0,,1\n1,,1234",
            "n a(n)\n1 1,234\n0 1",
            "depth, count, total\n0, 1, 1\n1, 1234, 1235,,",
            "15 puzzle\n0 1\n1 1234",
            "Pancake 12\n0 1\n1 1234",
            "states by depth\n0 1\n1 1234",
            "Size,4\ndepth,states\nmoves,count\n0,1\n1,1234",
            "#######\n### A000001 ###\n#0,7\n0,1\n1,1234 #checked",
            "depth,states,ratio\n0,1,#DIV/0!\n1,1234,1234",
            "states,depth,note\n1,0\n1234,1,last",
            "count,depth\n1,0\n1234,1",
        ] {
            assert_eq!(
                read(text, ["depth", "states"], 0),
                Ok([(0, 1u8.into()), (1, 1234u32.into())].into()),
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_in_doubt_is_refused() {
        for (text, message) in [
            ("0,1\n1,1,234", "line 2: it has 3 fields"),
            ("depth,states\n9,1,234", "line 2: it has 3 fields"),
            ("0 1\n1 1 234", "line 2: it has 3 fields"),
            ("0;1\n1;1.234", "line 2: \"1.234\" is not a whole number"),
            ("0,1.2E+09", "written in full"),
            ("0 1\n1 -2", "\"-2\" is not"),
            ("0 1\n\n1", "line 3: a row needs two"),
            ("0 1\nl 2", "line 2: a row needs two"),
            ("depth,states\nn/a,1\n1,2", "line 2: a row needs two"),
            ("depth,states\n0,n/a\n1,2", "line 2: \"n/a\" is not"),
            ("depth,states\n5,#N/A\n6,39", "line 2: \"#N/A\" is not"),
            ("4,16\n5,#N/A\n6,39", "line 2: \"#N/A\" is not"),
            ("5 #N/A\n6 39", "line 1: \"#N/A\" is not"),
            ("4;16\n5;\"#WERT!\"", "line 2: \"#WERT!\" is not"),
            ("4,16\n5,####", "line 2: \"####\" is not"),
            ("states,depth\n16,4\n#N/A,5", "line 3: \"#N/A\" is not"),
            ("4,16\n#REF!,20", "line 2: a row needs two"),
            ("#REF!,1\n1,2", "line 1: a row needs two"),
            ("0,n/a\n1,2", "line 1: a row needs two"),
            ("0 not known\n1 2", "line 1: a row needs two"),
            ("n,a(n)\n0,?\n1,2", "line 2: a row needs two"),
            ("O 1\n1 2", "line 1: a row needs two"),
            (",1\n1,2", "line 1: a row needs two"),
            ("31 ?\n30 221", "line 1: a row needs two"),
            ("0,\n1,2", "line 1: a row needs two"),
            ("0 1\n0 1", "0 has a row already"),
            ("depth,states", "no row"),
        ] {
            let error = read(text, ["depth", "states"], 0).unwrap_err();
            assert!(error.contains(message), "{text}: {error}");
        }
    }

    #[test]
    fn the_reader_takes_any_bytes() {
        let sample = b"depth,states\n0,1\n1,\"1,234\"\n# note\n2,4\n";
        fuzz::run(
            3000,
            |random| fuzz::mutate(sample, random),
            |bytes| read(&String::from_utf8_lossy(bytes), ["depth", "states"], 0).is_ok(),
        );
    }
}
