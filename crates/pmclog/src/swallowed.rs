//! Telling when a damaged length takes in the records after its own, and happens to end where one starts.

use crate::field::ByteOrder;
use crate::layout::{Kind, Layout, header_word};
use crate::raw::HeaderWord;
use crate::resync;

/// An address area below this length is only probed, which takes no loop.
const PROBED_LEN: usize = 256;
/// One flipped bit can add these to a length that stays short, and they leave room for a sample.
const PROBE_DISTANCES: [usize; 2] = [64, 128];

/// Whether a sample's address `area` may hold a record's header. The fast paths leave such a sample alone.
#[inline(always)]
pub(crate) fn is_suspect(order: ByteOrder, area: &[u8]) -> bool {
    if area.len() >= PROBED_LEN {
        let (words, _) = area.as_chunks::<{ HeaderWord::LEN }>();
        // With no early exit, the compiler tests several words at once.
        return words.iter().fold(false, |found, word| found | header_word(order, word).is_some());
    }
    let [near, far] = PROBE_DISTANCES
        .map(|distance| header_word(order, &area[area.len().saturating_sub(distance)..]).is_some());
    near | far
}

/// Where other records start inside `record`, if they do. Only its own bytes decide.
pub(crate) fn find(layout: Layout, kind: Kind, record: &[u8]) -> Option<usize> {
    let fixed_len = layout.fixed_len(kind);
    let has_room = match kind {
        Kind::CallChain => is_suspect(layout.byte_order, record.get(fixed_len..)?),
        // The padding of a record of the right length can hold remains of older records.
        _ => !resync::has_exact_shape(layout, kind, record),
    };
    if has_room { resync::find(Some(layout), record, fixed_len..record.len()) } else { None }
}
