//! The names of the machine and the recording that the samples came from.

use crate::formats::job::Job;
use crate::formats::parquet::options::ParquetOptions;
use indexmap::IndexSet;
use pmcconv_model::{Diagnostic, base_name};

const COMPRESSION_ENDINGS: [&str; 5] = [".gz", ".bz2", ".zst", ".zstd", ".xz"];
/// It joins the names of merged inputs.
const JOINER: &str = "+";
/// A library's caller need not name the input.
const UNKNOWN: &str = "[unknown]";

pub(super) struct Origin {
    pub host: String,
    /// The input's path as it was given, since the logs of many hosts often have one name.
    pub recording: String,
    pub warning: Option<Diagnostic>,
}

impl Origin {
    pub fn new(job: &Job<'_>, options: &ParquetOptions) -> Self {
        let paths: IndexSet<_> = job.options.caption.inputs.iter().map(String::as_str).collect();
        let facts = job.profile.facts.iter();
        let mut hosts: IndexSet<_> = match &options.host {
            Some(host) => [host.as_str()].into(),
            None => facts.filter(|(key, _)| key == "hostname").map(|(_, name)| name.as_str()).collect(),
        };
        if hosts.is_empty() {
            hosts.extend(paths.iter().map(|path| stem(base_name(path))));
        }
        let message = "the merged inputs share one `host`; convert each by itself to tell them apart";
        let warning = (hosts.len() > 1).then(|| Diagnostic::warning(message));
        Self { host: joined(hosts), recording: joined(paths), warning }
    }
}

fn joined(names: IndexSet<&str>) -> String {
    if names.is_empty() { UNKNOWN.into() } else { Vec::from_iter(names).join(JOINER) }
}

/// Returns `web1.example.org` for `web1.example.org.pmc.gz`.
fn stem(file_name: &str) -> &str {
    let plain = COMPRESSION_ENDINGS.iter().find_map(|ending| file_name.strip_suffix(ending));
    let plain = plain.unwrap_or(file_name);
    match plain.rsplit_once('.') {
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => plain,
    }
}
