//! Inputs beyond the limits are refused within 1 GB of memory.

use super::Suite;
use crate::shell::command;
use anyhow::{Result, ensure};
use pmclog::{
    ByteOrder, CallChain, CounterId, ExecAddress, Generation, Initialize, Layout, Record, Stamp, WordSize,
    Writer,
};
use std::io::Write;
use sysprof_capture::{Body, Frame, Header};

/// An input, and the start of what the refusal must say.
type Excess = (fn() -> Result<Vec<u8>>, &'static str);

const EXCESSES: &[Excess] = &[
    (|| Ok(format!("{}a 1\n", "f;".repeat(1_000_000)).into()), "16384 frames in a stack"),
    (|| Ok(format!("a;{} 1\n", "f".repeat(1 << 20)).into()), "65536 bytes in a name"),
    (|| Ok(format!("a;b 1\n{}", "f".repeat(20 << 20)).into()), "16777216 bytes in a line"),
    (
        || Ok((0..3_100_000).flat_map(|n| format!("a;{n} 1\n").into_bytes()).collect()),
        "3000000 distinct function names",
    ),
    (|| Ok(b"a;b 1\n".repeat(8_100_000)), "80000000 frames and lines"),
    (bomb, "256 MiB plus 200 times"),
    (|| repeated(Record::UserData(1), 10_500_000), "10000000 records other than samples"),
    (|| repeated(Record::Initialize(Initialize::new(Generation::B10)), 20_000), "10000 recordings"),
    (|| log(2_100_000, |n, _| Record::Fork { parent: 1, child: n + 2 }), "2000000 process lifetimes"),
    (|| log(2_100_000, |n, _| Record::CallChain(CallChain::new(CounterId(0), n, &[1]))), "2000000 threads"),
    (
        || log(210_000, |n, path| Record::MapIn { pid: 1, start: (n as u64) << 12, page_shift: 0, path }),
        "200000 mapped files",
    ),
    (|| log(2_500_000, |n, _| scattered_map(n)), "32000000 steps in the history of mappings"),
    (
        || {
            repeated(
                Record::Exec { counter: CounterId::NONE, pid: 1, address: BASES, path: b"/a" },
                2_100_000,
            )
        },
        "2000000 process lifetimes",
    ),
    (|| repeated(Record::UserData(1), 2_100_000), "2000000 marks"),
    (embedded_bomb, "268435456 bytes in an embedded file"),
];
const BASES: ExecAddress = ExecAddress::Bases { interpreter: 0, program: 0 };

fn scattered_map(number: i32) -> Record<'static> {
    Record::MapIn { pid: 1, start: (number as u64) << 28, page_shift: 0, path: b"/a" }
}

/// `record` gets each number, and a path made of it.
fn log(count: i32, record: impl Fn(i32, &[u8]) -> Record<'_>) -> Result<Vec<u8>> {
    let mut writer =
        Writer::new(Vec::new(), Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight));
    writer.write(Stamp::Ticks(0), &Record::Initialize(Initialize::new(Generation::B10)))?;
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

fn embedded_bomb() -> Result<Vec<u8>> {
    let mut writer = sysprof_capture::Writer::new(Vec::new(), &Header::new("", 0, 0))?;
    writer.write(&Frame::new(0, 0, 1, Body::Sample { tid: 1, addresses: [1][..].into() }))?;
    writer.write_file(0, b"__symbols__.gz", &gzipped(&[0; 1 << 20])?.repeat(4000))?;
    Ok(writer.finish()?)
}

pub fn refusals(suite: &Suite) -> Result<String> {
    let (input, mut slowest) = (suite.scratch("excess"), 0.0f64);
    for (make, message) in EXCESSES {
        std::fs::write(&input, make()?)?;
        let start = std::time::Instant::now();
        let ran = command!(
            "sh",
            "-c",
            "ulimit -d 976562 && exec \"$0\" flame \"$1\" -j 2 -o /dev/null",
            suite.binary,
            input
        )
        .output()?;
        slowest = slowest.max(start.elapsed().as_secs_f64());
        let said = String::from_utf8_lossy(&ran.stderr);
        ensure!(
            ran.status.code() == Some(1) && said.contains(&format!("more than {message}")),
            "{message}: {}: {said}",
            ran.status
        );
    }
    Ok(format!(
        "{} inputs are refused by name under ulimit -d of 1 GB, the slowest in {slowest:.1} s",
        EXCESSES.len()
    ))
}
