//! Making an event of each sample type.
//!
//! A type either counts things, or sums their sizes in a unit such as nanoseconds. A sum becomes a sized
//! event, so that no output repeats a stack for each nanosecond, and no statistic takes one for a sample.

use super::tables::Tables;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::pprof::proto;
use crate::limits;
use pmcconv_model::{Diagnostic, Error, Event, EventId, printable};

/// A warning names no more sample types than this.
const TYPES_LISTED: usize = 8;
const SAMPLES: &str = "samples";

/// The place of an event's amount among the values of a sample.
pub(super) struct Column {
    index: usize,
    event: EventId,
    is_sized: bool,
    /// The place of the number of samples that make up a sum, if the file has it.
    count_index: Option<usize>,
}

impl Column {
    /// Returns the samples that a row of values stands for. Either may have a count of 0.
    pub fn samples(&self, values: &[u64]) -> [NewSample; 2] {
        let none = NewSample::of(self.event).count(0);
        let value = values[self.index];
        if !self.is_sized || value == 0 {
            return [none.count(value), none];
        }
        // Some samples are larger by one, which keeps both their number and their sum exact.
        let count = self.count_index.map_or(1, |index| values[index]).clamp(1, value);
        let size = value / count;
        let larger = value % count;
        [none.count(count - larger).period(size), none.count(larger).period(size + 1)]
    }
}

pub(super) struct SampleTypes {
    /// The types that can be read.
    pub columns: Vec<Column>,
    /// This names the others.
    pub warning: Option<Diagnostic>,
    count: usize,
}

impl SampleTypes {
    /// Adds the events. That of the default type is first, since commands take the first unless told.
    pub fn new(tables: &Tables, builder: &mut ProfileBuilder) -> Result<Self, Error> {
        let types = &tables.header.sample_type;
        // Many types can share one long string, and each event gets a copy.
        let len = |index| tables.strings.bytes(index).map_or(0, <[u8]>::len);
        limits::PPROF_TYPE_BYTES.check(types.iter().map(|it| len(it.r#type) + len(it.unit)).sum())?;
        let default = default_index(tables);
        let others = (0..types.len()).filter(|&index| index != default);
        let mut columns = Vec::new();
        let mut negative = Vec::new();
        let events: Vec<_> = types.iter().map(|&sample_type| event_of(sample_type, tables)).collect();
        for index in std::iter::once(default).chain(others) {
            let event = &events[index];
            // The positive values alone would pass for a whole profile, so none of the type's are kept.
            if tables.negative_columns.contains(&index) {
                negative.push(event.name.as_str());
                continue;
            }
            columns.push(Column {
                index,
                event: builder.add_event(event.clone())?,
                is_sized: event.is_sized,
                count_index: count_index(&events, index)
                    .filter(|place| !tables.negative_columns.contains(place)),
            });
        }
        negative.truncate(TYPES_LISTED);
        let fault = format!("negative values in {}, as in a difference of two profiles", negative.join(", "));
        if columns.is_empty() {
            return Err(Error::Invalid(format!("it has {fault}; compare the two profiles instead")));
        }
        let warning = (!negative.is_empty())
            .then(|| Diagnostic::warning(format!("it has {fault}; only its other sample types are read")));
        Ok(Self { columns, warning, count: types.len() })
    }

    /// Whether a sample has one value for each type.
    pub fn fit(&self, sample: &proto::Sample) -> bool {
        sample.value.len() == self.count
    }

    /// Whether a sample adds to no event.
    pub fn are_all_zero(&self, sample: &proto::Sample) -> bool {
        self.columns.iter().all(|column| sample.value[column.index] == 0)
    }
}

/// Finds the type that counts the samples of a sum. pmcconv writes `EVENT` beside `EVENT_UNIT`, and Go
/// writes `samples` before `cpu`.
fn count_index(events: &[Event], sum_index: usize) -> Option<usize> {
    let sum = &events[sum_index];
    let stem = sum.name.strip_suffix(&sum.unit).and_then(|name| name.strip_suffix('_'));
    let place_of = |name| events.iter().position(|event| !event.is_sized && event.name == name);
    stem.and_then(place_of).or_else(|| place_of(SAMPLES).filter(|index| index + 1 == sum_index))
}

/// Returns the type that the file names as its default, or else the last, as the format lays down.
fn default_index(tables: &Tables) -> usize {
    let types = &tables.header.sample_type;
    let name = tables.strings.bytes(tables.header.default_sample_type).filter(|name| !name.is_empty());
    let named = types.iter().position(|sample_type| tables.strings.bytes(sample_type.r#type) == name);
    named.unwrap_or(types.len() - 1)
}

fn event_of(sample_type: proto::ValueType, tables: &Tables) -> Event {
    let text = |index| printable(&tables.strings.text(index).unwrap_or_default()).into_owned();
    let name = text(sample_type.r#type);
    let mut unit = text(sample_type.unit);
    let is_count = matches!(unit.as_str(), "" | "count" | SAMPLES);
    if is_count {
        unit = counted_things(&name).into();
    }
    let mut event = Event::new(if name.is_empty() { unit.clone() } else { name });
    event.unit = unit;
    event.is_sized = !is_count;
    event
}

/// Says what a type counts, which its unit does not.
fn counted_things(type_name: &str) -> &'static str {
    match type_name {
        "objects" | "alloc_objects" | "inuse_objects" => "objects",
        "contentions" => "contentions",
        "goroutine" | "goroutines" => "goroutines",
        "threadcreate" => "threads",
        _ => SAMPLES,
    }
}
