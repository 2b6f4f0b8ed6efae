//! The `strata` command.

fn main() -> std::process::ExitCode {
    strata::command::run(std::env::args_os().collect()).into()
}
