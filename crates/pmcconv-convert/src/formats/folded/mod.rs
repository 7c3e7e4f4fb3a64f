//! Folded stacks.

pub(crate) mod detect;
pub(crate) mod read;
mod scale;
mod syntax;
pub(crate) mod write;
