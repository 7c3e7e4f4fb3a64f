//! Tasks for developing pmcconv: `cargo xtask TASK`.

mod bench;
mod conformance;
mod dist;
mod freebsd;
mod port;
mod released;
mod shell;

use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask TASK
  conformance [FOLDER] [NAME]...   check the binary against right answers and real consumers
  bench [FOLDER] [NAME]...         check and time it on generated logs
  same-bytes OLD NEW [FOLDER]      compare the outputs of two binaries
  check-api                        compile the released programs against the libraries
  dist [--freebsd]                 make an archive and a FreeBSD port in target/dist
  check-freebsd                    type-check the workspace for FreeBSD
The first four tasks explain their arguments with --help.";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["conformance", arguments @ ..] => conformance::main(arguments),
        ["bench", arguments @ ..] => bench::main(arguments),
        ["same-bytes", arguments @ ..] => released::same_bytes::main(arguments),
        ["check-api", arguments @ ..] => released::api::main(arguments),
        ["dist"] => dist::run(false),
        ["dist", "--freebsd"] => dist::run(true),
        ["check-freebsd"] => freebsd::check(),
        _ => anyhow::bail!(USAGE),
    }
}
