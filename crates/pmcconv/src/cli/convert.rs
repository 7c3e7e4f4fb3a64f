//! The flags of `convert`.

use super::page::PageArgs;
use super::parquet::ParquetArgs;
use super::values;
use clap::Args;
use pmcconv_convert::OutputFormat;

#[derive(Args)]
pub struct ConvertArgs {
    /// The format [default: the one that -o's extension implies]
    #[arg(long, value_name = "FORMAT", value_parser = values::output_format())]
    pub to: Option<OutputFormat>,
    /// Write pprof for Parca and Pyroscope, in several files if need be
    #[arg(long)]
    pub for_store: bool,
    #[command(flatten)]
    pub parquet: ParquetArgs,
    #[command(flatten)]
    pub page: PageArgs,
}

impl ConvertArgs {
    /// Returns the names of the flags that were given, but belong to other formats than `format`.
    pub fn given_for_others(&self, format: OutputFormat) -> Vec<&'static str> {
        let mut flags = Vec::new();
        if format != OutputFormat::PPROF && self.for_store {
            flags.push("--for-store");
        }
        if format != OutputFormat::PARQUET {
            flags.extend(self.parquet.given());
        }
        if format != OutputFormat::HTML {
            flags.extend(self.page.given());
        }
        flags
    }
}
