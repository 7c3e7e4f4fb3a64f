//! Finding the layout of a log whose first record is damaged, from the records after it.

use crate::decode::Entry;
use crate::field::{ByteOrder, U32, read_or_zero};
use crate::layout::{Generation, Kind, Layout, Version, WordSize};
use crate::raw::b;
use crate::record::{Allocate, Record};
use crate::{detect, resync};

/// The first whole record must start within this many bytes, which is two pages.
const SEARCH_LEN: usize = 8 << 10;
/// This much of a log decides what [`first_run`] finds.
pub(crate) const LOOKAHEAD: usize = SEARCH_LEN + resync::LOOKAHEAD;
const KERNEL_PID: i32 = -1;

/// Whether `bytes`, the first four or more of a file, start an hwpmc log of any version. If the first record
/// is damaged, it takes a few kilobytes to tell.
pub fn is_log(bytes: &[u8]) -> bool {
    detect::has_magic(bytes) || first_run(bytes).is_some()
}

/// The first records that can be read.
pub(crate) struct FirstRun {
    pub offset: usize,
    /// Its word size is a guess.
    pub layout: Layout,
    /// Whether the layout says B9 only because nothing has shown B10 yet.
    pub may_be_b10: bool,
}

/// Finds the earliest run of records in any layout, in `bytes` from the start of a file.
pub(crate) fn first_run(bytes: &[u8]) -> Option<FirstRun> {
    let bytes = &bytes[..bytes.len().min(LOOKAHEAD)];
    let runs = layouts().filter_map(|layout| {
        let offset = resync::find(Some(layout), bytes, 0..SEARCH_LEN)?;
        let is_whole = resync::starts_whole_run(layout, &bytes[offset..]);
        is_whole.then_some(FirstRun { offset, layout, may_be_b10: false })
    });
    let mut run = runs.min_by_key(|run| run.offset)?;
    // A whole log inside another file, such as an archive, does not make that file a log.
    if resync::find(None, bytes, 1..run.offset).is_some() || detect::opening(&bytes[run.offset..]).is_some() {
        return None;
    }
    if !run.layout.is_a() {
        let version: U32 = read_or_zero(&bytes[size_of::<b::Header>()..]);
        let version = Version(version.get(run.layout.byte_order));
        match version.generation() {
            Some(generation @ (Generation::B9 | Generation::B10)) if version.is_plausible() => {
                run.layout.generation = generation;
            }
            _ => run.may_be_b10 = run.layout.generation == Generation::B9,
        }
    }
    Some(run)
}

/// Every layout. Of those that fit the same records, the one to assume comes first.
fn layouts() -> impl Iterator<Item = Layout> {
    [Generation::B9, Generation::B10, Generation::A].into_iter().flat_map(|generation| {
        ByteOrder::BOTH.into_iter().flat_map(move |order| {
            [WordSize::Eight, WordSize::Four].map(|word_size| Layout::new(generation, order, word_size))
        })
    })
}

/// Whether a record that was framed as B9 can only have been written by B10.
pub(crate) fn shows_b10(layout: Layout, kind: Kind, bytes: &[u8]) -> bool {
    match (Entry { offset: 0, ordinal: 0, layout, kind: Some(kind), bytes }).record() {
        Record::Allocate(allocate) => allocate.flags & Allocate::TABLE_INDEX != 0,
        // B9 gives the kernel and its modules bare names.
        Record::MapIn { pid: KERNEL_PID, path, .. } => path.starts_with(b"/"),
        // B10 has a second address where B9's path starts.
        Record::Exec { .. } => !layout.path_fits(kind, bytes),
        _ => false,
    }
}
