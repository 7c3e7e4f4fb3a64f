//! What llvm-objdump and llvm-nm say of a file's code.

use crate::shell::{Run, command};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;

/// The x86 prefixes that are printed as words before a mnemonic.
const PREFIXES: [&str; 4] = ["lock", "rep", "repne", "notrack"];

/// The first word of an instruction's text that is not a prefix, or nothing if it has only prefixes.
pub fn mnemonic(text: &str) -> String {
    text.split_whitespace().find(|word| !PREFIXES.contains(word)).unwrap_or_default().to_owned()
}

/// The mnemonic of each instruction of a file, by its address. Long runs of zeros are left out.
pub fn mnemonics(file: &Path) -> Result<BTreeMap<u64, String>> {
    let listing = command!("llvm-objdump", "--disassemble", "--no-show-raw-insn", file).text()?;
    let mut mnemonics = BTreeMap::new();
    // llvm-objdump gives `lock` a line of its own, but the instruction starts there.
    let mut prefix_address = None;
    for line in listing.lines() {
        let Some((address, text)) = line.split_once(':') else { continue };
        let Ok(address) = u64::from_str_radix(address.trim(), 16) else { continue };
        let start = prefix_address.take().unwrap_or(address);
        let mnemonic = mnemonic(text);
        if mnemonic.is_empty() {
            prefix_address = Some(start);
        } else {
            mnemonics.insert(start, mnemonic);
        }
    }
    Ok(mnemonics)
}

/// The end of each symbol that has a size, by its start.
pub fn symbol_ends(file: &Path) -> Result<BTreeMap<u64, u64>> {
    let symbols = command!("llvm-nm", "--defined-only", "--print-size", "--radix=d", file).text()?;
    let mut ends = BTreeMap::new();
    for line in symbols.lines() {
        let mut numbers = line.split_whitespace().map_while(|word| word.parse::<u64>().ok());
        if let (Some(start), Some(size @ 1..)) = (numbers.next(), numbers.next()) {
            ends.insert(start, start + size);
        }
    }
    Ok(ends)
}
