//! What the first bytes of a log say, before the rest is read.

use crate::formats::hwpmc::event_names::is_table_index;
use crate::formats::hwpmc::kept_record::RecordBody;
use crate::formats::hwpmc::release::MappedLibraries;
use crate::input::strings::StringInterner;
use pmclog::{Generation, Record, Records};
use rayon::iter::IntoParallelIterator;

pub(super) fn is_generation_a(head: &[u8]) -> bool {
    Records::new(head).flatten().any(|entry| entry.layout.generation == Generation::A)
}

/// Whether an event is numbered by a table that can depend on the release.
pub(super) fn has_table_index(head: &[u8]) -> bool {
    Records::new(head).flatten().any(|entry| match entry.record() {
        Record::Allocate(allocate) => is_table_index(entry.layout.generation, &allocate),
        _ => false,
    })
}

/// Returns the libraries that the first recording has mapped so far.
pub(super) fn libraries(head: &[u8]) -> MappedLibraries {
    let mut strings = StringInterner::default();
    let mut bodies = Vec::new();
    let mut has_started = false;
    for entry in Records::new(head).flatten() {
        match entry.record() {
            Record::Initialize(_) if has_started => break,
            Record::Initialize(_) => has_started = true,
            record => bodies.extend(RecordBody::new(&record, &mut strings)),
        }
    }
    MappedLibraries::gather(bodies.into_par_iter(), &strings)
}
