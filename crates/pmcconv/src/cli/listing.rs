//! Which flags a command lists in its help, manual page and completions.
//!
//! The commands share most flags, and a script may give the same ones to all. So a flag that means nothing
//! to a command still parses, and `commands::unused_flags` notes it.

use super::command::Cli;
use super::flag::Flag;
use clap::{Arg, Command, CommandFactory};
use std::sync::LazyLock;

/// These commands start no threads.
const SERIAL_COMMANDS: &[&str] = &["extract", "completions", "man"];

/// Returns the flags that have no effect on what a command writes, whatever its input.
fn meaningless_flags(command: &str) -> &'static [Flag] {
    use Flag::*;
    match command {
        "flame" | "diff" => &[Annotate],
        "log2sysprof" => &[GroupBy, Threads, Annotate],
        "report" => &[GroupBy, Threads],
        "annotate" => &[GroupBy, Threads, Nodes, MaxDepth, CollapseRecursion, Lines, Addresses, Annotate],
        "info" => &[
            GroupBy,
            Threads,
            Nodes,
            Weight,
            CollapseRecursion,
            NoInline,
            NoDemangle,
            Parameters,
            Lines,
            Addresses,
            Annotate,
        ],
        "dump" => &[GroupBy, Threads, Nodes, Weight, Annotate],
        _ => &[],
    }
}

/// Returns the command line's definition, in which each command hides the flags that mean nothing to it.
pub fn definition() -> Command {
    let program = Cli::command();
    let jobs = program.get_arguments().find(|arg| arg.get_id() == "jobs").cloned();
    program.mut_subcommands(|command| {
        let meaningless = meaningless_flags(command.get_name());
        // A command's own copy of a global flag takes the place of the program's.
        let hidden_jobs = jobs.clone().filter(|_| SERIAL_COMMANDS.contains(&command.get_name()));
        command.args(hidden_jobs.map(|jobs| jobs.hide(true))).mut_args(|arg| {
            if meaningless.iter().any(|flag| is_named(&arg, flag.name())) { arg.hide(true) } else { arg }
        })
    })
}

/// Returns [`definition`] without its hidden flags, since clap_complete would offer them.
pub fn definition_for_completions() -> Command {
    // The copy borrows the commands' names, which clap wants to be static.
    static BUILT: LazyLock<Command> = LazyLock::new(|| {
        let mut program = definition();
        program.build();
        program
    });
    without_hidden_flags(&BUILT).version(env!("CARGO_PKG_VERSION"))
}

/// Copies a command that has been built, and so already holds its global flags and those for help.
fn without_hidden_flags(command: &'static Command) -> Command {
    let listed = command.get_arguments().filter(|arg| !arg.is_hide_set());
    Command::new(command.get_name())
        .about(command.get_about().cloned().unwrap_or_default())
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .disable_version_flag(true)
        .args(listed.map(|arg| arg.clone().global(false)))
        .subcommands(command.get_subcommands().map(without_hidden_flags))
}

/// Whether `flag`, such as `--root` or `-r`, is a name of `arg`.
pub fn is_named(arg: &Arg, flag: &str) -> bool {
    let long = arg.get_long().map(|long| format!("--{long}"));
    let short = arg.get_short().map(|short| format!("-{short}"));
    [long, short].iter().flatten().any(|name| name == flag)
}
