//! Parsing the command line, with a hint for a new user's likeliest mistakes.

use super::brief::brief_definition;
use super::command::Cli;
use super::listing::{definition, is_named};
use super::view::shell_word;
use clap::error::{ContextKind, ErrorKind};
use clap::{Command, FromArgMatches};
use std::ffi::OsString;
use std::path::Path;

/// Parses this process's arguments. It exits if they ask for help or are wrong.
pub fn parse() -> Cli {
    let words: Vec<_> = std::env::args_os().collect();
    let cli = definition().try_get_matches_from(&words).and_then(|matches| Cli::from_arg_matches(&matches));
    cli.unwrap_or_else(|error| better_answer(&error, &words).unwrap_or(error).exit())
}

/// Returns what to print in place of clap's own answer, which is an error even if it is help.
fn better_answer(error: &clap::Error, words: &[OsString]) -> Option<clap::Error> {
    let hint = match error.kind() {
        ErrorKind::DisplayHelp if asks_for_all_help(words) => return None,
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            return brief_definition().try_get_matches_from(words).err();
        }
        ErrorKind::InvalidSubcommand => {
            input_without_command(&error.get(ContextKind::InvalidSubcommand)?.to_string())?
        }
        ErrorKind::UnknownArgument => {
            flag_before_command(&error.get(ContextKind::InvalidArg)?.to_string(), words)?
        }
        _ => return None,
    };
    Some(clap::Error::raw(error.kind(), hint))
}

fn asks_for_all_help(words: &[OsString]) -> bool {
    let request = words.iter().find(|&word| word == "-h" || word == "--help" || word == "help");
    request.is_some_and(|word| word != "-h")
}

/// Returns the hint for `pmcconv log.pmc`. A misspelt command gets none, since clap suggests the right one.
fn input_without_command(word: &str) -> Option<String> {
    let is_input = word == "-" || word.contains(['.', '/']) || Path::new(word).exists();
    let input = printable(word);
    is_input.then(|| {
        format!(
            "a command must come before {input}, such as one of these:\n\n  \
             pmcconv html {input}      write a page to explore\n  \
             pmcconv flame {input}     draw a flame graph\n  \
             pmcconv report {input}    print the hottest functions\n  \
             pmcconv info {input}      see what it holds\n\n\
             `pmcconv -h` lists the commands.\n"
        )
    })
}

/// Returns the hint for `pmcconv -r ROOT flame log.pmc`, in which `flag` was refused.
fn flag_before_command(flag: &str, words: &[OsString]) -> Option<String> {
    let program = definition();
    let takes_flag = |command: &Command| command.get_arguments().any(|arg| is_named(arg, flag));
    let arguments = words.get(1..)?;
    let Some(place) = arguments.iter().position(|word| program.find_subcommand(word).is_some()) else {
        let mut likeliest_first =
            program.find_subcommand("flame").into_iter().chain(program.get_subcommands());
        let command = likeliest_first.find(|&command| takes_flag(command))?;
        let line = command_line(command, arguments);
        return Some(format!(
            "a command must come before {flag}, as in:\n\n  {line}\n\n`pmcconv -h` lists the commands.\n"
        ));
    };
    if place == 0 {
        return None;
    }
    let command = program.find_subcommand(&arguments[place]).filter(|&command| takes_flag(command))?;
    let line = command_line(command, &[&arguments[..place], &arguments[place + 1..]].concat());
    Some(format!("{flag} must come after the command:\n\n  {line}\n"))
}

fn command_line(command: &Command, arguments: &[OsString]) -> String {
    let arguments: Vec<_> = arguments.iter().map(|word| printable(&word.to_string_lossy())).collect();
    format!("pmcconv {} {}", command.get_name(), arguments.join(" "))
}

/// Quotes a word for a shell, without the control characters that a terminal would act on.
fn printable(word: &str) -> String {
    shell_word(&word.replace(char::is_control, "?"))
}
