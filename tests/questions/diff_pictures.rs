//! The graph and the page of a comparison.

use crate::support::svg::{colour, tooltips};
use crate::support::{Scratch, has};

const RUNS: u64 = 5;

/// Writes the folders `old` and `new`. Only `checksum` grows, at the cost of `idle`.
/// `wander` varies from run to run by far more than sampling explains.
fn with_a_regression() -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("mkdir old new");
    for (side, checksum, drift) in [("old", 2000, 0), ("new", 4000, 1500)] {
        for run in 0..RUNS {
            let wander = 10_000 + 4000 * run + drift;
            let (rest, idle) = (50_000 - wander, 9000 - checksum);
            let text = format!(
                "main;input;checksum {checksum}\nmain;input 1000\nmain;idle {idle}\n\
                 main;wander {wander}\nmain;rest {rest}\n"
            );
            scratch.write(&format!("{side}/{run}.folded"), text);
        }
    }
    scratch
}

/// Returns how much more red than blue a function's frame is. Grey has 0.
fn redness(svg: &str, function: &str) -> i32 {
    let fill = colour(svg, &format!("{function} ["));
    i32::from(fill.red) - i32::from(fill.blue)
}

#[test]
fn the_cause_stands_out_and_noise_is_grey() {
    let scratch = with_a_regression();
    let svg = scratch.out("pmcconv diff old new -o -");
    assert!(redness(&svg, "input") > 0);
    assert!(redness(&svg, "checksum") > 3 * redness(&svg, "input"));
    assert!(redness(&svg, "idle") < 0);
    for function in ["main", "wander", "rest"] {
        assert_eq!(redness(&svg, function), 0, "{function}");
    }
    has(&svg, "checksum [3.33% → 6.67%]");
    has(&svg, "5 runs");
    has(&svg, ">self grew<");
}

#[test]
fn from_the_leaves_the_cause_is_at_the_bottom() {
    let svg = with_a_regression().out("pmcconv diff old new --reverse -o -");
    let caller = colour(&svg, "input [3.33% → 6.67%]");
    assert!(caller.red > caller.blue);
    assert!(colour(&svg, "checksum [").blue < caller.blue);
    assert_eq!(redness(&svg, "wander"), 0);
}

#[test]
fn one_run_a_side_is_pale_and_asks_for_more() {
    let scratch = with_a_regression();
    let repeated = scratch.out("pmcconv diff old new -o -");
    let svg = scratch.out("pmcconv diff old/0.folded old/4.folded -o -");
    assert!((1..redness(&repeated, "checksum") / 2).contains(&redness(&svg, "wander")));
    assert_eq!(redness(&svg, "checksum"), 0);
    has(&svg, "only beyond sampling error; repeat the runs");
}

#[test]
fn a_colour_that_the_total_does_not_explain_gets_a_word() {
    let scratch = Scratch::new();
    scratch.write("old.folded", "f 100\nf;inlined 500\nother 400\n");
    scratch.write("new.folded", "f 500\nother 500\n");
    let svg = scratch.out("pmcconv diff old.folded new.folded -o -");
    assert!(redness(&svg, "f") > 0);
    assert!(tooltips(&svg).iter().any(|text| text.starts_with("f [60.00% → 50.00%, self higher]")));
}

#[test]
fn colours_follow_the_cost_of_a_unit_of_work() {
    let svg = with_a_regression().out("pmcconv diff old new --old-per 100 --new-per 200 -o -");
    has(&svg, "checksum [20 → 20]");
    assert_eq!(redness(&svg, "checksum"), 0);
    assert!(redness(&svg, "idle") < 0);
}
