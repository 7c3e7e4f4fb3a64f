//! The `pmcconv` command.

fn main() -> std::process::ExitCode {
    pmcconv::run_command_line()
}
