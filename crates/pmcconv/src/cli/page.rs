//! The flags of an HTML page.

use super::flag::given;
use super::values;
use clap::Args;
use pmcconv_convert::HtmlOptions;

#[derive(Args)]
#[command(next_help_heading = "HTML page")]
pub struct PageArgs {
    /// Give up detail to keep the page within this size, such as 500k or 25MB [default: 10MB]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_size: Option<u64>,
}

impl PageArgs {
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
