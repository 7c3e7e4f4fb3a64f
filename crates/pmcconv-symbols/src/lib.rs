//! From a path on a recorded machine and an address in that file, to functions and source lines.
//!
//! A [`Finder`] looks for a recorded system's files and keeps those it has opened. A [`Binary`] knows
//! its layout at once, and reads its symbols and debug information only when asked for a name.

mod binary;
mod buckets;
mod build_id_cache;
mod byte_path;
mod calls;
mod code;
mod confine;
mod debug_file;
mod demangle;
mod dwarf;
mod finder;
mod go_table;
mod headers;
mod identity;
mod instruction_set;
mod machine;
mod mini_debug_info;
mod module_text;
mod named_range;
mod recorded_paths;
mod release;
mod table;

pub use binary::Binary;
pub use code::{Flow, Instruction, NoCode, Reference, Syntax};
pub use confine::path_under;
pub use demangle::{demangle, demangle_symbol};
pub use dwarf::{SourceFrame, SourceFrameRef};
pub use finder::{Finder, Lookup, Search, System, Wanted};
pub use headers::{Headers, Linking, ModuleLayout, Segment};
pub use machine::{Family, Machine};
pub use module_text::ModuleText;
