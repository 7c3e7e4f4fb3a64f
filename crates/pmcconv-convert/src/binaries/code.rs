//! A binary's machine code, in the model's terms. `base` is the file's own address for offset 0.

use super::names::display_name;
use foldhash::HashMap;
use pmcconv_model::{CodeRange, Flow, Instruction, Naming, Syntax};
use pmcconv_symbols::{self as symbols, Binary};
use std::collections::BTreeMap;
use std::ops::Range;

/// What compilers add to a function's symbol to name a rarely run piece of it. A number may follow.
const COLD_MARK: &[u8] = b".cold";

/// A run of addresses that one symbol names.
struct SymbolRange<'a> {
    name: &'a [u8],
    start: u64,
    addresses: Range<u64>,
}

fn symbol_ranges(binary: &Binary, base: u64) -> Vec<SymbolRange<'_>> {
    let mut ranges = Vec::new();
    let mut address = base;
    while address < u64::MAX {
        let end = binary.symbol_extent(address).end;
        if let Some((start, name)) = binary.symbol(address) {
            ranges.push(SymbolRange { name, start, addresses: address..end });
        }
        address = end;
    }
    ranges
}

/// Returns all code that has a symbol, in the order of its addresses.
pub(super) fn ranges(binary: &Binary, base: u64, naming: Naming) -> Vec<CodeRange> {
    let in_model = |SymbolRange { name, start, addresses }| {
        let offsets = addresses.start - base..addresses.end - base;
        CodeRange::new(display_name(name, naming), start.wrapping_sub(base), offsets)
    };
    symbol_ranges(binary, base).into_iter().map(in_model).collect()
}

/// Returns the offset of each cold piece, with that of its function. Of several static functions with
/// one name, a piece belongs to the one that jumps to it.
pub(super) fn cold_pieces(binary: &Binary, base: u64) -> BTreeMap<u64, u64> {
    let ranges = symbol_ranges(binary, base);
    let mut by_name = HashMap::<_, Vec<_>>::default();
    for range in &ranges {
        by_name.entry(range.name).or_default().push(range);
    }
    let offsets_of = |piece: &SymbolRange<'_>| {
        let whole = match &by_name.get(whole_of_cold_piece(piece.name)?)?[..] {
            [only] => only,
            namesakes => namesakes.iter().find(|whole| jumps_into(binary, whole, piece))?,
        };
        Some((piece.start.wrapping_sub(base), whole.start.wrapping_sub(base)))
    };
    ranges.iter().filter_map(offsets_of).collect()
}

/// Returns `f` for the symbol `f.cold` or `f.cold.1`.
fn whole_of_cold_piece(symbol: &[u8]) -> Option<&[u8]> {
    let (whole, mark) = symbol.split_at(memchr::memmem::rfind(symbol, COLD_MARK)?);
    let number = &mark[COLD_MARK.len()..];
    number.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit()).then_some(whole)
}

fn jumps_into(binary: &Binary, from: &SymbolRange<'_>, to: &SymbolRange<'_>) -> bool {
    let code = binary.instructions(from.addresses.clone(), symbols::Syntax::Att).unwrap_or_default();
    let mut targets = code.iter().filter_map(|instruction| instruction.flow.target());
    targets.any(|target| to.addresses.contains(&target))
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
        let mut converted =
            Instruction::new(offsets, instruction.named_text(), flow(binary, instruction.flow));
        converted.is_decoded = instruction.is_decoded;
        converted
    };
    Ok(decoded.iter().map(in_model).collect())
}

fn flow(binary: &Binary, flow: symbols::Flow) -> Flow {
    let target = flow.target().map(|target| binary.headers().stated_address(target));
    match flow {
        symbols::Flow::Call(_) => Flow::Call(target),
        symbols::Flow::Jump(_) => Flow::Jump(target),
        symbols::Flow::Branch(_) => Flow::Branch(target),
        symbols::Flow::Return => Flow::Return,
        _ => Flow::Next,
    }
}
