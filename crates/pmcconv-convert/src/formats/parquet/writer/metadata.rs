//! What a file says of itself, in the keys and values of its footer.

use crate::formats::job::Job;
use crate::formats::parquet::options::{Bucket, ParquetOptions};
use crate::formats::parquet::schema;
use parquet::file::metadata::KeyValue;
use pmcconv_model::{Account, Diagnostic, Level};
use serde_json::{Value, json};

pub(super) fn entries(job: &Job<'_>, options: &ParquetOptions, account: &Account) -> Vec<KeyValue> {
    let describe = |diagnostic: &Diagnostic| {
        let message = job.options.advice.explain(diagnostic);
        json!({ "level": level_name(diagnostic.level), "message": message })
    };
    let diagnostics: Value =
        job.profile.diagnostics.iter().chain(&account.diagnostics).map(describe).collect();
    let facts: Value =
        job.profile.facts.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect();
    vec![
        entry("schema_version", schema::VERSION),
        entry("bucket", bucket_name(options.bucket)),
        entry("diagnostics", diagnostics),
        entry("facts", facts),
        entry("filters", json!(job.options.caption.filters)),
    ]
}

fn entry(key: &str, value: impl ToString) -> KeyValue {
    KeyValue::new(format!("pmcconv.{key}"), value.to_string())
}

fn bucket_name(bucket: Bucket) -> String {
    match bucket {
        Bucket::Sample => "sample".into(),
        Bucket::Nanoseconds(length) => length.to_string(),
        Bucket::All => "all".into(),
    }
}

fn level_name(level: Level) -> &'static str {
    match level {
        Level::Note => "note",
        Level::Damage => "damage",
        _ => "warning",
    }
}
