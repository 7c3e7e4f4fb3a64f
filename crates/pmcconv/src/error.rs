//! The library's error, which knows its input.

use std::fmt;

/// Why a profile could not be read or written.
#[derive(Debug)]
pub struct Error {
    input: Option<String>,
    cause: pmcconv_model::Error,
}

impl Error {
    /// An output that cannot be written is no fault of the input's, so that error does not name it.
    pub(crate) fn new(input: Option<&str>, cause: pmcconv_model::Error) -> Self {
        let input = match cause {
            pmcconv_model::Error::Write(_) => None,
            _ => input.map(String::from),
        };
        Self { input, cause }
    }

    /// What went wrong, without the input's name.
    pub fn cause(&self) -> &pmcconv_model::Error {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.input {
            Some(input) => write!(formatter, "{input}: {}", self.cause),
            None => self.cause.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {}

impl From<pmcconv_model::Error> for Error {
    fn from(cause: pmcconv_model::Error) -> Self {
        Self::new(None, cause)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(None, cause.into())
    }
}
