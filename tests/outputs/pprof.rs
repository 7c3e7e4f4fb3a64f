//! Reading pprof's `profile.proto` from the wire format, with none of the exporter's code.

use std::io::Read;

/// A message's schema lists its fields in the order of their tags, which start at 1.
type Schema = &'static [Field];

enum Field {
    Number(&'static str),
    Address(&'static str),
    /// The value is an index into the string table.
    Text(&'static str),
    Message(&'static str, Schema),
    StringTable,
}

use Field::{Address, Message, Number, StringTable, Text};

const VALUE_TYPE: Schema = &[Text("type"), Text("unit")];
const LABEL: Schema = &[Text("key"), Text("str"), Number("num"), Text("num_unit")];
const SAMPLE: Schema = &[Number("location_id"), Number("value"), Message("label", LABEL)];
const MAPPING: Schema = &[
    Number("id"),
    Address("memory_start"),
    Address("memory_limit"),
    Address("file_offset"),
    Text("filename"),
    Text("build_id"),
    Number("has_functions"),
    Number("has_filenames"),
    Number("has_line_numbers"),
    Number("has_inline_frames"),
];
const LINE: Schema = &[Number("function_id"), Number("line")];
const LOCATION: Schema = &[Number("id"), Number("mapping_id"), Address("address"), Message("line", LINE)];
const FUNCTION: Schema =
    &[Number("id"), Text("name"), Text("system_name"), Text("filename"), Number("start_line")];
const PROFILE: Schema = &[
    Message("sample_type", VALUE_TYPE),
    Message("sample", SAMPLE),
    Message("mapping", MAPPING),
    Message("location", LOCATION),
    Message("function", FUNCTION),
    StringTable,
    Text("drop_frames"),
    Text("keep_frames"),
    Number("time_nanos"),
    Number("duration_nanos"),
    Message("period_type", VALUE_TYPE),
    Number("period"),
    Text("comment"),
    Text("default_sample_type"),
];

/// Gives a line to each field of the profile, with strings in place of their indexes.
pub fn describe(gzipped: &[u8]) -> String {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(gzipped).read_to_end(&mut bytes).unwrap();
    let (table, others): (Vec<_>, Vec<_>) =
        split(&bytes, PROFILE).into_iter().partition(|value| matches!(value.field, StringTable));
    let strings: Vec<_> = table.iter().map(|value| std::str::from_utf8(value.bytes).unwrap()).collect();
    others.iter().map(|value| value.describe(&strings) + "\n").collect()
}

struct Value<'a> {
    field: &'static Field,
    /// These are a varint, packed varints, a string or a message.
    bytes: &'a [u8],
}

impl Value<'_> {
    fn describe(&self, strings: &[&str]) -> String {
        match self.field {
            Number(name) => format!("{name}={}", self.list(|number| number.to_string())),
            Address(name) => format!("{name}={}", self.list(|address| format!("{address:#x}"))),
            Text(name) => format!("{name}={}", self.list(|index| format!("{:?}", strings[index as usize]))),
            Message(name, schema) => {
                let values: Vec<_> =
                    split(self.bytes, schema).iter().map(|value| value.describe(strings)).collect();
                format!("{name}({})", values.join(" "))
            }
            StringTable => unreachable!("only the profile has a string table"),
        }
    }

    fn list(&self, show: impl Fn(u64) -> String) -> String {
        let mut rest = self.bytes;
        let mut items = Vec::new();
        while !rest.is_empty() {
            items.push(show(take_varint(&mut rest)));
        }
        items.join(",")
    }
}

fn split(mut message: &[u8], schema: Schema) -> Vec<Value<'_>> {
    const VARINT: u64 = 0;
    const LENGTH_DELIMITED: u64 = 2;

    let mut values = Vec::new();
    while !message.is_empty() {
        let key = take_varint(&mut message);
        let tag = (key >> 3) as usize;
        let len = match key & 7 {
            VARINT => varint_len(message),
            LENGTH_DELIMITED => take_varint(&mut message) as usize,
            wire_type => panic!("profile.proto has no field of wire type {wire_type}"),
        };
        values.push(Value { field: &schema[tag - 1], bytes: message.split_off(..len).unwrap() });
    }
    values
}

/// A varint has seven bits in each byte, lowest first. The top bit is clear only in its last byte.
fn varint_len(bytes: &[u8]) -> usize {
    bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let varint = bytes.split_off(..varint_len(bytes)).unwrap();
    varint.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7F))
}
