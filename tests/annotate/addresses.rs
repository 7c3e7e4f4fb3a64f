//! `report --by address`, the flat table of sampled instructions.

use crate::support::elf::TEXT;
use crate::support::log::Log;
use crate::support::{Scratch, THREADS, has};
use serde_json::Value;
use std::collections::BTreeMap;

const BASE: u64 = 0x10_0000_0000;
/// A real log from each architecture, with its root.
const LOGS: [&str; 3] = [
    THREADS,
    "corpora/14-i386/sys-userstacks/log.pmc* -r corpora/14-i386/root",
    "corpora/15.1-arm64/sys-threads/log.pmc* -r corpora/15.1-arm64/root",
];

fn rows(scratch: &Scratch, command: &str) -> Vec<Value> {
    scratch.json(&format!("pmcconv {command} --json"))["rows"].as_array().unwrap().clone()
}

fn text<'a>(row: &'a Value, key: &str) -> &'a str {
    row[key].as_str().unwrap()
}

/// Adds up the self samples of the rows that have the same values under `keys`.
fn self_by(rows: &[Value], keys: &[&str]) -> BTreeMap<Vec<String>, u64> {
    let mut sums = BTreeMap::new();
    for row in rows.iter().filter(|row| row["self"] != 0) {
        let values = keys.iter().map(|&key| row[key].to_string()).collect();
        *sums.entry(values).or_default() += row["self"].as_u64().unwrap();
    }
    sums
}

#[test]
fn an_instruction_is_one_row_with_its_innermost_function_and_its_symbol() {
    let scratch = Scratch::new();
    scratch.write("root/bin/p", scratch.read("corpora/names/dwarf/altlink.so"));
    scratch.write("root/usr/lib/debug/.dwz/shared.debug", scratch.read("corpora/names/dwarf/altlink.sup"));
    let mut log = Log::new();
    log.exec(1, 7, "/bin/p", BASE);
    // The instruction at 0xb is in `outer` itself, and ends where the one at 0x11 starts.
    let at = |offset: u64| BASE + TEXT + offset;
    for stack in [&[at(2)][..], &[at(2)], &[at(2), at(0x11), at(0x11)], &[at(0xb)]] {
        log.sample(100, 7, stack);
    }
    scratch.write("log.pmc", log.bytes());

    assert_eq!(
        scratch.out("pmcconv report log.pmc -r root --by address --csv"),
        "address,file,function,symbol,offset,line,self,self_percent,total,total_percent\n\
         0x1002,/bin/p,inlined_step,outer,0x2,/src/inline.h:3,3,75.0000,3,75.0000\n\
         0x100b,/bin/p,outer,outer,0xb,/src/inline.c:3,1,25.0000,2,50.0000\n"
    );
    let by_function = scratch.out("pmcconv report log.pmc -r root --by function,address --csv");
    has(&by_function, "\ninlined_step,0x1002,/bin/p,outer,0x2,/src/inline.h:3,3,75.0000,3,75.0000\n");
    has(&by_function, "\nouter,0x1002,/bin/p,outer,0x2,/src/inline.c:3,0,0.0000,3,75.0000\n");
}

#[test]
fn addresses_add_up_to_functions_and_lines_also_in_a_list() {
    let scratch = Scratch::new();
    for log in LOGS {
        let addresses = rows(&scratch, &format!("report {log} --by thread,address"));
        for key in ["function", "line", "thread"] {
            let coarse = rows(&scratch, &format!("report {log} --by {key}"));
            assert_eq!(self_by(&addresses, &[key]), self_by(&coarse, &[key]), "{log} by {key}");
        }
    }
}

#[test]
fn the_rows_of_a_function_are_those_that_annotate_gives_samples() {
    let counts = |row: &Value| ["address", "self", "total"].map(|key| row[key].to_string());
    let scratch = Scratch::new();
    for log in LOGS {
        let table = rows(&scratch, &format!("report {log} --by address --no-inline"));
        let named = || table.iter().filter(|row| row["symbol"].is_string());
        let hottest = named().next().unwrap();
        let caller = named().find(|row| row["self"] == 0 && row["line"].is_string()).unwrap();
        // The recorded kernels have zeros for code.
        let without_code = named().find(|row| text(row, "file").contains("kernel"));
        for example in [hottest, caller].into_iter().chain(without_code) {
            let is_same = |row: &&Value| ["function", "file"].iter().all(|&key| row[key] == example[key]);
            let mut flat = Vec::from_iter(table.iter().filter(is_same).map(counts));
            let function = format!("{}@{}", text(example, "function"), text(example, "file"));
            let listing = rows(&scratch, &format!("annotate '{function}' {log} --no-inline"));
            let mut annotated = Vec::from_iter(listing.iter().filter(|row| row["total"] != 0).map(counts));
            flat.sort();
            annotated.sort();
            assert_eq!(flat, annotated, "{function} in {log}");
        }
    }
}

#[test]
fn an_input_of_names_alone_is_refused() {
    let scratch = Scratch::new();
    scratch.write("names.folded", "main;work 3\n");
    scratch.fails("pmcconv report names.folded --by address", 1, "holds names but no addresses");
    scratch.fails("pmcconv report corpora/captures/pmcconv-1.syscap.xz --by address", 1, "but no addresses");
}
