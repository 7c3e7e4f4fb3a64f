//! Names from a binary, in the model's terms.

use pmcconv_model::{Diagnostic, Function, Naming, SourceLine, Symbols};
use pmcconv_symbols::{Binary, demangle};
use std::ops::Range;
use std::sync::Arc;

/// Symbols that are fetched from memory together.
const STEP_LEN: usize = 64;

pub(crate) struct BinarySymbols {
    pub binary: Option<Arc<Binary>>,
    /// The file's own address for offset 0.
    pub base: u64,
    /// Told only if the file turns out to have samples.
    pub passed_over: Vec<String>,
}

pub(crate) fn display_name(name: &[u8], naming: Naming) -> Arc<str> {
    let name = String::from_utf8_lossy(name);
    naming
        .demangle
        .then(|| demangle(&name, naming.parameters))
        .flatten()
        .map_or_else(|| name.into(), Arc::from)
}

impl Symbols for BinarySymbols {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        let Some(binary) = &self.binary else {
            return;
        };
        let uses_dwarf = (naming.inline || naming.lines) && binary.has_dwarf();
        let mut last: Option<Function> = None;
        for (index, offset) in offsets.iter().enumerate() {
            if index % STEP_LEN == 0 {
                binary.prefetch_symbols(
                    offsets[index..].iter().take(STEP_LEN).map(|offset| self.base.wrapping_add(*offset)),
                );
            }
            let address = self.base.wrapping_add(*offset);
            let symbol = binary.symbol(address).map(|(start, name)| {
                let start = Some(start.wrapping_sub(self.base));
                last.take_if(|last| last.start != start);
                let function = last.get_or_insert_with(|| Function::new(display_name(name, naming)));
                function.start = start;
                function.clone()
            });
            if !uses_dwarf {
                symbol.into_iter().for_each(|function| found(index, function));
                continue;
            }
            let line =
                |line: Option<(String, u32)>| line.map(|(file, line)| SourceLine { file: file.into(), line });
            let named = |name: Option<Vec<u8>>| name.map(|name| Function::new(display_name(&name, naming)));
            let mut frames = binary.source_frames(address).into_iter();
            let (outer_name, outer_line) =
                frames.next().map_or((None, None), |frame| (frame.name, frame.line));
            // The symbol table names the outermost function, so that debug files change no name.
            let Some(mut outer) = symbol.or_else(|| named(outer_name)) else {
                continue;
            };
            outer.line = line(outer_line);
            let start = outer.start;
            found(index, outer);
            for frame in frames.filter(|_| naming.inline) {
                if let Some(mut inlined) = named(frame.name) {
                    (inlined.is_inlined, inlined.start, inlined.line) = (true, start, line(frame.line));
                    found(index, inlined);
                }
            }
        }
    }

    fn extent(&self, offset: u64, naming: Naming) -> Range<u64> {
        match (&self.binary, self.base.checked_add(offset)) {
            (None, _) => 0..u64::MAX,
            (Some(binary), Some(address)) if !(naming.inline && binary.has_dwarf()) => {
                let addresses = binary.symbol_extent(address);
                addresses.start.saturating_sub(self.base)..addresses.end.saturating_sub(self.base)
            }
            _ => offset..offset + 1,
        }
    }

    fn prefetch_extent(&self, offset: u64) {
        if let Some(binary) = &self.binary {
            binary.prefetch_extent(self.base.wrapping_add(offset));
        }
    }

    fn review(&self, calls: &[u64]) -> Vec<Diagnostic> {
        let mut problems = self.passed_over.clone();
        if let Some(binary) = &self.binary {
            problems.extend(binary.problems());
            let returns: Vec<_> = calls.iter().map(|call| self.base.wrapping_add(call + 1)).collect();
            if binary.is_stale(&returns) {
                problems.push(format!(
                    "{} is probably not the file that ran, so its names may be wrong: most of its return addresses \
                     do not follow a call",
                    binary.path().display()
                ));
            }
        }
        problems.into_iter().map(Diagnostic::warning).collect()
    }
}
