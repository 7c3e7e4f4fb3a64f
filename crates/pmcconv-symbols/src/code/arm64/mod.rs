//! Decoding arm64 instructions with yaxpeax-arm, and spelling them with LLVM's mnemonics.
//!
//! yaxpeax-arm does not know SVE, SME, or the instructions that copy and set memory, so those stay undecoded.

mod names;
mod system;

use super::{Decoded, Flow};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Opcode, Operand, ShiftStyle, SizeCode};

/// Every instruction has this many bytes.
const LENGTH: u8 = 4;
/// `adrp` counts from the start of the page of this size in which it lies.
const PAGE_SIZE: u64 = 4096;
/// The number of `xzr` and `wzr`.
const ZERO_REGISTER: u16 = 31;

/// Decodes the instruction at the start of `bytes`, which lies at `address`.
pub(super) fn decode(bytes: &[u8], address: u64) -> Option<Decoded> {
    // Instructions are little-endian even where data is not.
    let word = u32::from_le_bytes(*bytes.first_chunk()?);
    if let Some(text) = system::text(word) {
        return Some(Decoded { length: LENGTH, text, flow: Flow::Other, operand_address: None });
    }

    let instruction = decode_word(word)?;
    let mut text = text(&instruction);
    let mut target = None;
    if let Some(offset) = pc_offset(&instruction) {
        let base = if instruction.opcode == Opcode::ADRP { address - address % PAGE_SIZE } else { address };
        let absolute = base.wrapping_add_signed(offset);
        text = text.replace(&Operand::PCOffset(offset).to_string(), &format!("{absolute:#x}"));
        target = Some(absolute);
    }

    let flow = flow(instruction.opcode, target);
    // `adrp` gives only a page, and whatever starts that page is seldom what the code is after.
    let refers_to_data = flow == Flow::Other && instruction.opcode != Opcode::ADRP;
    let operand_address = if refers_to_data { target } else { None };
    Some(Decoded { length: LENGTH, text, flow, operand_address })
}

/// Runs yaxpeax-arm, and corrects what it is known to misread.
fn decode_word(word: u32) -> Option<Instruction> {
    let mut instruction = InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes())).ok()?;
    match instruction.opcode {
        Opcode::Invalid => return None,
        // A true `udf` is all zeros above its 16-bit operand. The rest of its group belongs to SME.
        Opcode::UDF if word > u32::from(u16::MAX) => return None,
        Opcode::ADD | Opcode::ADDS | Opcode::SUB | Opcode::SUBS => restore_extension(&mut instruction),
        _ => {}
    }
    Some(instruction)
}

/// yaxpeax-arm gives `add x0, x1, w2, uxtw #3` a plain shift, which a narrower operand cannot have.
fn restore_extension(instruction: &mut Instruction) {
    if let [_, Operand::RegisterOrSP(SizeCode::X, _), Operand::RegShift(style, _, SizeCode::W, _), _] =
        &mut instruction.operands
        && *style == ShiftStyle::LSL
    {
        *style = ShiftStyle::UXTW;
    }
}

fn pc_offset(instruction: &Instruction) -> Option<i64> {
    instruction.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) => Some(*offset),
        _ => None,
    })
}

/// yaxpeax-arm's text, except where the architecture's manual prefers another form.
fn text(instruction: &Instruction) -> String {
    let [first, second, third, _] = instruction.operands;
    match (instruction.opcode, first, second) {
        (Opcode::CLREX, ..) => "clrex".to_owned(),
        (Opcode::DUP, Operand::SIMDRegisterElements(..), _) => format!("dup {first}, {second}"),
        (Opcode::ORR, _, Operand::Register(size, ZERO_REGISTER)) if fits_wide_move(third, size) => {
            format!("orr {first}, {second}, {third}")
        }
        _ => instruction.to_string(),
    }
}

/// Whether `movz` or `movn` could load this operand. If so, `mov` stands for them and not for `orr`.
fn fits_wide_move(operand: Operand, size: SizeCode) -> bool {
    let (value, inverse) = match (operand, size) {
        (Operand::Immediate(value), SizeCode::W) => (u64::from(value), u64::from(!value)),
        (Operand::Imm64(value), SizeCode::X) => (value, !value),
        _ => return false,
    };
    let is_one_halfword = |bits: u64| {
        let mut shifts = (0..u64::BITS).step_by(u16::BITS as usize);
        shifts.any(|shift| bits & !(u64::from(u16::MAX) << shift) == 0)
    };
    is_one_halfword(value) || is_one_halfword(inverse)
}

fn flow(opcode: Opcode, target: Option<u64>) -> Flow {
    use Opcode::*;
    match opcode {
        BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => Flow::Call(target),
        B | BR | BRAA | BRAAZ | BRAB | BRABZ => Flow::Jump(target),
        Bcc(_) | BCcc(_) | CBZ | CBNZ | TBZ | TBNZ => Flow::Branch(target),
        RET | RETAA | RETAB | RETAASPPC | RETABSPPC | RETAASPPCR | RETABSPPCR => Flow::Return,
        ERET | ERETAA | ERETAB => Flow::Return,
        _ => Flow::Other,
    }
}

#[cfg(test)]
mod tests;
