//! Inlined functions and source lines from a binary's DWARF, in the model's terms.

use crate::binaries::names::display_name;
use foldhash::HashMap;
use pmcconv_model::{Function, Naming, SourceLine};
use pmcconv_symbols::{Binary, SourceFrameRef};
use std::sync::Arc;

/// Looks up one address after another in the same binary.
pub(super) struct DwarfFunctions<'a> {
    binary: &'a Binary,
    naming: Naming,
    frames: Vec<SourceFrameRef<'a>>,
    /// A function is inlined in many places, and is demangled only for the first.
    display_names: HashMap<&'a [u8], Arc<str>>,
}

impl<'a> DwarfFunctions<'a> {
    pub fn new(binary: &'a Binary, naming: Naming) -> Self {
        Self { binary, naming, frames: Vec::new(), display_names: HashMap::default() }
    }

    /// Calls `found` with the function at `address` and those inlined into it. `symbol` names the first if
    /// it can, so that debug files change no name.
    pub fn find(&mut self, address: u64, symbol: Option<Function>, mut found: impl FnMut(Function)) {
        let Self { binary, naming, frames, display_names } = self;
        let mut function_called = |name: &'a [u8]| {
            Function::new(display_names.entry(name).or_insert_with(|| display_name(name, *naming)).clone())
        };
        binary.list_source_frames(address, naming.lines, frames);
        let line = frames.first().and_then(source_line);
        let Some(mut outer) = symbol.or_else(|| frames.first()?.name.map(&mut function_called)) else {
            if let Some(line) = line {
                found(unknown_function_at(line));
            }
            return;
        };
        outer.line = line;
        let start = outer.start;
        found(outer);
        if !naming.inline {
            return;
        }
        for frame in frames.iter().skip(1) {
            let Some(name) = frame.name else { continue };
            let mut inlined = function_called(name);
            inlined.is_inlined = true;
            inlined.start = start;
            inlined.line = source_line(frame);
            found(inlined);
        }
    }
}

fn source_line(frame: &SourceFrameRef<'_>) -> Option<SourceLine> {
    Some(SourceLine { file: frame.file?.clone(), line: frame.line })
}

/// The model fills in the name of a placeholder that has none.
fn unknown_function_at(line: SourceLine) -> Function {
    let mut function = Function::new("".into());
    function.is_placeholder = true;
    function.line = Some(line);
    function
}
