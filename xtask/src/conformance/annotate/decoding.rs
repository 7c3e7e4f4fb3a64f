//! The instruction boundaries and mnemonics of Debian's C libraries against llvm-objdump.

use super::objdump;
use crate::conformance::suite::Suite;
use crate::shell::existing;
use anyhow::{Context, Result, anyhow, ensure};
use pmcconv_symbols::{Binary, Finder, Instruction, Syntax};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A C library has several times as many instructions, so fewer mean that a listing was misread.
const MIN_INSTRUCTIONS: usize = 100_000;
/// LLVM 14 has only these words for the arm64 instructions of later extensions.
const GENERIC_MNEMONICS: [&str; 3] = ["<unknown>", "hint", "sys"];
/// On arm64, a word of zeros is this instruction. llvm-objdump leaves out runs of them.
const PADDING: &str = "udf";

struct Library {
    architecture: &'static str,
    path: &'static str,
    package: &'static str,
    /// How many instructions may be shown only as their bytes.
    max_undecoded: usize,
}

const LIBRARIES: [Library; 3] = [
    Library {
        architecture: "amd64",
        path: "/lib/x86_64-linux-gnu/libc.so.6",
        package: "libc6",
        max_undecoded: 0,
    },
    Library {
        architecture: "i386",
        path: "/usr/i686-linux-gnu/lib/libc.so.6",
        package: "libc6-i386-cross",
        max_undecoded: 0,
    },
    // The decoder does not know the scalable vector extension, which a few string functions use.
    Library {
        architecture: "arm64",
        path: "/usr/aarch64-linux-gnu/lib/libc.so.6",
        package: "libc6-arm64-cross",
        max_undecoded: 250,
    },
];

pub fn check(_: &Suite) -> Result<String> {
    let findings: Result<Vec<_>> =
        LIBRARIES.par_iter().map(|library| compare(library).context(library.architecture)).collect();
    Ok(format!("boundaries and mnemonics of libc agree with llvm-objdump: {}", findings?.join(", ")))
}

fn compare(library: &Library) -> Result<String> {
    let path = existing(library.path.as_ref()).with_context(|| format!("install {}", library.package))?;
    let expected = objdump::mnemonics(&path)?;
    ensure!(expected.len() >= MIN_INSTRUCTIONS, "llvm-objdump gave only {} instructions", expected.len());
    let binary = Finder::default().open(&path).map_err(|why| anyhow!(why))?;
    let mut instructions = decode_sections(&binary, &expected)?;
    instructions.retain(|it| expected.contains_key(&it.address) || objdump::mnemonic(&it.text) != PADDING);

    let mut undecoded = 0;
    let mut unknown_to_llvm = 0;
    let mut differences = Vec::new();
    for Instruction { address, text, is_decoded, .. } in &instructions {
        let mnemonic = expected.get(address);
        let mnemonic =
            mnemonic.with_context(|| format!("llvm-objdump has no instruction at {address:#x}"))?;
        if !is_decoded {
            undecoded += 1;
        } else if GENERIC_MNEMONICS.contains(&mnemonic.as_str()) {
            unknown_to_llvm += 1;
        } else if objdump::mnemonic(text) != *mnemonic {
            differences.push(format!("{address:#x} has `{text}` and not {mnemonic}"));
        }
    }
    let count = instructions.len();
    ensure!(count == expected.len(), "there are {count} instructions and not {}", expected.len());
    ensure!(differences.is_empty(), "{} mnemonics differ, and {}", differences.len(), differences[0]);
    ensure!(undecoded <= library.max_undecoded, "{undecoded} instructions are not decoded");
    Ok(format!(
        "{count} on {} ({undecoded} undecoded, {unknown_to_llvm} too new for LLVM)",
        library.architecture
    ))
}

/// Decodes each section in one sweep. The listing only says where the sections start.
fn decode_sections(binary: &Binary, listing: &BTreeMap<u64, String>) -> Result<Vec<Instruction>> {
    let mut instructions = Vec::new();
    let mut decoded_until = 0;
    while let Some((&start, _mnemonic)) = listing.range(decoded_until..).next() {
        instructions.extend(binary.instructions(start..u64::MAX, Syntax::Att)?);
        let last = instructions.last().context("a section has no instructions")?;
        decoded_until = last.address + u64::from(last.length);
    }
    Ok(instructions)
}
