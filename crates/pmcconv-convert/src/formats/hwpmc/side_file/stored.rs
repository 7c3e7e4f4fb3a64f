//! A side file on disk: its version, the log that it belongs to, and its contents.

use super::contents::SideFile;
use super::fingerprint::Fingerprint;
use crate::formats::hwpmc::hex::is_hex;
use crate::input::Input;
use crate::input::store::Store;
use pmcconv_model::{Diagnostic, Error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const FORMAT: &str = "pmcconv-recording";
/// A new key needs no new version, since a reader ignores the keys that it does not know.
const VERSION: u32 = 1;
/// This has room for the build ids of some hundred thousand files.
const MAX_LEN: u64 = 64 << 20;
const READ_AND_WRITE_BITS: u32 = 0o666;

/// The keys that every version has.
#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Version1 {
    #[serde(flatten)]
    heading: Heading,
    log: Fingerprint,
    #[serde(flatten)]
    contents: SideFile,
}

impl SideFile {
    /// Whether the file at `path` says that it is a side file, of whatever version.
    pub fn is_at(path: &Path) -> bool {
        read_bytes(path).and_then(|bytes| version_of(&bytes)).is_ok()
    }
}

/// Reads the side file of `log`, or returns the warning that says why it is passed over.
pub(crate) fn read(path: &Path, log: &Store) -> Result<SideFile, Diagnostic> {
    read_checked(path, log).map_err(|reason| {
        let path = path.display();
        Diagnostic::warning(format!(
            "passed over {path}, with its event names, build ids and losses: {reason}"
        ))
    })
}

fn read_checked(path: &Path, log: &Store) -> Result<SideFile, Error> {
    let bytes = read_bytes(path)?;
    let version = version_of(&bytes)?;
    if version != VERSION {
        return Err(Error::Invalid(format!(
            "it has version {version}, and this pmcconv reads version {VERSION}"
        )));
    }
    let Version1 { log: fingerprint, contents, .. } = parse(&bytes)?;
    if !fingerprint.fits(log)? {
        return Err(Error::Invalid("it belongs to another log, or this log was cut or changed".into()));
    }
    if !contents.build_ids.values().chain(&contents.kernel_build_id).all(|id| is_hex(id)) {
        return Err(damaged("a build id is not hexadecimal"));
    }
    if contents.events.iter().any(String::is_empty) {
        return Err(damaged("an event has no name"));
    }
    Ok(contents)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err(Error::Invalid("it is not a regular file".into()));
    }
    let mut bytes = Vec::new();
    Input::open(path)?.into_stream().take(MAX_LEN).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

fn version_of(bytes: &[u8]) -> Result<u32, Error> {
    let heading: Heading = parse(bytes)?;
    if heading.format != FORMAT {
        return Err(Error::Invalid("it is no side file".into()));
    }
    Ok(heading.version)
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| {
        if error.is_eof() {
            damaged("it ends too soon")
        } else {
            damaged(format!("see line {}", error.line()))
        }
    })
}

fn damaged(detail: impl ToString) -> Error {
    Error::Invalid(format!("it is damaged ({})", detail.to_string()))
}

/// Writes the side file of `log`, which lies at `log_path`. It appears whole or not at all.
pub(crate) fn write(contents: SideFile, log_path: &Path, log: &Store) -> Result<(), Error> {
    let heading = Heading { format: FORMAT.into(), version: VERSION };
    let stored = Version1 { heading, log: Fingerprint::of(log)?, contents };
    let path = SideFile::path_beside(log_path);
    let written = log_path.metadata().and_then(|log| write_json(&stored, &path, &log));
    written.map_err(|cause| Error::Invalid(format!("cannot write {}: {cause}", path.display())))
}

fn write_json(stored: &Version1, path: &Path, log: &Metadata) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("")))?;
    writeln!(file, "{}", serde_json::to_string_pretty(stored)?)?;
    // Whoever may read the log may read its side file.
    file.as_file().set_permissions(Permissions::from_mode(log.permissions().mode() & READ_AND_WRITE_BITS))?;
    file.persist(path)?;
    Ok(())
}
