//! Standing in for the INITIALIZE record of a log whose start is damaged.

use super::header::{RecordingHeader, is_possible_hz};
use pmclog::{Entry, Initialize, Layout, Record, Records, Stamp, Writer};

/// INITIALIZE is never longer than this.
pub(super) const LONGEST_INITIALIZE: usize = 112;
/// In both generations, INITIALIZE has 8 bytes of stamp and then 4 of version, before its other fields.
const STAMP_AND_VERSION_LEN: usize = 12;

/// Makes the header of a recording whose `first` readable record is not INITIALIZE. `start_of_log` has the
/// first bytes of the file, and what is still believable in them is used.
pub(super) fn rebuild(start_of_log: &[u8], first: &Entry<'_>, layout: Layout) -> Option<RecordingHeader> {
    let blank = blank_initialize(first.stamp(), layout)?;
    if first.offset == blank.len() as u64 {
        let fields_start = layout.stamp_offset() + STAMP_AND_VERSION_LEN;
        let salvaged = [&blank[..fields_start], start_of_log.get(fields_start..blank.len())?].concat();
        if let Some(header) = believable_header(salvaged) {
            return Some(header);
        }
    }
    believable_header(blank)
}

fn blank_initialize(stamp: Stamp, layout: Layout) -> Option<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), layout);
    writer.write(stamp, &Record::Initialize(Initialize::new(layout.generation))).ok()?;
    Some(writer.into_inner())
}

fn believable_header(record: Vec<u8>) -> Option<RecordingHeader> {
    let entry = Records::new(&record).next()?.ok()?;
    let Record::Initialize(initialize) = entry.record() else {
        return None;
    };
    let is_known_cpu = u16::try_from(initialize.cpu_type).is_ok() && initialize.cpu_id.is_ascii();
    if !is_known_cpu || !is_possible_hz(initialize.tick_hz) {
        return None;
    }
    let mut header = RecordingHeader::new(&entry, &initialize, None);
    header.rebuilt_record = record;
    Some(header)
}
