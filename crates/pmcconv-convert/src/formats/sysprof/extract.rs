//! Taking an embedded file out of a capture.

use super::scan::CaptureScan;
use crate::input::store::Store;
use pmcconv_model::{Error, near_names};

/// Returns a file that is embedded in a capture. One stored as `PATH.gz` is unpacked for `PATH`.
pub(crate) fn extract(store: &Store, path: &[u8]) -> Result<Vec<u8>, Error> {
    let scan = CaptureScan::of(store)?;
    let wanted = String::from_utf8_lossy(path);
    if scan.files.find(path).is_some_and(|file| !file.is_complete) {
        return Err(Error::Invalid(format!("the embedded file {wanted} is cut off")));
    }
    if let Some(contents) = scan.extract(store, path)? {
        return Ok(contents);
    }
    let paths: Vec<_> = scan.files.list().iter().map(|file| String::from_utf8_lossy(&file.path)).collect();
    let suggestions = near_names(&wanted, paths.iter().map(|path| &**path));
    Err(Error::Unavailable(format!("no embedded file is called {wanted}{suggestions}")))
}
