//! Numbers as every output shows them.

use pmcconv_model::Profile;

pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

/// Like `2026-01-02T03:04:05Z`.
pub(crate) fn date(nanoseconds: i64) -> String {
    jiff::Timestamp::from_second(nanoseconds.div_euclid(1_000_000_000)).unwrap_or_default().to_string()
}

/// Like `3.02 s`, owning up to an assumed clock. `None` for an input without times.
pub(crate) fn duration(profile: &Profile, nanoseconds: i64) -> Option<String> {
    let assumed = profile.facts.iter().any(|(key, value)| key == "clock" && value.ends_with("(assumed)"));
    let digits = if nanoseconds < 100_000_000 { 4 } else { 2 };
    let caveat = if assumed { " (assuming a 1 GHz clock)" } else { "" };
    profile.holds.times.then(|| format!("{:.digits$} s{caveat}", seconds(nanoseconds)))
}

/// At most `len` bytes of `text`, ending between characters.
pub(crate) fn cut(text: &str, len: usize) -> &str {
    &text[..(0..=len.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)]
}
