//! What stops a conversion, and what is only worth telling.

use std::io;

/// Why a profile could not be read or written. The caller knows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is of no known format.
    #[error("not a profile: {0}")]
    NotAProfile(String),
    /// The input could not be read.
    #[error("at byte {offset}: {cause}")]
    Read {
        /// Where reading failed.
        offset: u64,
        /// What the system said.
        cause: io::Error,
    },
    /// The input is of a known format, but nothing can be made of it.
    #[error("{0}")]
    Invalid(String),
    /// The input is beyond a stated limit.
    #[error("more than {limit} {what}, which is pmcconv's limit")]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        limit: u64,
    },
    /// What was asked for needs something that the input does not hold.
    #[error("{0}")]
    Unavailable(String),
    /// The output could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Good to know.
    Note,
    /// The result may not be what was wanted.
    Warning,
    /// Part of the input was unreadable.
    Damage,
}

/// Something that the user should be told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub level: Level,
    /// One line, safe to print.
    pub message: String,
    /// For the warning that names missing files, the one with the most samples.
    pub(crate) missing_file: Option<String>,
}

impl Diagnostic {
    fn new(level: Level, message: &str) -> Self {
        Self { level, message: crate::printable(message).into_owned(), missing_file: None }
    }

    /// Whether it is the warning that names the binaries that were not found.
    pub fn is_about_missing_files(&self) -> bool {
        self.missing_file.is_some()
    }

    /// What it has in common with those that would tell the user nothing new. Inputs that lack the same
    /// files differ in their shares of samples, so that warning goes by its foremost file.
    pub fn gist(&self) -> &str {
        self.missing_file.as_deref().unwrap_or(&self.message)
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
