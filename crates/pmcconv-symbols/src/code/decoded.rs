//! What every architecture's decoder gives.

use super::instruction::Flow;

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
