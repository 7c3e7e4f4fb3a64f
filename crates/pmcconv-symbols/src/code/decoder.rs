//! One interface to the decoders of all architectures.

use super::{Flow, Instruction, Syntax, arm64, x86};
use crate::headers::Headers;
use crate::machine::Family;

/// What an instruction's bytes say by themselves.
pub(super) struct Decoded {
    pub length: u8,
    /// A direct target is its last word, in hexadecimal.
    pub text: String,
    pub flow: Flow,
    /// The address that it computes or accesses, if that depends on no register but the program counter.
    pub operand_address: Option<u64>,
}

impl Decoded {
    /// Moves the addresses that it refers to, but leaves its text.
    pub fn shifted(self, shift: u64) -> Self {
        let moved = |address: u64| address.wrapping_add(shift);
        Self {
            flow: self.flow.with_target(self.flow.target().map(moved)),
            operand_address: self.operand_address.map(moved),
            ..self
        }
    }
}

pub(super) enum Decoder {
    X86(x86::Decoder),
    Arm64,
}

impl Decoder {
    pub fn new(headers: &Headers, syntax: Syntax) -> Option<Self> {
        match headers.machine.family? {
            Family::X86 => Some(Self::X86(x86::Decoder::new(headers, syntax))),
            Family::Arm if headers.machine.is_wide => Some(Self::Arm64),
            _ => None,
        }
    }

    /// Decodes the instruction at the start of `bytes`.
    pub fn decode(&mut self, bytes: &[u8], address: u64) -> Option<Decoded> {
        match self {
            Self::X86(decoder) => decoder.decode(bytes, address),
            Self::Arm64 => arm64::decode(bytes, address),
        }
    }

    /// Stands for the least that can be skipped at the start of `bytes`, of which there is at least one.
    pub fn undecodable(&self, bytes: &[u8], address: u64) -> Instruction {
        let (length, text) = match (self, bytes.first_chunk()) {
            (Self::Arm64, Some(&word)) => {
                (word.len() as u8, format!(".inst {:#010x}", u32::from_le_bytes(word)))
            }
            _ => (1, format!(".byte {:#04x}", bytes[0])),
        };
        Instruction { address, length, text, flow: Flow::Other, reference: None, is_decoded: false }
    }
}
