//! What a side file says.

use super::losses::Losses;
use crate::formats::hwpmc::hex::bytes_of_hex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What was known while an hwpmc log was recorded, and the log does not say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SideFile {
    /// The events' names as they were typed, in the order in which pmcstat was given them.
    pub events: Vec<String>,
    /// The machine's name.
    pub host: Option<String>,
    /// The release, as `uname -r` prints it.
    pub release: Option<String>,
    /// The build id of the running kernel in hexadecimal. The file that was booted may since have been replaced.
    pub kernel_build_id: Option<String>,
    /// What the kernel dropped.
    pub losses: Losses,
    /// The build id in hexadecimal that the file at each of the log's paths had when the recording ended.
    pub(crate) build_ids: BTreeMap<String, String>,
}

impl SideFile {
    /// This is added to the name of a log to give that of its side file.
    pub const ENDING: &str = ".recording.json";

    /// Returns the path of a log's side file.
    pub fn path_beside(log: &Path) -> PathBuf {
        let mut path = OsString::from(log);
        path.push(Self::ENDING);
        path.into()
    }

    /// Returns the build ids by path.
    pub(crate) fn file_build_ids(&self) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
        self.build_ids.iter().filter_map(|(path, id)| Some((path.clone().into_bytes(), bytes_of_hex(id)?)))
    }
}
