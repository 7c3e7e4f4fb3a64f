//! DTrace's output against inferno's folding.
//!
//! The stacks must be the same but for four differences in names, each of which a function here undoes.

use crate::conformance::compare::{Stacks, edit_stacks, ensure_same, printed_stacks, read_folded, total};
use crate::conformance::suite::Suite;
use crate::shell::{self, name_of};
use anyhow::{Context, Result, ensure};
use std::fs;

pub fn check(suite: &Suite) -> Result<String> {
    let own = shell::corpora().join("other/dtrace-off-cpu.stacks");
    let lines = fs::read_to_string(&own)?;
    let values: u64 = lines.lines().filter_map(|line| line.trim().parse::<u64>().ok()).sum();
    let folded = total(&printed_stacks(suite.pmcconv("fold", &own).arg("--strict"))?);
    ensure!(folded == values, "{}: {folded} of {values}", own.display());
    if suite.larger_set.is_none() {
        return Ok("one file gives the sum of its values; the public files are in the larger set".into());
    }

    let mut texts = suite.larger_files("logs/public/text", ".txt")?;
    texts.retain(|text| name_of(text).starts_with("dtrace-"));
    ensure!(!texts.is_empty(), "the larger set has no DTrace text");
    let mut stack_count = 0;
    for text in &texts {
        let ours = printed_stacks(suite.pmcconv("fold", text).arg("--strict"))?;
        let theirs = read_folded(&text.with_extension("folded"))?;
        let theirs =
            edit_names(&theirs, |name| with_plain_closures(without_parameters(without_module(name))));
        let cut_names: Vec<_> = theirs.keys().flat_map(|stack| stack.split(';')).collect();
        let ours = edit_names(&ours, |name| cut_as_inferno_does(name, &cut_names).into());
        ensure_same(&ours, &theirs).with_context(|| text.display().to_string())?;
        stack_count += ours.len();
    }
    Ok(format!(
        "{} public files give inferno's {stack_count} stacks and counts; inferno's names keep modules, \
         some parameters and a closure's `_`, and are cut at their last `<`",
        texts.len()
    ))
}

fn edit_names(stacks: &Stacks, edit: impl Fn(&str) -> String) -> Stacks {
    edit_stacks(stacks, |names| *names = names.iter().map(|name| edit(name)).collect())
}

/// For pmcconv the module is the frame's file.
fn without_module(name: &str) -> &str {
    name.split_once('`').map_or(name, |(_module, function)| function)
}

/// inferno keeps the parameters of a C++ function that is in no class or namespace.
fn without_parameters(name: &str) -> &str {
    name.split_once('(').map_or(name, |(function, _parameters)| function)
}

/// inferno keeps the underscore that Rust's mangling puts before an escape.
fn with_plain_closures(name: &str) -> String {
    name.replace("::_{{", "::{{")
}

/// inferno takes a Rust type's arguments for C++'s, and so `Core<T,S>::poll` becomes `Core`. It spares
/// names that were still escaped, which `their_names` therefore has whole.
fn cut_as_inferno_does<'a>(name: &'a str, their_names: &[&str]) -> &'a str {
    match name.rsplit_once('<') {
        Some((start, _)) if !their_names.contains(&name) => start,
        _ => name,
    }
}
