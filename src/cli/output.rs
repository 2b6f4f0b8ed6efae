//! The forms in which commands give their results.

use std::io::Write;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde_json::Value;

use super::destination::Destination;
use super::puzzle::Selection;
use crate::error::{Result, refuse};
use crate::puzzles::Definition;
use crate::report::{Format, Report, Scale, TRANSPOSITION_NOTE};

/// Every command has the first two, and `solve` the third as well.
const FORMATS: [(&str, Format); 8] = [
    ("table", Format::Table),
    ("json", Format::Json),
    ("html", Format::Html),
    ("csv", Format::Csv),
    ("bfile", Format::Bfile),
    ("markdown", Format::Markdown),
    ("latex", Format::Latex),
    ("svg", Format::Svg),
];
const FACT_FORMATS: usize = 2;
pub const SOLUTION_FORMATS: usize = 3;

/// Reads the name of one of the first `count` formats.
pub fn formats(count: usize) -> impl TypedValueParser<Value = Format> {
    let names = PossibleValuesParser::new(FORMATS[..count].iter().map(|format| format.0));
    names.map(|name| FORMATS.iter().find(|format| format.0 == name).expect("one of the names").1)
}

/// Refuses, before any work, what cannot be delivered.
fn check(format: Format, destination: &Destination, selection: &Selection) -> Result<()> {
    if matches!(format, Format::Csv | Format::Bfile | Format::Svg | Format::Html) {
        selection.require_one("this --format")?;
    }
    destination.check()
}

/// The output of a command whose result is a table of layers.
#[derive(Args)]
pub struct Output {
    /// The form of the result
    #[arg(long, default_value = "table", value_parser = formats(FORMATS.len()))]
    format: Format,

    /// The scale of the chart in svg and html [default: linear]
    #[arg(long)]
    scale: Option<Scale>,

    #[command(flatten)]
    pub destination: Destination,
}

impl Output {
    /// For a command that turns out to have facts for its result, in the first `count` formats.
    pub fn into_facts(self, count: usize) -> Result<FactsOutput> {
        let (names, formats): (Vec<_>, Vec<_>) = FORMATS[..count].iter().copied().unzip();
        if !formats.contains(&self.format) {
            refuse!("this result is written as --format {}", names.join(" or "));
        }
        if self.scale.is_some() {
            refuse!("--scale applies to a chart of layers, which this result is not");
        }
        Ok(FactsOutput { format: self.format, destination: self.destination })
    }

    pub fn into_plain_facts(self) -> Result<FactsOutput> {
        self.into_facts(FACT_FORMATS)
    }

    pub fn check_scale(&self) -> Result<()> {
        if self.scale.is_some() && !matches!(self.format, Format::Svg | Format::Html) {
            refuse!("--scale applies only to --format svg and --format html");
        }
        Ok(())
    }

    pub fn check_for(&self, selection: &Selection) -> Result<()> {
        check(self.format, &self.destination, selection)
    }

    pub fn report(&self, report: &Report) -> Result<()> {
        if matches!(self.format, Format::Csv | Format::Bfile | Format::Svg) && !report.is_records {
            // These forms have no room for what the layers mean.
            let partial =
                || (!report.is_complete()).then(|| "The table is not complete.".to_owned());
            report.verdict().or_else(partial).inspect(|remark| complain(remark));
            if report.up_to_transposition {
                complain(TRANSPOSITION_NOTE);
            }
        }
        self.destination.deliver(
            &report.render(self.format, self.scale.unwrap_or(Scale::Linear)),
            self.format != Format::Json,
        )
    }
}

/// The output of a command whose result is a few facts.
#[derive(Args)]
pub struct FactsOutput {
    /// The form of the result
    #[arg(long, default_value = "table", value_parser = formats(FACT_FORMATS))]
    pub format: Format,

    #[command(flatten)]
    pub destination: Destination,
}

impl FactsOutput {
    pub fn check_for(&self, selection: &Selection) -> Result<()> {
        check(self.format, &self.destination, selection)
    }

    pub fn facts(&self, object: &impl Serialize, lines: &[(&str, String)]) -> Result<()> {
        if self.format == Format::Json {
            return self
                .destination
                .deliver(&(serde_json::to_string(object).expect("plain data") + "\n"), false);
        }
        let width = lines.iter().map(|(name, _)| name.len() + 2).max().unwrap_or(0);
        let text: String =
            lines.iter().map(|(name, value)| format!("{name:<width$}{value}\n")).collect();
        self.destination.deliver(&text, true)
    }

    /// [`facts`](Self::facts) about `puzzle`, which also say what level of a collection it is.
    pub fn facts_of(
        &self,
        puzzle: &Definition,
        mut object: Value,
        mut lines: Vec<(&str, String)>,
    ) -> Result<()> {
        if let Some(level) = puzzle.level {
            (object["level"], object["title"]) = (level.into(), puzzle.title.clone().into());
            lines.insert(0, ("level", puzzle.label()));
        }
        self.facts(&object, &lines)
    }
}

/// Writes a line to standard error, if there still is one.
pub fn complain(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
