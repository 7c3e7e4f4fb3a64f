//! What a caller can choose of a page.

use crate::formats::format_options::OptionsOfFormat;
use crate::report::annotation::SourceFinder;
use pmcconv_model::EventId;
use std::ops::Range;

/// The options of [`OutputFormat::HTML`](crate::OutputFormat::HTML).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HtmlOptions {
    /// The most bytes that the file may have. To meet it, bins of time are widened first, and rare
    /// stacks are merged last.
    pub max_size: u64,
    /// The page's title. Without one, it is made of the names of the inputs.
    pub title: Option<String>,
    /// The words from which the page builds the command for what it shows.
    pub command: CommandWords,
    /// The event that the page opens with. Without one, it is the view's event with the most samples.
    pub default_event: Option<EventId>,
    /// The time that the new side of a comparison was cut to. The page shows the rest as without data.
    pub new_time: Option<Range<i64>>,
    /// Where to find the source of the hottest functions. Without it, the page holds no source text.
    pub source: Option<SourceFinder>,
}

impl HtmlOptions {
    /// The default of [`Self::max_size`].
    pub const DEFAULT_MAX_SIZE: u64 = 10_000_000;
}

impl Default for HtmlOptions {
    fn default() -> Self {
        Self {
            max_size: Self::DEFAULT_MAX_SIZE,
            title: None,
            command: CommandWords::default(),
            default_event: None,
            new_time: None,
            source: None,
        }
    }
}

impl OptionsOfFormat for HtmlOptions {}

/// The unquoted words of the command that wrote a page.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CommandWords {
    /// The words that name the inputs.
    pub inputs: Vec<String>,
    /// The words that say how to read, name and group samples.
    pub flags: Vec<String>,
    /// The words of the filters that were applied before the page was written.
    pub filters: Vec<String>,
}
