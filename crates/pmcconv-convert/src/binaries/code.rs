//! A binary's machine code, in the model's terms. `base` is the file's own address for offset 0.

use super::binary_symbols::display_name;
use pmcconv_model::{CodeRange, Flow, Instruction, Naming, Syntax};
use pmcconv_symbols::{self as symbols, Binary};
use std::ops::Range;

/// Returns all code that has a symbol, in the order of its addresses.
pub(super) fn ranges(binary: &Binary, base: u64, naming: Naming) -> Vec<CodeRange> {
    let mut ranges = Vec::new();
    let mut address = base;
    while address < u64::MAX {
        let end = binary.symbol_extent(address).end;
        if let Some((start, name)) = binary.symbol(address) {
            let offsets = address - base..end - base;
            ranges.push(CodeRange::new(display_name(name, naming), start.wrapping_sub(base), offsets));
        }
        address = end;
    }
    ranges
}

pub(super) fn instructions(
    binary: &Binary,
    base: u64,
    offsets: Range<u64>,
    syntax: Syntax,
) -> Result<Vec<Instruction>, String> {
    let syntax = if syntax == Syntax::Intel { symbols::Syntax::Intel } else { symbols::Syntax::Att };
    let addresses = base.wrapping_add(offsets.start)..base.wrapping_add(offsets.end);
    let decoded = binary.instructions(addresses, syntax).map_err(|why| why.to_string())?;
    let in_model = |instruction: &symbols::Instruction| {
        let offset = instruction.address.wrapping_sub(base);
        let offsets = offset..offset.saturating_add(instruction.length.into());
        Instruction::new(offsets, instruction.named_text(), flow(instruction.flow))
    };
    Ok(decoded.iter().map(in_model).collect())
}

fn flow(flow: symbols::Flow) -> Flow {
    match flow {
        symbols::Flow::Call(target) => Flow::Call(target),
        symbols::Flow::Jump(target) => Flow::Jump(target),
        symbols::Flow::Branch(target) => Flow::Branch(target),
        symbols::Flow::Return => Flow::Return,
        _ => Flow::Next,
    }
}
