//! Speed and memory on generated logs, as ratios within one run. docs/speed.md has the method, and
//! `figures.rs` lists what is measured.

mod answers;
mod explorer;
mod figures;
mod logs;
mod measure;
mod scoreboard;
mod timing;

use crate::shell::{self, Selection};
use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use figures::{FIGURES, Need, STANDARD_MEGABYTES};
use logs::Logs;
use measure::Bench;
use scoreboard::Scoreboard;
use std::path::PathBuf;
use timing::Binaries;

/// Checks and times the binary on generated logs.
#[derive(Parser)]
#[command(
    bin_name = "cargo xtask bench",
    no_binary_name = true,
    after_help = format!("Figures: {}", figures::names().join(", "))
)]
struct Options {
    /// A FOLDER adds the larger set of recordings, and a NAME chooses the figures whose names contain it
    #[arg(value_name = "FOLDER|NAME")]
    words: Vec<String>,
    /// Time this binary, instead of building the release one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Time this binary too, and fail if a figure is more than 5% worse than with it
    #[arg(long, value_name = "OLD_BINARY")]
    against: Option<PathBuf>,
    /// The size of the main logs. The targets are judged only at the default size
    #[arg(long, value_name = "N", default_value_t = STANDARD_MEGABYTES)]
    #[arg(value_parser = value_parser!(u64).range(logs::SCALING_FACTOR..))]
    megabytes: u64,
    /// How many times each command is timed
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Leave out the log of ten times the size
    #[arg(long)]
    quick: bool,
}

/// Runs the task, given the arguments after its name.
pub fn main(arguments: &[&str]) -> Result<()> {
    let options = Options::parse_from(arguments);
    let selection = Selection::parse(&options.words, &figures::names())?;
    let binaries = Binaries {
        old: options.against.as_deref().map(shell::existing).transpose()?,
        new: shell::given_or_release_binary(options.binary.as_deref())?,
    };
    let logs = Logs::new(&binaries.new, options.megabytes)?;
    let bench = Bench { binaries, logs, runs: options.runs, larger_set: selection.larger_set.clone() };

    let mut scoreboard = Scoreboard::new(options.megabytes == STANDARD_MEGABYTES);
    scoreboard.print_heading();
    for figure in FIGURES.iter().filter(|figure| selection.has(figure.name)) {
        match figure.need {
            Need::LargerSet if bench.larger_set.is_none() => {
                scoreboard.not_run(figure.name, "it needs the larger set");
            }
            Need::LargeLog if options.quick => scoreboard.not_run(figure.name, "--quick leaves out its log"),
            _ => scoreboard.add(figure.name, figure.target, &(figure.measure)(&bench).context(figure.name)?),
        }
    }
    scoreboard.verdict()
}
