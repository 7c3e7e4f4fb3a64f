//! amd64 and i386 instructions, which iced-x86 decodes.

mod spelling;

use super::{Decoded, Flow, Syntax};
use iced_x86::{DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use spelling::Speller;

pub(super) struct Decoder {
    bitness: u32,
    speller: Speller,
}

impl Decoder {
    pub fn new(is_wide: bool, syntax: Syntax) -> Self {
        Self { bitness: if is_wide { 64 } else { 32 }, speller: Speller::new(syntax) }
    }

    pub fn decode(&mut self, bytes: &[u8], address: u64) -> Option<Decoded> {
        let instruction =
            iced_x86::Decoder::with_ip(self.bitness, bytes, address, DecoderOptions::NONE).decode();
        if instruction.is_invalid() {
            return None;
        }
        Some(Decoded {
            length: instruction.len() as u8,
            text: self.speller.text(&instruction),
            flow: flow(&instruction),
            operand_address: operand_address(&instruction),
        })
    }
}

fn flow(instruction: &Instruction) -> Flow {
    let is_direct =
        matches!(instruction.op0_kind(), OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64);
    let target = is_direct.then(|| instruction.near_branch_target());
    match instruction.mnemonic() {
        Mnemonic::Call => Flow::Call(target),
        Mnemonic::Jmp => Flow::Jump(target),
        Mnemonic::Ret
        | Mnemonic::Retf
        | Mnemonic::Iret
        | Mnemonic::Iretd
        | Mnemonic::Iretq
        | Mnemonic::Sysret
        | Mnemonic::Sysretq
        | Mnemonic::Sysexit
        | Mnemonic::Sysexitq => Flow::Return,
        _ if is_direct => Flow::Branch(target),
        _ => Flow::Other,
    }
}

fn operand_address(instruction: &Instruction) -> Option<u64> {
    let has_memory_operand =
        (0..instruction.op_count()).any(|operand| instruction.op_kind(operand) == OpKind::Memory);
    let is_fixed = matches!(instruction.memory_base(), Register::RIP | Register::None)
        && instruction.memory_index() == Register::None;
    // These segments start at the data of a thread or a CPU.
    let is_in_own_segment = matches!(instruction.segment_prefix(), Register::FS | Register::GS);
    (has_memory_operand && is_fixed && !is_in_own_segment).then(|| instruction.memory_displacement64())
}
