//! Judging the mangled names of one file's sampled addresses.

use super::aliases::{frames_agree, stub_agrees};
use super::code::Code;
use super::llvm::{self, Symbols};
use super::sampling::FramesByAddress;
use anyhow::{Result, ensure};
use std::path::Path;

/// The share of the samples outside padding that are unnamed must be below this.
const UNNAMED_PERCENT_LIMIT: f64 = 0.1;
/// A failure shows about this many examples of each kind of fault.
const EXAMPLES: usize = 8;

/// Fails if too many addresses are unnamed or if any has a wrong name, and otherwise says what it found.
///
/// `debug_file` is the file that has the code's symbols and DWARF.
pub fn compare(ours: &FramesByAddress, code: &Code, debug_file: &Path) -> Result<String> {
    let symbols = Symbols::read(debug_file)?;
    let mut outside_padding = 0;
    let mut unnamed = Vec::new();
    let mut wrong = Vec::new();
    for (address, theirs) in llvm::symbolize(debug_file, &code.sampled_addresses())? {
        let frames = &ours[&address];
        let plt_label = code.plt_label(address);
        let is_padding = code.is_filler(address) && !symbols.cover(address) && plt_label.is_none();
        if !is_padding {
            outside_padding += 1;
            if frames.is_empty() {
                unnamed.push(format!("{address:#x}"));
            }
        }
        if let Some(label) = plt_label {
            if !stub_agrees(&frames.join(";"), label, &symbols) {
                wrong.push(format!("{address:#x}: ours {frames:?}, objdump's {label}"));
            }
            continue;
        }
        // llvm-symbolizer stretches a symbol that has no size over any gap, so its name there binds nobody.
        let may_be_unnamed = !symbols.cover(address);
        let agrees = if frames.is_empty() { may_be_unnamed } else { frames_agree(frames, &theirs, &symbols) };
        if !agrees {
            wrong.push(format!("{address:#x}: ours {frames:?}, llvm-symbolizer's {:?}", theirs.frames));
        }
    }

    let percent = 100.0 * unnamed.len() as f64 / f64::from(outside_padding);
    let finding = format!(
        "{} of {outside_padding} addresses are unnamed ({percent:.3}%) and {} differ",
        unnamed.len(),
        wrong.len()
    );
    ensure!(
        percent < UNNAMED_PERCENT_LIMIT && wrong.is_empty(),
        "{finding}{}{}",
        examples("unnamed", &unnamed),
        examples("differs", &wrong)
    );
    Ok(finding)
}

/// Some faults from all over the list, each on a line of its own.
pub fn examples(kind: &str, faults: &[String]) -> String {
    let step = faults.len().div_ceil(EXAMPLES).max(1);
    faults.iter().step_by(step).flat_map(|fault| ["\n      ", kind, " ", fault]).collect()
}
