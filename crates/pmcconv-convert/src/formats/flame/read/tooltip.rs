//! A frame's tooltip, such as `tcp_input (7,781 samples, 55.49%)`.

use crate::input::lines::parse_count;

pub(super) struct Tooltip<'a> {
    pub name: &'a str,
    pub count: u64,
    /// What is counted. It can be any words, or none.
    pub unit: &'a str,
    /// Whether the share is written as `100%`. That of any frame but the root has decimals.
    pub has_share_of_root: bool,
    /// Whether a change follows the share, as in `55.49%; +1.20%`.
    pub has_change: bool,
}

impl<'a> Tooltip<'a> {
    /// Parses from the end, since a name can hold anything.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (rest, shares) = text.trim_end().strip_suffix("%)")?.rsplit_once(", ")?;
        // A unit can have brackets too, but no digit follows those.
        let mut brackets = rest.rmatch_indices('(').map(|(index, _)| index);
        let bracket = brackets.find(|index| rest[index + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
        let (name, amount) = (&rest[..bracket], &rest[bracket + 1..]);
        let (count, unit) = amount.split_once(' ').unwrap_or((amount, ""));
        Some(Self {
            name: name.strip_suffix(' ').unwrap_or(name),
            count: parse_count(count.replace(',', "").as_bytes())?,
            unit: unit.trim(),
            has_share_of_root: shares == "100",
            has_change: shares.contains(';'),
        })
    }
}

/// Returns the tooltip in the handler `s('...')`, which is all that the first flamegraph.pl wrote.
pub(super) fn in_handler(script: &str) -> Option<&str> {
    script.strip_prefix("s('")?.strip_suffix("')")
}
