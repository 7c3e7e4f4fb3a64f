//! What a command makes of each profile of a batch.

use crate::cli::common::CommonArgs;
use crate::cli::view::ViewArgs;
use crate::output::folder::FolderFile;
use crate::output::target::Content;
use crate::page::Origin;
use pmcconv_convert::{Caption, DumpStyle, Imported, Sink};
use pmcconv_model::{Account, Diagnostic, Error, EventId, Profile, View};

/// What kind of output an action makes.
#[derive(Clone, Copy)]
pub struct OutputKind {
    /// What its name ends in, if it is named after its input.
    pub extension: &'static str,
    pub content: Content,
    /// Whether it goes to standard output by default, and not to a file beside the input.
    pub is_printed: bool,
    pub is_folder: bool,
    pub events: EventUse,
}

impl OutputKind {
    pub fn printed_text(extension: &'static str, events: EventUse) -> Self {
        Self { extension, content: Content::Text, is_printed: true, is_folder: false, events }
    }

    /// Whether these arguments give each event a file of its own.
    pub fn splits_events(self, args: &CommonArgs) -> bool {
        let wants_several_events = args.batch.all_events || args.view.event.len() > 1;
        wants_several_events && self.events == EventUse::One
    }
}

/// What an output does with several events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventUse {
    /// Each needs an output of its own.
    One,
    /// It shows one by default, and several if asked.
    Chosen,
    /// It holds all that have samples.
    Sampled,
    /// It lists every one.
    All,
}

/// The samples that one output is made of.
pub struct Selection<'a> {
    pub imported: &'a Imported,
    pub view: &'a View,
    pub input_name: &'a str,
    /// The inputs' names as the user gave them, and the filters.
    pub caption: Caption,
    pub origin: Origin,
    /// Whether the batch has other inputs, and no --out-dir that gives each a file of its own.
    pub shares_its_output: bool,
    /// The width of the terminal that the output is printed on, if it is.
    pub terminal_width: Option<usize>,
}

/// The files of an output that is a folder.
pub struct Folder {
    pub files: Vec<FolderFile>,
    pub account: Account,
}

/// The contents of an output that may be split: one file if it fits, and otherwise several.
pub struct Parts {
    pub files: Vec<Vec<u8>>,
    pub account: Account,
}

/// The part of a batch that differs from command to command.
pub trait Action: Sync {
    fn output_kind(&self) -> OutputKind;

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error>;

    /// This takes the place of [`Self::write`] if the output is a folder.
    fn write_folder(&self, _selection: &Selection<'_>) -> Result<Folder, Error> {
        Err(Error::Unavailable("this output is one file".into()))
    }

    /// Whether an output that is too large becomes several files.
    fn may_split(&self) -> bool {
        false
    }

    /// This takes the place of [`Self::write`] if the output may be split.
    fn write_parts(&self, _selection: &Selection<'_>) -> Result<Parts, Error> {
        Err(Error::Unavailable("this output is one file".into()))
    }

    /// Returns the events to use, if the action's own flags name them.
    fn own_events(&self, _profile: &Profile) -> Result<Option<Vec<EventId>>, Error> {
        Ok(None)
    }

    fn view(&self, args: &ViewArgs, profile: &Profile, events: Vec<EventId>) -> View {
        args.view(profile, events)
    }

    /// Returns what the user should know about the flags, given one input. This is asked for each input.
    fn notes(&self, _args: &CommonArgs, _imported: &Imported) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Whether a diagnostic bears on this action's output. Those that do not are not told.
    fn is_relevant(&self, _args: &CommonArgs, _diagnostic: &Diagnostic) -> bool {
        true
    }

    /// Whether an output without samples is worth a warning.
    fn needs_samples(&self, _profile: &Profile) -> bool {
        true
    }

    /// Returns a style if the action is a dump, which without filters prints records as it reads them.
    fn dump_style(&self) -> Option<DumpStyle> {
        None
    }
}
