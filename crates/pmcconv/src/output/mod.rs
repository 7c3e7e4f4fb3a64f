//! Where results and messages go.

pub mod console;
pub mod errors;
pub mod guard;
pub mod names;
pub mod target;
pub mod temporary;
