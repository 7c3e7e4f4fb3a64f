//! What an HTML page is told of the command that would write it.

use crate::arguments::{Arguments, command_words};
use crate::events;
use pmcconv_convert::{ExportOptions, HtmlOptions};
use pmcconv_model::{Profile, View};

/// Where a profile came from, in the command's words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    /// The words that name the inputs.
    pub inputs: Vec<String>,
    /// The flags that say how they were read.
    pub reading: Arguments,
}

impl Origin {
    /// Gives a page its command, and the event that other outputs would show, unless `options` has them.
    pub fn describe_in(mut self, options: &mut ExportOptions, profile: &Profile, view: &View) {
        let mut page: HtmlOptions = options.formats.get();
        page.default_event = page.default_event.or(view.events.first().copied());
        if page.command.inputs.is_empty() {
            // A page of several events names the one that it shows by itself.
            if let [only] = view.events[..]
                && Some(only) != events::first_sampled(profile)
            {
                self.reading.each("--event", profile.events.get(only.index()).map(|event| &event.name));
            }
            page.command = command_words(self.inputs, self.reading, profile, view);
        }
        options.formats.set(page);
    }
}
