//! Encoding rows of stacks as one pprof file.
//!
//! Protobuf reads messages that follow one another as one message. So the samples are written a few
//! at a time, and the tables that they refer to come last.

use super::columns::ValueColumns;
use super::labels::Labels;
use super::proto;
use super::tables::{LocationTable, StringTable};
use flate2::write::GzEncoder;
use pmcconv_model::{Detail, Error, Profile, Row, Stacks, tally};
use prost::Message;
use std::io::{self, Write};

const SAMPLES_PER_MESSAGE: usize = 4096;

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
        let labels: Vec<_> =
            stacks.groups.iter().map(|group| self.labels.of_group(profile, group, &mut strings)).collect();

        let mut gzip = GzEncoder::new(sink, flate2::Compression::fast());
        let mut len = 0;
        let mut write_message = |message: proto::Profile| {
            let bytes = message.encode_to_vec();
            len += bytes.len();
            gzip.write_all(&bytes)
        };
        let mut locations = LocationTable::new(&stacks.frames);
        for rows in rows.chunks(SAMPLES_PER_MESSAGE) {
            let samples = rows.iter().map(|row| proto::Sample {
                location_id: locations.ids(stacks.stack(row)),
                value: columns.values(row),
                label: labels[row.group.index()].clone(),
            });
            write_message(proto::Profile { sample: samples.collect(), ..Default::default() })?;
        }
        locations.add_to(&mut last_message, profile, &mut strings);
        last_message.string_table = strings.into_strings();
        write_message(last_message)?;
        gzip.finish()?;
        Ok(len)
    }
}
