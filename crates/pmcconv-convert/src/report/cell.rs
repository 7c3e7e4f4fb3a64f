//! One value of a table.

use crate::units::seconds;
use pmcconv_model::printable;
use serde::{Serialize, Serializer};

/// One value of a [`Table`](super::Table).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// A name or other text. It has no control characters.
    Text(String),
    /// A whole number, such as a number of samples or a process id.
    Count(u64),
    /// A share out of 100, or the difference between two shares.
    Percent(f64),
    /// Any other number.
    Number {
        /// The number itself, which CSV and JSON give in full.
        value: f64,
        /// How many digits an aligned table shows after the point.
        decimals: usize,
    },
    /// Yes or no.
    Flag(bool),
    /// The value is unknown or does not apply.
    Empty,
}

impl Cell {
    /// Makes a cell of text that may come from a profile.
    pub(super) fn text(text: impl AsRef<str>) -> Self {
        Self::Text(printable(text.as_ref()).into_owned())
    }

    /// Makes a cell that shows a time in seconds, to the millisecond.
    pub(super) fn time(nanoseconds: i64) -> Self {
        Self::Number { value: seconds(nanoseconds), decimals: 3 }
    }

    pub(super) fn aligned_text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Count(count) => count.to_string(),
            Self::Percent(share) => format!("{share:.2}%"),
            Self::Number { value, decimals } => format!("{value:.decimals$}"),
            Self::Flag(true) => "*".into(),
            Self::Flag(false) => String::new(),
            Self::Empty => "-".into(),
        }
    }

    pub(super) fn csv_text(&self) -> String {
        match self {
            Self::Text(text) => without_formula(text),
            Self::Count(count) => count.to_string(),
            Self::Percent(share) => format!("{share:.4}"),
            Self::Number { value, .. } => value.to_string(),
            Self::Flag(is_set) => is_set.to_string(),
            Self::Empty => String::new(),
        }
    }
}

/// A cell is serialized as its bare value.
impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::Percent(value) | Self::Number { value, .. } => value.serialize(serializer),
            Self::Flag(is_set) => is_set.serialize(serializer),
            Self::Empty => serializer.serialize_none(),
        }
    }
}

/// Puts an apostrophe before text that a spreadsheet would otherwise run as a formula.
pub(super) fn without_formula(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}
