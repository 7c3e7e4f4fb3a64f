//! Where results and messages go.

pub mod console;
pub mod errors;
pub mod folder;
pub mod guard;
pub mod names;
pub mod parts;
pub mod signals;
pub mod target;
pub mod temporary;
mod unnamed;
