//! The flags of a Parquet table.

use super::flag::given;
use super::usage::usage;
use super::values::{self, Label};
use clap::Args;
use pmcconv_convert::{Bucket, ParquetOptions};

/// A label with this key is another spelling of `--host`.
const HOST_KEY: &str = "host";

#[derive(Args)]
#[command(next_help_heading = "Parquet table")]
pub struct ParquetArgs {
    /// The machine's name [default: the one in the input, or else the input's own name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    host: Option<String>,
    /// Add a column with this value in every row; can be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::label)]
    label: Vec<Label>,
    /// Add up equal samples within this time, such as 100ms or 1m; `all` makes one bucket, and `sample`
    /// a row for each sample [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = values::bucket)]
    bucket: Option<Bucket>,
    /// When the recording began, such as 2026-03-01T12:00:00Z [default: the input's own date]
    #[arg(long, value_name = "DATE", value_parser = values::date)]
    started: Option<i64>,
}

impl ParquetArgs {
    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        given([
            self.host.is_some().then_some("--host"),
            (!self.label.is_empty()).then_some("--label"),
            self.bucket.is_some().then_some("--bucket"),
            self.started.is_some().then_some("--started"),
        ])
    }

    pub fn options(&self) -> anyhow::Result<ParquetOptions> {
        let mut options = ParquetOptions::default();
        options.host.clone_from(&self.host);
        options.bucket = self.bucket.unwrap_or_default();
        options.started = self.started;
        for Label { key, value } in &self.label {
            if key != HOST_KEY {
                options
                    .add_label(key, value)
                    .map_err(|reason| usage(format!("--label {key:?}: {reason}")))?;
            } else if value.is_empty() {
                return Err(usage("--label host= needs a name"));
            } else if options.host.replace(value.clone()).is_some() {
                return Err(usage("the host is named twice; give one --host or one --label host=NAME"));
            }
        }
        Ok(options)
    }
}
