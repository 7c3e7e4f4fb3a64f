//! The recorded system's files, as the images and symbols of a profile.

pub(crate) mod binary_symbols;
mod code;
pub(crate) mod images;
pub(crate) mod kallsyms;
mod wrong_file;
