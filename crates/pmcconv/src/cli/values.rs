//! Parsers for the values of flags.

use crate::arguments::spelling;
use crate::events::parse_number;
use bytesize::ByteSize;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use pmcconv_convert::{Bucket, ByteOrder, InputFormat, OutputFormat, WordSize, parse_cpu_list, report::By};
use pmcconv_model::Cpu;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::num::NonZeroU64;
use std::ops::{Range, RangeInclusive};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;

type Parsed<T> = Result<T, String>;

/// Parses one of `all` by its name.
fn choice<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(name))
        .try_map(move |text| all.iter().copied().find(|value| name(value) == text).ok_or("no such value"))
}

pub fn input_format() -> impl TypedValueParser<Value = InputFormat> {
    let value = |format: &InputFormat| match *format {
        // Users know a flame graph by its extension too.
        InputFormat::FLAME => PossibleValue::new(format.name()).alias("svg"),
        _ => PossibleValue::new(format.name()),
    };
    PossibleValuesParser::new(InputFormat::ALL.iter().map(value)).try_map(move |text| {
        InputFormat::ALL
            .iter()
            .copied()
            .find(|format| value(format).matches(&text, false))
            .ok_or("no such value")
    })
}

pub fn output_format() -> impl TypedValueParser<Value = OutputFormat> {
    choice(OutputFormat::ALL, OutputFormat::name)
}

pub fn by() -> impl TypedValueParser<Value = By> {
    choice(By::ALL, |by| by.name())
}

pub fn byte_order() -> impl TypedValueParser<Value = ByteOrder> {
    choice(&[ByteOrder::Little, ByteOrder::Big], |&order| spelling::byte_order(order))
}

pub fn word_size(text: &str) -> Parsed<WordSize> {
    match text {
        "4" | "32" => Ok(WordSize::Four),
        "8" | "64" => Ok(WordSize::Eight),
        _ => Err("give 4 or 8 (bytes), or 32 or 64 (bits)".into()),
    }
}

fn number(text: &str) -> Parsed<u64> {
    parse_number(text).map_err(|_| format!("'{text}' is no whole number, such as 4096 or 0x1000"))
}

/// Parses a count or an id, which may be zero.
pub fn whole<T: FromStr>(text: &str) -> Parsed<T> {
    text.parse().map_err(|_| refusal_of_whole(text, "give a whole number, such as 20"))
}

/// Parses one of the `NonZero` types.
pub fn above_zero<T: FromStr>(text: &str) -> Parsed<T> {
    text.parse().map_err(|_| refusal_of_whole(text, "give a whole number above zero"))
}

fn refusal_of_whole(text: &str, advice: &str) -> String {
    let is_above_zero = text.bytes().all(|byte| byte.is_ascii_digit()) && !text.trim_matches('0').is_empty();
    if is_above_zero { "that number is too large" } else { advice }.into()
}

pub fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Parsed<T> + Clone
where
    T: FromStr + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a whole number from {} to {}", range.start(), range.end()))
    }
}

pub fn frequency(text: &str) -> Parsed<NonZeroU64> {
    const PLAUSIBLE_HZ: Range<f64> = 1.0..1e18;
    let hz = text.parse().ok().filter(|hz| PLAUSIBLE_HZ.contains(hz));
    let whole_hz = hz.and_then(|hz: f64| NonZeroU64::new(hz.round() as u64));
    whole_hz.ok_or("give ticks a second, such as 62500000 or 62.5e6".into())
}

/// Returns nanoseconds. A bare number is seconds.
fn time(text: &str) -> Parsed<i64> {
    let refusal = || format!("'{text}' is no time, such as 2.5s or 300ms");
    let digits = text.trim_end_matches(char::is_alphabetic);
    let nanoseconds_in_unit = match &text[digits.len()..] {
        "ns" => 1.0,
        "us" | "µs" => 1e3,
        "ms" => 1e6,
        "s" | "" => 1e9,
        "m" => 60e9,
        "h" => 3600e9,
        _ => return Err(refusal()),
    };
    let count: f64 = digits.parse().map_err(|_| refusal())?;
    let nanoseconds = count * nanoseconds_in_unit;
    if nanoseconds.is_finite() { Ok(nanoseconds.round() as i64) } else { Err(refusal()) }
}

pub fn step(text: &str) -> Parsed<NonZeroU64> {
    let nanoseconds = u64::try_from(time(text)?).ok();
    nanoseconds.and_then(NonZeroU64::new).ok_or("a step must be above zero".into())
}

pub fn bucket(text: &str) -> Parsed<Bucket> {
    match text {
        "sample" => Ok(Bucket::Sample),
        "all" => Ok(Bucket::All),
        _ => match step(text) {
            Ok(length) => Ok(Bucket::Nanoseconds(length)),
            Err(_) => Err("give a time above zero, such as 100ms or 1m, or `sample` or `all`".into()),
        },
    }
}

/// Returns nanoseconds since 1970.
pub fn date(text: &str) -> Parsed<i64> {
    let date = text.parse::<jiff::Timestamp>().ok();
    let nanoseconds = date.and_then(|date| date.as_nanosecond().try_into().ok());
    nanoseconds.ok_or("give a date with its time and zone, such as 2026-03-01T12:00:00Z".into())
}

/// An end that is left out is that of `widest`.
fn range<T: Ord + Copy>(text: &str, widest: Range<T>, parse_end: fn(&str) -> Parsed<T>) -> Parsed<Range<T>> {
    let (start, end) = text.split_once("..").ok_or("give BEGIN..END; either may be left out")?;
    let start = if start.is_empty() { widest.start } else { parse_end(start)? };
    let end = if end.is_empty() { widest.end } else { parse_end(end)? };
    if start >= end {
        return Err("the end must be above the beginning".into());
    }
    Ok(start..end)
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
        for cpu in cpus(list)? {
            if nodes.insert(cpu, node).is_some() {
                return Err(format!("CPU {} is in two nodes", cpu.0));
            }
        }
    }
    Ok(nodes)
}

/// The value of `--event-name`.
#[derive(Clone)]
pub struct EventName {
    pub id: u64,
    pub name: String,
}

pub fn event_name(text: &str) -> Parsed<EventName> {
    match text.split_once('=') {
        Some((id, name)) if !name.is_empty() => Ok(EventName { id: number(id)?, name: name.into() }),
        _ => Err("give ID=NAME".into()),
    }
}

/// The value of `--label`.
#[derive(Clone)]
pub struct Label {
    pub key: String,
    pub value: String,
}

pub fn label(text: &str) -> Parsed<Label> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE")?;
    Ok(Label { key: key.into(), value: value.into() })
}

pub fn percentage(text: &str) -> Parsed<f64> {
    match text.trim_end_matches('%').parse() {
        Ok(share @ 0.0..=100.0) => Ok(share),
        _ => Err("give 0 to 100".into()),
    }
}

/// Returns bytes. A `k` is 1,000 of them, and a `KiB` 1,024.
pub fn size(text: &str) -> Parsed<u64> {
    match text.parse() {
        Ok(ByteSize(bytes @ 1..)) => Ok(bytes),
        _ => Err("give a size above zero, such as 500k or 25MB".into()),
    }
}

/// The value of `--image`.
#[derive(Clone)]
pub struct ImageArg {
    pub path: PathBuf,
    /// Where its lowest segment was loaded.
    pub address: Option<u64>,
}

/// Parses `FILE[@ADDRESS]`. An `@` that no number follows is part of the name.
pub fn image(text: OsString) -> ImageArg {
    let bytes = text.as_bytes();
    if let Some(at) = bytes.iter().rposition(|&byte| byte == b'@')
        && let Ok(address) = parse_number(&String::from_utf8_lossy(&bytes[at + 1..]))
    {
        return ImageArg { path: OsStr::from_bytes(&bytes[..at]).into(), address: Some(address) };
    }
    ImageArg { path: text.into(), address: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units() {
        assert_eq!(size("10MB"), Ok(10_000_000));
        assert_eq!(size("500k"), Ok(500_000));
        assert_eq!(size("1.5 MiB"), Ok(1_572_864));
        assert_eq!(size("4096"), Ok(4096));
        assert!(["", "0", "-1k", "big", "5 s"].iter().all(|text| size(text).is_err()));
    }

    #[test]
    fn ranges_take_units_and_open_ends() {
        assert_eq!(time_range("2s..2500ms"), Ok(2_000_000_000..2_500_000_000));
        assert_eq!(time_range("1.5.."), Ok(1_500_000_000..i64::MAX));
        assert_eq!(address_range("..0x20"), Ok(0..32));
        assert!(["5s..2s", "2s", "1x..2", "nan..1"].iter().all(|text| time_range(text).is_err()));
    }
}
