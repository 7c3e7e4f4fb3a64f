//! The commands, with their examples.

use super::annotate::AnnotateArgs;
use super::common::CommonArgs;
use super::convert::ConvertArgs;
use super::diff::DiffArgs;
use super::drawing::FlameArgs;
use super::page::PageArgs;
use super::record::RecordArgs;
use super::report::ReportArgs;
use super::values;
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;

/// Turns FreeBSD hwpmc logs into flame graphs, folded stacks and Sysprof captures
///
/// It also reads Sysprof captures, perf.data, perf script text, DTrace stacks, pprof profiles, flame
/// graphs, pmcstat -G text, folded stacks, numatop dumps and raw addresses, plain or compressed with gzip,
/// bzip2, zstd or xz.
#[derive(Parser)]
#[command(
    name = "pmcconv",
    version,
    after_help = "Examples:
  pmcconv record -- make -j8                     record, on FreeBSD
  pmcstat -S unhalted-cycles -l 10 -O log.pmc    or record by hand
  pmcconv info log.pmc                           see what it holds
  pmcconv flame log.pmc -r ROOT                  draw log.svg
  pmcconv html log.pmc -r ROOT                   explore log.html

Exit status: 0 done, perhaps with warnings; 1 an input or output failed;
2 wrong usage; 3 diff --fail-above found a function that grew."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The number of threads [default: one for each CPU]
    #[arg(short, long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = values::within(1..=1024_u16))]
    pub jobs: Option<u16>,
    /// Print only errors
    #[arg(short, long, global = true, help_heading = "General")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Record with pmcstat on FreeBSD, and write the page
    #[command(after_help = "Examples:
  pmcconv record -- make -j8
  pmcconv record -a --duration 10s
  pmcconv record --pid 812 -o web.html")]
    Record(RecordArgs),
    /// Draw a flame graph (SVG)
    #[command(after_help = "Examples:
  pmcconv flame log.pmc -r ROOT --no-idle
  pmcconv flame runs/ --out-dir svg/
  pmcconv flame log.pmc.xz --time 2s..5s -o hiccup.svg")]
    Flame {
        #[command(flatten)]
        flame: FlameArgs,
        /// Keep the samples in time order, as a flame chart
        #[arg(long, conflicts_with = "widest_first")]
        chart: bool,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Write one page to explore the profile in a browser (HTML)
    #[command(after_help = "Examples:
  pmcconv html log.pmc -r ROOT
  pmcconv html log.pmc --time 20s..30s --max-size 2MB -o hiccup.html
  pmcconv html runs/ --out-dir pages/

The page holds every event that has samples, unless --event names some.")]
    Html {
        /// The page's title [default: the input's name]
        #[arg(long, value_name = "TEXT", help_heading = "HTML page")]
        title: Option<String>,
        #[command(flatten)]
        page: PageArgs,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Write a Sysprof capture with its symbols inside
    #[command(
        after_help = "Examples:\n  pmcconv log2sysprof log.pmc\n  pmcconv log2sysprof log.pmc --all-events"
    )]
    Log2sysprof(CommonArgs),
    /// Print folded stacks
    #[command(
        after_help = "Examples:\n  pmcconv fold log.pmc -r ROOT --threads\n  pmcconv fold old.graph --group-by none"
    )]
    Fold(CommonArgs),
    /// Write any format
    #[command(after_help = "Examples:
  pmcconv convert log.pmc -o log.pb.gz
  pmcconv convert log.pmc --to firefox
  pmcconv convert log.pmc -o web1.parquet --host web1 --label site=ams
  pmcconv convert --merge a.pmc b.syscap -o both.syscap")]
    Convert {
        #[command(flatten)]
        convert: ConvertArgs,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Print tables of where the samples fall
    #[command(after_help = "Examples:
  pmcconv report log.pmc --by cpu,thread,function
  pmcconv report log.pmc --callers tcp_output
  pmcconv report log.pmc --ratio unhalted-cycles/instructions
  pmcconv report log.pmc --timeline
  pmcconv report log.pmc --bursts")]
    Report {
        #[command(flatten)]
        report: ReportArgs,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Print a function's source and instructions with their samples
    #[command(after_help = "Examples:
  pmcconv annotate tcp_output log.pmc -r ROOT --source-dir ~/freebsd-src
  pmcconv annotate tcp_output log.pmc -r ROOT --full --unfold | less
  pmcconv annotate memcpy@libc.so.7 log.pmc -r ROOT --all-events --intel

If several functions match, they are listed, each with a name that chooses it.")]
    Annotate {
        #[command(flatten)]
        annotate: AnnotateArgs,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Show what changed, as a table and a flame graph or page
    #[command(after_help = "Examples:
  pmcconv diff old.pmc new.pmc --old-root OLD --new-root NEW
  pmcconv diff old.syscap new.syscap -o change.html
  pmcconv diff old-runs/ new-runs/ --fail-above 1
  pmcconv diff log.pmc --old-time ..5s --new-time 5s..
  pmcconv diff log.pmc --event unhalted-cycles --versus instructions")]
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
        /// List only their paths, and those of their debug files
        #[arg(long, requires = "files", conflicts_with = "json")]
        paths: bool,
        #[command(flatten)]
        common: CommonArgs,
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
        common: CommonArgs,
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
