//! `strata export`

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strata::{Comparison, DistanceTable, Format, RunDir, Table};

use super::destination::Destination;
use super::exit::{Exit, Result, refuse};
use super::options::read_memory;
use super::output::{FORMATS, FactsOutput, Output, Scale};
use super::terminal::say;
use super::{input, paths};

#[derive(Clone, Copy)]
enum ExportFormat {
    OfTables(Format),
    Npy,
}

fn export_formats() -> impl TypedValueParser<Value = ExportFormat> {
    let names = PossibleValuesParser::new(FORMATS.iter().map(|format| format.0).chain(["npy"]));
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
    /// The run's folder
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
    pub fn compares(&self) -> bool {
        self.compare.is_some()
    }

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
        let output = Output { format, scale: self.scale, destination: self.destination };
        output.check_scale()?;
        let table = RunDir::open(&self.run)?.table()?;
        match &self.compare {
            Some(path) => compare(&table, path, &output.into_plain_facts()?),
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

fn compare(table: &Table, path: &Path, output: &FactsOutput) -> Result<Exit> {
    let Comparison { name, compared, unchecked, difference, .. } =
        table.compare(&path.to_string_lossy(), &input::read(path)?)?;
    let first =
        difference.as_ref().map(|(at, run, file)| json!({ name: at, "run": run, "file": file }));
    let object = json!({ "agrees": first.is_none(), "compared": compared, "unchecked": unchecked, "difference": first });
    let mut lines = vec![
        ("agrees", if first.is_none() { "yes" } else { "no" }.into()),
        ("compared", format!("{compared} rows")),
    ];
    lines.extend(difference.map(|(at, run, file)| {
        ("differs", format!("first at {name} {at}: the run has {run}, and the file {file}"))
    }));
    lines.extend(
        (unchecked > 0)
            .then(|| ("unchecked", format!("{unchecked} rows that the run does not have"))),
    );
    output.facts(&object, &lines)?;
    Ok(Exit::of(first.is_none()))
}
