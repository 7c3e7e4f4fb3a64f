//! The compressed records of `perf record -z`. Their contents, joined, are one zstd stream of records.

use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::input::decompress::Metered;
use crate::input::store::Store;
use crate::input::zstd::Zstd;
use pmcconv_model::Error;
use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

/// Returns the records that the stream unpacks to. `ranges` are where the stream lies in the file.
pub(super) fn unpack(store: &Store, ranges: Vec<Range<u64>>, damage: &mut Damage) -> Result<Store, Error> {
    let compressed = Metered::new(JoinedRanges { store: store.clone(), ranges: ranges.into() }, None);
    let compressed_len = compressed.count.clone();
    let records = Metered::new(Zstd::new(BufReader::new(compressed)), Some(compressed_len));
    let (unpacked, failure) = Store::spool(records, Arc::default())?;
    let Some(cause) = failure else {
        return Ok(unpacked);
    };
    match cause.kind() {
        // perf never ends the stream, so an early end is no damage.
        io::ErrorKind::UnexpectedEof => {}
        io::ErrorKind::OutOfMemory => {
            return Err(Error::Invalid("there is not enough memory to unpack its records".into()));
        }
        // The decoder's own errors name its internals.
        io::ErrorKind::Other => {
            let len = unpacked.len();
            damage.add(format!("the compressed records are cut off or corrupt after {len} bytes"), 0);
        }
        _ => damage.add(broken_stream(unpacked.len(), cause)?.message, 0),
    }
    Ok(unpacked)
}

/// Reads some ranges of a file, one after another.
struct JoinedRanges {
    store: Store,
    ranges: VecDeque<Range<u64>>,
}

impl Read for JoinedRanges {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ranges.front().is_some_and(Range::is_empty) {
            self.ranges.pop_front();
        }
        let Some(range) = self.ranges.front_mut() else {
            return Ok(0);
        };
        let len = buffer.len().min((range.end - range.start) as usize);
        self.store.read_exact_at(range.start, &mut buffer[..len])?;
        range.start += len as u64;
        Ok(len)
    }
}
