//! `strata export`

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde_json::json;
use strata::{Comparison, DistanceTable, RunDir, Table};

use crate::exit::{Exit, Result};
use crate::output::{FactsOutput, Output};
use crate::{input, paths};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata export five --format bfile --output b090031.txt
  strata export five --compare b090031.txt
  strata export five --format svg --scale log --output five.svg")]
pub struct Export {
    /// The run's folder
    run: PathBuf,

    /// List the states at this depth, or `last`, one on each line. The run needs --distances
    #[arg(long, value_name = "D", value_parser = read_layer, conflicts_with_all = ["format", "scale", "compare"])]
    layer: Option<Layer>,

    /// Check the run against this b-file or CSV file. If a depth differs, the exit status is 1
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,

    #[command(flatten)]
    output: Output,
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
        self.output.check_scale()?;
        let output = ("--output", self.output.destination.path());
        paths::check_distinct(
            &[output],
            &[("--compare", self.compare.as_deref())],
            Some(&self.run),
        )?;
        if let Some(layer) = self.layer {
            return self.list(layer).map(|()| Exit::YES);
        }
        let table = RunDir::open(&self.run)?.table()?;
        match &self.compare {
            Some(path) => compare(&table, path, &self.output.into_plain_facts()?),
            None => self.output.table(&table).map(|()| Exit::YES),
        }
    }

    fn list(&self, layer: Layer) -> Result<()> {
        let distances = DistanceTable::open(&self.run)?;
        let depth = match layer {
            Layer::At(depth) => depth as usize,
            Layer::Last => distances.layers().len().saturating_sub(1),
        };
        self.output.destination.stream(|sink| {
            let mut written = Ok(true);
            distances.layer(depth, |states| {
                written = sink(&(states.join("\n") + "\n"));
                if let Ok(true) = written {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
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
