//! Writing the finished profile as JSON, without its CPU times.
//!
//! Samples do not say how much CPU time a thread used, but `fxprof_processed_profile` always writes
//! that column. With zeros in it, the viewer would hide every thread as idle. So its keys are renamed
//! as they are written, and the viewer goes by the samples.

use crate::sink::Sink;
use fxprof_processed_profile as fx;
use serde::Serialize;
use std::io::{self, BufWriter, Write};

const CPU_TIME_KEYS: [&str; 2] = ["threadCPUDelta", "sampleUnits"];
const BUFFER_LEN: usize = 64 << 10;

pub(super) fn write(profile: &fx::Profile, sink: Sink<'_>) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let mut serializer = serde_json::Serializer::with_formatter(&mut sink, WithoutCpuTime::default());
    profile.serialize(&mut serializer)?;
    sink.flush()
}

#[derive(Default)]
struct WithoutCpuTime {
    /// Whether the next string is a key. A function may have the same name as one of the keys.
    is_at_key: bool,
}

impl serde_json::ser::Formatter for WithoutCpuTime {
    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        self.is_at_key = true;
        if is_first { Ok(()) } else { writer.write_all(b",") }
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        if self.is_at_key && CPU_TIME_KEYS.contains(&text) {
            writer.write_all(b"unused_")?;
        }
        self.is_at_key = false;
        writer.write_all(text.as_bytes())
    }
}
