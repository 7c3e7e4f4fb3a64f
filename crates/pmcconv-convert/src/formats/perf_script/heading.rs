//! The first line of a sample. `perf script -F` can leave out any of its fields:
//!
//! ```text
//! COMMAND PID/TID [CPU] MODE DATE TIME-OF-DAY SECONDS: PERIOD EVENT: ARGUMENTS FRAME
//! ```
//!
//! A command can hold blanks, digits and colons. So one field is found by its shape, and the others are
//! read outwards from it, until only the command is left.

use super::frame_line::FrameLine;
use super::words::{Word, is_decimal, words};
use pmcconv_model::Cpu;
use std::time::Duration;

/// The fields before the arguments lie within this many words.
const MOST_WORDS: usize = 64;
/// perf pads a period to this width, and a thread id to less.
const PERIOD_WIDTH: usize = 10;
const NANOSECOND_DIGITS: usize = 9;
/// `-F +misc` prints these for the kernel, user code, a hypervisor and guests.
const MODE_LETTERS: &str = "KUHGg";

#[derive(Clone, Copy, Default)]
pub(super) struct Heading<'a> {
    pub command: Option<&'a str>,
    pub ids: Option<Ids>,
    pub cpu: Option<Cpu>,
    pub time: Option<Duration>,
    pub period: Option<u64>,
    /// The event's name with its modifiers, as in `cycles:u`.
    pub event: Option<&'a str>,
    /// The sampled frame, if it is on this line.
    pub frame: Option<FrameLine<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ids {
    /// Text that has only one id gives it for both.
    pub pid: i32,
    /// This is `None` where perf prints -1, for a thread that was exiting.
    pub tid: Option<u32>,
}

impl<'a> Heading<'a> {
    /// Reads a heading that has a time.
    pub fn around_time(line: &'a str) -> Option<Self> {
        let words = first_words(line);
        let (index, time) =
            words.iter().enumerate().find_map(|(index, word)| Some((index, parse_time(word.text)?)))?;
        let mut heading = Self { time: Some(time), ..Self::of_task(line, &words[..index]) };
        let mut end = words[index].end();
        let mut later = &words[index + 1..];
        if let [period, after @ ..] = later
            && is_decimal(period.text)
            && (!period.is_padded_address() || after.first().is_some_and(is_event))
        {
            heading.period = Some(period.text.parse().ok()?);
            end = period.end();
            later = after;
        }
        if let Some(event) = later.first().filter(|word| is_event(word)) {
            heading.event = event.text.strip_suffix(':');
            end = event.end();
        }
        heading.frame = FrameLine::at_end_of(&line[end..]);
        Some(heading)
    }

    /// Reads a heading that has an event, but no time.
    pub fn around_event(line: &'a str) -> Option<Self> {
        let mut words = first_words(line);
        words.truncate(words.iter().position(Word::is_padded_address).unwrap_or(words.len()));
        // A word of the command can end in a colon too, but seldom follows a number.
        let follows_number = |pair: &[Word<'_>]| is_event(&pair[1]) && is_numeric_field(&pair[0]);
        let index = match words.windows(2).position(follows_number) {
            Some(number_index) => number_index + 1,
            None => words.iter().position(is_event)?,
        };
        Some(Self {
            event: words[index].text.strip_suffix(':'),
            frame: FrameLine::at_end_of(&line[words[index].end()..]),
            ..Self::of_task_and_period(line, &words[..index])
        })
    }

    /// Reads a heading that has neither. Any line can be one.
    pub fn bare(line: &'a str) -> Self {
        let words = first_words(line);
        let Some(index) = words.iter().position(Word::is_padded_address) else {
            return Self::of_task_and_period(line, &words);
        };
        let address = words[index];
        let frame = FrameLine::at_end_of(&line[address.end() - address.width..]);
        Self { frame, ..Self::of_task_and_period(line, &words[..index]) }
    }

    fn of_task_and_period(line: &'a str, words: &[Word<'a>]) -> Self {
        if let [earlier @ .., last] = words
            && is_decimal(last.text)
            && (last.width >= PERIOD_WIDTH || earlier.last().is_some_and(cannot_precede_ids))
        {
            return Self { period: last.text.parse().ok(), ..Self::of_task(line, earlier) };
        }
        Self::of_task(line, words)
    }

    /// Reads the fields that come before the time, from the last to the first.
    fn of_task(line: &'a str, mut words: &[Word<'a>]) -> Self {
        if let [earlier @ .., date, time_of_day] = words
            && is_date(date.text)
            && time_of_day.text.contains(':')
        {
            words = earlier;
        }
        if let [.., previous, mode] = words
            && is_numeric_field(previous)
            && mode.text.chars().all(|letter| MODE_LETTERS.contains(letter))
        {
            words = &words[..words.len() - 1];
        }
        let cpu_number = take_last(&mut words, parse_cpu_number);
        let ids = take_last(&mut words, parse_ids);
        let command = words.last().map(|last| &line[words[0].start..last.end()]);
        // perf prints -1 for a CPU that it does not know.
        let cpu = cpu_number.and_then(|number| number.try_into().ok()).map(Cpu);
        Self { command, ids, cpu, ..Self::default() }
    }
}

fn first_words(line: &str) -> Vec<Word<'_>> {
    words(line).take(MOST_WORDS).collect()
}

/// Removes the last word if `parse` can read it.
fn take_last<T>(words: &mut &[Word<'_>], parse: fn(&str) -> Option<T>) -> Option<T> {
    let (last, earlier) = words.split_last()?;
    let field = parse(last.text)?;
    *words = earlier;
    Some(field)
}

fn is_event(word: &Word<'_>) -> bool {
    word.text.ends_with(':') && word.text.contains(char::is_alphabetic)
}

fn is_numeric_field(word: &Word<'_>) -> bool {
    is_decimal(word.text) || parse_ids(word.text).is_some() || parse_cpu_number(word.text).is_some()
}

/// Whether the word is a CPU or a pair of ids, so that a number after it must be the period.
fn cannot_precede_ids(word: &Word<'_>) -> bool {
    is_numeric_field(word) && !is_decimal(word.text)
}

fn is_date(text: &str) -> bool {
    text.split('-').count() == ["year", "month", "day"].len() && text.split('-').all(is_decimal)
}

fn parse_cpu_number(text: &str) -> Option<i32> {
    text.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}

fn parse_ids(text: &str) -> Option<Ids> {
    let (pid, tid) = text.split_once('/').unwrap_or((text, text));
    let tid: i64 = tid.parse().ok()?;
    Some(Ids { pid: pid.parse().ok()?, tid: tid.try_into().ok() })
}

fn parse_time(text: &str) -> Option<Duration> {
    let (seconds, fraction) = text.strip_suffix(':')?.split_once('.')?;
    if !is_decimal(seconds) || !is_decimal(fraction) {
        return None;
    }
    let missing_digits = NANOSECOND_DIGITS.checked_sub(fraction.len())?;
    let nanoseconds = fraction.parse::<u32>().ok()? * 10_u32.pow(missing_digits as u32);
    Some(Duration::new(seconds.parse().ok()?, nanoseconds))
}
