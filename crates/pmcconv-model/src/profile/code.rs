//! An image's machine code, as far as its symbols can tell it.

use std::ops::Range;
use std::sync::Arc;

/// How x86 instructions are spelt. Other architectures have only one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// The source comes first, as in `movq %rax, %rbx`.
    #[default]
    Att,
    /// The destination comes first, as in `mov rbx, rax`.
    Intel,
}

/// What runs after an instruction. A target is a [stated address](crate::Image::stated_address), and is `None`
/// if it is computed or lies in another file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// The next instruction runs.
    #[default]
    Next,
    /// It calls a function.
    Call(Option<u64>),
    /// It always jumps.
    Jump(Option<u64>),
    /// It jumps if a condition holds.
    Branch(Option<u64>),
    /// It returns to the caller.
    Return,
}

impl Flow {
    /// Where it jumps to, with or without a condition. A call is no jump.
    pub fn jump_target(self) -> Option<u64> {
        match self {
            Self::Jump(target) | Self::Branch(target) => target,
            _ => None,
        }
    }
}

/// One decoded instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// The offsets of its bytes in the image.
    pub offsets: Range<u64>,
    /// Its mnemonic and operands, with the name of its target.
    pub text: String,
    /// What runs after it.
    pub flow: Flow,
    /// Whether the decoder knew it. If not, the text only gives its bytes.
    pub is_decoded: bool,
}

impl Instruction {
    /// An instruction that the decoder knew.
    pub fn new(offsets: Range<u64>, text: String, flow: Flow) -> Self {
        Self { offsets, text, flow, is_decoded: true }
    }
}

/// A run of code that one symbol names. A function with another symbol inside it has several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRange {
    /// The symbol's name.
    pub name: Arc<str>,
    /// The offset at which the symbol starts, as in [`crate::Function::start`].
    pub start: u64,
    /// The offsets of this run.
    pub offsets: Range<u64>,
}

impl CodeRange {
    /// A range with these fields.
    pub fn new(name: Arc<str>, start: u64, offsets: Range<u64>) -> Self {
        Self { name, start, offsets }
    }
}
