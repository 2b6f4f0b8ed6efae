//! Holds a table against a b-file or a CSV file.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::Report;

/// What may stand between the groups of three digits of a number.
const GROUPERS: [char; 6] = [',', '_', '\'', ' ', '\u{a0}', '\u{202f}'];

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
    let rows = read(&encoding_rs::UTF_8.decode(bytes).0, series.names)?;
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

/// The columns whose headings are `index` and `wanted`, or else the first and the second.
fn read(text: &str, [index, wanted]: [&str; 2]) -> Result<BTreeMap<u64, BigUint>, String> {
    let (mut rows, mut heading, mut width) = (BTreeMap::new(), Vec::<String>::new(), None);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let fields = fields(line.split('#').next().unwrap_or("").trim());
        let fault = |cause: &str| Err(format!("line {number}: {cause}"));
        let Some(first) = fields.first() else { continue };
        // A title may begin with a digit, as in "15 puzzle", but a row has one in its second field too.
        let is_text = |field: &String| {
            !field.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
        };
        let column = |name: &str| heading.iter().position(|head| head.eq_ignore_ascii_case(name));
        // Under both headings, a line with any number is a row, if perhaps a damaged one.
        let headed = column(index).zip(column(wanted)).filter(|_| heading.len() == fields.len());
        let is_heading = match headed {
            Some(_) => fields.iter().all(is_text),
            None => fields.iter().take(2).any(is_text),
        };
        if rows.is_empty() && is_heading {
            heading = fields;
            continue;
        }
        if first.eq_ignore_ascii_case("total") {
            continue;
        }
        let (first, named) = match headed {
            Some((index, wanted)) => (&fields[index], Some(wanted)),
            None => (first, column(wanted).filter(|&at| at > 0 && heading.len() >= fields.len())),
        };
        let (Ok(row), Some(value)) = (first.parse::<u64>(), fields.get(named.unwrap_or(1))) else {
            return fault("a row needs two whole numbers, such as `5 26` or `5,26`");
        };
        if fields.len() > *width.get_or_insert(fields.len()) && named.is_none()
            || named.is_none() && fields.len() > 2 && heading.len() != fields.len()
        {
            return fault(&format!(
                "it has {} fields; quote a number that has commas, or head a column `{wanted}`",
                fields.len()
            ));
        }
        let Some(value) = whole_number(value) else {
            let shown: String = value.chars().take(40).collect();
            return fault(&format!("{shown:?} is not a whole number written in full"));
        };
        if rows.insert(row, value).is_some() {
            return fault(&format!("{row} has a row already"));
        }
    }
    if rows.is_empty() { Err("it has no row of two numbers".into()) } else { Ok(rows) }
}

/// The fields of a line, without empty ones at its end.
fn fields(line: &str) -> Vec<String> {
    // What follows the first field parts them all, so that a number may have groupers of another kind.
    let after_first =
        line.trim_start_matches(|c: char| !",;\t ".contains(c)).trim_start_matches(' ');
    let is_row = line.starts_with(|c: char| c.is_ascii_digit());
    let candidates = if is_row { &after_first[..after_first.ceil_char_boundary(1)] } else { line };
    let Some(separator) = ['\t', ';', ','].into_iter().find(|&c| candidates.contains(c)) else {
        return line.split_ascii_whitespace().map(String::from).collect();
    };
    let mut reader = csv::ReaderBuilder::new();
    let mut reader =
        reader.has_headers(false).delimiter(separator as u8).from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    let mut fields: Vec<String> = record.iter().map(|field| field.trim().into()).collect();
    while fields.pop_if(|field| field.is_empty()).is_some() {}
    fields
}

fn whole_number(text: &str) -> Option<BigUint> {
    let groups: Vec<&str> = text.split(GROUPERS).collect();
    let is_grouped = groups.len() == 1
        || (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    (is_grouped && digits.len() <= 1000 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz;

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
        ] {
            assert_eq!(
                read(text, ["depth", "states"]),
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
            ("0 1\n0 1", "0 has a row already"),
            ("depth,states", "no row"),
        ] {
            let error = read(text, ["depth", "states"]).unwrap_err();
            assert!(error.contains(message), "{text}: {error}");
        }
    }

    #[test]
    fn the_reader_takes_any_bytes() {
        let sample = b"depth,states\n0,1\n1,\"1,234\"\n# note\n2,4\n";
        fuzz::run(
            3000,
            |random| fuzz::mutate(sample, random),
            |bytes| read(&String::from_utf8_lossy(bytes), ["depth", "states"]).is_ok(),
        );
    }
}
