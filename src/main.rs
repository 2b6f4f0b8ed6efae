//! The `strata` command.

fn main() -> std::process::ExitCode {
    strata::command_line()
}
