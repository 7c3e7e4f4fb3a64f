//! An annotation as a listing for a person to read.
//!
//! The instructions keep the order of their addresses, so that loops can be seen. Each run of them
//! stands under the source line that it came from.

mod figures;
mod loops;
mod outline;
mod parts;
mod printer;
mod sources;
mod stretches;

use super::{Annotation, SourceFinder};
use crate::advice::Advice;
use parts::Parts;
use pmcconv_model::Diagnostic;
use printer::Printer;
use std::io::{self, BufWriter, Write};

/// Every view of an annotation says this once.
pub(crate) const SKID_NOTE: &str =
    "A sample lands after the instruction that caused it. No count is shifted.";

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

/// How [`Annotation::write_listing`] writes.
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

impl ListingOptions {
    /// The default for [`Self::context`].
    pub const USUAL_CONTEXT: usize = 3;
}

impl Default for ListingOptions {
    fn default() -> Self {
        Self {
            context: Some(Self::USUAL_CONTEXT),
            unfolds: false,
            width: None,
            input: None,
            advice: Advice::default(),
            paint: |_, text| text.into(),
        }
    }
}

impl Annotation {
    /// Writes the function's source lines with their instructions and samples.
    /// Returns what was noticed about the source files.
    pub fn write_listing(
        &self,
        finder: &SourceFinder,
        options: &ListingOptions,
        sink: &mut dyn Write,
    ) -> io::Result<Vec<Diagnostic>> {
        let parts = Parts::new(self, finder, options);
        let mut buffered = BufWriter::new(sink);
        parts.write(&mut Printer { options, sink: &mut buffered })?;
        buffered.flush()?;
        Ok(parts.into_diagnostics())
    }
}
