//! `strata prove`

use super::cluster::ClusterOptions;
use super::collection::{self, Resumed};
use super::exit::{Exit, Result};
use super::options::{
    CertificateOption, ClassesOption, EachLimitOption, RunOptions, SearchOptions, hidden,
    prints_result,
};
use super::output::Output;
use super::selection::{GoalOptions, PuzzleArguments};
use super::signals::Stop;

#[derive(clap::Args)]
#[command(
    mut_arg("engine", hidden),
    mut_arg("diameters", hidden),
    mut_arg("classes", |classes| classes.help("For crystal: with `symmetry`, also count the classes under transposition")),
    mut_arg("each_limit", |limit| limit.conflicts_with_all(["hosts", "slurm"])),
    after_help = "If there is a shorter solution, a shortest one is printed and the exit status is 1.

Examples:
  strata prove crystal --bound 93 --memory 2GiB
  strata prove tiles:3x3 --start 647/85-/321 --bound 31"
)]
pub struct Prove {
    #[command(flatten)]
    puzzle: PuzzleArguments,

    #[command(flatten)]
    goals: GoalOptions,

    /// The cost bound: prove that every solution takes at least this many moves
    #[arg(long, value_name = "B")]
    bound: u32,

    #[command(flatten)]
    classes: ClassesOption,

    #[command(flatten)]
    certificate: CertificateOption,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    limit: EachLimitOption,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Prove {
    pub fn with(self, run: RunOptions, output: Output) -> Self {
        Self { run, output, ..self }
    }

    pub fn run(self, stop: &Stop, resumed: Option<Resumed>) -> Result<Exit> {
        self.run.session.watch(stop)?;
        let (inputs, arguments) = collection::origin(resumed, &self.run);
        let mut selection = self.puzzle.select(self.goals, &self.search, inputs)?;
        let mut options = self.run.options(stop, self.cluster.read_for(&selection)?);
        selection.add_to(&mut options, &self.search, &self.limit);
        if prints_result(&options) {
            self.output.check_for(&selection)?;
        }
        self.certificate.check_for(&selection)?;
        self.output.prepare(false)?;
        let outputs = [
            ("--certificate", self.certificate.path()),
            ("--output", self.output.destination.path()),
        ];
        selection.check_paths(&outputs, self.cluster.hosts_file(), self.run.path())?;
        let question =
            format!("{:?}", (self.bound, self.classes.classes(), self.search.count_sets));
        selection.begin_pass(("prove", arguments), &question, &mut options, None)?;
        selection.each(stop, &self.output.destination, |problem| {
            let mut prove = problem
                .prove(self.bound)
                .options(options.clone())
                .count_sets(self.search.count_sets);
            if let Some(classes) = self.classes.classes() {
                prove = prove.classes(classes);
            }
            if let Some(path) = self.certificate.path() {
                prove = prove.certificate(path);
            }
            let proof = prove.run_pending()?;
            let exit = self.output.proof(&proof, problem, &options)?;
            stop.finish(proof, exit, options.in_collection)
        })
    }
}
