//! Finding records again after damage.
//!
//! Padding holds the headers of older records, so one good header proves nothing. A place counts
//! only if a run of records starts there, each of exactly its type's shape and all close in time.

use crate::detect::{self, Opening};
use crate::layout::{Kind, MAGIC};
use crate::{ByteOrder, Layout};

const RUN: usize = 3;
/// 512 frames and four register parts fit; nothing else is as long.
const MAX_RECORD: usize = 8 << 10;
/// The bytes that must follow a place for [`starts_run`] to judge it, unless the input ends there.
pub(crate) const LOOKAHEAD: usize = RUN * MAX_RECORD + 4;
const MAX_PID: u32 = 1 << 24;

/// The first of `places` where a recording or a run of records starts.
pub(crate) fn find(layout: Option<Layout>, bytes: &[u8], places: std::ops::Range<usize>) -> Option<usize> {
    // The magic byte is a header's first when big-endian, and its last when little-endian.
    let mut magics = memchr::memchr_iter(MAGIC, &bytes[..bytes.len().min(places.end + 3)]);
    magics.find_map(|magic| {
        [magic.wrapping_sub(3), magic].into_iter().filter(|at| places.contains(at)).find(|&at| {
            let rest = &bytes[at..];
            starts_recording(rest) || layout.is_some_and(|layout| starts_run(layout, rest))
        })
    })
}

fn starts_recording(bytes: &[u8]) -> bool {
    let Some(Opening::Supported { layout, len, .. }) = detect::opening(bytes) else {
        return false;
    };
    bytes.get(len..).is_some_and(|next| next.is_empty() || layout.header(next).is_some())
}

fn starts_run(layout: Layout, bytes: &[u8]) -> bool {
    let mut rest = bytes;
    for found in 0..RUN {
        let Some((kind, len)) = layout.header(rest).filter(|&(_, len)| len <= MAX_RECORD) else {
            // The end of the input, or of the data before a hole, vouches for a shorter run.
            let ends = rest.iter().take(4).all(|&byte| byte == 0) || rest.len() < 4;
            return (found > 0 && rest.is_empty()) || (found > 1 && ends) || starts_recording(rest);
        };
        let Some((record, next)) = rest.split_at_checked(len) else {
            return found > 1;
        };
        if kind == Kind::Initialize {
            return starts_recording(rest);
        }
        if !has_exact_shape(layout, kind, record) || !close_in_time(layout, bytes, record) {
            return false;
        }
        rest = next;
    }
    true
}

fn has_exact_shape(layout: Layout, kind: Kind, record: &[u8]) -> bool {
    let (order, fixed) = (layout.byte_order, layout.fixed_len(kind));
    match kind {
        Kind::Unknown => false,
        Kind::CallChain => {
            let pid = order.u32(record, layout.fixed_len(Kind::Unknown));
            let undefined_flags = order.u32(record, fixed - 4) & 0xC000_FFFC;
            record.len() > fixed && pid < MAX_PID && undefined_flags == 0
        }
        Kind::Attach | Kind::Exec | Kind::MapIn => layout.path_fits(kind, record),
        Kind::DropNotify => record.len() == fixed || record.len() == fixed + 16,
        _ => record.len() == fixed,
    }
}

/// Within a day or so. A stale header has addresses or text where its stamp would be.
fn close_in_time(layout: Layout, first: &[u8], second: &[u8]) -> bool {
    let order: ByteOrder = layout.byte_order;
    if layout.is_a() {
        order.u32(first, 4).abs_diff(order.u32(second, 4)) < 1 << 17
    } else {
        let (first, second) = (order.u64(first, 8), order.u64(second, 8));
        first != 0 && first.abs_diff(second) < 1 << 47
    }
}
