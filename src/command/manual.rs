//! `strata completions` and `strata man`, which both come from the definition of the command line.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::roff::{Roff, roman};

use super::Cli;
use super::destination::Destination;
use super::exit::{Exit, Failure, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata completions bash --output strata.bash
  strata completions zsh --output _strata")]
pub struct Completions {
    /// The shell to write the script for
    shell: Shell,

    #[command(flatten)]
    destination: Destination,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata man --output strata.1")]
pub struct Man {
    #[command(flatten)]
    destination: Destination,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "strata", &mut script);
        self.destination.deliver(&String::from_utf8_lossy(&script), false).map(|()| Exit::YES)
    }
}

impl Man {
    pub fn run(self) -> Result<Exit> {
        let (mut command, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
        command.build();
        let top = clap_mangen::Man::new(command.clone());
        let rendered =
            top.render_title(&mut page).and_then(|()| top.render_name_section(&mut page));
        rendered
            .and_then(|()| section(&command, &mut page))
            .map_err(|cause| Failure::io("write", "the page", cause))?;
        self.destination.deliver(&String::from_utf8_lossy(&page), false).map(|()| Exit::YES)
    }
}

/// A section for the command with its own parts below it, and then one for each subcommand.
fn section(command: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    let (man, mut parts) = (clap_mangen::Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut parts)?;
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    let name = command.get_bin_name().unwrap_or("strata").to_uppercase();
    Roff::new().control("SH", [name.as_str()]).to_writer(page)?;
    page.extend(String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ").bytes());
    if let Some(help) = command.get_after_help() {
        Roff::new()
            .control("PP", [])
            .control("nf", [])
            .text([roman(help.to_string())])
            .control("fi", [])
            .to_writer(page)?;
    }
    command.get_subcommands().try_for_each(|command| section(command, page))
}
