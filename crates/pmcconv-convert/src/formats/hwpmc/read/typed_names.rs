//! Which counter had which of the names that a side file keeps.
//!
//! pmcstat sets up its events in the order of its arguments. So the first counter on each CPU, or of a
//! process, has the first name. This holds even for events that have one number and differ only in qualifiers.

use super::recording::Recording;
use crate::formats::hwpmc::kept_record::RecordBody;
use foldhash::HashMap;
use indexmap::IndexSet;
use pmclog::CounterId;

/// Returns no names unless the log set up as many events as were typed, since any pairing would be a guess.
/// The CPU lies above `cpu_shift` bits of a counter's id.
pub(super) fn typed_names<'a>(recording: &Recording<'a>, cpu_shift: u32) -> HashMap<CounterId, &'a str> {
    let Some(side_file) = recording.side_file else { return HashMap::default() };
    let mut by_cpu = HashMap::<_, IndexSet<CounterId>>::default();
    for record in &recording.allocations {
        if let RecordBody::Allocate { counter, .. } = record.body {
            by_cpu.entry(counter.0 >> cpu_shift).or_default().insert(counter);
        }
    }
    if by_cpu.values().any(|counters| counters.len() != side_file.events.len()) {
        return HashMap::default();
    }
    let names = side_file.events.iter().map(String::as_str);
    by_cpu.into_values().flat_map(|counters| counters.into_iter().zip(names.clone())).collect()
}
