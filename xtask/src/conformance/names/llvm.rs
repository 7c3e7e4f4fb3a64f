//! The answers of LLVM 19's symbolizer, nm and demangler.

use super::code::hex;
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// This many addresses or names fit on a command line.
const ARGUMENTS_PER_RUN: usize = 5000;

/// What llvm-symbolizer says of one address.
pub struct Answer {
    /// The mangled names, outermost first. An unnamed address has none.
    pub frames: Vec<String>,
    /// Where the outermost function starts.
    pub start: Option<u64>,
}

pub fn symbolize(file: &Path, addresses: &[u64]) -> Result<BTreeMap<u64, Answer>> {
    let mut answers = BTreeMap::new();
    for batch in addresses.chunks(ARGUMENTS_PER_RUN) {
        let json = command!("llvm-symbolizer-19", "--no-demangle", "--output-style=JSON", "--obj", file)
            .args(batch.iter().map(|address| format!("{address:#x}")))
            .text()?;
        for (&address, answer) in batch.iter().zip(serde_json::from_str::<Vec<Value>>(&json)?) {
            answers.insert(address, parse_answer(&answer)?);
        }
    }
    ensure!(answers.len() == addresses.len(), "llvm-symbolizer left some addresses out");
    Ok(answers)
}

fn parse_answer(answer: &Value) -> Result<Answer> {
    let frames = answer["Symbol"].as_array().context("an answer has no symbol")?;
    let outermost = frames.last().context("an answer has no frame")?;
    let start = outermost["StartAddress"].as_str().filter(|text| !text.is_empty()).map(hex).transpose()?;
    let names = frames.iter().rev().filter_map(|frame| frame["FunctionName"].as_str());
    Ok(Answer { frames: names.filter(|name| !name.is_empty()).map(String::from).collect(), start })
}

pub struct Symbol {
    pub name: String,
    pub size: u64,
}

/// A file's symbols of code, by address.
pub struct Symbols(BTreeMap<u64, Vec<Symbol>>);

impl Symbols {
    pub fn read(file: &Path) -> Result<Self> {
        let mut by_address = BTreeMap::<u64, Vec<Symbol>>::new();
        for line in command!("llvm-nm-19", "--defined-only", "--portability", file).text()?.lines() {
            let fields: Vec<_> = line.split(' ').collect();
            let [name, "T" | "t" | "W" | "i", address, size] = fields[..] else { continue };
            by_address.entry(hex(address)?).or_default().push(Symbol { name: name.into(), size: hex(size)? });
        }
        ensure!(!by_address.is_empty(), "{} has no symbols", file.display());
        Ok(Self(by_address))
    }

    pub fn starting_at(&self, address: u64) -> &[Symbol] {
        self.0.get(&address).map_or(&[], Vec::as_slice)
    }

    /// Whether `address` lies within the size of the nearest symbol before it.
    pub fn cover(&self, address: u64) -> bool {
        let nearest = self.0.range(..=address).next_back();
        nearest.is_some_and(|(start, symbols)| symbols.iter().any(|symbol| address < start + symbol.size))
    }
}

/// The names without parameters and return types. A name that llvm-cxxfilt cannot read stays as it is.
pub fn demangle(names: &[&str]) -> Result<Vec<String>> {
    let mut demangled = Vec::new();
    for batch in names.chunks(ARGUMENTS_PER_RUN) {
        let lines = command!("llvm-cxxfilt-19", "--no-params").args(batch).text()?;
        demangled.extend(lines.lines().map(String::from));
    }
    ensure!(demangled.len() == names.len(), "llvm-cxxfilt left some names out");
    Ok(demangled)
}
