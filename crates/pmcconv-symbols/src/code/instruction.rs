//! What reading code gives.

use crate::demangle::demangle_symbol;
use std::fmt;

/// The most code that is decoded at once. Its instructions take about 30 times as much memory.
pub(super) const MAX_CODE_LEN: u64 = 4 << 20;

/// How x86 instructions are written. Other architectures have only one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// The source comes before the destination, and a mnemonic ends in the size of its operands.
    #[default]
    Att,
    /// The destination comes first, as in the processors' manuals.
    Intel,
}

/// Where an instruction sends the processor. A target is `None` if it is indirect or in another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// It calls a function.
    Call(Option<u64>),
    /// It always jumps.
    Jump(Option<u64>),
    /// It jumps on a condition.
    Branch(Option<u64>),
    /// It returns.
    Return,
    /// It does none of these.
    Other,
}

impl Flow {
    /// The address that is called or jumped to, if it is known.
    pub fn target(self) -> Option<u64> {
        match self {
            Self::Call(target) | Self::Jump(target) | Self::Branch(target) => target,
            Self::Return | Self::Other => None,
        }
    }

    pub(super) fn with_target(self, target: Option<u64>) -> Self {
        match self {
            Self::Call(_) => Self::Call(target),
            Self::Jump(_) => Self::Jump(target),
            Self::Branch(_) => Self::Branch(target),
            Self::Return | Self::Other => self,
        }
    }
}

/// The name of the place that an instruction calls, jumps to or accesses. It is displayed demangled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The symbol, as the file spells it.
    pub symbol: Vec<u8>,
    /// How far the place is from the symbol's start.
    pub offset: i64,
    /// Whether the place is the slot of the global offset table that holds the symbol's address.
    pub is_got_slot: bool,
}

impl Reference {
    pub(super) fn new(symbol: &[u8], offset: i64) -> Self {
        Self { symbol: symbol.into(), offset, is_got_slot: false }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = String::from_utf8_lossy(&self.symbol);
        f.write_str(demangle_symbol(&symbol, false).as_deref().unwrap_or(&symbol))?;
        if self.is_got_slot {
            f.write_str("@got")?;
        }
        match self.offset {
            0 => Ok(()),
            1.. => write!(f, "+{:#x}", self.offset),
            _ => write!(f, "-{:#x}", self.offset.unsigned_abs()),
        }
    }
}

/// One instruction, or bytes that are none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it starts.
    pub address: u64,
    /// How many bytes it takes.
    pub length: u8,
    /// Its mnemonic and operands. A target is written as [`crate::Headers::stated_address`] gives it,
    /// and is left out if the loader fills it in.
    pub text: String,
    /// Where it sends the processor.
    pub flow: Flow,
    /// The name of its target, or of the data that it accesses.
    pub reference: Option<Reference>,
    /// Whether the decoder knows it. If not, the text gives its bytes, and on x86 the instructions
    /// just after it may be cut at the wrong places.
    pub is_decoded: bool,
}

impl Instruction {
    /// The text and then the reference, as in `callq 0x1139 <parse>`.
    pub fn named_text(&self) -> String {
        match &self.reference {
            Some(reference) => format!("{} <{reference}>", self.text),
            None => self.text.clone(),
        }
    }
}

/// Why there are no instructions to show. It is displayed as a clause about the file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoCode {
    /// The file is not for amd64, i386 or arm64.
    Architecture,
    /// The file holds no code at the addresses, as a debug file does not.
    Absent,
    /// The code was blanked.
    Zeros,
    /// Too much code was asked for at once.
    TooLarge,
    /// Reading the file failed for this reason.
    Unreadable(String),
}

impl fmt::Display for NoCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Architecture => f.write_str("only amd64, i386 and arm64 code can be decoded"),
            Self::Absent => f.write_str("it holds no code there, and may be a debug file"),
            Self::Zeros => f.write_str("its code is all zeros"),
            Self::TooLarge => write!(f, "the function has more than {} MiB of code", MAX_CODE_LEN >> 20),
            Self::Unreadable(why) => write!(f, "its code cannot be read ({why})"),
        }
    }
}

impl std::error::Error for NoCode {}
