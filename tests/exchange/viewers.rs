//! What other viewers need of the Firefox and Callgrind outputs.

use crate::support::{Scratch, THREADS, has, json_lines};
use serde_json::Value;

const CAPTURE: &str = "corpora/captures/3.46-bundled.syscap";

fn numbers(column: &Value) -> Vec<f64> {
    column.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn running_sums(column: &Value) -> Vec<f64> {
    let mut sum = 0.0;
    let add = |number| {
        sum += number;
        sum
    };
    numbers(column).into_iter().map(add).collect()
}

#[test]
fn firefox_samples_have_times_as_well_as_deltas() {
    const NANOSECOND_IN_MILLISECONDS: f64 = 1e-6;
    let profile = Scratch::new().json(&format!("pmcconv convert {THREADS} --to firefox -o -"));
    let mut sample_count = 0;
    for thread in profile["threads"].as_array().unwrap() {
        let samples = &thread["samples"];
        let times = numbers(&samples["time"]);
        assert_eq!(samples["length"], times.len());
        for (time, sum) in times.iter().zip(running_sums(&samples["timeDeltas"])) {
            assert!((time - sum).abs() < NANOSECOND_IN_MILLISECONDS, "{time} is not {sum}");
        }
        sample_count += times.len();
    }
    assert!(sample_count > 0);
}

#[test]
fn the_amounts_of_a_firefox_memory_counter_add_up_to_its_levels() {
    const MEMORY_COUNTER_ID: u32 = 10;
    let scratch = Scratch::new();
    let records = json_lines(&scratch.out(&format!("pmcconv dump {CAPTURE} --json")));
    let settings = records.iter().filter_map(|record| record["values"].as_array()).flatten();
    let of_memory = settings.filter(|setting| setting["id"] == MEMORY_COUNTER_ID);
    let levels: Vec<_> = of_memory.map(|setting| setting["value"].as_f64().unwrap()).collect();
    assert!(levels.len() > 1);

    let profile = scratch.json(&format!("pmcconv convert {CAPTURE} --to firefox -o -"));
    let counters = profile["counters"].as_array().unwrap();
    let memory = counters.iter().find(|counter| counter["category"] == "Memory").unwrap();
    let sums = running_sums(&memory["samples"]["count"]);
    assert!(sums.ends_with(&levels), "{sums:?} are not {levels:?}");
}

#[test]
fn every_callgrind_call_has_a_cost() {
    /// The cost follows the address and the line.
    const COST_FIELD: usize = 2;
    let scratch = Scratch::new();
    scratch.write("in.folded", "main;even;odd;even;even;leaf 3\n");
    let text = scratch.out("pmcconv convert in.folded --to callgrind -o -");
    has(&text, "summary: 3\n");
    let calls = text.split("calls=1 0 0\n").skip(1);
    let costs: Vec<_> = calls.map(|rest| rest.split_whitespace().nth(COST_FIELD).unwrap()).collect();
    assert_eq!(costs, ["3"; 3]);
}
