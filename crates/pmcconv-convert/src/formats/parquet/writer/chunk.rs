//! One column of one row group, encoded in memory so that several can be made at once.

use bytes::Bytes;
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

pub(super) struct Chunk {
    pub bytes: Bytes,
    pub summary: ColumnCloseResult,
}

/// Encodes a column of numbers or booleans.
pub(super) fn scalar_chunk<T: DataType>(
    descriptor: &ColumnDescPtr,
    properties: &WriterPropertiesPtr,
    cells: impl ExactSizeIterator<Item = Option<T::T>>,
) -> Result<Chunk, ParquetError> {
    let mut values = Vec::with_capacity(cells.len());
    let mut definition_levels = Vec::with_capacity(cells.len());
    for cell in cells {
        definition_levels.push(i16::from(cell.is_some()));
        values.extend(cell);
    }
    let is_optional = descriptor.max_def_level() > 0;

    let mut buffer = TrackedWrite::new(Vec::new());
    let pages = Box::new(SerializedPageWriter::new(&mut buffer));
    let mut column = ColumnWriterImpl::<T>::new(descriptor.clone(), properties.clone(), pages);
    column.write_batch(&values, is_optional.then_some(&definition_levels[..]), None)?;
    let summary = column.close()?;
    Ok(Chunk { bytes: buffer.into_inner()?.into(), summary })
}
