//! A file's code as objdump sees it.

use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The distance between two sampled addresses, in bytes.
const STRIDE: usize = 16;

/// An instruction that contains one of these does nothing but fill a gap.
const FILLERS: [&str; 4] = ["nop", "xchg   %ax,%ax", "int3", "udf"];

pub struct Section {
    pub name: String,
    pub addresses: Range<u64>,
    pub file_offset: u64,
}

pub struct Code {
    pub path: PathBuf,
    pub sections: Vec<Section>,
    /// objdump's labels, by address.
    labels: BTreeMap<u64, String>,
    /// Whether the instruction that starts at each address is a filler.
    is_filler: BTreeMap<u64, bool>,
}

impl Code {
    pub fn disassemble(path: &Path) -> Result<Self> {
        let sections = code_sections(path)?;
        let mut labels = BTreeMap::new();
        let mut is_filler = BTreeMap::new();
        for line in command!("objdump", "-dwz", "--no-show-raw-insn", path).text()?.lines() {
            if let Some((address, instruction)) = line.split_once(":\t") {
                let operation = instruction.split('<').next().unwrap_or_default();
                is_filler.insert(hex(address)?, FILLERS.iter().any(|filler| operation.contains(filler)));
            } else if let Some((address, label)) = line.split_once(" <") {
                labels.insert(hex(address)?, label.trim_end_matches(">:").into());
            }
        }
        Ok(Self { path: path.into(), sections, labels, is_filler })
    }

    /// Every 16th address of each section, in order.
    pub fn sampled_addresses(&self) -> Vec<u64> {
        self.sections.iter().flat_map(|section| section.addresses.clone().step_by(STRIDE)).collect()
    }

    pub fn is_filler(&self, address: u64) -> bool {
        self.is_filler.range(..=address).next_back().is_some_and(|(_, is_filler)| *is_filler)
    }

    /// The label of the stub at `address`, if that lies in a procedure linkage table (PLT).
    pub fn plt_label(&self, address: u64) -> Option<&str> {
        let section = self.sections.iter().find(|section| section.addresses.contains(&address))?;
        if !section.name.contains("plt") {
            return None;
        }
        let (_, label) = self.labels.range(..=address).next_back()?;
        // objdump labels the table's header by its distance from the first stub, as in `puts@plt-0x10`.
        Some(if label.contains("@plt-") { &section.name } else { label })
    }
}

fn code_sections(path: &Path) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for line in command!("objdump", "-hw", path).text()?.lines().filter(|line| line.ends_with("CODE")) {
        let fields: Vec<_> = line.split_whitespace().collect();
        let [_index, name, size, address, _load_address, file_offset, ..] = fields[..] else { continue };
        let start = hex(address)?;
        let addresses = start..start + hex(size)?;
        sections.push(Section { name: name.into(), addresses, file_offset: hex(file_offset)? });
    }
    ensure!(!sections.is_empty(), "{} has no code", path.display());
    Ok(sections)
}

pub fn hex(text: &str) -> Result<u64> {
    let digits = text.trim().trim_start_matches("0x");
    u64::from_str_radix(digits, 16).with_context(|| format!("{text:?} is not a hexadecimal number"))
}
