//! The table of inputs that each go past a limit.

use super::inputs::*;
use anyhow::Result;
use pmclog::{Generation, Initialize, Record};

pub struct Excess {
    pub make_input: fn() -> Result<Vec<u8>>,
    /// The binary's arguments, with `$1` for the input and `$1.2` for a copy of it.
    pub arguments: &'static str,
    /// The refusal must have these words.
    pub message: &'static str,
}

const fn excess(
    make_input: fn() -> Result<Vec<u8>>,
    arguments: &'static str,
    message: &'static str,
) -> Excess {
    Excess { make_input, arguments, message }
}

const FLAME: &str = "flame $1";
const NO_MEMORY: &str = "not enough memory";

#[rustfmt::skip]
pub const EXCESSES: &[Excess] = &[
    excess(|| Ok(format!("{}a 1\n", "f;".repeat(1_000_000)).into()), FLAME, "16384 frames in a stack"),
    excess(|| Ok(format!("a;{} 1\n", "f".repeat(1 << 20)).into()), FLAME, "65536 bytes in a name"),
    excess(|| Ok(format!("a;b 1\n{}", "f".repeat(20 << 20)).into()), FLAME, "16777216 bytes in a line"),
    excess(|| lines(3_100_000, |n| format!("a;{n} 1")), FLAME, "3000000 distinct function names"),
    excess(|| lines(5000, |n| format!("a;{n:060000} 1")), FLAME, "268435456 bytes of names"),
    excess(|| Ok(b"a;b 1\n".repeat(8_100_000)), FLAME, "80000000 frames and samples"),
    excess(|| lines(2, |_| format!("a;b {}", 1u64 << 61)), FLAME, "4611686018427387903 samples of one event"),
    excess(|| lines(1, |_| format!("a;b {}", 1u64 << 61)), "flame --merge $1 $1.2", "4611686018427387903 samples or events"),
    excess(|| lines(320, |n| format!("{n};{}a 1", "f;".repeat(16_000))), "flame --min-width 0 $1", "5000000 frames in a flame graph"),
    excess(|| Ok((0..3_100_000u32).flat_map(u32::to_le_bytes).collect()), "flame --from raw-pc --word-size 4 $1", "3000000 distinct raw addresses"),
    excess(|| Ok([0x40_1000u32, 0x7000_0000].map(u32::to_le_bytes).concat()), "convert --to gprof --from raw-pc --word-size 4 --image wide $1", "268435456 bytes in a gprof histogram"),
    excess(bomb, FLAME, "256 MiB plus 200 times"),
    excess(|| repeated(Record::UserData(1), 10_500_000), FLAME, "10000000 records other than samples"),
    excess(|| repeated(Record::Initialize(Initialize::new(Generation::B10)), 20_000), FLAME, "10000 recordings"),
    excess(|| log(2_100_000, |n, _| fork(n)), FLAME, "2000000 process lifetimes"),
    excess(|| repeated(EXEC, 2_100_000), FLAME, "2000000 process lifetimes"),
    excess(|| log(2_100_000, |n, _| sample(0, n)), FLAME, "2000000 threads"),
    excess(|| log(210_000, file_map), FLAME, "200000 mapped files"),
    excess(|| log(2_500_000, |n, _| scattered_map(n)), FLAME, "32000000 steps in the history of mappings"),
    excess(|| repeated(Record::UserData(1), 2_100_000), FLAME, "2000000 marks"),
    excess(|| log(5000, |n, _| allocation(n, n)), FLAME, "4096 events"),
    excess(|| log(110_000, |n, _| allocation(n, 0)), FLAME, "100000 counters"),
    excess(|| Ok(decades()?.repeat(3)), FLAME, "2305843009213693951 nanoseconds in recordings"),
    excess(decades, "report --timeline --step 1ms $1", "4000000 cells in a timeline"),
    excess(many_events_and_threads, "report --all-events --by pid $1", "8000000 rows times events"),
    excess(large_group, "log2sysprof $1", "64 events read with one sample"),
    excess(many_pages, "report --memory $1", "500000 rows in a memory report"),
    excess(|| repeated(sample(0, 1), 10_500_000), "convert --to firefox $1", "10000000 samples in a Firefox profile"),
    excess(|| capture((0..210_000).map(|n| embedded(&format!("/{n}"), Vec::new()))), FLAME, "200000 embedded files"),
    excess(|| capture([embedded("__symbols__.gz", gzipped(&[0; 1 << 20])?.repeat(4000))]), FLAME, "268435456 bytes in an embedded file"),
    excess(|| capture([embedded("__symbols__", vec![0; 769 << 20])]), FLAME, "805306368 bytes in an embedded file"),
    // Recordings that are each within a limit, joined in one file.
    excess(|| Ok(log(190_000, file_map)?.repeat(8)), FLAME, "200000 mapped files"),
    excess(|| Ok(log(1_900_000, |n, _| fork(n))?.repeat(4)), FLAME, "2000000 process lifetimes"),
    excess(|| Ok(log(1_900_000, |n, _| sample(0, n))?.repeat(8)), FLAME, "2000000 threads"),
    excess(|| Ok(log(1_500_000, |n, _| scattered_map(n))?.repeat(3)), FLAME, "32000000 steps in the history of mappings"),
    excess(|| Ok(repeated(Record::UserData(1), 1_900_000)?.repeat(5)), FLAME, "2000000 marks"),
    // Far past one limit and close to another.
    excess(|| log(9_900_000, |n, _| scattered_map(n)), FLAME, NO_MEMORY),
    excess(|| log(9_900_000, |n, _| fork(n)), FLAME, NO_MEMORY),
    excess(|| repeated(EXEC, 9_900_000), FLAME, NO_MEMORY),
];
