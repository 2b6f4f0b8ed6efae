//! The forms in which commands give their results.

use std::cell::RefCell;
use std::fmt::Display;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::Value;

use super::destination::Destination;
use super::exit::{Exit, Result, refuse};
use super::options::prints_result;
use super::selection::Selection;
use super::terminal::{say, with_flags};
use crate::api::internal::Triangle;
use crate::{Format, Options, Problem, Proof, Table};

/// The names of `--format`. Every command has the first two, `cases` the first three, and `solve` the first five.
pub const FORMATS: [(&str, Format); 9] = [
    ("table", Format::Table),
    ("json", Format::Json),
    ("csv", Format::Csv),
    ("html", Format::Html),
    ("plan", Format::Plan),
    ("bfile", Format::Bfile),
    ("markdown", Format::Markdown),
    ("latex", Format::Latex),
    ("svg", Format::Svg),
];
const FACT_FORMATS: usize = 2;
pub const LIST_FORMATS: usize = 3;
pub const SOLUTION_FORMATS: usize = 5;

#[derive(Clone, Copy, ValueEnum)]
pub enum Scale {
    Linear,
    #[value(alias = "logarithmic")]
    Log,
}

/// Reads the name of one of the first `count` formats.
pub fn formats(count: usize) -> impl TypedValueParser<Value = Format> {
    // A table is never a plan.
    formats_showing_plan(count, count <= SOLUTION_FORMATS)
}

/// The same, where `shows_plan` says whether the help lists that format.
pub fn formats_showing_plan(
    count: usize,
    shows_plan: bool,
) -> impl TypedValueParser<Value = Format> {
    let value = |&(name, format): &(&'static str, Format)| {
        PossibleValue::new(name).hide(format == Format::Plan && !shows_plan)
    };
    let names = PossibleValuesParser::new(FORMATS[..count].iter().map(value));
    names.map(|name| FORMATS.iter().find(|format| format.0 == name).expect("one of the names").1)
}

/// True if `format` has room for only one result.
pub fn holds_one(format: Format) -> bool {
    matches!(format, Format::Csv | Format::Bfile | Format::Svg | Format::Html | Format::Plan)
}

/// Refuses, before any work, what cannot be delivered.
fn check(format: Format, destination: &Destination, selection: &Selection) -> Result<()> {
    if holds_one(format) {
        selection.require_one("this --format")?;
    }
    destination.check()
}

/// The output of a command whose result is a table of layers.
#[derive(Args)]
pub struct Output {
    /// The output format
    #[arg(long, default_value = "table", value_parser = formats(FORMATS.len()))]
    pub format: Format,

    /// The scale of the chart in svg and html [default: linear]
    #[arg(long)]
    pub scale: Option<Scale>,

    /// For a range of sizes: give only the diameter of each
    #[arg(long)]
    pub diameters: bool,

    #[command(flatten)]
    pub destination: Destination,

    /// The rows so far, if the tables are those of a range of sizes.
    #[arg(skip)]
    triangle: RefCell<Option<Triangle>>,
}

impl Output {
    pub fn new(
        format: Format,
        scale: Option<Scale>,
        diameters: bool,
        destination: Destination,
    ) -> Self {
        Self { format, scale, diameters, destination, triangle: RefCell::default() }
    }

    /// Refuses the options that do not apply. From now on, the tables of a range are rows of one table.
    pub fn prepare(&self, is_range: bool) -> Result<()> {
        if self.scale.is_some() && !matches!(self.format, Format::Svg | Format::Html) {
            refuse!("--scale applies only to --format svg and --format html");
        }
        if self.format == Format::Plan {
            refuse!("--format plan applies to solve");
        }
        if self.diameters && !is_range {
            refuse!("--diameters applies to the count of a range of sizes, such as pancake:1..9");
        }
        self.triangle
            .replace(is_range.then(|| Triangle::new(self.format, self.diameters)).transpose()?);
        Ok(())
    }

    /// Converts this for a result that is not a table, and so has only the first `count` formats.
    pub fn into_facts(self, count: usize) -> Result<FactsOutput> {
        let (names, formats): (Vec<_>, Vec<_>) = FORMATS[..count].iter().copied().unzip();
        if !formats.contains(&self.format) {
            refuse!("this result is written as --format {}", names.join(" or "));
        }
        if self.scale.is_some() || self.diameters {
            refuse!("--scale and --diameters apply to tables of layers, which this result is not");
        }
        Ok(FactsOutput { format: self.format, destination: self.destination })
    }

    pub fn into_plain_facts(self) -> Result<FactsOutput> {
        self.into_facts(FACT_FORMATS)
    }

    pub fn check_for(&self, selection: &Selection) -> Result<()> {
        check(self.format, &self.destination, selection)
    }

    /// The text of a table, and whether it is for reading.
    fn text(&self, table: &Table) -> (String, bool) {
        if let Some(triangle) = &mut *self.triangle.borrow_mut() {
            return (triangle.add(table), false);
        }
        table.remarks(self.format).iter().for_each(|remark| say(&with_flags(remark)));
        let scale = match self.scale {
            Some(Scale::Log) => crate::Scale::Log,
            Some(Scale::Linear) | None => crate::Scale::Linear,
        };
        (table.export_scaled(self.format, scale), self.format != Format::Json)
    }

    /// Prints the table of a stored run.
    pub fn table(&self, table: &Table) -> Result<()> {
        let (text, for_reading) = self.text(table);
        self.destination.deliver(&text, for_reading)
    }

    /// Prints the table of a job on `puzzle`, if this process is the one that prints.
    pub fn result(&self, table: &Table, puzzle: impl Display, options: &Options) -> Result<Exit> {
        if prints_result(options) {
            let (text, for_reading) = self.text(table);
            self.destination.deliver_result(&text, for_reading)?;
        }
        if table.is_given_up() {
            say(&format!("{puzzle}: given up at --each-limit"));
            return Ok(Exit::STOPPED);
        }
        Ok(Exit::YES)
    }

    pub fn proof(&self, proof: &Proof, puzzle: impl Display, options: &Options) -> Result<Exit> {
        let exit = self.result(proof.table(), puzzle, options)?;
        Ok(exit.max(Exit::of(proof.refutation().is_none())))
    }
}

/// The output of a command whose result is a few facts.
#[derive(Args)]
pub struct FactsOutput {
    /// The output format
    #[arg(long, default_value = "table", value_parser = formats(FACT_FORMATS))]
    pub format: Format,

    #[command(flatten)]
    pub destination: Destination,
}

impl FactsOutput {
    pub fn check_for(&self, selection: &Selection) -> Result<()> {
        // Such a file has a row for each result.
        if self.format == Format::Csv {
            return self.destination.check();
        }
        check(self.format, &self.destination, selection)
    }

    /// The text of some facts, and whether it is for reading.
    fn text(&self, object: &impl Serialize, lines: &[(&str, String)]) -> (String, bool) {
        if self.format == Format::Json {
            return (serde_json::to_string(object).expect("plain data") + "\n", false);
        }
        let width = lines.iter().map(|(name, _)| name.len() + 2).max().unwrap_or(0);
        (lines.iter().map(|(name, value)| format!("{name:<width$}{value}\n")).collect(), true)
    }

    /// The same for facts about `problem`, with its level number if it has one.
    fn text_of(
        &self,
        problem: &Problem,
        mut object: Value,
        mut lines: Vec<(&str, String)>,
    ) -> (String, bool) {
        if let Some(level) = problem.level() {
            object["level"] = level.into();
            object["title"] = problem.title().into();
            lines.insert(0, ("level", problem.to_string()));
        }
        self.text(&object, &lines)
    }

    pub fn facts(&self, object: &impl Serialize, lines: &[(&str, String)]) -> Result<()> {
        let (text, for_reading) = self.text(object, lines);
        self.destination.deliver(&text, for_reading)
    }

    /// Prints facts about `problem`.
    pub fn facts_of(
        &self,
        problem: &Problem,
        object: Value,
        lines: Vec<(&str, String)>,
    ) -> Result<()> {
        let (text, for_reading) = self.text_of(problem, object, lines);
        self.destination.deliver(&text, for_reading)
    }

    /// Prints the result of a job on `problem`.
    pub fn result(
        &self,
        problem: &Problem,
        object: Value,
        lines: Vec<(&str, String)>,
    ) -> Result<()> {
        let (text, for_reading) = self.text_of(problem, object, lines);
        self.destination.deliver_result(&text, for_reading)
    }
}
