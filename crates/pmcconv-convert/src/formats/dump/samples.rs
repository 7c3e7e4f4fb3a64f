//! The samples of any profile, with their names.

use super::line::{DumpStyle, hex, write_line};
use crate::units::seconds;
use pmcconv_model::{Account, Detail, Error, NamedBatch, Profile, View, printable, stream};
use serde_json::{Value, json};
use std::io::Write;

pub(super) fn write(
    profile: &Profile,
    view: &View,
    style: DumpStyle,
    sink: &mut (impl Write + Send),
) -> Result<Account, Error> {
    let encode = |batch: NamedBatch<'_>| {
        let (frames, mut text) = (batch.frames(), Vec::new());
        batch.for_each(|named| {
            let (sample, holds) = (named.sample, profile.holds);
            let process = Some(profile.process_of(sample.thread)).filter(|_| holds.processes);
            let fields = json!({
                "type": "sample",
                "event": profile.events[sample.event.index()].name,
                "time": holds.times.then(|| seconds(sample.time)),
                "cpu": sample.cpu.map(|cpu| cpu.0),
                "pid": process.map(|process| process.pid),
                "tid": profile.threads[sample.thread.index()].tid,
                "process": process.map(|process| printable(process.label())),
                "count": sample.count,
                "period": Some(sample.period).filter(|&period| period > 0),
                "stack": named.stack.iter().map(|frame| &*frames[frame.index()].label).collect::<Value>(),
            });
            let access = named
                .access
                .map(|a| json!({ "address": a.address.map(hex), "latency": a.latency, "source": a.source }));
            // Writing to memory cannot fail.
            let _ = write_line(&mut text, style, [fields, access.unwrap_or_default()]);
        });
        text
    };
    Ok(stream(profile, view, Detail::Function, encode, |text, _| Ok(sink.write_all(&text)?))?.1)
}
