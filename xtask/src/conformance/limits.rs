//! Inputs beyond the limits are refused within 1 GB of memory.

use super::Suite;
use crate::shell::{Run, command};
use anyhow::{Result, ensure};
use pmclog::{
    Allocate, ByteOrder, CallChain, CounterId, ExecAddress, Generation, Initialize, Layout, Part, Record,
    Stamp, WordSize, Writer,
};
use std::io::Write;
use std::path::Path;
use sysprof_capture::{Body, Frame, Header};

/// How to make an input, the command with `$1` for it, and words that the refusal must have.
type Excess = (fn() -> Result<Vec<u8>>, &'static str, &'static str);

const FLAME: &str = "flame $1";
const NO_MEMORY: &str = "not enough memory";

#[rustfmt::skip]
const EXCESSES: &[Excess] = &[
    (|| Ok(format!("{}a 1\n", "f;".repeat(1_000_000)).into()), FLAME, "16384 frames in a stack"),
    (|| Ok(format!("a;{} 1\n", "f".repeat(1 << 20)).into()), FLAME, "65536 bytes in a name"),
    (|| Ok(format!("a;b 1\n{}", "f".repeat(20 << 20)).into()), FLAME, "16777216 bytes in a line"),
    (|| lines(3_100_000, |n| format!("a;{n} 1")), FLAME, "3000000 distinct function names"),
    (|| lines(5000, |n| format!("a;{n:060000} 1")), FLAME, "268435456 bytes of names"),
    (|| Ok(b"a;b 1\n".repeat(8_100_000)), FLAME, "80000000 frames and lines"),
    (|| lines(2, |_| format!("a;b {}", 1u64 << 61)), FLAME, "4611686018427387903 samples of one event"),
    (|| lines(1, |_| format!("a;b {}", 1u64 << 61)), "flame --merge $1 $1.2", "4611686018427387903 samples or events"),
    (|| lines(2000, |n| format!("{}a 1", format!("{:0500};", 0).repeat(n % 1200))), FLAME, "268435456 bytes of stacks to draw"),
    (|| Ok((0..3_100_000u32).flat_map(u32::to_le_bytes).collect()), "flame --from raw-pc --word-size 4 $1", "3000000 distinct raw addresses"),
    (|| Ok([0x40_1000u32, 0x7000_0000].map(u32::to_le_bytes).concat()), "convert --to gprof --from raw-pc --word-size 4 --image wide $1", "268435456 bytes in a gprof histogram"),
    (bomb, FLAME, "256 MiB plus 200 times"),
    (|| repeated(Record::UserData(1), 10_500_000), FLAME, "10000000 records other than samples"),
    (|| repeated(Record::Initialize(Initialize::new(Generation::B10)), 20_000), FLAME, "10000 recordings"),
    (|| log(2_100_000, |n, _| Record::Fork { parent: 1, child: n + 2 }), FLAME, "2000000 process lifetimes"),
    (|| repeated(Record::Exec { counter: CounterId::NONE, pid: 1, address: BASES, path: b"/a" }, 2_100_000), FLAME, "2000000 process lifetimes"),
    (|| log(2_100_000, |n, _| sample(0, n)), FLAME, "2000000 threads"),
    (|| log(210_000, file_map), FLAME, "200000 mapped files"),
    (|| log(2_500_000, |n, _| scattered_map(n)), FLAME, "32000000 steps in the history of mappings"),
    (|| repeated(Record::UserData(1), 2_100_000), FLAME, "2000000 marks"),
    (|| log(5000, |n, _| allocation(n, n)), FLAME, "4096 events"),
    (|| log(110_000, |n, _| allocation(n, 0)), FLAME, "100000 counters"),
    (|| Ok(late_sample()?.repeat(3)), FLAME, "2305843009213693951 nanoseconds in recordings"),
    (late_sample, "report --timeline --step 1ms $1", "4000000 cells in a timeline"),
    (many_events_and_threads, "report --all-events --by pid $1", "8000000 rows times events"),
    (large_group, "log2sysprof $1", "64 events read with one sample"),
    (many_pages, "report --memory $1", "500000 rows in a memory report"),
    (|| repeated(sample(0, 1), 10_500_000), "convert --to firefox $1", "10000000 samples in a Firefox profile"),
    (|| capture((0..210_000).map(|n| (format!("/{n}"), Vec::new()))), FLAME, "200000 embedded files"),
    (|| capture([("__symbols__.gz".into(), gzipped(&[0; 1 << 20])?.repeat(4000))]), FLAME, "268435456 bytes in an embedded file"),
    (|| capture([("__symbols__".into(), vec![0; 769 << 20])]), FLAME, "805306368 bytes in an embedded file"),
    // Recordings that are each within a limit, joined in one file.
    (|| Ok(log(190_000, file_map)?.repeat(8)), FLAME, "200000 mapped files"),
    (|| Ok(log(1_900_000, |n, _| Record::Fork { parent: 1, child: n + 2 })?.repeat(4)), FLAME, "2000000 process lifetimes"),
    (|| Ok(log(1_900_000, |n, _| sample(0, n))?.repeat(8)), FLAME, "2000000 threads"),
    (|| Ok(log(1_500_000, |n, _| scattered_map(n))?.repeat(3)), FLAME, "32000000 steps in the history of mappings"),
    (|| Ok(repeated(Record::UserData(1), 1_900_000)?.repeat(5)), FLAME, "2000000 marks"),
    // Far past one limit and close to another.
    (|| log(9_900_000, |n, _| scattered_map(n)), FLAME, NO_MEMORY),
    (|| log(9_900_000, |n, _| Record::Fork { parent: 1, child: n + 2 }), FLAME, NO_MEMORY),
    (|| repeated(Record::Exec { counter: CounterId::NONE, pid: 1, address: BASES, path: b"/a" }, 9_900_000), FLAME, NO_MEMORY),
];
const BASES: ExecAddress = ExecAddress::Bases { interpreter: 0, program: 0 };

fn scattered_map(number: i32) -> Record<'static> {
    Record::MapIn { pid: 1, start: (number as u64) << 28, page_shift: 0, path: b"/a" }
}

fn file_map(number: i32, path: &[u8]) -> Record<'_> {
    Record::MapIn { pid: 1, start: (number as u64) << 12, page_shift: 0, path }
}

fn sample(counter: i32, pid: i32) -> Record<'static> {
    Record::CallChain(CallChain::new(CounterId(counter as u32), pid, &[1]))
}

fn allocation(counter: i32, event: i32) -> Record<'static> {
    let (counter, event) = (CounterId(counter as u32), event as u32);
    Record::Allocate(Allocate { counter, event, flags: 0, rate: 1, name: Some(b"E") })
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> Result<Vec<u8>> {
    Ok((0..count).map(|number| line(number) + "\n").collect::<String>().into())
}

fn opened() -> Result<Writer<Vec<u8>>> {
    let mut writer =
        Writer::new(Vec::new(), Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight));
    writer.write(Stamp::Ticks(0), &Record::Initialize(Initialize::new(Generation::B10)))?;
    Ok(writer)
}

/// `record` gets each number, and a path made of it.
fn log(count: i32, record: impl Fn(i32, &[u8]) -> Record<'_>) -> Result<Vec<u8>> {
    let mut writer = opened()?;
    (0..count).try_for_each(|number| {
        writer.write(Stamp::Ticks(number as u64), &record(number, format!("/{number}").as_bytes()))
    })?;
    Ok(writer.into_inner())
}

fn repeated(record: Record<'static>, count: usize) -> Result<Vec<u8>> {
    let (opening, one) = (log(0, |_, _| record)?, log(1, |_, _| record)?);
    Ok([&opening[..], &one[opening.len()..].repeat(count)].concat())
}

fn gzipped(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(bytes)?;
    Ok(gzip.finish()?)
}

fn bomb() -> Result<Vec<u8>> {
    Ok([gzipped(&repeated(Record::CloseLog, 1)?)?, gzipped(&[0; 1 << 20])?.repeat(10_000)].concat())
}

fn late_sample() -> Result<Vec<u8>> {
    let mut writer = opened()?;
    writer.write(Stamp::Ticks(1 << 62), &sample(0, 1))?;
    Ok(writer.into_inner())
}

fn many_events_and_threads() -> Result<Vec<u8>> {
    log(8000, |n, _| if n < 4000 { allocation(n, n) } else { sample(n - 4000, n) })
}

/// A perf pipe whose samples each have a deep stack and thousands of running totals.
fn large_group() -> Result<Vec<u8>> {
    let record = |kind: u64, body: Vec<u64>| [vec![kind | (8 * body.len() as u64 + 8) << 48], body].concat();
    let (time_read_and_chain, grouped_with_ids) = (0b11_0100, 0b1100);
    let mut words = vec![u64::from_le_bytes(*b"PERFILE2"), 16];
    words.extend(record(64, vec![64 << 32, 0, 1, time_read_and_chain, grouped_with_ids, 0, 0, 0, 1]));
    for time in 0..100 {
        let readings = (0..2000).flat_map(|number| [2000 * time + number + 1, 1]);
        words.extend(record(
            9,
            [time, 2000].into_iter().chain(readings).chain([4000]).chain(1..=4000).collect(),
        ));
    }
    Ok(words.into_iter().flat_map(u64::to_le_bytes).collect())
}

/// IBS loads, each from a page of its own.
fn many_pages() -> Result<Vec<u8>> {
    let mut writer = opened()?;
    for page in 0..1_100_000 {
        let words = [0, 0, 0, 0, 1 | 1 << 17, page << 12, 0, 0];
        let part = Part { kind: Part::IBS_OP, words: words[..].into() };
        writer.write_multipart(Stamp::Ticks(page), &CallChain::new(CounterId(0), 1, &[1]), &[part])?;
    }
    Ok(writer.into_inner())
}

fn capture(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Vec<u8>> {
    let mut writer = sysprof_capture::Writer::new(Vec::new(), &Header::new("", 0, 0))?;
    writer.write(&Frame::new(0, 0, 1, Body::Sample { tid: 1, addresses: [1][..].into() }))?;
    files.into_iter().try_for_each(|(path, contents)| writer.write_file(0, path.as_bytes(), &contents))?;
    Ok(writer.finish()?)
}

/// A program whose two functions lie far apart.
fn build_wide_program(folder: &Path) -> Result<()> {
    std::fs::write(
        folder.join("wide.c"),
        "void _start(void) {} __attribute__((section(\"far\"))) void last(void) {}",
    )?;
    let places = "-Wl,-Ttext=0x401000,--section-start=far=0x70000000";
    command!("cc", "-nostdlib", "-static", places, "wide.c", "-o", "wide").current_dir(folder).show()
}

pub fn refusals(suite: &Suite) -> Result<String> {
    let (folder, mut shown, mut faults) = (suite.scratch("limits"), String::new(), Vec::new());
    std::fs::create_dir(&folder)?;
    build_wide_program(&folder)?;
    for (make, arguments, message) in EXCESSES {
        let input = make()?;
        std::fs::write(folder.join("input"), &input)?;
        if arguments.contains("$1.2") {
            std::fs::write(folder.join("input.2"), input)?;
        }
        let script = format!("ulimit -d 976562 && exec \"$0\" {arguments} -q -j 2 -o /dev/null");
        let start = std::time::Instant::now();
        let ran = command!("sh", "-c", script, suite.binary, "input").current_dir(&folder).output()?;
        let (seconds, said) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&ran.stderr));
        let is_refused = ran.status.code() == Some(1) && said.contains(&format!(" {message}"));
        faults.extend((!is_refused).then(|| format!("{message}: {}: {said}", ran.status)));
        shown += &format!("\n      {seconds:4.1} s  {}", said.trim_end());
    }
    ensure!(faults.is_empty(), "{}", faults.concat());
    Ok(format!("{} inputs are refused under ulimit -d of 1 GB{shown}", EXCESSES.len()))
}
