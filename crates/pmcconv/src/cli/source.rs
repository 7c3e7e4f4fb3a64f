//! The flag that says where source files are.

use super::flag::given;
use clap::Args;
use pmcconv_convert::report::annotation::SourceFinder;
use std::path::PathBuf;

#[derive(Args, Clone)]
pub struct SourceArgs {
    /// A folder of source files, matched by the ends of their paths; repeat it for more
    #[arg(long, value_name = "DIR")]
    source_dir: Vec<PathBuf>,
}

impl SourceArgs {
    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        given([(!self.source_dir.is_empty()).then_some("--source-dir")])
    }

    /// Returns a finder for these folders and the roots, or an error if one of them does not exist.
    pub fn finder(&self, roots: &[PathBuf]) -> anyhow::Result<SourceFinder> {
        Ok(SourceFinder::new(roots, &self.source_dir)?)
    }
}
