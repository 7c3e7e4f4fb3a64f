//! One line of a dump, as text or JSON.

use pmcconv_model::printable;
use serde_json::Value;
use std::io::{self, Write};

/// The form of a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpStyle {
    /// For a log, what `pmcstat -R` prints.
    Text,
    /// An object a line, with times and offsets.
    Json,
}

pub(crate) fn text(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes)).into_owned()
}

/// Addresses are strings, since many JSON readers keep only 53 bits of a number.
pub(crate) fn hex(value: u64) -> Value {
    format!("{value:#x}").into()
}

/// Writes the fields of several objects as one line: JSON, or the first value and then `key=value`.
pub(crate) fn write_line(sink: &mut impl Write, style: DumpStyle, objects: [Value; 2]) -> io::Result<()> {
    for (index, (key, value)) in objects.iter().filter_map(Value::as_object).flatten().enumerate() {
        match (style, index) {
            (DumpStyle::Json, _) => write!(sink, "{}\"{key}\":", if index == 0 { "{" } else { "," })?,
            (DumpStyle::Text, 0) => {
                write!(sink, "{:<9}", value.as_str().unwrap_or_default())?;
                continue;
            }
            (DumpStyle::Text, _) => write!(sink, " {key}=")?,
        }
        serde_json::to_writer(&mut *sink, value)?;
    }
    sink.write_all(if style == DumpStyle::Json { b"}\n" } else { b"\n" })
}
