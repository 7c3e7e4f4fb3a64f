//! The samples of each instruction, and which function a name means.

use crate::support::elf::{Elf, STEP, TEXT};
use crate::support::ibs::Registers;
use crate::support::log::{CALL_CHAINS, COUNTER, KERNEL, LOAD_BIAS, Log, SOFT_EVENT};
use crate::support::{Scratch, THREADS, TWO_EVENTS, has};
use pmclog::Allocate;
use serde_json::{Value, json};

const PID: i32 = 7;
const CODE: u64 = LOAD_BIAS + TEXT;
const INPUT: &str = "log.pmc -r root";

/// Makes a scratch folder with the log that `record` writes of the program /p.
fn recorded(record: impl FnOnce(&mut Log)) -> Scratch {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.exec(1, PID, "/p", LOAD_BIAS);
    record(&mut log);
    scratch.write("log.pmc", log.bytes());
    scratch
}

/// /p has these functions but no code, and each has one sample at its start.
fn with_functions(functions: &[&'static str], sampled: u64) -> Scratch {
    let scratch = recorded(|log| (0..sampled).for_each(|index| log.sample(100, PID, &[CODE + index * STEP])));
    scratch.write("root/p", Elf::new(0, functions).bytes());
    scratch
}

/// /p has `outer`, with instructions at 0, 2, 9, 11 and 17. The first three are `inlined_step`'s.
fn with_inlined_code(record: impl FnOnce(&mut Log)) -> Scratch {
    let scratch = recorded(record);
    scratch.write("root/p", scratch.read("corpora/names/dwarf/gcc5.so"));
    scratch.write("root/src/gcc5.dwo", scratch.read("corpora/names/dwarf/gcc5.dwo"));
    scratch
}

fn annotate(scratch: &Scratch, arguments: &str) -> Value {
    scratch.json(&format!("pmcconv annotate {arguments} --json"))
}

fn column(annotation: &Value, key: &str) -> Value {
    annotation["rows"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn sum(column: &Value) -> u64 {
    column.as_array().unwrap().iter().map(|count| count.as_u64().unwrap()).sum()
}

#[test]
fn the_hottest_functions_of_a_real_log_add_up_to_their_rows_in_the_report() {
    let scratch = Scratch::new();
    let report = scratch.json(&format!("pmcconv report {THREADS} --user-only --json --top 3"));
    assert_eq!(report["rows"].as_array().unwrap().len(), 3);
    for row in report["rows"].as_array().unwrap() {
        let function = format!("'{}@{}'", row["function"].as_str().unwrap(), row["file"].as_str().unwrap());
        let annotation = annotate(&scratch, &format!("{function} {THREADS} --user-only"));
        assert_eq!(sum(&column(&annotation, "own")), row["self"], "{function}");
        assert_eq!(annotation["events"][0]["total"], row["total"], "{function}");
    }
}

#[test]
fn inlined_code_is_charged_to_the_calling_line_and_self_follows_the_report() {
    let scratch = with_inlined_code(|log| {
        for offset in [0, 0, 11] {
            log.sample(100, PID, &[CODE + offset]);
        }
    });
    let outer = annotate(&scratch, &format!("outer {INPUT}"));
    assert_eq!(column(&outer, "address"), json!(["0x1000", "0x1002", "0x1009", "0x100b", "0x1011"]));
    assert_eq!(column(&outer, "own"), json!([0, 0, 0, 1, 0]));
    assert_eq!(column(&outer, "self"), json!([2, 0, 0, 1, 0]));
    assert_eq!(column(&outer, "total"), json!([2, 0, 0, 1, 0]));
    has(outer["rows"][0]["file"].as_str().unwrap(), "inline.c");
    assert_eq!(outer["rows"][0]["inlined"][0]["function"], "inlined_step");

    let folded = annotate(&scratch, &format!("outer {INPUT} --no-inline"));
    assert_eq!(column(&folded, "self"), json!([2, 0, 0, 1, 0]));

    let inlined = annotate(&scratch, &format!("inlined_step {INPUT}"));
    assert_eq!(column(&inlined, "self"), json!([2, 0, 0]));
    assert_eq!(inlined["rows"][0]["symbol"], "outer");
    has(inlined["rows"][0]["file"].as_str().unwrap(), "inline.h");
}

#[test]
fn a_return_address_counts_once_towards_the_instruction_before_it() {
    let scratch = with_inlined_code(|log| log.sample(100, PID, &[CODE + 17, CODE + 17, CODE + 17]));
    let outer = annotate(&scratch, &format!("outer {INPUT}"));
    assert_eq!(column(&outer, "own"), json!([0, 0, 0, 0, 1]));
    assert_eq!(column(&outer, "total"), json!([0, 0, 0, 1, 1]));
    assert_eq!(outer["events"][0]["total"], 1);
}

#[test]
fn the_address_that_the_kernel_interrupted_is_no_return_address() {
    let scratch = with_inlined_code(|log| {
        log.allocate(2, COUNTER, SOFT_EVENT, CALL_CHAINS | Allocate::USER_STACKS, Some("TICK"));
        log.sample(100, PID, &[KERNEL + TEXT, CODE + 17]);
    });
    let outer = annotate(&scratch, &format!("outer {INPUT}"));
    assert_eq!(column(&outer, "own"), json!([0, 0, 0, 0, 0]));
    assert_eq!(column(&outer, "total"), json!([0, 0, 0, 0, 1]));
}

#[test]
fn an_ibs_sample_is_on_the_tagged_instruction() {
    let tagged = Registers::operation(CODE + 11, 0);
    let scratch = with_inlined_code(|log| log.ibs_sample(100, PID, &[CODE + 17], tagged));
    assert_eq!(column(&annotate(&scratch, &format!("outer {INPUT}")), "own"), json!([0, 0, 0, 1, 0]));
}

#[test]
fn a_sample_inside_an_instruction_is_kept_with_a_note() {
    let scratch = with_inlined_code(|log| log.sample(100, PID, &[CODE + 13]));
    let outer = annotate(&scratch, &format!("outer {INPUT}"));
    assert_eq!(column(&outer, "own"), json!([0, 0, 0, 1, 0]));
    has(&outer["notes"].to_string(), "inside an instruction");
}

#[test]
fn a_function_without_code_has_its_sampled_addresses_and_those_of_its_cold_piece() {
    let scratch = with_functions(&["f.cold", "g", "f"], 3);
    for function in ["f", "'^f'"] {
        let whole = annotate(&scratch, &format!("{function} {INPUT}"));
        assert_eq!(column(&whole, "address"), json!(["0x1000", "0x1200"]));
        assert_eq!(column(&whole, "instruction"), json!([null, null]));
        assert_eq!(column(&whole, "symbol"), json!(["f.cold", "f"]));
        assert_eq!(column(&whole, "own"), json!([0, 1]));
        assert_eq!(column(&whole, "self"), json!([1, 1]));
        has(&whole["notes"].to_string(), "sampled addresses stand in for instructions");
    }
}

#[test]
fn a_cold_piece_that_demangles_to_its_functions_name_is_no_second_match() {
    let scratch = with_functions(&["_ZN2db4scanEi.cold", "_ZN2db4scanEi"], 2);
    assert_eq!(column(&annotate(&scratch, &format!("db::scan {INPUT}")), "self"), json!([1, 1]));
}

#[test]
fn functions_with_one_name_are_listed_by_texts_that_choose_them() {
    let scratch = with_functions(&["helper", "helper"], 2);
    let list = scratch.run(&format!("pmcconv annotate helper {INPUT}")).out;
    for address in ["0x1000", "0x1100"] {
        has(&list, &format!("helper@{address}"));
        let chosen = annotate(&scratch, &format!("helper@{address} {INPUT}"));
        assert_eq!(column(&chosen, "address"), json!([address]));
    }
}

#[test]
fn an_exact_name_comes_before_a_pattern_even_if_it_has_no_samples() {
    let scratch = with_functions(&["read", "readv", "write_all", "write"], 3);
    assert_eq!(annotate(&scratch, &format!("read {INPUT}"))["function"], "read");
    assert_eq!(annotate(&scratch, &format!("_all {INPUT}"))["function"], "write_all");
    scratch.fails(&format!("pmcconv annotate write {INPUT}"), 1, "write has no samples");
    scratch.fails(&format!("pmcconv annotate raed {INPUT}"), 1, "nearest: read");
}

#[test]
fn each_event_has_counts_of_its_own() {
    let scratch = Scratch::new();
    let both = annotate(&scratch, &format!("touch_write {TWO_EVENTS} --all-events"));
    let events = both["events"].as_array().unwrap();
    assert_eq!(events.len(), 2);
    for (index, event) in events.iter().enumerate() {
        let alone = annotate(&scratch, &format!("touch_write {TWO_EVENTS} --event {}", event["name"]));
        let by_event = column(&both, "events");
        let own = by_event.as_array().unwrap().iter().map(|events| events[index]["self"].clone());
        assert_eq!(Value::from_iter(own), column(&alone, "self"));
    }
}

#[test]
fn an_input_without_addresses_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;work 3\n");
    scratch.fails("pmcconv annotate work a.folded", 1, "holds no addresses");
}
