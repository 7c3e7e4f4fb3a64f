//! Tasks for developing pmcconv: `cargo xtask TASK`.

mod bench;
mod conformance;
mod dist;
mod freebsd;
mod shell;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask TASK
  conformance SHARED [--sysprof-48] [NAME]...   run the release binary over the shared data
  bench SHARED [--quick]                        check and time it on generated logs
  dist [--freebsd]                              make an archive in target/dist
  check-freebsd                                 type-check the workspace for FreeBSD";

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["conformance", shared, options @ ..] => {
            conformance::run(&Path::new(shared).canonicalize()?, options)
        }
        ["bench", shared] => bench::run(&Path::new(shared).canonicalize()?, false),
        ["bench", shared, "--quick"] => bench::run(&Path::new(shared).canonicalize()?, true),
        ["dist"] => dist::run(false),
        ["dist", "--freebsd"] => dist::run(true),
        ["check-freebsd"] => freebsd::check(),
        _ => anyhow::bail!(USAGE),
    }
}
