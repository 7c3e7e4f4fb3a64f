//! Encoding rows of stacks as one pprof file.
//!
//! Protobuf reads messages that follow one another as one message. So the samples are written a few
//! at a time, and the tables that they refer to come last.

use super::columns::ValueColumns;
use super::gzip::{GzipWriter, Piece};
use super::labels::Labels;
use super::location_ids::LocationIds;
use super::samples::{EncodedLabels, SampleEncoder};
use super::tables::{StringTable, add_locations};
use pmcconv_model::{Detail, Error, Profile, Row, Stacks, tally};
use prost::Message;
use rayon::prelude::*;
use std::io::{self, Write};

/// One job encodes and compresses this many samples.
const SAMPLES_PER_MESSAGE: usize = 4096;
/// Each thread gets about this many messages before any is written.
const MESSAGES_PER_THREAD: usize = 8;
/// One job compresses this much of the tables.
const TABLE_BYTES_PER_PIECE: usize = 1 << 20;

/// A profile's stacks, counted with a choice of labels and detail.
pub(super) struct Encoder<'a> {
    profile: &'a Profile,
    columns: &'a ValueColumns<'a>,
    labels: Labels,
    pub stacks: Stacks,
}

impl<'a> Encoder<'a> {
    pub fn new(
        profile: &'a Profile,
        columns: &'a ValueColumns<'a>,
        labels: Labels,
        detail: Detail,
    ) -> Result<Self, Error> {
        let mut view = columns.view.clone();
        view.group_by = labels.properties(profile);
        view.weight = columns.weight;
        Ok(Self { profile, columns, labels, stacks: tally(profile, &view, detail)? })
    }

    /// Writes a file of some of its rows, and returns the file's length before compression.
    /// `started` is in nanoseconds since 1970.
    pub fn write(&self, rows: &[Row], started: Option<i64>, sink: impl Write) -> io::Result<usize> {
        let Self { profile, columns, stacks, .. } = self;
        let mut strings = StringTable::new();
        let mut last_message = columns.describe(&mut strings);
        last_message.time_nanos = started.unwrap_or(0);
        last_message.duration_nanos = profile.duration();
        let encode_labels = |group| EncodedLabels::new(self.labels.of_group(profile, group, &mut strings));
        let labels: Vec<_> = stacks.groups.iter().map(encode_labels).collect();

        let mut gzip = GzipWriter::new(sink)?;
        let mut ids = LocationIds::new(&stacks.frames);
        for rows in rows.chunks(SAMPLES_PER_MESSAGE * MESSAGES_PER_THREAD * rayon::current_num_threads()) {
            self.number_locations(rows, &mut ids);
            let messages = rows.par_chunks(SAMPLES_PER_MESSAGE).map(|rows| self.samples(rows, &ids, &labels));
            append_compressed(messages, &mut gzip)?;
        }

        add_locations(&mut last_message, &ids.locations, &stacks.frames, profile, &mut strings);
        last_message.string_table = strings.into_strings();
        append_compressed(last_message.encode_to_vec().par_chunks(TABLE_BYTES_PER_PIECE), &mut gzip)?;
        gzip.finish()
    }

    /// Gives ids to the new locations of these rows, in the order of their first use. Few are new, so
    /// the search for them is most of the work, and that is done in parallel.
    fn number_locations<'s>(&'s self, rows: &'s [Row], ids: &mut LocationIds<'s>) {
        let missing_in = |rows: &'s [Row]| {
            let mut missing = Vec::new();
            for (_, stack) in self.stacks.walk(rows) {
                missing.extend(ids.missing(stack));
            }
            missing
        };
        let missing: Vec<_> = rows.par_chunks(SAMPLES_PER_MESSAGE).map(missing_in).collect();
        for location in missing.into_iter().flatten() {
            ids.add(location);
        }
    }

    /// Returns a message with a sample for each row. `labels` has those of each group.
    fn samples<'s>(&'s self, rows: &'s [Row], ids: &LocationIds<'s>, labels: &[EncodedLabels]) -> Vec<u8> {
        let mut encoder = SampleEncoder::default();
        for (row, stack) in self.stacks.walk(rows) {
            encoder.add(ids.of_stack(stack), self.columns.values(row), &labels[row.group.index()]);
        }
        encoder.bytes
    }
}

fn append_compressed(
    parts: impl IndexedParallelIterator<Item: AsRef<[u8]>>,
    gzip: &mut GzipWriter<impl Write>,
) -> io::Result<()> {
    let pieces: Vec<_> = parts.map(|part| Piece::compress(part.as_ref())).collect();
    pieces.into_iter().try_for_each(|piece| gzip.append(&piece?))
}
