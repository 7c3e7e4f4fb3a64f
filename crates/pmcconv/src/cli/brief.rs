//! What `-h` prints: one screen, with the common flags in few words.

use super::listing::{definition, is_named};
use clap::{Arg, Command};

const SCREEN_WIDTH: usize = 80;

const PROGRAM_TEMPLATE: &str = "\
{about}
{usage-heading} pmcconv [--jobs N] [--quiet] COMMAND [OPTIONS] ...

{subcommands}

Examples:
  pmcconv record -- make -j8       record on FreeBSD, and write a page
  pmcconv flame log.pmc -r ROOT    draw log.svg, with the binaries under ROOT

`pmcconv COMMAND -h` shows the common flags, and --help has all.";

const COMMAND_TEMPLATE: &str = "\
{about}

{usage-heading} {usage}
{positionals}

{options}{after-help}";

/// A common flag, with a description that fits on its line.
struct Line {
    flag: &'static str,
    text: &'static str,
}

const fn line(flag: &'static str, text: &'static str) -> Line {
    Line { flag, text }
}

const OUTPUT: Line = line("--output", "Write to this file, or with - print it");
const OUT_DIR: Line = line("--out-dir", "Write a file for each input there");
const MERGE: Line = line("--merge", "Add the inputs into one profile");
const ROOT: Line = line("--root", "A copy of the recorded system's files");
const EVENT: Line = line("--event", "The event to use");
const ALL_EVENTS: Line = line("--all-events", "Use every event that has samples");
const PID: Line = line("--pid", "Keep these processes");
const TIME: Line = line("--time", "Keep this time, such as 2s..5s");
const NO_IDLE: Line = line("--no-idle", "Drop idle threads and the idle loop");
const FOCUS: Line = line("--focus", "Keep the stacks through this function");
const THREADS: Line = line("--threads", "Put the thread's name after the process");
const JSON: Line = line("--json", "Print JSON");

const RECORD: &[Line] = &[
    line("--all", "Record the whole machine, which needs root"),
    line("--pid", "Record this running process"),
    line("--duration", "Stop after this time, such as 10s, or else at Ctrl-C"),
    line("--event", "An event to sample; repeat it for more"),
    line("--period", "Take a sample every N events"),
    line("--user-stacks", "Keep the user stack under each kernel stack"),
    line("--output", "Write this file, in the format of its extension"),
    line("--dry-run", "Print the commands, and run nothing"),
];
const FLAME: &[Line] = &[
    OUTPUT,
    OUT_DIR,
    ROOT,
    EVENT,
    PID,
    TIME,
    NO_IDLE,
    FOCUS,
    THREADS,
    line("--reverse", "Merge stacks from their leaves"),
    line("--title", "The graph's title"),
];
const HTML: &[Line] = &[
    OUTPUT,
    OUT_DIR,
    ROOT,
    EVENT,
    PID,
    TIME,
    NO_IDLE,
    line("--max-size", "Keep the page within this size, such as 25MB"),
    line("--source", "Put the hottest functions' source into the page"),
];
const STACKS: &[Line] = &[OUTPUT, OUT_DIR, MERGE, ROOT, EVENT, ALL_EVENTS, PID, TIME, NO_IDLE, FOCUS];
const CONVERT: &[Line] = &[
    line("--to", "The format, such as pprof, firefox or parquet"),
    line("--output", "Write this file; its extension implies --to"),
    OUT_DIR,
    MERGE,
    ROOT,
    EVENT,
    ALL_EVENTS,
    PID,
    TIME,
];
const REPORT: &[Line] = &[
    line("--by", "What to have a row for, such as cpu,thread"),
    line("--top", "Show only the first N rows, or with 0 all"),
    line("--callers", "Show who calls this function"),
    line("--tree", "Show the call tree"),
    line("--timeline", "Show activity over time for each CPU"),
    line("--csv", "Print CSV"),
    JSON,
    ROOT,
    EVENT,
    TIME,
    NO_IDLE,
];
const ANNOTATE: &[Line] = &[
    line("--source-dir", "A folder of source files"),
    line("--full", "Show the whole function"),
    line("--unfold", "Show the functions and lines of inlined code"),
    line("--intel", "Write x86 instructions in Intel syntax"),
    JSON,
    ROOT,
    EVENT,
    ALL_EVENTS,
];
const DIFF: &[Line] = &[
    line("--output", "Write the graph, or with .html a page, here"),
    line("--no-graph", "Print only the table"),
    line("--fail-above", "Exit with 3 if a function grew by more"),
    line("--old-root", "A root for OLD alone"),
    line("--new-root", "A root for NEW alone"),
    ROOT,
    EVENT,
    NO_IDLE,
    JSON,
];
const INFO: &[Line] = &[
    line("--files", "List the files that the samples need"),
    line("--paths", "With --files, list only their paths"),
    JSON,
    ROOT,
];
const DUMP: &[Line] = &[JSON, OUTPUT, EVENT, PID, TIME];
const EXTRACT: &[Line] = &[line("--output", "Write to this file instead")];

fn common_flags(command: &str) -> &'static [Line] {
    match command {
        "record" => RECORD,
        "flame" => FLAME,
        "html" => HTML,
        "log2sysprof" | "fold" => STACKS,
        "convert" => CONVERT,
        "report" => REPORT,
        "annotate" => ANNOTATE,
        "diff" => DIFF,
        "info" => INFO,
        "dump" => DUMP,
        "extract" => EXTRACT,
        _ => &[],
    }
}

/// Returns a definition that parses as the full one does, but whose help fits one screen.
pub fn brief_definition() -> Command {
    definition()
        .max_term_width(SCREEN_WIDTH)
        .help_template(PROGRAM_TEMPLATE)
        .disable_help_subcommand(true)
        .mut_args(|arg| arg.hide(true))
        .mut_subcommands(brief_command)
}

fn brief_command(command: Command) -> Command {
    /// These are the heading and the first two examples.
    const EXAMPLE_LINES: usize = 3;
    let lines = common_flags(command.get_name());
    let all_examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples: Vec<_> = all_examples.lines().take(EXAMPLE_LINES).collect();
    let ending = format!("{}\n\n`pmcconv {} --help` has all flags.", examples.join("\n"), command.get_name());
    command.help_template(COMMAND_TEMPLATE).after_help(ending).mut_args(|arg| brief_arg(arg, lines))
}

fn brief_arg(arg: Arg, lines: &[Line]) -> Arg {
    if arg.is_positional() {
        return arg;
    }
    let takes_value = arg.get_action().takes_values();
    match lines.iter().position(|line| is_named(&arg, line.flag)) {
        Some(place) => arg.help(lines[place].text).hide_possible_values(takes_value).display_order(place),
        None => arg.hide(true),
    }
}
