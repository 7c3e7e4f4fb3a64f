//! What pmcstat has left in a log. Its exit status does not tell.

use pmclog::{Reader, Record};
use std::fs::File;
use std::path::Path;

#[derive(Default)]
pub struct LogCheck {
    pub has_records: bool,
    pub has_samples: bool,
    pub is_closed: bool,
}

impl LogCheck {
    /// A log that is absent holds nothing. Damage is for the importer to report.
    pub fn of(log: &Path) -> Self {
        let mut check = Self::default();
        let Ok(file) = File::open(log) else { return check };
        let mut reader = Reader::new(file);
        while let Some(entry) = reader.next_entry() {
            let Ok(entry) = entry else { continue };
            check.has_records = true;
            match entry.record() {
                Record::CallChain(_) | Record::PcSample { .. } => check.has_samples = true,
                Record::CloseLog => check.is_closed = true,
                _ => {}
            }
        }
        check
    }
}
