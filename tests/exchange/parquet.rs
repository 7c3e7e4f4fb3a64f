//! The Parquet output.
