//! Wrong usage that clap cannot see, and the exit statuses.

use std::process::ExitCode;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    UsageError(message.into()).into()
}

/// How a command ended. Where several apply, the greatest is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    /// `diff --fail-above` found a function that grew.
    Regression = 3,
}

impl Status {
    pub fn of(error: &anyhow::Error) -> Self {
        if error.is::<UsageError>() { Self::WrongUsage } else { Self::Failed }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
