//! Writing the text of `perf script`, in time order.
//!
//! Each sample is a heading, a line for each frame from the innermost out, and an empty line:
//!
//! ```text
//! nginx 812/100233 [003] 1.204511: 1 cycles:
//!         ffffffff80d1c2a0 tcp_output (/boot/kernel/kernel)
//! ```

use super::UNKNOWN;
use crate::formats::job::Job;
use crate::sink::Sink;
use crate::units::file_address;
use pmcconv_model::{
    Account, Detail, Error, Frame, GroupBy, NamedBatch, NamedSample, Profile, ThreadId, TimeOrder, base_name,
    printable, stream,
};
use std::io::{BufWriter, Write};

const BUFFER_LEN: usize = 64 << 10;
const NANOSECONDS_PER_MICROSECOND: i64 = 1000;
const MICROSECONDS_PER_SECOND: i64 = 1_000_000;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("perf script text")?;
    let formatter = SampleFormatter::new(job);
    let format = |batch: NamedBatch<'_>| formatter.timed_texts(batch);
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let mut order = TimeOrder::default();
    let (_, account) = stream(job.profile, job.view, Detail::Address, format, |texts, progress| {
        order.add(texts);
        while let Some((_, text)) = order.pop_until(progress.horizon) {
            sink.write_all(&text)?;
        }
        Ok(())
    })?;
    sink.flush()?;
    Ok(account)
}

struct SampleFormatter<'a> {
    profile: &'a Profile,
    /// The event's name, as one word.
    event: String,
    /// The images' paths, without the blanks and brackets at which readers split a frame's line.
    paths: Vec<String>,
    /// Whether a heading names the thread, and not the process.
    names_threads: bool,
}

impl<'a> SampleFormatter<'a> {
    fn new(job: &Job<'a>) -> Self {
        let profile = job.profile;
        Self {
            profile,
            event: job.event().map_or(String::new(), |event| event.name.replace(' ', "_")),
            paths: profile
                .images
                .iter()
                .map(|image| image.path_text().replace([' ', '(', ')'], "_"))
                .collect(),
            names_threads: job.view.group_by.contains(&GroupBy::Thread),
        }
    }

    /// Returns the text of each sample of a batch, in the form that [`TimeOrder`] takes.
    fn timed_texts(&self, batch: NamedBatch<'_>) -> Vec<(i64, Vec<u8>)> {
        let frames = batch.frames();
        let mut texts = Vec::new();
        batch.for_each(|named| {
            let mut text = self.heading(&named).into_bytes();
            for frame in named.stack.iter().rev() {
                self.add_frame(&frames[frame.index()], &mut text);
            }
            text.push(b'\n');
            texts.push((named.sample.time, text));
        });
        texts
    }

    fn heading(&self, named: &NamedSample<'_>) -> String {
        let sample = named.sample;
        let name = self.command_name(sample.thread);
        let name = printable(&name);
        // Readers take a line that starts with `#` for a comment, and one that starts with a blank for a frame.
        let name = name.trim_start_matches([' ', '#']);
        let name = if name.is_empty() { UNKNOWN } else { name };

        let pid = self.profile.process_of(sample.thread).pid;
        let tid = self.profile.threads[sample.thread.index()].tid.map_or(pid.into(), i64::from);
        let cpu = sample.cpu.map_or(String::new(), |cpu| format!(" [{:03}]", cpu.0));
        let microseconds = (sample.time - self.profile.span.start).max(0) / NANOSECONDS_PER_MICROSECOND;
        let seconds = microseconds / MICROSECONDS_PER_SECOND;
        let fraction = microseconds % MICROSECONDS_PER_SECOND;
        // inferno adds up the periods, so the weight stands in the period's place.
        let period = named.weight;
        format!("{name} {pid}/{tid}{cpu} {seconds}.{fraction:06}: {period} {}:\n", self.event)
    }

    fn command_name(&self, thread: ThreadId) -> String {
        if self.names_threads {
            self.profile.threads[thread.index()].label()
        } else {
            self.profile.process_of(thread).label().into()
        }
    }

    fn add_frame(&self, frame: &Frame, text: &mut Vec<u8>) {
        let address = file_address(self.profile, frame);
        let path = frame.image.map_or("", |image| &self.paths[image.index()]);
        let path = if path.is_empty() || &*frame.label == UNKNOWN { UNKNOWN } else { path };
        // Given `[unknown]` and a path, readers make a stand-in such as `[libc.so.7]` themselves.
        let is_stand_in = frame.is_placeholder && is_stand_in_for(&frame.label, path);
        let name = if is_stand_in { UNKNOWN } else { &frame.label };
        writeln!(text, "\t{address:16x} {name} ({path})").expect("writing to memory cannot fail");
    }
}

/// Whether `label` is the name of the file at `path` in brackets. Some, such as `[vdso]`, have their own.
fn is_stand_in_for(label: &str, path: &str) -> bool {
    let brackets = ['[', ']'];
    label.starts_with('[') && label.trim_matches(brackets) == base_name(path).trim_matches(brackets)
}
