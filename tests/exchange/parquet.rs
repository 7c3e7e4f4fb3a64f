//! The Parquet output, read back with the parquet crate.

#![cfg(feature = "parquet")]

use crate::support::log::{KERNEL, Log, amd64};
use crate::support::{Scratch, THREADS, TWO_EVENTS, has};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::parser::parse_message_type;
use parquet::schema::printer::print_schema;
use pmclog::Generation;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::File;

const MILLISECOND: i64 = 1_000_000;

fn open(scratch: &Scratch, name: &str) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(scratch.path(name)).unwrap()).unwrap()
}

fn to_json(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(value) => json!(value),
        Field::Int(number) => json!(number),
        Field::Long(number) | Field::TimestampMicros(number) => json!(number),
        Field::Str(text) => json!(text),
        Field::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        other => panic!("the schema has no type for {other}"),
    }
}

/// Converts to `t.parquet`, and returns each row as an object.
fn convert(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.ok(&format!("pmcconv convert {arguments} -o t.parquet"));
    let to_object = |row: parquet::record::Row| {
        row.get_column_iter().map(|(name, field)| (name.clone(), to_json(field))).collect()
    };
    open(scratch, "t.parquet").into_iter().map(|row| to_object(row.unwrap())).collect()
}

/// Returns the cells of these columns, as a list of rows.
fn select(rows: &[Value], columns: &[&str]) -> Value {
    rows.iter().map(|row| columns.iter().map(|column| row[column].clone()).collect::<Value>()).collect()
}

fn metadata(scratch: &Scratch, key: &str) -> String {
    let file = open(scratch, "t.parquet");
    let entries = file.metadata().file_metadata().key_value_metadata().unwrap();
    entries.iter().find(|entry| entry.key == key).unwrap().value.clone().unwrap()
}

/// Checks that a query of `rows`, with these columns above the stacks, gives what `fold` prints.
#[track_caller]
fn assert_folds_to<'a>(rows: impl IntoIterator<Item = &'a Value>, levels: &[&str], folded: &str) {
    let mut totals = BTreeMap::<String, u64>::new();
    for row in rows {
        let names = levels.iter().map(|level| &row[level]).chain(row["stack"].as_array().unwrap());
        let names: Vec<_> = names.filter_map(Value::as_str).collect();
        *totals.entry(names.join(";")).or_default() += row["weight"].as_u64().unwrap();
    }
    let expected = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    let expected = expected.map(|(stack, count)| (stack.to_owned(), count.parse().unwrap()));
    assert!(!totals.is_empty());
    assert_eq!(totals, expected.collect());
}

/// The log has no date, and a sample of one stack at each of these milliseconds.
fn log_with_samples_at(times: &[u32]) -> Vec<u8> {
    let mut log = Log::new();
    for &time in times {
        log.sample(time, 7, &[KERNEL]);
    }
    log.bytes()
}

#[test]
fn the_schema_is_that_of_version_1() {
    let scratch = Scratch::new();
    convert(&scratch, &format!("{THREADS} --label site=ams --label role=edge"));
    let expected = "message samples {
        required binary host (STRING); required binary recording (STRING);
        required binary event (STRING); required binary unit (STRING); optional int64 period;
        optional int64 time (TIMESTAMP(MICROS, true)); optional int64 elapsed_ns;
        optional int32 cpu; optional int32 pid; optional int64 tid;
        optional binary process (STRING); optional binary thread (STRING);
        required boolean kernel; required boolean idle;
        required int64 samples; required int64 weight; required int64 stack_id;
        required binary leaf (STRING); optional binary leaf_file (STRING);
        required group stack (LIST) { repeated group list { required binary element (STRING); } }
        required binary role (STRING); required binary site (STRING);
    }";
    let printed = |schema| {
        let mut text = Vec::new();
        print_schema(&mut text, schema);
        String::from_utf8(text).unwrap()
    };
    let file = open(&scratch, "t.parquet");
    let expected = parse_message_type(expected).unwrap();
    assert_eq!(printed(file.metadata().file_metadata().schema()), printed(&expected));
    assert_eq!(metadata(&scratch, "pmcconv.schema_version"), "1");
}

#[test]
fn one_file_gives_the_folded_stacks_of_every_event() {
    let scratch = Scratch::new();
    let rows = convert(&scratch, TWO_EVENTS);
    for event in ["CLOCK.PROF", "PAGE_FAULT.ALL"] {
        let folded = scratch.out(&format!("pmcconv fold {TWO_EVENTS} --event {event}"));
        assert_folds_to(rows.iter().filter(|row| row["event"] == event), &["process"], &folded);
    }
}

#[test]
fn buckets_and_the_views_flags_keep_the_stacks_of_fold() {
    let scratch = Scratch::new();
    for (bucket, view) in [("sample", "--lines"), ("10ms", "--weight events"), ("all", "--kernel-only")] {
        let rows = convert(&scratch, &format!("{THREADS} --bucket {bucket} {view}"));
        let folded = scratch.out(&format!("pmcconv fold {THREADS} --group-by process,thread {view}"));
        assert_folds_to(&rows, &["process", "thread"], &folded);
    }
}

#[test]
fn a_row_tells_where_its_sample_was() {
    let scratch = Scratch::new();
    let rows = convert(&scratch, THREADS);
    assert!(rows.iter().all(|row| row["stack"].as_array().unwrap().last() == Some(&row["leaf"])));
    assert!(rows.iter().any(|row| row["kernel"] == true && row["leaf_file"] == "kernel"));
    assert!(rows.iter().any(|row| row["kernel"] == false));

    let mut log = Log::new();
    log.exec(0, 7, "/bin/cat", 0);
    log.sample(1, 7, &[KERNEL]);
    scratch.write("log.pmc", log.bytes());
    let rows = convert(&scratch, "log.pmc");
    let columns = ["event", "unit", "period", "cpu", "pid", "tid", "process", "samples"];
    assert_eq!(select(&rows, &columns), json!([["TICK", "samples", 1000, 0, 7, 100_007, "cat", 1]]));
}

#[test]
fn samples_share_a_row_within_a_bucket() {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log_with_samples_at(&[2500, 100, 100, 900]));
    let buckets =
        |flags: &str| select(&convert(&scratch, &format!("log.pmc {flags}")), &["elapsed_ns", "samples"]);
    let at = |milliseconds: i64, samples: u64| json!([milliseconds * MILLISECOND, samples]);
    assert_eq!(buckets(""), json!([at(0, 3), at(2000, 1)]));
    assert_eq!(buckets("--bucket 500ms"), json!([at(0, 2), at(500, 1), at(2500, 1)]));
    assert_eq!(buckets("--bucket all"), json!([at(0, 4)]));
    assert_eq!(buckets("--bucket sample"), json!([at(100, 1), at(100, 1), at(900, 1), at(2500, 1)]));
    scratch.fails("pmcconv convert log.pmc --to parquet --bucket 0", 2, "above zero");
}

#[test]
fn buckets_start_at_whole_seconds_of_the_date() {
    let scratch = Scratch::new();
    let mut log = Log::open(amd64(Generation::B10), |initialize| {
        initialize.seconds = 1000;
        initialize.nanoseconds = 700_000_000;
    });
    log.allocate_tick();
    log.sample(100, 7, &[KERNEL]);
    log.sample(400, 7, &[KERNEL]);
    scratch.write("log.pmc", log.bytes());
    let times = select(&convert(&scratch, "log.pmc"), &["time", "elapsed_ns"]);
    assert_eq!(times, json!([[1_000_000_000, 0], [1_001_000_000, 300 * MILLISECOND]]));
}

#[test]
fn no_date_is_invented() {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log_with_samples_at(&[100, 1100]));
    has(&scratch.ok("pmcconv convert log.pmc --to parquet").err, "--started");
    assert_eq!(select(&convert(&scratch, "log.pmc"), &["time"]), json!([[null], [null]]));
    let dated = "log.pmc --started 1970-01-01T01:00:05+01:00";
    assert_eq!(select(&convert(&scratch, dated), &["time"]), json!([[5_000_000], [6_000_000]]));

    scratch.write("next.pmc", log_with_samples_at(&[100]));
    let rows = convert(&scratch, &format!("--merge next.pmc {dated}"));
    assert_eq!(select(&rows, &["time"]), json!([[5_000_000], [null], [null]]));
    has(&metadata(&scratch, "pmcconv.diagnostics"), "`time` is null for all but the first");
    has(&metadata(&scratch, "pmcconv.diagnostics"), "share one `host`");
}

#[test]
fn what_the_input_lacks_is_null() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;work 5\n");
    let rows = convert(&scratch, "a.folded");
    for column in ["time", "elapsed_ns", "cpu", "pid", "tid", "process", "thread", "leaf_file"] {
        assert_eq!(rows[0].get(column), Some(&Value::Null), "{column}");
    }
    assert_eq!(select(&rows, &["stack", "samples"]), json!([[["main", "work"], 5]]));
    has(&scratch.ok("pmcconv convert a.folded --to parquet --bucket 5s").err, "--bucket has no effect");
}

#[test]
fn a_stack_id_depends_only_on_the_names() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;work 5\n");
    scratch.write("b.folded", "work;main 1\nother;mainwork 1\nmain;work 2\n");
    let id = convert(&scratch, "a.folded")[0]["stack_id"].clone();
    let mut rows = convert(&scratch, "b.folded");
    rows.retain(|row| row["stack_id"] == id);
    assert_eq!(select(&rows, &["stack"]), json!([[["main", "work"]]]));
    // Stored files have this id, so it must never change.
    assert_eq!(id, 2_963_825_010_032_938_534_i64);
}

#[test]
fn the_host_and_the_labels_are_columns() {
    let scratch = Scratch::new();
    scratch.ok("mkdir logs; echo 'main;work 5' | gzip > logs/web1.example.org.folded.gz");
    let input = "logs/web1.example.org.folded.gz";
    let cells = |flags: &str, columns| select(&convert(&scratch, &format!("{input} {flags}")), columns);
    assert_eq!(cells("", &["host", "recording"]), json!([["web1.example.org", input]]));
    assert_eq!(cells("--host a", &["host"]), json!([["a"]]));
    assert_eq!(cells("--label host=b --label build=x=1", &["host", "build"]), json!([["b", "x=1"]]));
    has(&scratch.ok(&format!("pmcconv convert {input} --to pprof --label a=b")).err, "--label has no effect");
}

#[test]
fn a_label_that_cannot_be_a_column_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;work 5\n");
    for (flags, message) in [
        ("--label CPU=3", "its own column 'cpu'"),
        ("--label a=1 --label A=2", "already a label 'a'"),
        ("--label 'a b=1'", "letters, digits"),
        ("--label site", "KEY=VALUE"),
        ("--host a --label host=b", "named twice"),
    ] {
        scratch.fails(&format!("pmcconv convert a.folded --to parquet {flags}"), 2, message);
    }
    assert!(!scratch.path("a.parquet").exists());
}

#[test]
fn the_file_keeps_its_warnings_and_filters() {
    let scratch = Scratch::new();
    let rows = convert(&scratch, "corpora/14-amd64/sys-threads/log.pmc --kernel-only");
    assert!(!rows.is_empty());
    has(&metadata(&scratch, "pmcconv.diagnostics"), r#""level":"warning""#);
    assert_eq!(metadata(&scratch, "pmcconv.filters"), r#"["--kernel-only"]"#);
    assert!(convert(&scratch, &format!("{THREADS} --pid 99999")).is_empty());
}

#[test]
fn a_total_that_a_signed_column_cannot_hold_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.folded", format!("main;work {}\nmain;rest 1\n", i64::MAX));
    scratch.fails("pmcconv convert a.folded --to parquet", 1, "limit");
    assert!(!scratch.path("a.parquet").exists());
}

#[test]
fn many_names_survive_several_pages_and_wider_indexes() {
    let scratch = Scratch::new();
    let callers = "caller;".repeat(3);
    let folded: String = (0..70_000).map(|number| format!("{callers}f{number} 1\n")).collect();
    scratch.write("a.folded", &folded);
    assert_folds_to(&convert(&scratch, "a.folded"), &[], &folded);
}
