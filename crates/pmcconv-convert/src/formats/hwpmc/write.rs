//! An hwpmc log again, with only the samples that were kept, in time order and with CLOSELOG last.
//! Then pmcstat, which replays a log as it lies and stops at CLOSELOG, sees them all.

use crate::InputFormat;
use crate::formats::export::{Job, Sink};
use crate::formats::hwpmc::read::{clock, notes::ScanResult, scan::scan};
use crate::formats::record_filter::RecordFilter;
use crate::input::store::Store;
use pmcconv_model::{Account, Error, TimeOrder};
use pmclog::{Record, Records, Writer};
use std::io::{BufWriter, Write};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let Some((_, store)) = job.imported.origin.as_ref().filter(|(format, _)| *format == InputFormat::PMCLOG)
    else {
        return Err(Error::Unavailable(
            "a pmclog can only be made from one hwpmc log, whose records it copies".into(),
        ));
    };
    let (kept, mut account) = RecordFilter::find(job.imported, job.view)?;
    // Records are copied as they are, so names play no part unless they chose the samples.
    if job.view.filter.focus.is_empty() && job.view.filter.ignore.is_empty() {
        account.diagnostics.retain(|diagnostic| !diagnostic.is_about_missing_files());
    }
    let (recordings, mut sink) =
        (scan(store, job.imported.options.word_size)?.recordings, BufWriter::new(sink));
    for (index, recording) in recordings.iter().enumerate() {
        write_recording(store, recording, &kept, index + 1 == recordings.len(), &mut sink)?;
    }
    sink.flush()?;
    Ok(account)
}

fn write_recording(
    store: &Store,
    notes: &ScanResult,
    kept: &RecordFilter,
    is_last: bool,
    sink: &mut impl Write,
) -> Result<(), Error> {
    let Some((layout, checkpoint)) = notes.layout else {
        return Ok(());
    };
    // The block with INITIALIZE comes first, whatever the times say.
    let mut blocks = notes.blocks.0.clone();
    blocks.iter_mut().take(1).for_each(|first| first.earliest = i64::MIN);
    blocks.sort_by_key(|block| block.earliest);
    let (mut order, mut buffer, mut last_stamp) = (TimeOrder::default(), Vec::new(), None);
    for (index, block) in blocks.iter().enumerate() {
        let records =
            Records::resume(store.read(block.offset, block.len, &mut buffer)?, checkpoint, block.offset);
        let (mut run, mut samples) = (Vec::new(), 0);
        for entry in records.flatten() {
            let moment = match entry.record() {
                Record::Initialize(_) => i64::MIN,
                // pmcstat gives up at a type that it does not know.
                Record::CloseLog | Record::Unknown { .. } => continue,
                Record::CallChain(_) | Record::PcSample { .. } => {
                    samples += 1;
                    if !kept.contains(entry.offset) {
                        continue;
                    }
                    clock::moment(&entry)
                }
                _ => clock::moment(&entry),
            };
            run.push((moment, (entry.stamp(), entry.bytes.to_vec())));
        }
        block.confirm(samples)?;
        order.add(run);
        while let Some((_, (stamp, bytes))) =
            order.pop_until(blocks.get(index + 1).map_or(i64::MAX, |next| next.earliest))
        {
            sink.write_all(&bytes)?;
            last_stamp = Some(stamp);
        }
    }
    if let Some(stamp) = last_stamp.filter(|_| is_last) {
        Writer::new(sink, layout).write(stamp, &Record::CloseLog)?;
    }
    Ok(())
}
