//! What the user should be told, though the conversion goes on.

use std::ops::Range;

use crate::text::printable;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// The result is sound, but there is something to know about it.
    Note,
    /// The result may not be what was wanted.
    Warning,
    /// Part of the input was unreadable.
    Damage,
}

/// What a [`Diagnostic`] is about. A program adds its own advice by this, and never parses a message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The message says all that there is to say.
    #[default]
    Other,
    /// Frames are unnamed because binaries were not found.
    MissingFiles {
        /// The path of the file with the most samples.
        foremost: String,
        /// Whether the input gives a file no folder, as old kernels do for themselves and their modules.
        has_bare_names: bool,
    },
    /// Merged profiles sampled one event at different periods.
    MixedPeriods,
    /// An event's name is unknown or in doubt.
    UncertainEventName {
        /// The input's own number for the event.
        id: u64,
    },
    /// The input gives no clock frequency, so one was assumed.
    AssumedClock,
    /// The recording lacks some CPUs, or their ends, so shares are not the machine's.
    IncompleteRecording {
        /// The time in which the CPUs that have samples are all present, if some of them end early.
        all_present: Option<Range<i64>>,
    },
    /// The input says that samples were lost while recording.
    LostSamples,
    /// A binary is probably not the one that ran, so its names may be wrong.
    WrongFile {
        /// Whether it is the kernel or one of its modules.
        is_kernel: bool,
    },
    /// Names or source lines are lacking, and debug files would give them.
    MissingDebugFiles,
    /// A source file was not found.
    MissingSource,
    /// Periods vary so much that counting samples ranks functions wrongly.
    VaryingPeriods,
    /// A flame chart left out most of its frames as too narrow.
    NarrowChart,
    /// An output gave up some detail to stay within its size.
    Coarsened,
    /// Stacks lack their outermost frames, which [`crate::graft`] may restore.
    CutStacks,
    /// Cut stacks were completed, so some frames are inferred.
    Grafted,
    /// Some cut stacks could not be completed.
    NotGrafted {
        /// Whether unnamed frames stood in the way.
        lacks_names: bool,
    },
    /// The input is a flame graph, which showed this.
    FromPicture,
}

impl DiagnosticKind {
    /// Whether it says that the recording is incomplete, that the files are wrong, or that frames are
    /// inferred. A picture carries it along, since it would mislead whoever sees it without.
    pub fn belongs_on_a_picture(&self) -> bool {
        matches!(
            self,
            Self::IncompleteRecording { .. }
                | Self::LostSamples
                | Self::WrongFile { .. }
                | Self::MissingFiles { .. }
                | Self::Grafted
                | Self::NotGrafted { .. }
                | Self::FromPicture
        )
    }
}

/// Something that the user should be told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub level: Level,
    /// The text, which is one line and safe to print.
    pub message: String,
    /// What it is about.
    pub kind: DiagnosticKind,
}

impl Diagnostic {
    fn new(level: Level, message: &str) -> Self {
        Self { level, message: printable(message).into_owned(), kind: DiagnosticKind::Other }
    }

    /// Returns the same diagnostic with a kind.
    pub fn of_kind(self, kind: DiagnosticKind) -> Self {
        Self { kind, ..self }
    }

    /// Whether it is the warning that names the binaries that were not found.
    pub fn is_about_missing_files(&self) -> bool {
        matches!(self.kind, DiagnosticKind::MissingFiles { .. })
    }

    /// Returns a key by which to drop repeats: two diagnostics with the same key tell the user the same.
    /// Inputs that lack the same files differ in their shares of samples, so the key of that warning is
    /// its foremost file.
    pub fn gist(&self) -> &str {
        match &self.kind {
            DiagnosticKind::MissingFiles { foremost, .. } => foremost,
            _ => &self.message,
        }
    }

    /// A [`Level::Note`].
    pub fn note(message: impl AsRef<str>) -> Self {
        Self::new(Level::Note, message.as_ref())
    }

    /// A [`Level::Warning`].
    pub fn warning(message: impl AsRef<str>) -> Self {
        Self::new(Level::Warning, message.as_ref())
    }

    /// A [`Level::Damage`].
    pub fn damage(message: impl AsRef<str>) -> Self {
        Self::new(Level::Damage, message.as_ref())
    }
}
