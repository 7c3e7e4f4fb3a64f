//! Errors in the command's words, with the flag that would help.

use pmcconv_convert::Oversize;
use pmcconv_model::{Error, MissingData, Profile, View};
use std::io;

/// Marks an error as the output's, so that it is not put down to the input.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {0}")]
pub struct CannotWrite(pub String);

/// Whether the reader of the output has gone, as `head` does. That is no failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    error.is::<CannotWrite>() && cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Returns an error and its causes on one line.
pub fn describe(error: &anyhow::Error) -> String {
    let is_of_output = error.is::<CannotWrite>();
    let mut text = String::new();
    for cause in error.chain().map(|cause| plain_words(cause, is_of_output)) {
        // Some errors repeat their cause.
        if text.ends_with(&cause) {
            continue;
        }
        if !text.is_empty() {
            text += ": ";
        }
        text += &cause;
    }
    let advice = match error.downcast_ref().and_then(Oversize::of) {
        Some(Oversize::FlameGraph) => " (raise --min-width)",
        Some(Oversize::FirefoxProfile) => " (narrow it with --time)",
        Some(Oversize::Timeline) => " (raise --step)",
        _ => "",
    };
    text + advice
}

/// Returns an error's text, unless the system's words for it would puzzle someone who named an output.
fn plain_words(error: &(dyn std::error::Error + 'static), is_of_output: bool) -> String {
    let has_no_own_text = |cause: &&io::Error| cause.get_ref().is_none();
    match error.downcast_ref().filter(has_no_own_text).map(io::Error::kind) {
        Some(io::ErrorKind::NotFound) if is_of_output => "its folder does not exist".into(),
        Some(io::ErrorKind::AlreadyExists) if is_of_output => "a file has the name of its folder".into(),
        _ => error.to_string(),
    }
}

/// If a view failed for want of something that a flag can supply, says which.
pub fn with_missing_flag(error: Error, profile: &Profile, view: &View) -> Error {
    let (Error::Unavailable(_), Err(missing)) = (&error, view.check(profile)) else {
        return error;
    };
    let flag = match missing {
        MissingData::Nodes => "--nodes",
        MissingData::Period => "--period",
        _ => return error,
    };
    Error::Unavailable(format!("this {} input holds {missing} (see {flag})", profile.format))
}
