//! What a caller can tell the Parquet exporter.

use super::schema::Column;
use crate::formats::format_options::OptionsOfFormat;
use pmcconv_model::Error;
use std::collections::BTreeMap;
use std::num::NonZeroU64;

const SECOND: NonZeroU64 = NonZeroU64::new(1_000_000_000).unwrap();

/// The options of Parquet output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ParquetOptions {
    /// The machine's name. By default it is the one in the input, or else the input's own name.
    pub host: Option<String>,
    /// Which samples share a row.
    pub bucket: Bucket,
    /// When the recording began, in nanoseconds since 1970. It replaces the input's own date.
    pub started: Option<i64>,
    /// The keys are sorted, so that files with the same labels have the same schema.
    pub(super) labels: BTreeMap<String, String>,
}

impl OptionsOfFormat for ParquetOptions {}

impl ParquetOptions {
    /// Adds a column named `key`, which has `value` in every row. It fails if the key is taken, or is
    /// unfit to name a column.
    pub fn add_label(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        // SQL engines ignore the case of a column's name.
        let clashes = |name: &str| name.eq_ignore_ascii_case(key);
        let refusal = if key.is_empty() || !key.chars().all(is_allowed) {
            "a key consists of letters, digits, '_', '-' and '.'".into()
        } else if let Some(column) = Column::all(&[]).iter().find(|column| clashes(column.name())) {
            format!("the table has its own column '{}'", column.name())
        } else if let Some(earlier) = self.labels.keys().find(|earlier| clashes(earlier)) {
            format!("there is already a label '{earlier}'")
        } else {
            self.labels.insert(key.into(), value.into());
            return Ok(());
        };
        Err(Error::Invalid(refusal))
    }
}

/// The span of time within which samples that are otherwise alike share a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bucket {
    /// Each sample has a row of its own.
    Sample,
    /// A bucket lasts this long. The default is a second.
    Nanoseconds(NonZeroU64),
    /// The whole recording is one bucket.
    All,
}

impl Default for Bucket {
    fn default() -> Self {
        Self::Nanoseconds(SECOND)
    }
}
