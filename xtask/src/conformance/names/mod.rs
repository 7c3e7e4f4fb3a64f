//! The names of every 16th byte of whole files, against llvm-symbolizer, objdump and llvm-cxxfilt.

mod aliases;
mod code;
mod comparison;
pub mod cxx;
mod demangling;
pub mod libc;
mod llvm;
mod sampling;
mod spelling;
