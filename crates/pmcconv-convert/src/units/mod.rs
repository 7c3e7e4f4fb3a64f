//! Times, shares, addresses and other figures, in the form that every output gives them.

mod address;
mod kept;
mod text;

pub(crate) use address::file_address;
pub(crate) use kept::{kept_cpus, kept_samples, kept_time, sample_unit, with_unit};
pub(crate) use text::{cut, short_list};

use pmcconv_model::Profile;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
const HZ_PER_GHZ: f64 = 1e9;
const BYTES_PER_MEBIBYTE: u64 = 1 << 20;

/// A duration of fewer nanoseconds than this is shown with more decimals.
const SHORT_DURATION: i64 = NANOSECONDS_PER_SECOND / 10;

pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / NANOSECONDS_PER_SECOND as f64
}

/// Returns a size in whole mebibytes, rounded down.
pub(crate) fn mebibytes(bytes: u64) -> u64 {
    bytes / BYTES_PER_MEBIBYTE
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
}
