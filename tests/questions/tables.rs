//! The rows, order and width of tables.

use crate::support::{Scratch, has, workspace};
use pmcconv_convert::report::{By, Table, TableOptions};
use serde_json::Value;
use std::collections::BTreeMap;

const STACKS: &str = "main;parse;lex 50\nmain;parse 10\nmain;emit 30\nidle 10\n";

/// Returns the arguments for a recorded log with several CPUs and threads.
fn threads_log() -> String {
    let corpus = workspace().join("corpora/14-amd64");
    format!("{0}/sys-threads/log.pmc -r {0}/root", corpus.display())
}

fn rows(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.json(&format!("pmcconv report --json {arguments}"))["rows"].as_array().unwrap().clone()
}

fn with_stacks() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.folded", STACKS);
    scratch
}

/// Adds up the column `figure` for each value of the column `key`.
fn sums(rows: &[Value], key: &str, figure: &str) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for row in rows {
        *sums.entry(row[key].to_string()).or_default() += row[figure].as_u64().unwrap();
    }
    sums
}

#[test]
fn a_list_of_keys_divides_the_rows_of_each_key() {
    let scratch = Scratch::new();
    let log = threads_log();
    let combined = rows(&scratch, &format!("{log} --by cpu,thread,function"));
    for key in ["cpu", "thread", "function"] {
        let alone = rows(&scratch, &format!("{log} --by {key}"));
        assert!(1 < alone.len() && alone.len() < combined.len(), "{key}");
        assert_eq!(sums(&combined, key, "self"), sums(&alone, key, "self"), "{key}");
    }
    assert_eq!(sums(&combined, "function", "total"), sums(&rows(&scratch, &log), "function", "total"));

    let csv = scratch.out(&format!("pmcconv report {log} --by thread,cpu --csv"));
    assert_eq!(csv.lines().next(), Some("thread,cpu,self,self_percent"));
    scratch.fails(&format!("pmcconv report {log} --by cpu,cpu"), 2, "--by names cpu twice");
    scratch.fails(&format!("pmcconv report {log} --by cpu,area"), 2, "need `report --memory`");
}

#[test]
fn rows_are_sorted_by_self_or_by_total() {
    let scratch = with_stacks();
    let order = |sort: &str| {
        let rows = rows(&scratch, &format!("a.folded --sort {sort}"));
        rows.iter().map(|row| row["function"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(order("self"), "lex emit parse idle main");
    assert_eq!(order("total"), "main parse lex emit idle");
    has(&scratch.ok("pmcconv report a.folded --tree --sort total").err, "--sort has no effect");
    let by_cpu = scratch.ok(&format!("pmcconv report {} --by cpu --sort total", threads_log()));
    has(&by_cpu.err, "--sort total has no effect");
}

#[test]
fn a_filter_adds_shares_of_the_whole_after_all_other_columns() {
    let scratch = with_stacks();
    scratch.write("b.folded", STACKS);
    let csv = scratch.out("pmcconv report a.folded b.folded --focus parse --csv");
    has(
        &csv,
        "function,file,self,self_percent,total,total_percent,input,self_whole_percent,total_whole_percent\n",
    );
    has(&csv, "parse,,10,16.6667,60,100.0000,a.folded,10.0000,60.0000\n");
    assert!(!scratch.out("pmcconv report a.folded --csv").contains("whole"));
}

#[test]
fn a_filtered_tree_and_neighbours_have_shares_of_the_whole() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;parse;lex 3\nmain;parse 1\nmain;other 6\n");
    let tree = &rows(&scratch, "a.folded --tree --show-from parse")[0];
    assert_eq!(tree["total_percent"], 100.0);
    assert_eq!(tree["total_whole_percent"], 40.0);
    assert_eq!(tree["self_whole_percent"], 10.0);
    assert_eq!(rows(&scratch, "a.folded --callers lex --focus parse")[0]["count_whole_percent"], 30.0);
    assert!(!scratch.out("pmcconv report a.folded --tree --csv").contains("whole"));
}

#[test]
fn shares_of_the_whole_follow_the_weight() {
    let scratch = Scratch::new();
    let by_cpu = format!("{} --by cpu --weight events", threads_log());
    let unfiltered = &rows(&scratch, &by_cpu)[0];
    let filtered = &rows(&scratch, &format!("{by_cpu} --cpu {}", unfiltered["cpu"]))[0];
    assert_eq!(filtered["self_percent"], 100.0);
    assert_eq!(filtered["self_whole_percent"], unfiltered["self_percent"]);
}

#[test]
fn one_of_anything_is_singular() {
    let scratch = Scratch::new();
    scratch.write("one.folded", "main;work 1\n");
    let text = scratch.out("pmcconv report one.folded --top 1");
    has(&text, ": 1 sample\n");
    has(&text, "and 1 more row ");
}

fn table_of(stacks: &str) -> Table {
    let scratch = Scratch::new();
    scratch.write("a.folded", stacks);
    let profile = pmcconv::Reader::new().open(scratch.path("a.folded")).unwrap();
    profile.table(&profile.view(), By::Function).unwrap()
}

fn written(table: &Table, width: Option<usize>) -> String {
    let mut options = TableOptions::default();
    options.width = width;
    let mut text = Vec::new();
    table.write_with(&options, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

const LONG_NAMES: [(&str, &str); 10] = [
    (
        "regex_automata::meta::strategy::Core::search_slots_nofail::h0123456789abcdef",
        "::Core::search_slots_nofail\n",
    ),
    (
        "llvm::DenseMapBase<llvm::DenseMap<int, long>>::LookupBucketFor (Map.h:654)",
        "::LookupBucketFor (Map.h:654)",
    ),
    (
        "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long>>>::push_back",
        "std::vector<...>::push_back",
    ),
    (
        "std::basic_ostream<char, std::char_traits<char>>::operator<<(std::basic_streambuf<char>*)",
        "::operator<<(...)",
    ),
    (
        "<alloc::vec::Vec<T, A> as core::iter::traits::collect::FromIterator<T>>::from_iter",
        "alloc::vec::Vec<...>::from_iter",
    ),
    (
        "tokio::runtime::scheduler::multi_thread::worker::Context::run_task::{{closure}}",
        "::Context::run_task::{{closure}}",
    ),
    (
        "core::ptr::drop_in_place<alloc::boxed::Box<dyn core::ops::function::Fn() -> u32>>",
        "core::ptr::drop_in_place<...>",
    ),
    (
        "rocksdb::(anonymous namespace)::BlockBasedTableIteratorWithAVeryLongName::SeekToFirst",
        "::SeekToFirst",
    ),
    ("a_very_long_name_of_a_function_in_c_that_has_no_scopes_at_all_but_an_end", "a_very_long_name_of_a"),
    ("名前空間::とても長い長い長い長い長い長い長い長い長い長い長いクラスの名前::関数", "::関数"),
];

fn table_of_long_names() -> Table {
    table_of(&LONG_NAMES.map(|(name, _)| format!("{name} 1\n")).concat())
}

#[test]
fn a_long_name_keeps_the_functions_own_and_is_whole_without_a_width() {
    let table = table_of_long_names();
    let fitted = written(&table, Some(80));
    let whole = written(&table, None);
    for (name, short) in LONG_NAMES {
        has(&fitted, short);
        has(&whole, name);
    }
    has(&fitted, "names are shortened");
}

#[test]
fn a_table_fits_any_usable_width_and_survives_the_others() {
    const LEAST_USABLE_WIDTH: usize = 20;
    let table = table_of_long_names();
    let columns = |line: &str| line.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum::<usize>();
    for width in 0..140 {
        let text = written(&table, Some(width));
        let widest = text.lines().map(columns).max().unwrap();
        assert!(widest <= width.max(LEAST_USABLE_WIDTH), "{width}:\n{text}");
        has(&text, "10.00%");
    }
}

/// The command `script` gives a program a terminal. Its flags differ on other systems.
#[cfg(target_os = "linux")]
#[test]
fn every_report_fits_a_terminal_and_a_file_gets_whole_names() {
    let scratch = Scratch::new();
    scratch.write("long.folded", LONG_NAMES.map(|(name, _)| format!("main;{name} 1\n")).concat());
    let on_terminal = |width: usize, command: &str| {
        scratch.out(&format!(
            "script -qec 'stty rows 24 cols {width}; pmcconv -q {command}' /dev/null </dev/null"
        ))
    };
    let log = threads_log();
    let corpus = workspace().join("corpora/14-amd64");
    let two_events = format!("{0}/sys-two-events/log.pmc.xz -r {0}/root", corpus.display());
    for command in [
        "report long.folded".into(),
        "report long.folded --tree".into(),
        "report long.folded --callees main".into(),
        format!("report {log} --by cpu,process,thread,file,function --user-only"),
        format!("report {log} --by cpu"),
        format!("report {log} --timeline"),
        format!("report {log} --bursts"),
        format!("report {two_events} --all-events"),
        format!("report {two_events} --ratio CLOCK.PROF/PAGE_FAULT.ALL --by cpu,function"),
        format!("info {log} --files"),
    ] {
        for width in [60, 80] {
            let text = on_terminal(width, &command);
            assert!(text.lines().count() > 1, "{command}");
            assert!(text.lines().all(|line| line.chars().count() <= width), "{command}:\n{text}");
        }
    }

    let (long_name, _) = LONG_NAMES[0];
    has(&on_terminal(200, "report long.folded"), long_name);
    has(&scratch.out("pmcconv report long.folded"), long_name);
    on_terminal(80, "report long.folded -o report.txt");
    has(&scratch.text("report.txt"), long_name);
}
