//! Parsers for the values of flags.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pmcconv_convert::{ByteOrder, InputFormat, OutputFormat, WordSize, parse_cpu_list, report::By};
use pmcconv_model::Cpu;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::num::NonZeroU64;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

type Parsed<T> = Result<T, String>;

/// One of `all`, by its name.
fn choice<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(name))
        .try_map(move |text| all.iter().copied().find(|value| name(value) == text).ok_or("no such value"))
}

pub fn input_format() -> impl TypedValueParser<Value = InputFormat> {
    choice(InputFormat::ALL, InputFormat::name)
}

pub fn output_format() -> impl TypedValueParser<Value = OutputFormat> {
    choice(OutputFormat::ALL, OutputFormat::name)
}

pub fn by() -> impl TypedValueParser<Value = By> {
    choice(By::ALL, |by| by.name())
}

pub fn byte_order() -> impl TypedValueParser<Value = ByteOrder> {
    choice(
        &[ByteOrder::Little, ByteOrder::Big],
        |&order| if order == ByteOrder::Big { "big" } else { "little" },
    )
}

pub fn word_size(text: &str) -> Parsed<WordSize> {
    match text {
        "4" | "32" => Ok(WordSize::Four),
        "8" | "64" => Ok(WordSize::Eight),
        _ => Err("give 4 or 8 (bytes), or 32 or 64 (bits)".into()),
    }
}

/// Decimal, or hexadecimal after `0x`.
pub fn number(text: &str) -> Parsed<u64> {
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let parsed = hexadecimal.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("'{text}' is no whole number, such as 4096 or 0x1000"))
}

pub fn frequency(text: &str) -> Parsed<NonZeroU64> {
    let hz = text.parse::<f64>().ok().filter(|hz| (1.0..1e18).contains(hz));
    hz.and_then(|hz| NonZeroU64::new(hz.round() as u64))
        .ok_or("give ticks a second, such as 62500000 or 62.5e6".into())
}

/// In nanoseconds. A bare number is seconds.
fn time(text: &str) -> Parsed<i64> {
    let digits = text.trim_end_matches(|c: char| c.is_alphabetic());
    let units = [
        ("", 1e9),
        ("s", 1e9),
        ("ms", 1e6),
        ("us", 1e3),
        ("µs", 1e3),
        ("ns", 1.0),
        ("m", 6e10),
        ("h", 3.6e12),
    ];
    let scale = units.iter().find(|(unit, _)| *unit == &text[digits.len()..]).map(|&(_, scale)| scale);
    let value = digits
        .parse::<f64>()
        .ok()
        .zip(scale)
        .map(|(number, scale)| number * scale)
        .filter(|value| value.is_finite());
    value.map(|value| value.round() as i64).ok_or(format!("'{text}' is no time, such as 2.5s or 300ms"))
}

pub fn step(text: &str) -> Parsed<NonZeroU64> {
    u64::try_from(time(text)?).ok().and_then(NonZeroU64::new).ok_or("a step must be above zero".into())
}

fn range<T: Ord + Copy>(text: &str, all: Range<T>, bound: fn(&str) -> Parsed<T>) -> Parsed<Range<T>> {
    let (start, end) = text.split_once("..").ok_or("give BEGIN..END; either may be left out")?;
    let or = |text: &str, open| if text.is_empty() { Ok(open) } else { bound(text) };
    Some(or(start, all.start)?..or(end, all.end)?)
        .filter(|range| !range.is_empty())
        .ok_or("the end must be above the beginning".into())
}

pub fn time_range(text: &str) -> Parsed<Range<i64>> {
    range(text, i64::MIN..i64::MAX, time)
}

pub fn address_range(text: &str) -> Parsed<Range<u64>> {
    range(text, 0..u64::MAX, number)
}

pub fn cpus(text: &str) -> Parsed<BTreeSet<Cpu>> {
    parse_cpu_list(text).ok_or(format!("'{text}' is no list of CPUs, such as 0-3,8"))
}

pub fn nodes(text: &str) -> Parsed<BTreeMap<Cpu, u32>> {
    let mut nodes = BTreeMap::new();
    for (node, list) in (0..).zip(text.split(':')) {
        if let Some(Cpu(cpu)) = cpus(list)?.into_iter().find(|&cpu| nodes.insert(cpu, node).is_some()) {
            return Err(format!("CPU {cpu} is in two nodes"));
        }
    }
    Ok(nodes)
}

pub fn event_name(text: &str) -> Parsed<(u64, String)> {
    let (id, name) = text.split_once('=').filter(|(_, name)| !name.is_empty()).ok_or("give ID=NAME")?;
    Ok((number(id)?, name.into()))
}

pub fn percentage(text: &str) -> Parsed<f64> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|share| (0.0..=100.0).contains(share))
        .ok_or("give 0 to 100".into())
}

/// `FILE[@ADDRESS]`. An `@` that no number follows is part of the name.
pub fn image(text: OsString) -> (PathBuf, Option<u64>) {
    let bytes = text.as_bytes();
    let split = bytes.iter().rposition(|&byte| byte == b'@').and_then(|at| {
        Some((
            OsStr::from_bytes(&bytes[..at]).into(),
            Some(number(std::str::from_utf8(&bytes[at + 1..]).ok()?).ok()?),
        ))
    });
    split.unwrap_or_else(|| (text.into(), None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_take_units_and_open_ends() {
        assert_eq!(time_range("2s..2500ms"), Ok(2_000_000_000..2_500_000_000));
        assert_eq!(time_range("1.5.."), Ok(1_500_000_000..i64::MAX));
        assert_eq!(address_range("..0x20"), Ok(0..32));
        assert!(["5s..2s", "2s", "1x..2", "nan..1"].iter().all(|text| time_range(text).is_err()));
    }
}
