//! The command line. Help, manual pages and completions all come from these definitions.

mod reading;
pub mod values;
mod viewing;

pub use reading::Reading;
pub use viewing::Viewing;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand};
use pmcconv_convert::report::{By, Style};
use pmcconv_convert::{FlameOptions, FlameOrder, OutputFormat, Palette};
use pmcconv_model::Pattern;
use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;

/// Turns FreeBSD hwpmc logs into flame graphs, folded stacks and Sysprof captures
///
/// It also reads Sysprof captures, perf.data, pmcstat -G text, folded stacks, numatop dumps and raw
/// addresses, plain or compressed with gzip, zstd or xz.
#[derive(Parser)]
#[command(
    name = "pmcconv",
    version,
    after_help = "Examples:
  pmcstat -S cpu_clk_unhalted.thread -l 10 -O log.pmc     record, on FreeBSD
  pmcconv info log.pmc                                    see what it holds
  pmcconv flame log.pmc -r ROOT                           draw log.svg

Exit status: 0 done, perhaps with warnings; 1 an input or output failed; 2 wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The number of threads [default: one for each CPU]
    #[arg(short, long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Print only errors
    #[arg(short, long, global = true, help_heading = "General")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Draw a flame graph (SVG)
    #[command(after_help = "Examples:
  pmcconv flame log.pmc -r ROOT --no-idle
  pmcconv flame runs/ --out-dir svg/
  nc -l 9000 | pmcconv flame - -o x.svg")]
    Flame {
        #[command(flatten)]
        flame: FlameArgs,
        /// Keep the samples in time order, as a flame chart
        #[arg(long, conflicts_with = "widest_first")]
        chart: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Write a Sysprof capture with its symbols inside
    #[command(
        after_help = "Examples:\n  pmcconv log2sysprof log.pmc\n  pmcconv log2sysprof log.pmc --all-events"
    )]
    Log2sysprof(Common),
    /// Print folded stacks
    #[command(
        after_help = "Examples:\n  pmcconv fold log.pmc -r ROOT --threads\n  pmcconv fold old.graph --group-by none"
    )]
    Fold(Common),
    /// Write any format
    #[command(after_help = "Examples:
  pmcconv convert log.pmc -o log.pb.gz
  pmcconv convert log.pmc --to firefox
  pmcconv convert --merge a.pmc b.syscap -o both.syscap")]
    Convert {
        /// The format [default: the one that -o's extension implies]
        #[arg(long, value_name = "FORMAT", value_parser = values::output_format())]
        to: Option<OutputFormat>,
        #[command(flatten)]
        common: Common,
    },
    /// Print tables of where the samples fall
    #[command(after_help = "Examples:
  pmcconv report log.pmc --by thread
  pmcconv report log.pmc --callers tcp_output
  pmcconv report log.pmc --ratio cpu_clk_unhalted.thread/inst_retired.any
  pmcconv report log.pmc --timeline")]
    Report {
        #[command(flatten)]
        report: ReportArgs,
        #[command(flatten)]
        common: Common,
    },
    /// Show what changed, as a table and a flame graph
    #[command(after_help = "Examples:
  pmcconv diff old.pmc new.pmc --old-root OLD --new-root NEW
  pmcconv diff log.pmc --event cpu_clk_unhalted.thread --versus inst_retired.any -o cpi.svg")]
    Diff(DiffArgs),
    /// Print what an input holds and what is missing from it
    #[command(
        after_help = "Examples:\n  pmcconv info log.pmc\n  pmcconv info log.pmc --files --paths | tar -czf root.tgz -T -"
    )]
    Info {
        /// Print one line of JSON for each input
        #[arg(long)]
        json: bool,
        /// List the files that the samples need, by share, found or not
        #[arg(long)]
        files: bool,
        /// List only their paths
        #[arg(long, requires = "files", conflicts_with = "json")]
        paths: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Print every record or frame; for a log, as pmcstat -R does
    #[command(
        after_help = "Examples:\n  pmcconv dump log.pmc | grep '^exec'\n  pmcconv dump log.pmc --json --pid 701"
    )]
    Dump {
        /// Print JSON lines, with times and offsets
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Print a file that is embedded in a Sysprof capture
    #[command(after_help = "Examples:\n  pmcconv extract capture.syscap /proc/cpuinfo")]
    Extract {
        /// The capture, or - for standard input
        capture: PathBuf,
        /// The embedded file's path, as `info` lists it
        path: OsString,
        /// Write to this file instead
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print a shell's completions
    #[command(after_help = "Examples:\n  pmcconv completions zsh > ~/.zfunc/_pmcconv")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the manual pages
    #[command(after_help = "Examples:\n  pmcconv man /usr/local/share/man/man1")]
    Man {
        /// The folder to put them in
        dir: PathBuf,
    },
}

#[derive(Args)]
pub struct Common {
    /// Files, folders to search, or - for standard input
    #[arg(value_name = "INPUT", required_unless_present = "files_from", help_heading = None)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub viewing: Viewing,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs and outputs")]
pub struct BatchArgs {
    /// Write to this file, or with - to standard output
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// Write one file for each input there, keeping the inputs' folders
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Add the inputs into one profile
    #[arg(long)]
    pub merge: bool,
    /// Use every event that has samples: one output each, or side by side where the output can
    #[arg(long, conflicts_with = "event")]
    pub all_events: bool,
    /// Read further inputs' names from this file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    pub files_from: Option<PathBuf>,
    /// Those names end in NUL, as from find -print0
    #[arg(short = '0', long, requires = "files_from")]
    pub null: bool,
    /// Leave outputs that exist as they are
    #[arg(long)]
    pub skip_existing: bool,
    /// Write a line of JSON for each input to this file
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Drawing")]
pub struct FlameArgs {
    /// The graph's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The width in pixels [default: the window's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(i64::from(FlameOptions::LEAST_WIDTH)..=1_000_000))]
    width: Option<u32>,
    /// The colours; `modes` tells kernel from user code
    #[arg(long, value_name = "NAME", default_value = "modes")]
    #[arg(value_parser = PossibleValuesParser::new(Palette::NAMES).try_map(|name| name.parse::<Palette>()))]
    palette: Palette,
    /// Leave out frames under this share of the width [default: whatever keeps the graph quick to open]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    min_width: Option<f64>,
    /// Merge stacks from their leaves
    #[arg(long)]
    reverse: bool,
    /// Draw from the top down
    #[arg(long)]
    inverted: bool,
    /// Put the widest frames first
    #[arg(long)]
    widest_first: bool,
}

impl FlameArgs {
    pub fn options(&self) -> FlameOptions {
        let mut options = FlameOptions::default();
        (options.title, options.width, options.palette) = (self.title.clone(), self.width, self.palette);
        (options.min_width, options.reverse, options.inverted) =
            (self.min_width, self.reverse, self.inverted);
        options.order = if self.widest_first { FlameOrder::Width } else { FlameOrder::Name };
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableArgs {
    /// What to have a row for; area and source, or a list, need --memory [default: function]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = values::by())]
    pub by: Vec<By>,
    /// Show only the first N rows, or with 0 all [default: a screenful, but all in CSV and JSON]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print a line of JSON
    #[arg(long)]
    json: bool,
}

impl TableArgs {
    pub fn style(&self) -> Style {
        match (self.csv, self.json) {
            (true, _) => Style::Csv,
            (_, true) => Style::Json,
            _ => Style::Aligned,
        }
    }

    pub fn one_by(&self) -> anyhow::Result<By> {
        match self.by[..] {
            [] => Ok(By::Function),
            [by] if !matches!(by, By::Area | By::Source) => Ok(by),
            _ => Err(crate::usage("--by area, --by source and a list need `report --memory`")),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
#[command(group = ArgGroup::new("kind").args(["callers", "callees", "calls", "ratio", "timeline", "memory", "counters"]))]
pub struct ReportArgs {
    /// Show who calls this function
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub callers: Option<Pattern>,
    /// Show what this function calls
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub callees: Option<Pattern>,
    /// Show both
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub calls: Option<Pattern>,
    /// Divide one event by another, weighted by their periods
    #[arg(long, value_name = "A/B", conflicts_with_all = ["event", "all_events"])]
    pub ratio: Option<String>,
    /// Show activity over time for each CPU
    #[arg(long, conflicts_with = "by")]
    pub timeline: bool,
    /// The timeline's step, such as 100ms
    #[arg(long, value_name = "TIME", requires = "timeline", value_parser = values::step)]
    pub step: Option<NonZeroU64>,
    /// Show memory accesses and their latency [default --by: area,source,thread,node]
    #[arg(long)]
    pub memory: bool,
    /// Show the counters' values, as is the default for an input that has only counters
    #[arg(long, conflicts_with = "by")]
    pub counters: bool,
    #[command(flatten)]
    pub table: TableArgs,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier run, or with --versus the only one
    pub old: PathBuf,
    /// The later run
    #[arg(required_unless_present = "versus")]
    pub new: Option<PathBuf>,
    /// Write the graph to this file [default: beside the last input, as NAME.diff.svg]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Print only the table
    #[arg(long, conflicts_with = "output")]
    pub no_graph: bool,
    /// With one input, divide --event by this event. With two, use this event of NEW
    #[arg(long, value_name = "NAME")]
    pub versus: Option<String>,
    /// Compare counts, not shares of each run's total
    #[arg(long, requires = "new")]
    pub no_normalize: bool,
    /// A root for OLD alone
    #[arg(long, value_name = "DIR")]
    pub old_root: Vec<PathBuf>,
    /// A root for NEW alone
    #[arg(long, value_name = "DIR", requires = "new")]
    pub new_root: Vec<PathBuf>,
    #[command(flatten)]
    pub table: TableArgs,
    #[command(flatten)]
    pub flame: FlameArgs,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub viewing: Viewing,
}
