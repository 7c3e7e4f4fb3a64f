//! Tasks for developing pmcconv: `cargo xtask TASK`.

mod bench;
mod conformance;
mod dist;
mod freebsd;
mod shell;

use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask TASK
  conformance [FOLDER] [NAME]...   check the binary against right answers and real consumers
  bench [FOLDER] [NAME]...         check and time it on generated logs
  dist [--freebsd]                 make an archive in target/dist
  check-freebsd                    type-check the workspace for FreeBSD
A task that takes arguments explains them with --help.";

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["conformance", arguments @ ..] => conformance::main(arguments),
        ["bench", arguments @ ..] => bench::main(arguments),
        ["dist"] => dist::run(false),
        ["dist", "--freebsd"] => dist::run(true),
        ["check-freebsd"] => freebsd::check(),
        _ => anyhow::bail!(USAGE),
    }
}
