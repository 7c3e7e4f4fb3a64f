//! Times, shares, addresses and other figures, in the form that every output gives them.

use pmcconv_model::{Event, Frame, Profile, View};
use std::ops::Range;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
const HZ_PER_GHZ: f64 = 1e9;

/// A duration of fewer nanoseconds than this is shown with more decimals.
const SHORT_DURATION: i64 = NANOSECONDS_PER_SECOND / 10;

pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / NANOSECONDS_PER_SECOND as f64
}

/// Returns `part` as a percentage of `whole`, or 0 if there is no whole.
pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

/// Formats nanoseconds since 1970, as in `2026-01-02T03:04:05Z`.
pub(crate) fn date(nanoseconds: i64) -> String {
    let second = nanoseconds.div_euclid(NANOSECONDS_PER_SECOND);
    jiff::Timestamp::from_second(second).unwrap_or_default().to_string()
}

/// Formats a duration, as in `3.02 s`, and says so if it rests on an assumed clock frequency.
/// Returns `None` if the profile has no times.
pub(crate) fn duration(profile: &Profile, nanoseconds: i64) -> Option<String> {
    if !profile.holds.times {
        return None;
    }
    let decimals = if nanoseconds < SHORT_DURATION { 4 } else { 2 };
    let mut text = format!("{:.decimals$} s", seconds(nanoseconds));
    if let Some(hz) = profile.assumed_clock_hz {
        text += &format!(" (assuming a {} GHz clock)", hz as f64 / HZ_PER_GHZ);
    }
    Some(text)
}

/// Returns the part of the recording's time that the view keeps.
pub(crate) fn kept_time(profile: &Profile, view: &View) -> Range<i64> {
    let recorded = &profile.span;
    let wanted = view.filter.time.as_ref().unwrap_or(recorded);
    wanted.start.max(recorded.start)..wanted.end.min(recorded.end)
}

/// Says how many of an event's samples were kept, as in `CLOCK.PROF: 120 of 4466 samples`.
pub(crate) fn kept_samples(event: &Event, kept: u64) -> String {
    let unit = sample_unit(event);
    if kept == event.samples {
        format!("{}: {kept} {unit}", event.name)
    } else {
        format!("{}: {kept} of {} {unit}", event.name, event.samples)
    }
}

/// Returns the word for a number of the event's samples. A sized event's own unit is that of its sizes.
pub(crate) fn sample_unit(event: &Event) -> &str {
    if event.is_sized { "samples" } else { &event.unit }
}

/// Returns a frame's address as its file gives it, which does not depend on where the file was loaded.
#[inline]
pub(crate) fn file_address(profile: &Profile, frame: &Frame) -> u64 {
    let base = frame.image.map_or(0, |image| profile.images[image.index()].base);
    base.wrapping_add(frame.offset.unwrap_or(0))
}

/// Shortens `text` to at most `max_len` bytes, without splitting a character.
pub(crate) fn cut(text: &str, max_len: usize) -> &str {
    let mut len = max_len.min(text.len());
    while !text.is_char_boundary(len) {
        len -= 1;
    }
    &text[..len]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_says_when_its_clock_is_assumed() {
        let mut profile = Profile::new("test");
        assert_eq!(duration(&profile, 1), None);
        profile.holds.times = true;
        assert_eq!(duration(&profile, 12_300_000).unwrap(), "0.0123 s");
        profile.assumed_clock_hz = Some(1_000_000_000);
        assert_eq!(duration(&profile, 3_020_000_000).unwrap(), "3.02 s (assuming a 1 GHz clock)");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(cut("aé", 2), "a");
        assert_eq!(cut("aé", 3), "aé");
        assert_eq!(cut("aé", 9), "aé");
    }
}
