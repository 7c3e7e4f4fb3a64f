//! The flags of an HTML page.

use super::flag::given;
use super::source::SourceArgs;
use super::values;
use clap::Args;
use pmcconv_convert::HtmlOptions;
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "HTML page")]
pub struct PageArgs {
    #[command(flatten)]
    size: PageSizeArgs,
    /// Put the source lines of the hottest functions into the page, for all who get it to read
    #[arg(long)]
    source: bool,
    #[command(flatten)]
    source_dirs: SourceArgs,
}

impl PageArgs {
    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        [self.size.given(), given([self.source.then_some("--source")]), self.source_dirs.given()].concat()
    }

    /// Returns the names of the flags that were given, but act only with `--source`.
    pub fn lacking_source(&self) -> Vec<&'static str> {
        if self.source { Vec::new() } else { self.source_dirs.given() }
    }

    pub fn options(&self, title: Option<String>, roots: &[PathBuf]) -> anyhow::Result<HtmlOptions> {
        let mut options = self.size.options(title);
        if self.source {
            options.source = Some(self.source_dirs.finder(roots)?);
        }
        Ok(options)
    }
}

// A comparison's page holds no code, so `diff` has only this flag.
#[derive(Args)]
#[command(next_help_heading = "HTML page")]
pub struct PageSizeArgs {
    /// Give up detail to keep the page within this size, such as 500k or 25MB [default: 10MB]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_size: Option<u64>,
}

impl PageSizeArgs {
    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        given([self.max_size.is_some().then_some("--max-size")])
    }

    pub fn options(&self, title: Option<String>) -> HtmlOptions {
        let mut options = HtmlOptions::default();
        options.title = title;
        options.max_size = self.max_size.unwrap_or(HtmlOptions::DEFAULT_MAX_SIZE);
        options
    }
}
