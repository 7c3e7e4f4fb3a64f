//! Writing the table, in one pass and in bounded memory.
//!
//! 1. Each batch of samples becomes [`Rows`], in parallel. Samples that are alike share a row.
//! 2. The batches' rows wait in memory until there are many, and are then combined again.
//! 3. The rows of the buckets that have ended are cut into row groups, which are encoded in parallel.
//!
//! Only sizes decide when rows are written, so the bytes are the same for any number of threads.

mod chunk;
mod clock;
mod hash;
mod metadata;
mod names;
mod origin;
mod row_group;
mod rows;
mod text_chunk;

use super::options::{Bucket, ParquetOptions};
use super::schema::Column;
use crate::formats::job::Job;
use crate::sink::Sink;
use clock::Clock;
use names::Names;
use origin::Origin;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pmcconv_model::{Account, Detail, Error, NamedBatch, Progress, stream};
use rayon::prelude::*;
use row_group::RowGroupEncoder;
use rows::{Row, Rows};
use std::io;
use std::sync::Arc;

/// Rows are combined when they take this many bytes.
const MAX_PENDING_SIZE: usize = 48 << 20;
/// No more than one part in this many of that size is held back, so that each combining has new rows to work on.
const PENDING_PER_HELD: usize = 3;
const MAX_ROWS_PER_GROUP: usize = 128 << 10;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    write_within(MAX_PENDING_SIZE, job, sink)
}

fn write_within(max_pending_size: usize, job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let options: ParquetOptions = job.options.formats.get();
    let origin = Origin::new(job, &options);
    let clock = Clock::new(job.profile, &options);
    let label_keys: Vec<_> = options.labels.keys().map(String::as_str).collect();
    let columns = Column::all(&label_keys);
    let mut table = TableWriter {
        file: create_file(&columns, sink).map_err(from_parquet)?,
        encoder: RowGroupEncoder {
            profile: job.profile,
            columns,
            clock: &clock,
            names: Names::new(job.profile, &origin, &options),
        },
        pending: Rows::default(),
        max_pending_size,
        bucket: options.bucket,
    };

    let to_rows = |batch: NamedBatch<'_>| {
        let mut rows = Rows::default();
        batch.for_each(|named| rows.push(&named, clock.bucket_start(named.sample.time)));
        rows.combine(options.bucket);
        rows.copy_of(rows.all())
    };
    let add_rows = |rows, progress: Progress<'_>| table.add(rows, progress).map_err(from_parquet);
    let (_, mut account) = stream(job.profile, job.view, Detail::Function, to_rows, add_rows)?;
    check_totals(&account)?;

    account.diagnostics.extend(origin.warning);
    account.diagnostics.extend(clock.warning());
    for entry in metadata::entries(job, &options, &account) {
        table.file.append_key_value_metadata(entry);
    }
    table.finish().map_err(from_parquet)?;
    Ok(account)
}

fn create_file<'a>(
    columns: &[Column<'_>],
    sink: Sink<'a>,
) -> Result<SerializedFileWriter<Sink<'a>>, ParquetError> {
    let fields: String = columns.iter().map(|column| column.declaration()).collect();
    let schema = parse_message_type(&format!("message samples {{ {fields} }}"))?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        // Equal stacks lie together, so Snappy does as well as a dictionary would, in less time.
        .set_column_dictionary_enabled(Column::StackId.name().into(), false)
        .build();
    SerializedFileWriter::new(sink, Arc::new(schema), Arc::new(properties))
}

/// The columns are signed. If the totals fit, then so does each row and each sum that a query makes.
fn check_totals(account: &Account) -> Result<(), Error> {
    let limit = i64::MAX as u64;
    if account.kept.iter().any(|total| total.samples.max(total.weight) > limit) {
        return Err(Error::Limit { what: "as an event's total in a Parquet table", limit });
    }
    Ok(())
}

/// A failure of the sink keeps its kind, by which the caller knows a closed pipe.
fn from_parquet(error: ParquetError) -> Error {
    Error::Write(match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    })
}

struct TableWriter<'a, 'sink> {
    file: SerializedFileWriter<Sink<'sink>>,
    encoder: RowGroupEncoder<'a>,
    /// The rows that are not written yet.
    pending: Rows,
    max_pending_size: usize,
    bucket: Bucket,
}

impl TableWriter<'_, '_> {
    fn add(&mut self, rows: Rows, progress: Progress<'_>) -> Result<(), ParquetError> {
        self.encoder.names.add_frames(progress.frames);
        self.pending.append(rows);
        if self.pending.size() < self.max_pending_size {
            return Ok(());
        }
        let mut pending = std::mem::take(&mut self.pending);
        pending.combine(self.bucket);
        let open_bucket = self.encoder.clock.bucket_start(progress.horizon);
        let count = count_to_write(pending.all(), open_bucket, self.max_pending_size / PENDING_PER_HELD);
        let (to_write, to_hold) = pending.all().split_at(count);
        self.pending = pending.copy_of(to_hold);
        self.write_rows(&pending, to_write)
    }

    fn finish(mut self) -> Result<(), ParquetError> {
        let mut pending = std::mem::take(&mut self.pending);
        pending.combine(self.bucket);
        self.write_rows(&pending, pending.all())?;
        self.file.close().map(drop)
    }

    /// Writes `some` of the rows of `pending`.
    fn write_rows(&mut self, pending: &Rows, some: &[Row]) -> Result<(), ParquetError> {
        if some.is_empty() {
            return Ok(());
        }
        let rows_per_group = some.len().div_ceil(some.len().div_ceil(MAX_ROWS_PER_GROUP));
        let Self { file, encoder, .. } = self;
        let descriptors = file.schema_descr().columns();
        let properties = file.properties();
        let encode = |rows| encoder.encode(&pending.copy_of(rows), descriptors, properties);
        let groups: Vec<_> = some.par_chunks(rows_per_group).map(encode).collect::<Result<_, _>>()?;
        for chunks in groups {
            let mut group = file.next_row_group()?;
            for chunk in chunks {
                group.append_column(&chunk.bytes, chunk.summary)?;
            }
            group.close()?;
        }
        Ok(())
    }
}

/// Says how many of the sorted `rows` to write now. Samples may still come for `open_bucket` and later
/// ones. If those buckets are too large to hold, a stack gets several rows in them, whose sum is right.
fn count_to_write(rows: &[Row], open_bucket: i64, max_held_size: usize) -> usize {
    if rows::size(rows) <= max_held_size {
        return 0;
    }
    let ended = rows.partition_point(|row| row.key.bucket_start < open_bucket);
    if rows::size(&rows[ended..]) <= max_held_size { ended } else { rows.len() }
}

#[cfg(test)]
mod tests;
