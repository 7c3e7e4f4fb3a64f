//! Finding strays, which are records whose stamps the kernel cannot have written.
//!
//! One flipped bit in a stamp can make a log of seconds last for years. The scan's blocks show where such a
//! stamp could be, so only a few blocks of a healthy log are read again. A stray is kept, and takes the stamp
//! of a record beside it.

mod stamped;
mod ticks;
mod wall;

use super::scan_result::ScanResult;
use crate::input::store::Store;
use pmcconv_model::Error;
use stamped::BlockReader;
pub(super) use stamped::Stray;

/// Returns the strays of a recording, in file order.
pub(super) fn find(store: &Store, recording: &ScanResult) -> Result<Vec<Stray>, Error> {
    let (Some(header), Some(framing)) = (&recording.header, recording.framing) else {
        return Ok(Vec::new());
    };
    let reader = BlockReader { store, checkpoint: framing.checkpoint };
    let mut strays = if recording.stamps.is_empty() {
        ticks::find(&reader, recording, header.logged_or_assumed_hz())?
    } else {
        wall::find(&reader, recording)?
    };
    strays.sort_by_key(|stray| stray.offset);
    Ok(strays)
}
