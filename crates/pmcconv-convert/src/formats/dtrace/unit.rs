//! What an aggregation's values are amounts of. dtrace does not say, but a heading or the user can.

/// A unit, and the words that state it.
struct Unit {
    name: &'static str,
    abbreviations: &'static [&'static str],
}

const UNITS: [Unit; 6] = [
    Unit { name: "nanoseconds", abbreviations: &["ns", "nsec", "nsecs"] },
    Unit { name: "microseconds", abbreviations: &["us", "usec", "usecs"] },
    Unit { name: "milliseconds", abbreviations: &["ms", "msec", "msecs"] },
    Unit { name: "bytes", abbreviations: &[] },
    Unit { name: "calls", abbreviations: &[] },
    Unit { name: "samples", abbreviations: &[] },
];

/// Returns the unit that a heading or an event's name ends in, as `off-cpu-ns` and `Wait (ns):` do, or
/// else one that it spells out.
pub(super) fn stated_unit(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let last_word = words.last()?;
    let abbreviated = UNITS.iter().find(|unit| unit.abbreviations.contains(last_word));
    abbreviated.or_else(|| UNITS.iter().find(|unit| words.contains(&unit.name))).map(|unit| unit.name)
}

/// Whether a line reads as a heading, and not as the name of a process.
pub(super) fn looks_like_heading(text: &str) -> bool {
    text.ends_with([':', '.']) || (text.contains(' ') && stated_unit(text).is_some())
}
