//! `strata export`

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::destination::Destination;
use super::exit::{Exit, Result, refuse};
use super::output::{FORMATS, FactsOutput, Output, Scale, holds_one};
use super::terminal::say;
use super::values::read_memory;
use super::{input, paths};
use crate::api::internal::{CollectionFolder, Triangle};
use crate::{Comparison, DistanceTable, Format, RunDir, Table};

#[derive(Clone, Copy)]
enum ExportFormat {
    OfTables(Format),
    Npy,
}

fn export_formats() -> impl TypedValueParser<Value = ExportFormat> {
    let of_tables = FORMATS.iter().filter(|format| format.1 != Format::Plan);
    let names = PossibleValuesParser::new(of_tables.map(|format| format.0).chain(["npy"]));
    names.map(|name| {
        let found = FORMATS.iter().find(|format| format.0 == name);
        found.map_or(ExportFormat::Npy, |format| ExportFormat::OfTables(format.1))
    })
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata export five --format bfile --output b090031.txt
  strata export five --compare b090031.txt
  strata export five --format svg --scale log --output five.svg
  strata count tiles:3x3 --distances --run eight && strata export eight --layer last
  strata export eight --layer 20 --format npy --output twenty.npy
  strata export eight --distances --output eight.npy")]
pub struct Export {
    /// The folder of the run, or of a collection
    run: PathBuf,

    /// List the states at this depth, or `last`: one on each line, or as the rows of --format npy.
    /// The count must have kept its distances
    #[arg(long, value_name = "D", value_parser = read_layer, conflicts_with_all = ["scale", "compare"])]
    layer: Option<Layer>,

    /// Write the distance of every state as a NumPy array, and say in which order
    #[arg(long, requires = "output", conflicts_with_all = ["layer", "scale", "compare"])]
    distances: bool,

    /// With --distances: the most memory to use, such as 4GiB [default: 3/4 of what is free]
    #[arg(long, value_name = "SIZE", value_parser = read_memory, requires = "distances")]
    memory: Option<u64>,

    /// Check the run against this b-file or CSV file. If a depth differs, the exit status is 1
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,

    /// The output format [default: table, and npy for states that go to a FILE.npy]
    #[arg(long, value_parser = export_formats())]
    format: Option<ExportFormat>,

    /// The scale of the chart in svg and html [default: linear]
    #[arg(long)]
    scale: Option<Scale>,

    /// For a range of sizes: give or compare only the diameter of each
    #[arg(long, conflicts_with_all = ["layer", "distances"])]
    diameters: bool,

    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy)]
enum Layer {
    At(u32),
    Last,
}

fn read_layer(text: &str) -> Result<Layer, &'static str> {
    if text == "last" {
        Ok(Layer::Last)
    } else {
        text.parse().map(Layer::At).or(Err("write a depth, or `last`"))
    }
}

impl Export {
    pub fn run(self) -> Result<Exit> {
        let output = ("--output", self.destination.path());
        paths::check_distinct(
            &[output],
            &[("--compare", self.compare.as_deref())],
            Some(&self.run),
        )?;
        if self.layer.is_some() || self.distances {
            return self.write_states().map(|()| Exit::YES);
        }
        let ExportFormat::OfTables(format) =
            self.format.unwrap_or(ExportFormat::OfTables(Format::Table))
        else {
            refuse!("--format npy applies only to --layer and --distances");
        };
        let output = Output::new(format, self.scale, self.diameters, self.destination);
        if let Some(folder) = CollectionFolder::open(&self.run) {
            return export_collection(&folder, self.compare.as_deref(), output);
        }
        output.prepare(false)?;
        let table = RunDir::open(&self.run)?.table()?;
        match &self.compare {
            Some(path) => {
                let output = output.into_plain_facts()?;
                print_comparison(
                    table.compare(&path.to_string_lossy(), &input::read(path)?)?,
                    &output,
                )
            }
            None => output.table(&table).map(|()| Exit::YES),
        }
    }

    fn write_states(&self) -> Result<()> {
        let extension = self.destination.path().and_then(Path::extension);
        let is_npy = match self.format {
            Some(ExportFormat::OfTables(_)) => {
                refuse!("states are written as lines of text, or as --format npy")
            }
            Some(ExportFormat::Npy) => true,
            None => extension.is_some_and(|extension| extension.eq_ignore_ascii_case("npy")),
        };
        if is_npy && self.destination.path().is_none() && std::io::stdout().is_terminal() {
            refuse!("--format npy is binary; give --output FILE.npy");
        }
        let mut table = DistanceTable::open(&self.run)?;
        if let Some(bytes) = self.memory {
            table = table.memory(bytes)?;
        }
        let depth = self.layer.map(|layer| match layer {
            Layer::At(depth) => depth as usize,
            Layer::Last => table.layers().len() - 1,
        });
        if self.distances {
            table.order()?.iter().for_each(|line| say(line));
        }
        self.destination.stream(|sink| {
            let mut written = Ok(true);
            let mut write = |bytes: &[u8]| {
                written = sink(bytes);
                if let Ok(true) = written {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            match depth {
                None => table.write_npy(write)?,
                Some(depth) if is_npy => table.write_layer_npy(depth, write)?,
                Some(depth) => {
                    table.layer(depth, |states| write((states.join("\n") + "\n").as_bytes()))?
                }
            }
            written.map(drop)
        })
    }
}

/// Prints the table of each item that has been begun, or compares those of a range with a file.
fn export_collection(
    folder: &CollectionFolder,
    published: Option<&Path>,
    mut output: Output,
) -> Result<Exit> {
    let mut tables = folder.items()?.map(|item| Ok(item?.1.table()?)).peekable();
    let (path, is_range) = (
        folder.path().display(),
        matches!(tables.peek(), Some(Ok(first)) if Triangle::has_row_for(first)),
    );
    match tables.peek() {
        None => refuse!("{path} has no table yet"),
        Some(Ok(_)) if !is_range && (published.is_some() || holds_one(output.format)) => {
            refuse!(
                "{path} holds several tables; for --compare or this --format, give the level-N in it that you mean"
            )
        }
        _ => {}
    }
    if let Some(published) = published {
        let only_diameters = std::mem::take(&mut output.diameters);
        let (output, tables) =
            (output.into_plain_facts()?, tables.collect::<Result<Vec<Table>>>()?);
        let (name, contents) = (published.to_string_lossy(), input::read(published)?);
        return print_comparison(
            Triangle::compare(&tables, only_diameters, &name, &contents)?,
            &output,
        );
    }
    output.prepare(is_range)?;
    output.destination.collect(|| tables.try_for_each(|table| output.table(&table?)))?;
    Ok(Exit::YES)
}

fn print_comparison(comparison: Comparison, output: &FactsOutput) -> Result<Exit> {
    let Comparison { name, compared, unchecked, difference, size, .. } = comparison;
    let mut first =
        difference.as_ref().map(|(at, run, file)| json!({ name: at, "run": run, "file": file }));
    if let (Some(first), Some(size)) = (&mut first, size) {
        first["size"] = size.into();
    }
    let of_size = size.map(|size| format!(" of size {size}")).unwrap_or_default();
    let object = json!({ "agrees": first.is_none(), "compared": compared, "unchecked": unchecked, "difference": first });
    let mut lines = vec![
        ("agrees", if first.is_none() { "yes" } else { "no" }.into()),
        ("compared", format!("{compared} rows")),
    ];
    lines.extend(difference.map(|(at, run, file)| {
        (
            "differs",
            format!("first at {name} {at}{of_size}: the run has {run}, and the file {file}"),
        )
    }));
    lines.extend(
        (unchecked > 0)
            .then(|| ("unchecked", format!("{unchecked} rows that the run does not have"))),
    );
    output.facts(&object, &lines)?;
    Ok(Exit::of(first.is_none()))
}
