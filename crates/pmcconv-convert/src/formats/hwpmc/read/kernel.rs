//! Whether the kernel that was found can be the one that wrote the log.

use super::recording::Recording;
use crate::binaries::images::{FileKey, Images};
use pmcconv_model::{Diagnostic, DiagnosticKind, Error};
use pmcconv_symbols::{Binary, Finder, Wanted};
use pmclog::Generation;
use std::ops::Range;

/// A `__FreeBSD_version` is its major release times this, plus its minor release times a thousand, and so on.
const MAJOR_UNIT: u32 = 100_000;
const MINOR_UNIT: u32 = 1000;
const FIRST_OF_12: u32 = 1_200_000;
const RELEASE_12_0: u32 = 1_200_086;
const FIRST_OF_14: u32 = 1_400_000;
const RELEASE_14_0: u32 = 1_400_097;

/// The kernels that can write one generation of logs.
struct PossibleKernels {
    /// A new generation comes some way into a development branch, so neighbouring ranges overlap.
    releases: Range<u32>,
    name: &'static str,
}

impl PossibleKernels {
    fn of(generation: Generation) -> Self {
        match generation {
            Generation::A => Self { releases: 0..RELEASE_12_0, name: "11 or earlier" },
            Generation::B9 => Self { releases: FIRST_OF_12..RELEASE_14_0, name: "12 or 13" },
            _ => Self { releases: FIRST_OF_14..u32::MAX, name: "14 or later" },
        }
    }
}

/// Returns a warning if the kernel's file is not the one that ran. `wanted` is what all the recording's files
/// have in common.
pub(super) fn review(
    recording: &Recording<'_>,
    images: &mut Images<'_>,
    finder: &Finder,
    wanted: Wanted<'_>,
) -> Result<Option<Diagnostic>, Error> {
    let Some(kernel) = &recording.kernel else {
        return Ok(None);
    };
    let path = recording.scanned.strings.bytes(kernel.path);
    let file = images.get(FileKey { build_id: &kernel.build_id, ..FileKey::new(path, true) })?;
    let message = match &file.binary {
        Some(binary) => wrong_release(recording, binary, &kernel.build_id),
        None if images.list[file.id.index()].build_id.is_empty() => None,
        None => {
            let mut any_build = wanted;
            any_build.path = path;
            any_build.is_kernel = true;
            let other_build = finder.find(&any_build).binary;
            if other_build.is_some() {
                // The image would otherwise tell of the same file again, as one that was passed over.
                images.list[file.id.index()].symbols = None;
            }
            other_build.as_deref().map(wrong_build)
        }
    };
    let kind = DiagnosticKind::WrongFile { is_kernel: true };
    Ok(message.map(|message| Diagnostic::warning(message).of_kind(kind)))
}

fn wrong_build(binary: &Binary) -> String {
    format!(
        "{} is not the kernel that ran, so its names are not used: its build id is not the recorded one",
        binary.path().display()
    )
}

fn wrong_release(recording: &Recording<'_>, binary: &Binary, recorded_build_id: &[u8]) -> Option<String> {
    // A file is taken only if its build id is the recorded one, which is proof enough.
    if !recorded_build_id.is_empty() && !binary.headers().build_id.is_empty() {
        return None;
    }
    let release = binary.freebsd_release()?;
    let major = release / MAJOR_UNIT;
    let minor = release % MAJOR_UNIT / MINOR_UNIT;
    let possible = PossibleKernels::of(recording.generation);
    let log_release = match recorded_major(recording) {
        Some(recorded) if recorded != major => recorded.to_string(),
        None if !possible.releases.contains(&release) => possible.name.into(),
        _ => return None,
    };
    Some(format!(
        "{} is not the kernel that ran, so its names are wrong: it is from FreeBSD {major}.{minor}, and the log \
         is from FreeBSD {log_release}",
        binary.path().display()
    ))
}

/// Returns the major release that the prefix names, such as 16 for `16.0-CURRENT`.
fn recorded_major(recording: &Recording<'_>) -> Option<u32> {
    let (major, _) = recording.header.prefix.as_ref()?.os_release.split_once('.')?;
    major.parse().ok()
}
