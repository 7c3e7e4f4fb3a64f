//! amd64 and i386 instructions, which iced-x86 decodes.

mod spelling;

use super::{Decoded, Flow, Syntax};
use crate::headers::{Headers, Linking};
use iced_x86::{DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use spelling::Speller;

pub(super) struct Decoder {
    bitness: u32,
    /// Whether an absolute address with no relocation can be one of the file's own.
    is_at_fixed_address: bool,
    speller: Speller,
}

impl Decoder {
    pub fn new(headers: &Headers, syntax: Syntax) -> Self {
        Self {
            bitness: if headers.machine.is_wide { 64 } else { 32 },
            is_at_fixed_address: headers.linking == Linking::Fixed,
            speller: Speller::new(syntax),
        }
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
            operand_address: operand_address(&instruction, self.is_at_fixed_address),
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

fn operand_address(instruction: &Instruction, is_at_fixed_address: bool) -> Option<u64> {
    let has_memory_operand =
        (0..instruction.op_count()).any(|operand| instruction.op_kind(operand) == OpKind::Memory);
    let is_known = match instruction.memory_base() {
        Register::RIP => true,
        Register::None => is_at_fixed_address && instruction.memory_index() == Register::None,
        _ => false,
    };
    // These segments start at the data of a thread or a CPU.
    let is_in_own_segment = matches!(instruction.segment_prefix(), Register::FS | Register::GS);
    (has_memory_operand && is_known && !is_in_own_segment).then(|| instruction.memory_displacement64())
}
