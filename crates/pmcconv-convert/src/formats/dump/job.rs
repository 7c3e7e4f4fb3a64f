//! What a format that has records of its own is asked to dump.

use super::line::DumpStyle;
use crate::formats::import_options::ImportOptions;
use crate::formats::record_filter::RecordFilter;
use crate::input::Input;
use crate::input::store::Store;
use crate::sink::Sink;
use std::io::BufWriter;

/// What a format's dumper is asked to write.
pub(crate) struct DumpJob<'a> {
    pub records: DumpRecords<'a>,
    pub options: &'a ImportOptions,
    pub style: DumpStyle,
}

/// The records to dump.
pub(crate) enum DumpRecords<'a> {
    /// All those of an input that is yet to be read, and can be a pipe that is still being written.
    All(Input),
    /// Those of an imported input, without the samples that `kept` lacks.
    Filtered { store: &'a Store, kept: &'a RecordFilter },
}

/// Where a dump goes. It is buffered, because a line is written in many small parts.
pub(crate) type DumpSink<'a> = BufWriter<Sink<'a>>;
