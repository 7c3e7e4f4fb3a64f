//! Writing the finished profile as JSON, with two changes to what `fxprof_processed_profile` writes.
//!
//! Samples do not say how much CPU time a thread used, but the crate always writes that column. With
//! zeros in it, the viewer would hide every thread as idle. So its keys are renamed as they are written,
//! and the viewer goes by the samples.
//!
//! The crate writes times only as `timeDeltas`, and Perfetto reads only `time`. So each column of deltas
//! is followed by its running sum. The Firefox Profiler prefers `time` where it finds both.

use super::tracks::NANOSECONDS_PER_MILLISECOND;
use crate::sink::Sink;
use fxprof_processed_profile as fx;
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};
use std::io::{self, BufWriter, Write};

const CPU_TIME_KEYS: [&str; 2] = ["threadCPUDelta", "sampleUnits"];
const TIME_DELTAS_KEY: &str = "timeDeltas";
const BUFFER_LEN: usize = 64 << 10;

pub(super) fn write(profile: &fx::Profile, sink: Sink<'_>) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let mut serializer = serde_json::Serializer::with_formatter(&mut sink, ColumnEditor::default());
    profile.serialize(&mut serializer)?;
    sink.flush()
}

#[derive(Default)]
struct ColumnEditor {
    /// Whether the next string is a key. A function may have the same name as one of the keys.
    is_at_key: bool,
    /// While a column of time deltas is being written, this holds the milliseconds written so far.
    time_deltas: Option<Vec<f64>>,
}

impl Formatter for ColumnEditor {
    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        self.is_at_key = true;
        CompactFormatter.begin_object_key(writer, is_first)
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        if self.is_at_key && CPU_TIME_KEYS.contains(&text) {
            writer.write_all(b"unused_")?;
        }
        if self.is_at_key && text == TIME_DELTAS_KEY {
            self.time_deltas = Some(Vec::new());
        }
        self.is_at_key = false;
        writer.write_all(text.as_bytes())
    }

    fn write_f64<W: Write + ?Sized>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        if let Some(deltas) = &mut self.time_deltas {
            deltas.push(value);
        }
        CompactFormatter.write_f64(writer, value)
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        if let Some(deltas) = self.time_deltas.take() {
            writer.write_all(br#","time":"#)?;
            serde_json::to_writer(writer, &running_sums(deltas))?;
        }
        Ok(())
    }
}

/// The sum is kept in whole nanoseconds, so that rounding errors do not build up.
fn running_sums(mut milliseconds: Vec<f64>) -> Vec<f64> {
    let mut nanoseconds = 0.0;
    for value in &mut milliseconds {
        nanoseconds += (*value * NANOSECONDS_PER_MILLISECOND).round();
        *value = nanoseconds / NANOSECONDS_PER_MILLISECOND;
    }
    milliseconds
}
