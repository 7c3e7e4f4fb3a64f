//! amd64 and i386 instructions, which iced-x86 decodes.

mod spelling;

use super::{Decoded, Flow, Syntax};
use iced_x86::{
    DecoderOptions, Formatter, GasFormatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic,
    OpKind, Register,
};

pub(super) struct Decoder {
    bitness: u32,
    syntax: Syntax,
    formatter: Box<dyn Formatter>,
}

impl Decoder {
    pub fn new(is_wide: bool, syntax: Syntax) -> Self {
        let mut formatter: Box<dyn Formatter> = match syntax {
            Syntax::Att => Box::new(GasFormatter::new()),
            Syntax::Intel => Box::new(IntelFormatter::new()),
        };
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_small_hex_numbers_in_decimal(false);
        options.set_signed_immediate_operands(true);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_rip_relative_addresses(true);
        options.set_space_after_operand_separator(true);
        options.set_space_between_memory_add_operators(syntax == Syntax::Intel);
        options.set_scale_before_index(true);
        options.set_memory_size_options(MemorySizeOptions::Always);
        options.set_gas_show_mnemonic_size_suffix(true);
        Self { bitness: if is_wide { 64 } else { 32 }, syntax, formatter }
    }

    pub fn decode(&mut self, bytes: &[u8], address: u64) -> Option<Decoded> {
        let instruction =
            iced_x86::Decoder::with_ip(self.bitness, bytes, address, DecoderOptions::NONE).decode();
        if instruction.is_invalid() {
            return None;
        }
        Some(Decoded {
            length: instruction.len() as u8,
            text: spelling::text(&instruction, self.formatter.as_mut(), self.syntax),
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
