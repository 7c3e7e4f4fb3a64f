//! What each column holds.

use super::chunk::{Chunk, scalar_chunk};
use super::clock::Clock;
use super::names::{NameId, Names};
use super::rows::{Row, Rows};
use super::text_chunk::text_chunk;
use crate::formats::parquet::schema::Column;
use parquet::data_type::{BoolType, DataType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::schema::types::ColumnDescPtr;
use pmcconv_model::Profile;
use rayon::prelude::*;

type Encoded = Result<Chunk, ParquetError>;

pub(super) struct RowGroupEncoder<'a> {
    pub profile: &'a Profile,
    pub columns: Vec<Column<'a>>,
    pub clock: &'a Clock,
    pub names: Names,
}

impl RowGroupEncoder<'_> {
    /// Returns a chunk for each column. `descriptors` are the file's, and in the same order.
    pub fn encode(
        &self,
        rows: &Rows,
        descriptors: &[ColumnDescPtr],
        properties: &WriterPropertiesPtr,
    ) -> Result<Vec<Chunk>, ParquetError> {
        let encode = |(&column, descriptor)| {
            self.encode_column(column, &ColumnEncoder { rows, names: &self.names, descriptor, properties })
        };
        self.columns.par_iter().zip(descriptors).with_max_len(1).map(encode).collect()
    }

    fn encode_column(&self, column: Column<'_>, encoder: &ColumnEncoder<'_>) -> Encoded {
        let Self { profile, clock, names, .. } = self;
        let stack = |row: &Row| encoder.rows.stack(row);
        let leaf = |row: &Row| stack(row).last().map(|frame| &names.frames[frame.index()]);
        let thread_names = |row: &Row| names.threads.get(row.key.thread.index());
        match column {
            Column::Host => encoder.text(|_| [names.host]),
            Column::Recording => encoder.text(|_| [names.recording]),
            Column::Label { key } => {
                let value = names.labels[key];
                encoder.text(|_| [value])
            }
            Column::Event => encoder.text(|row| [names.events[row.key.event.index()].name]),
            Column::Unit => encoder.text(|row| [names.events[row.key.event.index()].unit]),
            Column::Period => encoder
                .scalar::<Int64Type>(|row| profile.events[row.key.event.index()].period?.try_into().ok()),
            Column::Time => encoder.scalar::<Int64Type>(|row| clock.date(row.key.bucket_start)),
            Column::Elapsed => encoder.scalar::<Int64Type>(|row| clock.elapsed(row.key.bucket_start)),
            Column::Cpu => encoder.scalar::<Int32Type>(|row| row.key.cpu.map(|cpu| cpu.0.into())),
            Column::Pid => encoder.scalar::<Int32Type>(|row| {
                profile.holds.processes.then(|| profile.process_of(row.key.thread).pid)
            }),
            Column::Tid => {
                encoder.scalar::<Int64Type>(|row| profile.threads[row.key.thread.index()].tid.map(i64::from))
            }
            Column::Process => encoder.text(|row| thread_names(row).map(|names| names.process)),
            Column::Thread => encoder.text(|row| thread_names(row).map(|names| names.thread)),
            Column::Kernel => encoder.scalar::<BoolType>(|row| Some(row.key.is_kernel)),
            Column::Idle => encoder.scalar::<BoolType>(|row| Some(row.key.is_idle)),
            // An amount that is too large for these columns fails the whole output in the end.
            Column::Samples => encoder.scalar::<Int64Type>(|row| Some(row.amount.samples.cast_signed())),
            Column::Weight => encoder.scalar::<Int64Type>(|row| Some(row.amount.weight.cast_signed())),
            Column::StackId => encoder.scalar::<Int64Type>(|row| Some(names.stack_id(stack(row)))),
            Column::Leaf => encoder.text(|row| leaf(row).map(|frame| frame.label)),
            Column::LeafFile => encoder.text(|row| leaf(row).and_then(|frame| frame.file)),
            Column::Stack => {
                encoder.text(|row| stack(row).iter().map(|frame| names.frames[frame.index()].label))
            }
        }
    }
}

/// Encodes one column, given the way to make a row's cell.
struct ColumnEncoder<'a> {
    rows: &'a Rows,
    names: &'a Names,
    descriptor: &'a ColumnDescPtr,
    properties: &'a WriterPropertiesPtr,
}

impl ColumnEncoder<'_> {
    fn scalar<T: DataType>(&self, cell: impl Fn(&Row) -> Option<T::T>) -> Encoded {
        scalar_chunk::<T>(self.descriptor, self.properties, self.rows.all().iter().map(cell))
    }

    fn text<Cell: IntoIterator<Item = NameId>>(&self, cell: impl Fn(&Row) -> Cell) -> Encoded {
        text_chunk(self.descriptor, &self.names.strings, self.rows.all().iter().map(cell))
    }
}
