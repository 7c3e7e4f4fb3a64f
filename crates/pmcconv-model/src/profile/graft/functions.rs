//! Which locations count as the same frame when stacks are compared.

use crate::profile::ids::{EventId, ThreadId};
use crate::profile::location::Location;
use crate::profile::sample::Sample;
use crate::profile::symbols::{Function, Naming, SourceLine};
use crate::profile::tables::Profile;
use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::prelude::*;
use std::sync::Arc;

/// All processes of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Program(pub u32);

/// A frame, reduced to what tells it from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FrameKey {
    function: u32,
    pub is_named: bool,
    /// One program's stacks say nothing of another's `main`. The kernel's frames belong to no program.
    pub program: Option<Program>,
}

impl FrameKey {
    /// Returns the same function as a frame of `program`, unless it is the kernel's.
    pub fn in_program(self, program: Program) -> Self {
        Self { program: self.program.and(Some(program)), ..self }
    }
}

/// A stack, reduced to what tells it from others.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct StackKey {
    /// These are outermost first.
    pub frames: Vec<FrameKey>,
    pub program: Program,
    pub event: EventId,
}

/// What a location shows as.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// A function, and those that were inlined into it.
    Names(Vec<Name>),
    /// The location has no name, but its address is shown.
    Address(Location),
    Unnamed(Location),
}

#[derive(PartialEq, Eq, Hash)]
struct Name {
    function: Arc<str>,
    line: Option<SourceLine>,
}

/// The frame of every location of a profile, and the program of every thread.
pub(super) struct Functions {
    frames: HashMap<Location, FrameKey>,
    programs: Vec<Program>,
}

impl Functions {
    /// Names `locations`, which are distinct and sorted.
    pub fn new(profile: &Profile, locations: &[Location], naming: Naming) -> Self {
        let by_image = locations.par_chunk_by(|a, b| a.image() == b.image());
        let identities: Vec<_> = by_image.flat_map_iter(|chunk| identify(profile, chunk, naming)).collect();
        let mut distinct = IndexSet::new();
        let mut frames = HashMap::default();
        for (&location, identity) in locations.iter().zip(identities) {
            let is_named = !matches!(identity, Identity::Unnamed(_));
            let (function, _) = distinct.insert_full(identity);
            frames.insert(location, FrameKey { function: function as u32, is_named, program: None });
        }
        Self { frames, programs: programs_of_threads(profile) }
    }

    /// Returns the key of a sample's stack, which is given innermost first.
    pub fn key(&self, sample: &Sample, stack: &[Location]) -> StackKey {
        // A file that changed since it was surveyed can have new locations.
        const NEW: FrameKey = FrameKey { function: u32::MAX, is_named: false, program: None };
        let program = self.programs[sample.thread.index()];
        let frame_at = |location: &Location| FrameKey {
            program: if location.is_kernel() { None } else { Some(program) },
            ..*self.frames.get(location).unwrap_or(&NEW)
        };
        StackKey { frames: stack.iter().rev().map(frame_at).collect(), program, event: sample.event }
    }
}

fn programs_of_threads(profile: &Profile) -> Vec<Program> {
    let mut names = IndexSet::new();
    let program_of = |thread: usize| {
        let process = profile.process_of(ThreadId::at(thread));
        let (index, _) = names.insert_full(&process.name);
        Program(index as u32)
    };
    (0..profile.threads.len()).map(program_of).collect()
}

/// Returns the identity of each of `locations`, which all lie in one image, or all in none.
fn identify(profile: &Profile, locations: &[Location], naming: Naming) -> Vec<Identity> {
    let mut functions = vec![Vec::new(); locations.len()];
    let image = locations[0].image().map(|id| &profile.images[id.index()]);
    if let Some(symbols) = image.and_then(|image| image.symbols.as_ref()) {
        let offsets: Vec<_> = locations.iter().map(|location| location.offset()).collect();
        symbols.functions(&offsets, naming, &mut |index, function| functions[index].push(function));
    }
    let located = locations.iter().zip(functions);
    located.map(|(&location, functions)| identity(location, functions, naming)).collect()
}

fn identity(location: Location, functions: Vec<Function>, naming: Naming) -> Identity {
    if functions.iter().any(|function| !function.is_placeholder) {
        let name_of = |function: Function| Name {
            function: function.name,
            line: if naming.lines { function.line } else { None },
        };
        return Identity::Names(functions.into_iter().map(name_of).collect());
    }
    // A stand-in that came with the input, such as `[libc.so.7]`, has no address behind it.
    let has_address = location.offset() != 0 && functions.iter().all(|function| function.name.is_empty());
    if naming.addresses && has_address { Identity::Address(location) } else { Identity::Unnamed(location) }
}
