//! One interface to the decoders of all architectures.

use super::decoded::Decoded;
use super::instruction::{Flow, Instruction, Syntax};
use super::{arm64, x86};
use crate::headers::Headers;
use crate::instruction_set::InstructionSet;

pub(super) enum Decoder {
    X86(x86::Decoder),
    Arm64,
}

impl Decoder {
    pub fn new(headers: &Headers, syntax: Syntax) -> Option<Self> {
        Some(match InstructionSet::of(headers.machine)? {
            InstructionSet::X86 => Self::X86(x86::Decoder::new(headers, syntax)),
            InstructionSet::Arm64 => Self::Arm64,
        })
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
