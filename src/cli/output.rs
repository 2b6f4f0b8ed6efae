//! Where a result goes, and in which form.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::error::{Context, Result, refuse};
use crate::report::{Format, Report};
use crate::store;

#[derive(Args)]
pub struct Destination {
    /// Write the result to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    /// Refuses a mistyped path now, and not after days of work.
    pub fn check(&self) -> Result<()> {
        let Some(path) = &self.output else { return Ok(()) };
        if path.is_dir() {
            refuse!("--output {}: that is a folder", path.display());
        }
        match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            Some(folder) if !folder.is_dir() => {
                refuse!("--output {}: there is no folder {}", path.display(), folder.display())
            }
            _ => Ok(()),
        }
    }

    /// A function that writes text, and returns whether more is wanted.
    pub fn open(&self) -> Result<impl FnMut(&str) -> Result<bool>> {
        self.check()?;
        let (mut sink, name): (Box<dyn Write>, _) = match &self.output {
            Some(path) => (Box::new(store::create(path)?), path.as_path()),
            None => (Box::new(std::io::stdout()), Path::new("standard output")),
        };
        Ok(move |text: &str| match sink.write_all(text.as_bytes()).and_then(|()| sink.flush()) {
            // The reader has all that it wants, as with `| head`.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
            result => result.context("write", name).map(|()| true),
        })
    }

    fn write(&self, text: &str) -> Result<()> {
        self.open()?(text).map(drop)
    }
}

/// The output of a command whose result is a table of layers.
#[derive(Args)]
pub struct Output {
    /// The form of the result
    #[arg(long, default_value = "table")]
    format: Format,

    #[command(flatten)]
    pub destination: Destination,
}

impl Output {
    /// For a run that turns out to have a solution for its result.
    pub fn into_facts(self) -> Result<FactsOutput> {
        let format = match self.format {
            Format::Table => FactsFormat::Table,
            Format::Json => FactsFormat::Json,
            _ => refuse!("a solution is written as --format table or json"),
        };
        Ok(FactsOutput { format, destination: self.destination })
    }

    pub fn report(&self, report: &Report) -> Result<()> {
        if matches!(self.format, Format::Csv | Format::Bfile) {
            // These forms have no room for what the layers mean.
            let partial =
                || (!report.is_complete()).then(|| "The table is not complete.".to_owned());
            report.verdict().or_else(partial).inspect(|remark| complain(remark));
        }
        self.destination.write(&report.render(self.format))
    }
}

/// The output of a command whose result is a few facts.
#[derive(Args)]
pub struct FactsOutput {
    /// The form of the result
    #[arg(long, default_value = "table")]
    format: FactsFormat,

    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Clone, Copy, ValueEnum)]
enum FactsFormat {
    Table,
    Json,
}

impl FactsOutput {
    pub fn facts(&self, object: &impl Serialize, lines: &[(&str, String)]) -> Result<()> {
        let width = lines.iter().map(|(name, _)| name.len() + 2).max().unwrap_or(0);
        self.destination.write(&match self.format {
            FactsFormat::Json => serde_json::to_string(object).expect("plain data") + "\n",
            FactsFormat::Table => {
                lines.iter().map(|(name, value)| format!("{name:<width$}{value}\n")).collect()
            }
        })
    }
}

/// Writes a line to standard error, if there still is one.
pub fn complain(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
