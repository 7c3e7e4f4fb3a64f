//! The recorded system's files, as the images and symbols of a profile.

pub(crate) mod binary_symbols;
mod code;
mod dwarf_functions;
pub(crate) mod images;
pub(crate) mod kallsyms;
mod names;
mod wrong_file;
