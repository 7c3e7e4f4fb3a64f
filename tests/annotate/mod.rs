//! `annotate`: from a function to its lines and instructions.

mod addresses;
mod counts;
mod modules;
mod source;
mod text;
