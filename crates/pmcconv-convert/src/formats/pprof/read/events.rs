//! Making an event of each sample type.

use super::tables::Tables;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::pprof::proto;
use pmcconv_model::{Diagnostic, Error, Event, EventId, printable};

/// A warning names no more sample types than this.
const TYPES_LISTED: usize = 8;

/// The place of an event's amount among the values of a sample.
pub(super) struct Column {
    pub index: usize,
    pub event: EventId,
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
        let default = default_index(tables);
        let others = (0..types.len()).filter(|&index| index != default);
        let mut columns = Vec::new();
        let mut negative = Vec::new();
        for index in std::iter::once(default).chain(others) {
            let event = event_of(types[index], tables);
            // The positive values alone would pass for a whole profile, so none of the type's are kept.
            if !tables.negative_columns.contains(&index) {
                columns.push(Column { index, event: builder.add_event(event)? });
            } else if negative.len() < TYPES_LISTED {
                negative.push(event.name);
            }
        }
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
    if unit.is_empty() || unit == "count" {
        unit = counted_things(&name).into();
    }
    let mut event = Event::new(if name.is_empty() { unit.clone() } else { name });
    event.unit = unit;
    event
}

/// Says what a type counts, which its unit does not.
fn counted_things(type_name: &str) -> &'static str {
    match type_name {
        "objects" | "alloc_objects" | "inuse_objects" => "objects",
        "contentions" => "contentions",
        "goroutine" | "goroutines" => "goroutines",
        "threadcreate" => "threads",
        _ => "samples",
    }
}
