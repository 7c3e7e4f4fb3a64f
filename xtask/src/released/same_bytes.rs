//! `cargo xtask same-bytes`: two binaries must give the same outputs, messages and exit statuses.

use super::inputs::{self, Input};
use crate::shell::existing;
use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use walkdir::WalkDir;

/// These run on every input. `INPUT` stands for its path.
const FOR_EVERY_INPUT: &[&str] =
    &["fold INPUT", "flame INPUT -o out.svg", "convert INPUT --all-events -o out.pb.gz", "info INPUT --json"];

/// These run on every input but plain text, of which there is much and which has less to show.
const FOR_RECORDINGS: &[&str] = &[
    "log2sysprof INPUT --all-events -o out.syscap",
    "convert INPUT --to firefox -o out.json",
    "convert INPUT --to perf-script -o -",
    "convert INPUT --to callgraph --all-events -o -",
    "convert INPUT --to callgrind --all-events -o -",
    "convert INPUT --to gprof --all-events -o out.gmon",
    "convert INPUT --to pmclog --cpu 0 -o out.pmc",
    "flame INPUT --chart --threads -o out.svg",
    "flame INPUT --reverse --widest-first --no-idle --palette hot -o out.svg",
    "fold INPUT --group-by pid,tid,cpu --lines --addresses --annotate --weight events",
    "fold INPUT --kernel-only --time 100ms..1s --max-depth 4 --no-inline --no-demangle",
    "fold INPUT --user-only --focus main --ignore leaf_b --collapse-recursion",
    "fold INPUT INPUT --merge --threads",
    "report INPUT --all-events",
    "report INPUT --by line --csv",
    "report INPUT --by file --json",
    "report INPUT --by thread",
    "report INPUT --by cpu --csv",
    "report INPUT --calls ^(main|fork_exit)$",
    "report INPUT --ratio CLOCK.PROF/PAGE_FAULT.ALL",
    "report INPUT --timeline",
    "report INPUT --memory",
    "report INPUT --counters --json",
    "diff INPUT INPUT -o out.svg",
    "info INPUT",
    "info INPUT --files",
    "dump INPUT",
    "dump INPUT --json",
];

/// A line that differs is shown up to this many bytes before and after the first difference.
const EXCERPT: usize = 60;

/// Compares the outputs, messages and exit statuses of two binaries
#[derive(Parser)]
#[command(name = "cargo xtask same-bytes", no_binary_name = true)]
struct Arguments {
    /// The binary that is taken to be right
    old: PathBuf,
    /// The binary to check
    new: PathBuf,
    /// The larger set, whose logs/, captures/ and perf/ are compared as well as corpora/
    folder: Option<PathBuf>,
    /// Compare on corpora/ alone
    #[arg(long)]
    quick: bool,
    /// A further input; repeat it for more
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
    /// The root of each --log, in the same order
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Run only the commands in which this text occurs, with the input's path; repeat it for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    only: Vec<String>,
}

pub fn main(arguments: &[&str]) -> Result<()> {
    let arguments = Arguments::parse_from(arguments);
    let binaries = Binaries { old: existing(&arguments.old)?, new: existing(&arguments.new)? };
    let roots = tempfile::tempdir()?;
    let mut commands: Vec<_> = find_inputs(&arguments, roots.path())?.iter().flat_map(commands_for).collect();
    if !arguments.only.is_empty() {
        commands.retain(|words| arguments.only.iter().any(|text| words.join(" ").contains(text)));
    }

    let outcomes: Vec<_> = commands.par_iter().map(|words| binaries.compare(words)).collect::<Result<_>>()?;
    let count = |wanted: Outcome| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
    let same = count(Outcome::SameOutput);
    let refused = count(Outcome::SameRefusal);
    let different = count(Outcome::Different);
    println!("{same} commands gave the same output, {refused} were refused alike, and {different} differed");
    ensure!(different == 0, "the binaries differ");
    ensure!(same > 0, "no command gave an output to compare");
    Ok(())
}

fn find_inputs(arguments: &Arguments, roots: &Path) -> Result<Vec<Input>> {
    ensure!(arguments.log.len() == arguments.root.len(), "each --log needs one --root");
    let mut found = inputs::in_corpora()?;
    if let Some(folder) = &arguments.folder
        && !arguments.quick
    {
        found.extend(inputs::in_larger_set(&existing(folder)?, roots)?);
    }
    for (log, root) in arguments.log.iter().zip(&arguments.root) {
        found.push(Input { path: existing(log)?, root: Some(existing(root)?) });
    }
    Ok(found)
}

/// Returns the arguments of each command.
fn commands_for(input: &Input) -> Vec<Vec<String>> {
    let path = input.path.display().to_string();
    let fill_in = |template: &&str| {
        let mut words: Vec<_> = template.split(' ').map(|word| word.replace("INPUT", &path)).collect();
        words.extend(input.root.iter().map(|root| format!("--root={}", root.display())));
        words
    };
    let further = if input.is_text() { &[] } else { FOR_RECORDINGS };
    FOR_EVERY_INPUT.iter().chain(further).map(fill_in).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    SameOutput,
    SameRefusal,
    Different,
}

struct Binaries {
    old: PathBuf,
    new: PathBuf,
}

impl Binaries {
    /// Runs one command with each binary, and prints where the results differ.
    fn compare(&self, words: &[String]) -> Result<Outcome> {
        let old = Results::of(&self.old, words)?;
        let new = Results::of(&self.new, words)?;
        let mut differences = Vec::new();
        if old.status != new.status {
            differences.push(format!("  old {}, new {}", old.status, new.status));
        }
        for name in old.files.union(&new.files) {
            let difference = match (old.files.contains(name), new.files.contains(name)) {
                (true, true) => first_difference(old.open(name)?, new.open(name)?)?,
                (true, false) => Some("only the old binary wrote it".into()),
                (false, _) => Some("only the new binary wrote it".into()),
            };
            differences.extend(difference.map(|difference| format!("  {}: {difference}", name.display())));
        }
        if !differences.is_empty() {
            println!("pmcconv {}\n{}", words.join(" "), differences.join("\n"));
            return Ok(Outcome::Different);
        }
        Ok(if old.status.success() { Outcome::SameOutput } else { Outcome::SameRefusal })
    }
}

/// A command's results are all files, `stdout` and `stderr` too, since some are too large for memory.
struct Results {
    status: ExitStatus,
    folder: tempfile::TempDir,
    files: BTreeSet<PathBuf>,
}

impl Results {
    fn of(binary: &Path, words: &[String]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let status = Command::new(binary)
            .args(words)
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(File::create(folder.path().join("stdout"))?)
            .stderr(File::create(folder.path().join("stderr"))?)
            .status()
            .with_context(|| format!("cannot start {}", binary.display()))?;
        let mut files = BTreeSet::new();
        for entry in WalkDir::new(&folder) {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.insert(entry.path().strip_prefix(&folder)?.to_owned());
            }
        }
        Ok(Self { status, folder, files })
    }

    fn open(&self, name: &Path) -> Result<impl BufRead> {
        Ok(BufReader::new(File::open(self.folder.path().join(name))?))
    }
}

/// Shows the first line that differs, if one does.
fn first_difference(mut old: impl BufRead, mut new: impl BufRead) -> Result<Option<String>> {
    let mut old_line = Vec::new();
    let mut new_line = Vec::new();
    let mut number = 1;
    loop {
        old.read_until(b'\n', &mut old_line)?;
        new.read_until(b'\n', &mut new_line)?;
        if old_line != new_line {
            let column = old_line.iter().zip(&new_line).take_while(|(old, new)| old == new).count();
            let [old, new] = [old_line, new_line].map(|line| excerpt(&line, column));
            return Ok(Some(format!("line {number}\n    old: {old}\n    new: {new}")));
        }
        if old_line.is_empty() {
            return Ok(None);
        }
        old_line.clear();
        new_line.clear();
        number += 1;
    }
}

fn excerpt(line: &[u8], column: usize) -> String {
    line[column.saturating_sub(EXCERPT)..line.len().min(column + EXCERPT)].escape_ascii().to_string()
}

#[cfg(test)]
mod tests {
    use super::first_difference;

    fn compare(old: &str, new: &str) -> Option<String> {
        first_difference(old.as_bytes(), new.as_bytes()).unwrap()
    }

    #[test]
    fn a_changed_missing_or_added_byte_is_a_difference() {
        assert_eq!(compare("a\nb\n", "a\nb\n"), None);
        assert_eq!(compare("a\nb\n", "a\nc\n").unwrap(), "line 2\n    old: b\\n\n    new: c\\n");
        assert!(compare("a\nb\n", "a\nb").is_some());
        assert!(compare("", "\n").is_some());
    }
}
