//! Writing x86 instructions as llvm-objdump does, which is FreeBSD's objdump.

use crate::code::Syntax;
use iced_x86::{Formatter, Instruction};

pub(super) fn text(instruction: &Instruction, formatter: &mut dyn Formatter, _: Syntax) -> String {
    let mut text = String::new();
    formatter.format(instruction, &mut text);
    text
}
