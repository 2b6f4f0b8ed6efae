//! `strata cache`

use indicatif::BinaryBytes;
use serde_json::json;

use super::exit::{Exit, Result, refuse};
use super::output::FactsOutput;
use crate::api::internal::TableCache;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata cache list
  strata cache remove --all")]
pub struct Cache {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each table and its size
    #[command(after_help = "Examples:\n  strata cache list --format json")]
    List {
        #[command(flatten)]
        output: FactsOutput,
    },
    /// Delete tables. Each is built again when a job needs it
    #[command(after_help = "Examples:\n  strata cache remove --all")]
    Remove {
        /// The tables, as `strata cache list` names them
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        names: Vec<String>,

        /// Every table
        #[arg(long)]
        all: bool,

        #[command(flatten)]
        output: FactsOutput,
    },
}

impl Cache {
    pub fn run(self) -> Result<Exit> {
        let cache = TableCache::open()?;
        let mut tables = cache.list()?;
        let (output, heading) = match self.action {
            Action::List { output } => (output, "in all"),
            Action::Remove { names, all, output } => {
                if let Some(name) = names.iter().find(|&name| !tables.contains_key(name)) {
                    refuse!(
                        "there is no cached table {name:?}; `strata cache list` shows their names"
                    );
                }
                tables.retain(|name, _| all || names.contains(name));
                tables.keys().try_for_each(|name| cache.remove(name))?;
                (output, "removed")
            }
        };
        let (folder, bytes) = (cache.folder().display().to_string(), tables.values().sum::<u64>());
        let listed: Vec<_> =
            tables.iter().map(|(name, bytes)| json!({ "name": name, "bytes": bytes })).collect();
        let mut lines = vec![("folder", folder.clone())];
        lines.extend(
            tables.iter().map(|(name, &bytes)| (name.as_str(), BinaryBytes(bytes).to_string())),
        );
        lines.push((heading, BinaryBytes(bytes).to_string()));
        output.facts(&json!({ "folder": folder, "tables": listed, "bytes": bytes }), &lines)?;
        Ok(Exit::YES)
    }
}
