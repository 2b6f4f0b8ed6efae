//! A result as two columns, and the output formats that need only those.

use std::fmt::Write;

use indicatif::HumanCount;

use super::latex;

/// Longer tables would run off a page.
const MAX_ROWS_ON_A_PAGE: usize = 40;

pub struct Series {
    /// The headings of the index column and of the value column.
    pub names: [&'static str; 2],
    pub first: u64,
    pub values: Vec<u64>,
}

impl Series {
    pub fn rows(&self) -> impl Iterator<Item = (u64, u64)> {
        (self.first..).zip(self.values.iter().copied())
    }

    fn lines(&self, line: impl Fn(u64, u64) -> String) -> String {
        self.rows().fold(String::new(), |mut text, (number, value)| {
            writeln!(text, "{}", line(number, value)).expect("a string takes any text");
            text
        })
    }

    pub fn csv(&self) -> String {
        self.names.join(",") + "\n" + &self.lines(|number, value| format!("{number},{value}"))
    }

    pub fn bfile(&self) -> String {
        self.lines(|number, value| format!("{number} {value}"))
    }

    pub fn markdown(&self, title: &str, summary: &str) -> String {
        let rows = self.lines(|number, value| format!("| {number} | {} |", HumanCount(value)));
        let (title, summary, names) = (markdown(title), markdown(summary), self.names.join(" | "));
        format!("**{title}**\n\n| {names} |\n|--:|--:|\n{rows}\n{summary}\n")
    }

    pub fn latex(&self, title: &str, summary: &str) -> String {
        let rows = self.lines(|number, value| {
            format!("{number} & {} \\\\", HumanCount(value).to_string().replace(',', "\\,"))
        });
        let caption = format!("\\caption{{{}. {}}}", latex::escape(title), latex::escape(summary));
        let head = format!("\\hline\n{} \\\\\n\\hline", self.names.join(" & "));
        if self.values.len() > MAX_ROWS_ON_A_PAGE {
            let begin = "% Needs \\usepackage{longtable}.\n\\begin{longtable}{rr}";
            return format!(
                "{begin}\n{caption} \\\\\n{head}\n\\endfirsthead\n{head}\n\\endhead\n{rows}\\hline\n\\end{{longtable}}\n"
            );
        }
        format!(
            "\\begin{{table}}\n\\centering\n{caption}\n\\begin{{tabular}}{{rr}}\n{head}\n{rows}\\hline\n\\end{{tabular}}\n\\end{{table}}\n"
        )
    }
}

fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        _ if "\\`*_[]|~$#!@^{}".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    // Some Markdown renderers turn bare URLs into links.
    text.trim()
        .chars()
        .map(escape)
        .collect::<String>()
        .replace("://", "\\://")
        .replace("www.", "www\\.")
}
