//! The dump of a format that has no records of its own: the samples of its profile, with their names.

use super::line::{DumpStyle, hex, write_line};
use crate::units::seconds;
use pmcconv_model::{
    Access, Account, Detail, Error, Frame, NamedBatch, NamedSample, Profile, View, printable, stream,
};
use serde_json::{Value, json};
use std::io::Write;
use std::num::NonZeroU64;

pub(super) fn write(
    profile: &Profile,
    view: &View,
    style: DumpStyle,
    sink: &mut (impl Write + Send),
) -> Result<Account, Error> {
    let encode = |batch: NamedBatch<'_>| {
        let frames = batch.frames();
        let mut text = Vec::new();
        batch.for_each(|named| {
            let access = named.access.map(access_fields).unwrap_or_default();
            // Writing to memory cannot fail.
            let _ = write_line(&mut text, style, [sample_fields(profile, &named, frames), access]);
        });
        text
    };
    let (_, account) = stream(profile, view, Detail::Function, encode, |text, _| Ok(sink.write_all(&text)?))?;
    Ok(account)
}

/// What the input does not hold is null.
fn sample_fields(profile: &Profile, named: &NamedSample<'_>, frames: &[Frame]) -> Value {
    let sample = named.sample;
    let process = profile.holds.processes.then(|| profile.process_of(sample.thread));
    json!({
        "type": "sample",
        "event": profile.events[sample.event.index()].name,
        "time": profile.holds.times.then(|| seconds(sample.time)),
        "cpu": sample.cpu.map(|cpu| cpu.0),
        "pid": process.map(|process| process.pid),
        "tid": profile.threads[sample.thread.index()].tid,
        "process": process.map(|process| printable(process.label())),
        "count": sample.count,
        "period": NonZeroU64::new(sample.period),
        "stack": named.stack.iter().map(|frame| &*frames[frame.index()].label).collect::<Value>(),
    })
}

fn access_fields(access: &Access) -> Value {
    json!({ "address": access.address.map(hex), "latency": access.latency, "source": access.source })
}
