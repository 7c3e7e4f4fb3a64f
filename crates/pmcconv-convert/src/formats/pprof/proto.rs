//! The messages of pprof's `profile.proto`, with that file's names and only the fields that are used.
//!
//! A field that holds text is an index into [`Profile::string_table`]. Ids start at 1, and 0 means none.

use prost::Message;

/// The whole file.
#[derive(Message)]
pub(super) struct Profile {
    #[prost(message, repeated, tag = "1")]
    pub sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    pub sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    pub mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    pub location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    pub function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    pub string_table: Vec<String>,
    #[prost(uint64, tag = "7")]
    pub drop_frames: u64,
    #[prost(int64, tag = "9")]
    pub time_nanos: i64,
    #[prost(int64, tag = "10")]
    pub duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    pub period_type: Option<ValueType>,
    #[prost(uint64, tag = "12")]
    pub period: u64,
    #[prost(uint64, repeated, tag = "13")]
    pub comment: Vec<u64>,
    #[prost(uint64, tag = "14")]
    pub default_sample_type: u64,
}

/// What one of the values of a sample measures.
#[derive(Clone, Copy, Message)]
pub(super) struct ValueType {
    #[prost(uint64, tag = "1")]
    pub r#type: u64,
    #[prost(uint64, tag = "2")]
    pub unit: u64,
}

/// One stack, innermost location first, with a value for each of [`Profile::sample_type`].
#[derive(Message)]
pub(super) struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    pub location_id: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    pub value: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    pub label: Vec<Label>,
}

/// A property of a sample, which has either a string or a number.
#[derive(Clone, Copy, Message)]
pub(super) struct Label {
    #[prost(uint64, tag = "1")]
    pub key: u64,
    #[prost(uint64, tag = "2")]
    pub str: u64,
    #[prost(int64, tag = "3")]
    pub num: i64,
    #[prost(uint64, tag = "4")]
    pub num_unit: u64,
}

/// A file that code ran from.
#[derive(Message)]
pub(super) struct Mapping {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub memory_start: u64,
    #[prost(uint64, tag = "3")]
    pub memory_limit: u64,
    #[prost(uint64, tag = "4")]
    pub file_offset: u64,
    #[prost(uint64, tag = "5")]
    pub filename: u64,
    #[prost(uint64, tag = "6")]
    pub build_id: u64,
    #[prost(bool, tag = "7")]
    pub has_functions: bool,
    #[prost(bool, tag = "8")]
    pub has_filenames: bool,
    #[prost(bool, tag = "9")]
    pub has_line_numbers: bool,
    #[prost(bool, tag = "10")]
    pub has_inline_frames: bool,
}

/// An address, with a line for each function that is there, innermost first.
#[derive(Message)]
pub(super) struct Location {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub mapping_id: u64,
    #[prost(uint64, tag = "3")]
    pub address: u64,
    #[prost(message, repeated, tag = "4")]
    pub line: Vec<Line>,
}

/// A place in the source of a function.
#[derive(Message)]
pub(super) struct Line {
    #[prost(uint64, tag = "1")]
    pub function_id: u64,
    #[prost(uint64, tag = "2")]
    pub line: u64,
}

/// A function, with the name of its source file.
#[derive(Message)]
pub(super) struct Function {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub name: u64,
    #[prost(uint64, tag = "4")]
    pub filename: u64,
}

/// The field of a [`Function`] that is never written, and is read only if the function has no other name.
#[derive(Message)]
pub(super) struct FunctionSymbol {
    #[prost(uint64, tag = "3")]
    pub system_name: u64,
}
