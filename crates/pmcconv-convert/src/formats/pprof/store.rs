//! pprof that Parca and Pyroscope accept. A profile that is too large loses detail, and is then split.

use super::columns::ValueColumns;
use super::encode::Encoder;
use super::labels::Labels;
use super::store_names::allowed_names;
use pmcconv_model::{Account, Detail, Diagnostic, Error, Profile, Row, Stacks, View};

/// By default, Pyroscope refuses a profile with more rows.
const MAX_ROWS: usize = 16_000;
/// By default, Pyroscope refuses a profile with more bytes before compression.
const MAX_BYTES: usize = 4 << 20;
/// By default, Pyroscope cuts a deeper stack.
const MAX_DEPTH: usize = 1000;
/// Pyroscope takes profiles with the same labels and the same millisecond for copies of one another.
const NANOS_BETWEEN_PARTS: i64 = 1_000_000;

/// A profile as files for a store.
#[derive(Debug)]
#[non_exhaustive]
pub struct StoreFiles {
    /// One or more whole pprof files. Each sample is in exactly one of them.
    pub files: Vec<Vec<u8>>,
    /// What was kept, with notes on what was renamed, dropped or split.
    pub account: Account,
}

/// Returns the samples that `view` keeps as pprof files that are within Pyroscope's default limits, with
/// sample types that Parca and Pyroscope allow.
pub fn pprof_for_store(profile: &Profile, view: &View) -> Result<StoreFiles, Error> {
    let mut columns = ValueColumns::new(profile, view);
    let mut notes = Vec::from_iter(rename_types(&mut columns));

    let mut encoder = Encoder::new(profile, &columns, Labels::All, Detail::Address)?;
    let mut whole = file_within_limits(&encoder, &encoder.stacks.rows, profile.started)?;
    let mut dropped = Vec::new();
    for reduction in Reduction::IN_ORDER {
        if whole.is_some() {
            break;
        }
        if let Some(what) = reduction.what_it_drops(profile, &encoder.stacks) {
            dropped.push(what);
            // Only one count of the stacks is held at a time.
            drop(encoder);
            encoder = Encoder::new(profile, &columns, reduction.labels(), reduction.detail())?;
            whole = file_within_limits(&encoder, &encoder.stacks.rows, profile.started)?;
        }
    }
    let files = match whole {
        Some(file) => vec![file],
        None => split(&encoder, profile.started)?,
    };

    notes.extend(note_on_fitting(&dropped, files.len()));
    notes.extend(warning_of_depth(&encoder.stacks));
    let mut account = encoder.stacks.account;
    account.diagnostics.extend(notes);
    Ok(StoreFiles { files, account })
}

/// A way to make a profile smaller. Each includes those before it.
#[derive(Clone, Copy)]
enum Reduction {
    MostLabels,
    Addresses,
    Lines,
    ProcessNames,
}

impl Reduction {
    /// What a store has least use for goes first.
    const IN_ORDER: [Self; 4] = [Self::MostLabels, Self::Addresses, Self::Lines, Self::ProcessNames];

    fn labels(self) -> Labels {
        match self {
            Self::MostLabels | Self::Addresses | Self::Lines => Labels::ProcessName,
            Self::ProcessNames => Labels::None,
        }
    }

    fn detail(self) -> Detail {
        match self {
            Self::MostLabels => Detail::Address,
            Self::Addresses => Detail::Line,
            Self::Lines | Self::ProcessNames => Detail::Function,
        }
    }

    /// Returns words for what it would take from these stacks, or `None` if they have none of that.
    fn what_it_drops(self, profile: &Profile, stacks: &Stacks) -> Option<&'static str> {
        let mut frames = stacks.frames.iter();
        match self {
            Self::MostLabels => match (profile.holds.processes, profile.holds.cpus) {
                (true, true) => Some("the labels of pids, threads and CPUs"),
                (true, false) => Some("the labels of pids and threads"),
                (false, true) => Some("the labels of CPUs"),
                (false, false) => None,
            },
            Self::Addresses => Some("any addresses"),
            Self::Lines => frames.any(|frame| frame.line.is_some()).then_some("source files and lines"),
            Self::ProcessNames => profile.holds.processes.then_some("the labels of process names"),
        }
    }
}

/// Gives the sample types names that the stores allow, and returns a note if any has changed.
fn rename_types(columns: &mut ValueColumns<'_>) -> Option<Diagnostic> {
    let allowed = allowed_names(&columns.names);
    let pairs = columns.names.iter().zip(&allowed);
    let changes: Vec<_> = pairs
        .filter(|(old, new)| old.count != new.count)
        .map(|(old, new)| format!("{} is {}", old.count, new.count))
        .collect();
    columns.names = allowed;
    if changes.is_empty() {
        return None;
    }
    Some(Diagnostic::note(format!("in a store's sample types, {}", changes.join(", "))))
}

/// Returns a file of these rows, unless it would be too large.
fn file_within_limits(
    encoder: &Encoder<'_>,
    rows: &[Row],
    started: Option<i64>,
) -> Result<Option<Vec<u8>>, Error> {
    if rows.len() > MAX_ROWS {
        return Ok(None);
    }
    let mut file = Vec::new();
    let uncompressed_len = encoder.write(rows, started, &mut file)?;
    Ok((uncompressed_len <= MAX_BYTES).then_some(file))
}

/// Deals the rows into parts of `MAX_ROWS`, and halves any part that has too many bytes.
fn split(encoder: &Encoder<'_>, mut started: Option<i64>) -> Result<Vec<Vec<u8>>, Error> {
    let too_large = || {
        Error::Unavailable(format!(
            "one stack with its names takes more than the {} MiB that a store allows",
            MAX_BYTES >> 20
        ))
    };
    let mut files = Vec::new();
    let mut pending: Vec<_> = encoder.stacks.rows.chunks(MAX_ROWS).rev().collect();
    while let Some(rows) = pending.pop() {
        match file_within_limits(encoder, rows, started)? {
            Some(file) => {
                files.push(file);
                started = started.map(|nanos| nanos.saturating_add(NANOS_BETWEEN_PARTS));
            }
            None if rows.len() == 1 => return Err(too_large()),
            None => {
                let (first, second) = rows.split_at(rows.len() / 2);
                pending.extend([second, first]);
            }
        }
    }
    if files.is_empty() { Err(too_large()) } else { Ok(files) }
}

fn note_on_fitting(dropped: &[&str], file_count: usize) -> Option<Diagnostic> {
    if dropped.is_empty() {
        return None;
    }
    let mut note = format!(
        "to keep within a store's {MAX_ROWS} rows and {} MiB, dropped {}",
        MAX_BYTES >> 20,
        dropped.join("; ")
    );
    if file_count > 1 {
        note += &format!("; and split the profile into {file_count} files");
    }
    Some(Diagnostic::note(note + ". No sample is lost"))
}

fn warning_of_depth(stacks: &Stacks) -> Option<Diagnostic> {
    let has_deep_stacks = stacks.rows.iter().any(|row| stacks.stack(row).len() > MAX_DEPTH);
    has_deep_stacks.then(|| {
        Diagnostic::warning(format!(
            "some stacks have more than {MAX_DEPTH} frames, which Pyroscope may cut short"
        ))
    })
}
