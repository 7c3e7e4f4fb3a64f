//! Finding the name of what an instruction refers to.

use super::relocation::{Base, Mode, Relocation};
use super::{Decoded, Instruction, Reference};
use crate::binary::Binary;

/// Completes the instruction at `address`, with which `bytes` start.
pub(super) fn name(binary: &Binary, decoded: Decoded, address: u64, bytes: &[u8]) -> Instruction {
    let Decoded { length, text, flow, operand_address } = decoded;
    let mut instruction = Instruction { address, length, text, flow, reference: None, is_decoded: true };
    match binary.linkage().relocation_in(address..address.saturating_add(length.into())) {
        Some(relocation) => relocate(binary, &mut instruction, relocation, bytes),
        None => {
            let place = flow.target().or(operand_address);
            instruction.reference = place.and_then(|place| reference_to(binary, place));
        }
    }
    instruction
}

/// Takes the target from a relocation, because the instruction holds only a placeholder.
fn relocate(binary: &Binary, instruction: &mut Instruction, relocation: &Relocation, bytes: &[u8]) {
    let field = &bytes[(relocation.address - instruction.address) as usize..instruction.length.into()];
    let offset = relocation.offset_from_base(field);
    let place = relocation.base.address().map(|base| base.wrapping_add_signed(offset));
    let reference = match relocation.base {
        Base::Symbol { name, .. } => Some(Reference::new(binary.linkage().name(name), offset)),
        Base::Address(_) => {
            place.and_then(|place| reference_to(binary, place).or_else(|| in_section(binary, place)))
        }
        Base::Unknown => None,
    };
    let is_got_slot = relocation.mode == Mode::RelativeGotSlot;
    instruction.reference = reference.map(|it| Reference { is_got_slot, ..it });
    if instruction.flow.target().is_some() {
        instruction.flow = instruction.flow.with_target(place);
        let placeholder = instruction.text.rfind(' ').unwrap_or(instruction.text.len());
        instruction.text.truncate(placeholder);
    }
}

/// Names an address after the function, variable or slot of the global offset table that holds it.
fn reference_to(binary: &Binary, address: u64) -> Option<Reference> {
    in_symbol(binary, address).or_else(|| {
        let reference = match binary.linkage().got_slot(address)? {
            Base::Symbol { name, .. } => Reference::new(binary.linkage().name(name), 0),
            Base::Address(held) => in_symbol(binary, held).filter(|it| it.offset == 0)?,
            Base::Unknown => return None,
        };
        Some(Reference { is_got_slot: true, ..reference })
    })
}

fn in_symbol(binary: &Binary, address: u64) -> Option<Reference> {
    let (start, name) = binary.symbol(address).or_else(|| binary.linkage().variable(address))?;
    Some(Reference::new(name, (address - start) as i64))
}

fn in_section(binary: &Binary, address: u64) -> Option<Reference> {
    let section = binary.headers().section_at(address)?;
    Some(Reference::new(&section.name, (address - section.addresses.start) as i64))
}
