//! Values spelt as a command line gives them, so that a user can paste them back.

use pmcconv_convert::ByteOrder;
use pmcconv_model::Cpu;
use std::collections::BTreeSet;
use std::ops::Range;

const NANOSECONDS_IN_SECOND: f64 = 1e9;

/// Returns a list such as `701,702`.
pub fn list<T: ToString>(values: &[T]) -> String {
    values.iter().map(T::to_string).collect::<Vec<_>>().join(",")
}

/// Returns a list such as `0-3,8`.
pub fn cpus(cpus: &BTreeSet<Cpu>) -> String {
    let numbers: Vec<_> = cpus.iter().map(|cpu| cpu.0).collect();
    let runs = numbers.chunk_by(|before, after| after - before == 1).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => list(single),
    });
    list(&runs.collect::<Vec<_>>())
}

pub fn time_range(range: &Range<i64>) -> String {
    let end = |nanoseconds: i64| match nanoseconds {
        i64::MIN | i64::MAX => String::new(),
        _ => format!("{}s", nanoseconds as f64 / NANOSECONDS_IN_SECOND),
    };
    format!("{}..{}", end(range.start), end(range.end))
}

pub fn address_range(range: &Range<u64>) -> String {
    match range.end {
        u64::MAX => format!("{:#x}..", range.start),
        end => format!("{:#x}..{end:#x}", range.start),
    }
}

pub fn byte_order(order: ByteOrder) -> &'static str {
    match order {
        ByteOrder::Little => "little",
        ByteOrder::Big => "big",
    }
}
