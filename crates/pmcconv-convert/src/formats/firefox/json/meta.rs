//! What a profile says of itself, including its categories and its one kind of marker.

use super::columns::NANOSECONDS_PER_MILLISECOND;
use crate::formats::job::Job;
use crate::units::seconds;
use serde_json::{Value, json};

const MILLISECONDS_PER_SECOND: f64 = 1e3;

/// The viewer upgrades a profile from this version of the processed format.
const PROCESSED_VERSION: u32 = 55;
/// This is the version of Firefox's own format, which the viewer ignores in a processed profile.
const GECKO_VERSION: u32 = 24;

// These are indexes into `categories`.
pub(super) const OTHER_CATEGORY: u8 = 0;
pub(super) const USER_CATEGORY: u8 = 1;
pub(super) const KERNEL_CATEGORY: u8 = 2;

/// A marker of this type has a name and one line of text.
pub(super) const TEXT_MARKER: &str = "Text";

/// `interval` is the time between samples, in nanoseconds.
pub(super) fn meta(job: &Job<'_>, interval: u64) -> Value {
    let profile = job.profile;
    let start = profile.started.map_or(0.0, |started| started as f64 + profile.span.start as f64);
    let category = |name, color| json!({ "name": name, "color": color, "subcategories": ["Other"] });
    let marker_schemas = if profile.marks.is_empty() { Vec::new() } else { vec![text_marker_schema()] };
    json!({
        "categories": [category("Other", "grey"), category("User", "yellow"), category("Kernel", "orange")],
        "debug": false,
        "extensions": { "length": 0, "baseURL": [], "id": [], "name": [] },
        "interval": seconds(interval as i64) * MILLISECONDS_PER_SECOND,
        "preprocessedProfileVersion": PROCESSED_VERSION,
        "processType": 0,
        "product": job.event().map_or("pmcconv", |event| &event.name),
        "unused_sampleUnits": { "time": "ms", "eventDelay": "ms", "unused_threadCPUDelta": "µs" },
        "startTime": start / NANOSECONDS_PER_MILLISECOND,
        "symbolicated": true,
        "pausedRanges": [],
        "version": GECKO_VERSION,
        "usesOnlyOneStackType": true,
        "sourceCodeIsNotOnSearchfox": true,
        "markerSchema": marker_schemas,
    })
}

fn text_marker_schema() -> Value {
    json!({
        "name": TEXT_MARKER,
        "display": ["marker-chart", "marker-table"],
        "chartLabel": "{marker.data.text}",
        "tableLabel": "{marker.name} - {marker.data.text}",
        "fields": [{ "key": "text", "label": "Details", "format": "unique-string", "searchable": true }],
    })
}
