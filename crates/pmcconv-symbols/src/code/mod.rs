//! Machine code as instructions, with names for what they refer to.

mod arm64;
mod bytes;
mod decoded;
mod decoder;
mod instruction;
mod linkage;
mod naming;
mod relocation;
mod x86;

pub use instruction::{Flow, Instruction, NoCode, Reference, Syntax};
pub(crate) use linkage::Linkage;

use crate::binary::Binary;
use bytes::Code;
use decoded::Decoded;
use decoder::Decoder;
use std::ops::Range;

pub(crate) fn instructions(
    binary: &Binary,
    addresses: Range<u64>,
    syntax: Syntax,
) -> Result<Vec<Instruction>, NoCode> {
    let headers = binary.headers();
    let mut decoder = Decoder::new(headers, syntax).ok_or(NoCode::Architecture)?;
    let code = Code::read(binary.path(), headers, addresses)?;
    let mut address = code.addresses.start;
    // The decoder is given stated addresses, so that it writes targets as other tools do.
    let section_shift = address.wrapping_sub(headers.stated_address(address));
    let mut instructions = Vec::new();
    while address < code.addresses.end {
        let bytes = code.at(address);
        let instruction = match decoder.decode(bytes, address.wrapping_sub(section_shift)) {
            Some(decoded) => naming::name(binary, decoded.shifted(section_shift), address, bytes),
            None => decoder.undecodable(bytes, address),
        };
        address = address.saturating_add(instruction.length.into());
        instructions.push(instruction);
    }
    Ok(instructions)
}
