//! An annotation as a listing for a person to read.
//!
//! The instructions keep the order of their addresses, so that loops can be seen. Each run of them
//! stands under the source line that it came from.

mod figures;
mod loops;
mod options;
mod outline;
mod parts;
mod printer;
mod sources;
mod stretches;

pub use options::{Emphasis, ListingOptions};
pub(crate) use parts::SKID_NOTE;

use super::{Annotation, SourceFinder};
use parts::Parts;
use pmcconv_model::Diagnostic;
use printer::Printer;
use std::io::{self, BufWriter, Write};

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
