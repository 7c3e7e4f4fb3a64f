//! Speed and memory on generated logs, as ratios within one run. docs/speed.md has the method, and
//! `figures.rs` lists what is measured.

mod answers;
mod explorer;
mod extras;
mod figures;
mod logs;
mod measure;
mod merging;
mod output;
mod scoreboard;
mod timing;

use crate::released;
use crate::shell::{self, Selection};
use anyhow::Result;
use clap::{Parser, value_parser};
use figures::{EXTRAS, FIGURES};
use logs::{Logs, STANDARD_MEGABYTES};
use measure::Bench;
use scoreboard::Scoreboard;
use std::path::PathBuf;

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
    /// Compare with this binary, instead of building that of the last release
    #[arg(long, value_name = "OLD_BINARY")]
    against: Option<PathBuf>,
    /// The size of the main logs. The targets are judged only at the default size
    #[arg(long, value_name = "N", default_value_t = STANDARD_MEGABYTES)]
    #[arg(value_parser = value_parser!(u32).range(logs::SMALLEST_MEGABYTES..))]
    megabytes: u32,
    /// How many times each command is timed
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Compare with no old binary
    #[arg(long, conflicts_with = "against")]
    quick: bool,
}

impl Options {
    fn old_binary(&self) -> Result<Option<PathBuf>> {
        match &self.against {
            Some(path) => shell::existing(path).map(Some),
            None if self.quick => Ok(None),
            None => released::source::binary().map(Some),
        }
    }

    fn asks_for_extras(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("extra"))
    }
}

/// Runs the task, given the arguments after its name.
pub fn main(arguments: &[&str]) -> Result<()> {
    let options = Options::parse_from(arguments);
    let selection = Selection::parse(&options.words, &figures::names())?;
    let bench = Bench {
        binary: shell::given_or_release_binary(options.binary.as_deref())?,
        old_binary: options.old_binary()?,
        logs: Logs::new(options.megabytes)?,
        runs: options.runs,
        larger_set: selection.larger_set.clone(),
    };
    let extras = if options.asks_for_extras() { EXTRAS } else { &[] };

    let mut scoreboard = Scoreboard::new(options.megabytes == STANDARD_MEGABYTES);
    for figure in FIGURES.iter().chain(extras).filter(|figure| selection.has(figure.name)) {
        if figure.needs_larger_set && bench.larger_set.is_none() {
            println!("{}: not run, because it needs the larger set", figure.name);
        } else {
            scoreboard.add(figure.name, figure.target, (figure.measure)(&bench));
        }
    }
    print!("\n{}", scoreboard.summary());
    scoreboard.verdict()
}
