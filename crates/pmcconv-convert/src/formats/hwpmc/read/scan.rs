//! The first pass: walks every record's length, and keeps what is not a sample.
//!
//! A record's start cannot be found with certainty from the middle of a log. So each region is
//! walked, in parallel, from a guess, and its result counts only if the walk before it ended exactly
//! there. Otherwise it is walked again from the right place.

use super::notes::{RecordingHeader, ScanResult};
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::limits::{self, Usage};
use pmcconv_model::Error;
use pmclog::{Checkpoint, Fault, Reader, Record, WordSize};
use rayon::prelude::*;

const REGION_LEN: u64 = 4 << 20;
/// Walked alone, to learn the layout.
const FIRST_REGION_LEN: u64 = 128 << 10;
/// Enough for a guess to see several of the longest records.
const GUESS_LEN: usize = 36 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    offset: u64,
    checkpoint: Checkpoint,
}

struct Walk {
    start: Place,
    end: Place,
    /// The first goes on from the region before. Each other starts a recording.
    parts: Vec<ScanResult>,
    damage: Damage,
}

#[derive(Default)]
pub(crate) struct Scan {
    /// Each has an opening and a layout.
    pub recordings: Vec<ScanResult>,
    pub damage: Damage,
    record_count: usize,
    /// Of all recordings but the last.
    earlier: Usage,
}

pub(crate) fn scan(store: &Store, word_size: Option<WordSize>) -> Result<Scan, Error> {
    let checkpoint = word_size.map_or_else(Checkpoint::default, Checkpoint::with_word_size);
    let mut scan = Scan::default();
    let mut place = scan.append(walk(store, Place { offset: 0, checkpoint }, FIRST_REGION_LEN)?)?;
    let starts: Vec<_> = (FIRST_REGION_LEN..store.len()).step_by(REGION_LEN as usize).collect();
    // Waves bound the memory that is taken before a limit is checked.
    for wave in starts.chunks(16 * rayon::current_num_threads()) {
        let guess = |&start: &u64| guess_and_walk(store, Place { offset: start, ..place });
        let guesses: Vec<_> = wave.par_iter().with_max_len(1).map(guess).collect();
        for (start, guessed) in wave.iter().zip(guesses) {
            let walked = match guessed.filter(|guessed| guessed.start == place) {
                Some(walked) => walked,
                None => walk(store, place, start + REGION_LEN)?,
            };
            place = scan.append(walked)?;
        }
    }
    if scan.recordings.is_empty() {
        return Err(Error::Invalid(scan.damage.first().unwrap_or("the log has no records").into()));
    }
    Ok(scan)
}

fn guess_and_walk(store: &Store, region: Place) -> Option<Walk> {
    let skipped =
        region.checkpoint.guess_boundary(store.read(region.offset, GUESS_LEN, &mut Vec::new()).ok()?)?;
    walk(store, Place { offset: region.offset + skipped as u64, ..region }, region.offset + REGION_LEN).ok()
}

/// Walks from `start` to the first record at or after `limit`.
fn walk(store: &Store, start: Place, limit: u64) -> Result<Walk, Error> {
    let mut reader = Reader::resume(store.reader(start.offset), start.checkpoint, start.offset);
    let (mut parts, mut notes, mut damage) = (Vec::new(), ScanResult::default(), Damage::default());
    // A prefix belongs to the recording after it.
    let mut prefix_facts = Vec::new();
    while reader.offset() < limit || !prefix_facts.is_empty() {
        let entry = match reader.next_entry() {
            None => break,
            Some(Ok(entry)) => entry,
            Some(Err(pmclog::Error { offset, fault: Fault::Io(cause), .. })) => {
                return Err(Error::Read { offset, cause });
            }
            Some(Err(error)) => {
                damage.add(&error, error.skipped);
                continue;
            }
        };
        match entry.record() {
            Record::Prefix(prefix) => {
                prefix_facts = facts(&prefix);
                continue;
            }
            Record::Initialize(record) => {
                limits::RECORDINGS.check(parts.len())?;
                notes.end_run();
                parts.push(std::mem::take(&mut notes));
                notes.opening = Some(RecordingHeader::new(&entry, &record));
                notes.facts = std::mem::take(&mut prefix_facts);
            }
            _ => prefix_facts.clear(),
        }
        notes.add(&entry);
        let layout = entry.layout;
        notes.layout = Some((layout, reader.checkpoint()));
        notes.add_plain_samples(&mut reader, limit);
    }
    notes.end_run();
    parts.push(notes);
    Ok(Walk { start, end: Place { offset: reader.offset(), checkpoint: reader.checkpoint() }, parts, damage })
}

fn facts(prefix: &pmclog::Prefix<'_>) -> Vec<(&'static str, String)> {
    let architectures = ["", "amd64", "arm64", "powerpc64", "riscv64", "arm"];
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    vec![
        ("machine", architectures.get(usize::from(prefix.architecture)).copied().unwrap_or_default().into()),
        ("cpu model", text(prefix.cpu_model)),
        ("os release", text(prefix.os_release)),
        ("kernel build id", text(prefix.kernel_build_id)),
    ]
}

impl Scan {
    fn append(&mut self, walk: Walk) -> Result<Place, Error> {
        self.damage.append(walk.damage);
        for part in walk.parts {
            self.record_count += part.record_count();
            if part.opening.is_some() {
                if let Some(ended) = self.recordings.last() {
                    self.earlier = self.earlier.plus(ended.usage())?;
                    self.record_count += ended.samples.len();
                }
                self.recordings.push(ScanResult::default());
            }
            if let Some(recording) = self.recordings.last_mut() {
                recording.append(part);
                self.earlier.plus(recording.usage())?;
                limits::COUNTERS.check(recording.samples.len())?;
            }
        }
        limits::RECORDINGS.check(self.recordings.len())?;
        limits::RECORDS.check(self.record_count)?;
        Ok(walk.end)
    }
}
