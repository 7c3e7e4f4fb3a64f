//! What a caller can choose about a listing.

use crate::advice::Advice;

/// The default for [`ListingOptions::context`].
const USUAL_CONTEXT: usize = 3;

/// What a piece of a listing is, for a caller that can colour it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emphasis {
    /// The name of the function, or of a part of the listing.
    Title,
    /// A line of source.
    Source,
    /// The counts of a line or an instruction that has a large share.
    Hot,
    /// A remark, such as on what was left out.
    Remark,
}

/// How [`write_listing`](crate::report::annotation::Annotation::write_listing) writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListingOptions {
    /// How many instructions to show on each side of a hot one. With `None`, all are shown.
    pub context: Option<usize>,
    /// Whether inlined code also shows its own functions and lines.
    pub unfolds: bool,
    /// How many characters a line may have, as on a terminal. By default everything is written whole.
    pub width: Option<usize>,
    /// The name of the input, for a heading.
    pub input: Option<String>,
    /// The caller's words for how to see more.
    pub advice: Advice,
    /// Returns text with its emphasis. By default there is none.
    pub paint: fn(Emphasis, &str) -> String,
}

impl Default for ListingOptions {
    fn default() -> Self {
        Self {
            context: Some(USUAL_CONTEXT),
            unfolds: false,
            width: None,
            input: None,
            advice: Advice::default(),
            paint: |_, text| text.into(),
        }
    }
}
