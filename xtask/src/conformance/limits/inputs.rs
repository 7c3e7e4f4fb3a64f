//! Builders of very large logs, captures and perf.data files.

use anyhow::Result;
use pmclog::{
    Allocate, ByteOrder, CallChain, CounterId, ExecAddress, Generation, Initialize, Layout, Part, Record,
    Stamp, WordSize, Writer,
};
use std::io::Write;
use sysprof_capture::{Body, Frame, Header};

const PAGE_SIZE: u64 = 4096;
const MIB: usize = 1 << 20;

pub const EXEC: Record = Record::Exec {
    counter: CounterId::NONE,
    pid: 1,
    address: ExecAddress::Bases { interpreter: 0, program: 0 },
    path: b"/a",
};

pub fn fork(number: i32) -> Record<'static> {
    Record::Fork { parent: 1, child: number + 2 }
}

/// A mapping that lies too far from the others to replace one.
pub fn scattered_map(number: i32) -> Record<'static> {
    Record::MapIn { pid: 1, start: number as u64 * 256 * MIB as u64, page_shift: 0, path: b"/a" }
}

pub fn file_map(number: i32, path: &[u8]) -> Record<'_> {
    Record::MapIn { pid: 1, start: number as u64 * PAGE_SIZE, page_shift: 0, path }
}

pub fn sample(counter: i32, pid: i32) -> Record<'static> {
    Record::CallChain(CallChain::new(CounterId(counter as u32), pid, &[1]))
}

pub fn allocation(counter: i32, event: i32) -> Record<'static> {
    let counter = CounterId(counter as u32);
    Record::Allocate(Allocate { counter, event: event as u32, flags: 0, rate: 1, name: Some(b"E") })
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> Result<Vec<u8>> {
    Ok((0..count).map(|number| line(number) + "\n").collect::<String>().into())
}

fn start_log() -> Result<Writer<Vec<u8>>> {
    let layout = Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight);
    let mut writer = Writer::new(Vec::new(), layout);
    writer.write(Stamp::Ticks(0), &Record::Initialize(Initialize::new(Generation::B10)))?;
    Ok(writer)
}

/// A log of `count` records. `record` is given each number, and a path that is made of the number.
pub fn log(count: i32, record: impl Fn(i32, &[u8]) -> Record<'_>) -> Result<Vec<u8>> {
    let mut writer = start_log()?;
    for number in 0..count {
        let path = format!("/{number}");
        writer.write(Stamp::Ticks(number as u64), &record(number, path.as_bytes()))?;
    }
    Ok(writer.into_inner())
}

/// A log of one record many times over, which is quicker to copy than to encode.
pub fn repeated(record: Record<'static>, count: usize) -> Result<Vec<u8>> {
    let mut opening = start_log()?.into_inner();
    let encoded = log(1, |_, _| record)?.split_off(opening.len());
    opening.extend(encoded.repeat(count));
    Ok(opening)
}

pub fn gzipped(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(bytes)?;
    Ok(gzip.finish()?)
}

/// A small gzip file that holds a log and then 10 GB of zeros.
pub fn bomb() -> Result<Vec<u8>> {
    let log = gzipped(&repeated(Record::CloseLog, 1)?)?;
    let zeros = gzipped(&vec![0; MIB])?.repeat(10_000);
    Ok([log, zeros].concat())
}

/// A log that goes on for decades. Its samples are evenly spread, since a lone late one is taken for damage.
pub fn decades() -> Result<Vec<u8>> {
    const SAMPLES: u64 = 1000;
    const LAST_TICK: u64 = 1 << 62;
    let mut writer = start_log()?;
    for number in 0..=SAMPLES {
        writer.write(Stamp::Ticks(LAST_TICK / SAMPLES * number), &sample(0, 1))?;
    }
    Ok(writer.into_inner())
}

/// A log of thousands of events, each of which has one sample in a process of its own.
pub fn many_events_and_threads() -> Result<Vec<u8>> {
    const EVENTS: i32 = 4000;
    log(2 * EVENTS, |n, _| if n < EVENTS { allocation(n, n) } else { sample(n - EVENTS, n) })
}

/// A perf record is a word with its type and size, and then its body.
fn perf_record(kind: u64, body: &[u64]) -> Vec<u64> {
    const SIZE_SHIFT: u32 = 48;
    let size = (size_of::<u64>() + size_of_val(body)) as u64;
    [&[kind | size << SIZE_SHIFT], body].concat()
}

/// A perf pipe whose samples each have a deep stack and thousands of running totals.
pub fn large_group() -> Result<Vec<u8>> {
    const PIPE_HEADER_SIZE: u64 = 16;
    const RECORD_SAMPLE: u64 = 9;
    const RECORD_HEADER_ATTR: u64 = 64;
    const TYPE_AND_SIZE: u64 = 64 << 32;
    const SAMPLE_TIME_READ_CALLCHAIN: u64 = 0b11_0100;
    const FORMAT_ID_GROUP: u64 = 0b1100;
    const EVENT_ID: u64 = 1;
    const GROUP_SIZE: u64 = 2000;
    const DEPTH: u64 = 4000;

    let mut words = vec![u64::from_le_bytes(*b"PERFILE2"), PIPE_HEADER_SIZE];
    let attribute = [TYPE_AND_SIZE, 0, 1, SAMPLE_TIME_READ_CALLCHAIN, FORMAT_ID_GROUP, 0, 0, 0, EVENT_ID];
    words.extend(perf_record(RECORD_HEADER_ATTR, &attribute));
    for time in 0..100 {
        let mut sample = vec![time, GROUP_SIZE];
        sample.extend((1..=GROUP_SIZE).flat_map(|member| [GROUP_SIZE * time + member, EVENT_ID]));
        sample.push(DEPTH);
        sample.extend(1..=DEPTH);
        words.extend(perf_record(RECORD_SAMPLE, &sample));
    }
    Ok(words.into_iter().flat_map(u64::to_le_bytes).collect())
}

/// A log of IBS loads, each from a page of its own.
pub fn many_pages() -> Result<Vec<u8>> {
    const LOAD_WITH_VALID_ADDRESS: u64 = 1 | 1 << 17;
    let mut writer = start_log()?;
    for page in 0..1_100_000 {
        let words = [0, 0, 0, 0, LOAD_WITH_VALID_ADDRESS, page * PAGE_SIZE, 0, 0];
        let part = Part { kind: Part::IBS_OP, words: words[..].into() };
        writer.write_multipart(Stamp::Ticks(page), &CallChain::new(CounterId(0), 1, &[1]), &[part])?;
    }
    Ok(writer.into_inner())
}

pub struct EmbeddedFile {
    path: String,
    contents: Vec<u8>,
}

pub fn embedded(path: &str, contents: Vec<u8>) -> EmbeddedFile {
    EmbeddedFile { path: path.into(), contents }
}

/// A capture with one sample and the given files.
pub fn capture(files: impl IntoIterator<Item = EmbeddedFile>) -> Result<Vec<u8>> {
    let mut writer = sysprof_capture::Writer::new(Vec::new(), &Header::new("", 0, 0))?;
    writer.write(&Frame::new(0, 0, 1, Body::Sample { tid: 1, addresses: [1][..].into() }))?;
    for file in files {
        writer.write_file(0, file.path.as_bytes(), &file.contents)?;
    }
    Ok(writer.finish()?)
}
