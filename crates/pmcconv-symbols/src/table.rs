//! Names of code by address, from everything in a file but its DWARF.

mod builder;
mod candidate;
mod descriptors;
mod lookup;
mod plt;
mod relocations;
mod strings;
mod stub_code;

pub(crate) use builder::SymbolTableBuilder;
pub(crate) use lookup::SymbolTable;
pub(crate) use relocations::{dynamic_relocations, section_relocations};
pub(crate) use strings::{MAX_NAME_LEN, append, name_at};
