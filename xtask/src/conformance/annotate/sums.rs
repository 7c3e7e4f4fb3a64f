//! Every sampled function of the test programs against `report` and llvm-objdump.

use super::objdump;
use super::rows::{self, Row};
use crate::conformance::case::Case;
use crate::conformance::compare::printed_rows;
use crate::conformance::suite::Suite;
use crate::shell::command;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The test programs and their libraries lie in these folders of a root.
const FOLDERS: [&str; 2] = ["usr/local/bin", "usr/local/lib"];
const ARCHITECTURES: [&str; 3] = ["amd64", "i386", "arm64"];

/// Whether inlined code counts as a function of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Inlining {
    Shown,
    Hidden,
}

impl Inlining {
    fn flag(self) -> Option<&'static str> {
        (self == Self::Hidden).then_some("--no-inline")
    }
}

/// A test program or library, as LLVM reads it.
struct Program {
    name: String,
    mnemonics: BTreeMap<u64, String>,
    symbol_ends: BTreeMap<u64, u64>,
}

impl Program {
    /// This gives `None` for the files of FreeBSD itself.
    fn read(case: &Case, name: &str) -> Result<Option<Self>> {
        let mut paths = FOLDERS.iter().map(|folder| case.root.join(folder).join(name));
        let Some(path) = paths.find(|path| path.exists()) else { return Ok(None) };
        let mnemonics = objdump::mnemonics(&path)?;
        let symbol_ends = objdump::symbol_ends(&path)?;
        Ok(Some(Self { name: name.to_owned(), mnemonics, symbol_ends }))
    }

    fn ensure_same_mnemonics(&self, rows: &[Row]) -> Result<()> {
        for Row { address, instruction, .. } in rows {
            // The statically linked programs have zeros for code, and then neither side has an instruction.
            let ours = instruction.as_deref().map(objdump::mnemonic);
            let theirs = self.mnemonics.get(address);
            ensure!(ours.as_ref() == theirs, "at {address:#x} ours is {ours:?}, llvm-objdump's {theirs:?}");
        }
        Ok(())
    }

    /// The rows must be all the instructions of one symbol, in order.
    fn ensure_whole(&self, rows: &[Row]) -> Result<()> {
        let ours: Vec<_> =
            rows.iter().filter(|row| row.instruction.is_some()).map(|row| row.address).collect();
        let (Some(&first), Some(&last)) = (ours.first(), ours.last()) else { return Ok(()) };
        // A stripped program has no symbols, and neither has a PLT.
        let end = self.symbol_ends.get(&first).copied().unwrap_or(last + 1);
        let theirs: Vec<_> = self.mnemonics.range(first..end).map(|(&address, _)| address).collect();
        ensure!(ours == theirs, "our addresses are {ours:x?}, llvm-objdump's {theirs:x?}");
        Ok(())
    }
}

/// What was compared for one architecture.
#[derive(Default)]
struct Compared {
    listings: usize,
    instructions: usize,
}

pub fn check(suite: &Suite) -> Result<String> {
    let cases = suite.varied_cases()?;
    let mut findings = Vec::new();
    for architecture in ARCHITECTURES {
        let mut compared = Compared::default();
        for case in cases.iter().filter(|case| case.system.ends_with(architecture)) {
            check_case(suite, case, &mut compared).with_context(|| case.to_string())?;
        }
        let Compared { listings, instructions } = compared;
        ensure!(instructions > 0, "no instruction was compared for {architecture}");
        findings.push(format!("{architecture} {listings} listings, {instructions} instructions"));
    }
    Ok(format!("the sums are report's, and the code is llvm-objdump's: {}", findings.join("; ")))
}

fn check_case(suite: &Suite, case: &Case, compared: &mut Compared) -> Result<()> {
    for inlining in [Inlining::Shown, Inlining::Hidden] {
        for (file, functions) in sampled_functions(suite, case, inlining)? {
            let Some(program) = Program::read(case, &file)? else { continue };
            let own_samples = own_samples(suite, case, inlining, &program)?;
            let check_function = |function: &String| {
                let samples = own_samples.get(function).copied().unwrap_or(0);
                let rows = annotate(suite, case, inlining, &format!("{function}@{}", program.name))?;
                check_rows(&rows, samples, inlining, &program)
                    .with_context(|| format!("{function} in {file}, with inlining {inlining:?}"))?;
                Ok(rows.iter().filter(|row| row.instruction.is_some()).count())
            };
            let instructions = functions.par_iter().map(check_function).sum::<Result<usize>>()?;
            compared.listings += functions.len();
            compared.instructions += instructions;
        }
    }
    Ok(())
}

fn annotate(suite: &Suite, case: &Case, inlining: Inlining, function: &str) -> Result<Vec<Row>> {
    let mut annotate = command!(suite.binary, "annotate", function, case.log, "-r", case.root);
    rows::annotated(annotate.args(["--event", &case.event]).args(inlining.flag()))
}

fn check_rows(rows: &[Row], reported_samples: u64, inlining: Inlining, program: &Program) -> Result<()> {
    ensure!(!rows.is_empty(), "there are no rows");
    let samples: u64 = rows.iter().map(|row| row.own).sum();
    ensure!(
        samples == reported_samples,
        "the rows have {samples} own samples, and report {reported_samples}"
    );
    program.ensure_same_mnemonics(rows)?;
    // The code of an inlined function is scattered over its callers.
    if inlining == Inlining::Hidden {
        let landed: u64 = rows.iter().map(|row| row.landed).sum();
        ensure!(landed == reported_samples, "{landed} samples landed, and report has {reported_samples}");
        program.ensure_whole(rows)?;
    }
    Ok(())
}

/// The functions that are anywhere in a stack, by the names of their files.
fn sampled_functions(
    suite: &Suite,
    case: &Case,
    inlining: Inlining,
) -> Result<BTreeMap<String, Vec<String>>> {
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for row in printed_rows(suite.on("report", case).args(inlining.flag()))? {
        let function = row["function"].as_str().context("a row has no function")?;
        // A name such as `[wl-stripped]` stands for all the addresses that are in no function.
        if function.starts_with('[') {
            continue;
        }
        for file in row["file"].as_str().unwrap_or_default().split_whitespace() {
            functions.entry(file.to_owned()).or_default().push(function.to_owned());
        }
    }
    Ok(functions)
}

/// The self samples of a program's functions, without those of their namesakes in other files.
fn own_samples(
    suite: &Suite,
    case: &Case,
    inlining: Inlining,
    program: &Program,
) -> Result<BTreeMap<String, u64>> {
    let rows =
        printed_rows(suite.on("report", case).args(inlining.flag()).args(["--in-file", &program.name]))?;
    let samples =
        |row: &serde_json::Value| Some((row["function"].as_str()?.to_owned(), row["self"].as_u64()?));
    rows.iter().map(|row| samples(row).with_context(|| format!("cannot read the row {row}"))).collect()
}
