//! Where in a function its samples fall, by instruction and by line.
//!
//! An [`Annotator`] reads the samples once. It finds the [`Candidate`]s that a name or pattern means, and
//! makes an [`Annotation`] of any of them: `listing` lays out the rows, and `counting` fills them.

mod annotator;
mod candidates;
mod code_index;
mod counting;
mod data;
mod export;
mod listing;
mod search;
mod source;
mod text;

pub use annotator::Annotator;
pub use candidates::Candidate;
pub use data::{Annotation, Counts, EventTotal, InlinedFrame, Row};
pub use pmcconv_model::{Flow, Syntax};
pub use source::{SourceFile, SourceFinder, SourceLookup};
pub(crate) use text::SKID_NOTE;
pub use text::{Emphasis, ListingOptions};
