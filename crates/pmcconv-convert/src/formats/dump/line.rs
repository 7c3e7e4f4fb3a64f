//! One line of a dump, as text or JSON.

use pmcconv_model::printable;
use serde::Serializer;
use serde_json::Value;
use std::io::{self, Write};

/// In text, the type of a record is padded to this many columns.
const TYPE_WIDTH: usize = 9;

/// The form of a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpStyle {
    /// A line of text for each record. For a log, it is what `pmcstat -R` prints.
    Text,
    /// A JSON object on a line for each record, with times and offsets.
    Json,
}

/// Makes bytes from an input safe to show on a terminal.
pub(crate) fn text(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes)).into_owned()
}

/// Addresses are strings, since many JSON readers keep only 53 bits of a number.
pub(crate) fn hex(value: u64) -> Value {
    format!("{value:#x}").into()
}

/// Writes the fields of two JSON objects as one line. The first field must be the record's type.
pub(crate) fn write_line(sink: &mut impl Write, style: DumpStyle, objects: [Value; 2]) -> io::Result<()> {
    let mut fields = objects.iter().filter_map(Value::as_object).flatten();
    match style {
        DumpStyle::Json => serde_json::Serializer::new(&mut *sink).collect_map(fields)?,
        DumpStyle::Text => {
            let record_type = fields.next().and_then(|(_, value)| value.as_str()).unwrap_or_default();
            write!(sink, "{record_type:<TYPE_WIDTH$}")?;
            for (key, value) in fields {
                write!(sink, " {key}=")?;
                serde_json::to_writer(&mut *sink, value)?;
            }
        }
    }
    sink.write_all(b"\n")
}
