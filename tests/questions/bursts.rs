//! Spans in which a profile departs from its usual mix.

use crate::support::elf::Elf;
use crate::support::log::{KERNEL, Log, inside};
use crate::support::recipe::run_recipe;
use crate::support::{Scratch, has};
use pmclog::Record;
use std::ops::Range;

const FUNCTIONS: [&str; 6] = ["rx", "route", "filter", "tx", "purge", "spin"];
const ROUTE: u64 = 1;
const PURGE: u64 = 4;
const SPIN: u64 = 5;

const CPUS: u16 = 8;
const MILLISECONDS: u32 = 3000;
const HICCUP: Range<u32> = 1200..1400;

const REPORT: &str = "pmcconv report log.pmc -r root";

/// Writes a log in which each CPU takes a sample every millisecond. `choose` is given the time, the CPU
/// and one of the first four functions at random, and returns the function that ran, if any did.
fn router(choose: impl Fn(u32, u16, u64) -> Option<u64>) -> Scratch {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut log = Log::new();
    log.map(0, -1, "/boot/kernel/kernel", KERNEL);
    for time in 0..MILLISECONDS {
        for cpu in 0..CPUS {
            if let Some(function) = choose(time, cpu, rng.u64(..PURGE)) {
                let stack = [inside(KERNEL, function)];
                let mut chain = log.chain(0, &stack);
                chain.cpu = cpu;
                log.add(time, Record::CallChain(chain));
            }
        }
    }
    log.add(MILLISECONDS, Record::CloseLog);
    let scratch = Scratch::new();
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &FUNCTIONS).bytes());
    scratch
}

fn hiccup_on_cpu_5() -> Scratch {
    router(|time, cpu, usual| Some(if cpu == 5 && HICCUP.contains(&time) { PURGE } else { usual }))
}

/// Returns each burst as `function on CPUS at FROM..TO`, to a tenth of a second.
fn bursts(scratch: &Scratch) -> Vec<String> {
    let table = scratch.json(&format!("{REPORT} --bursts --json"));
    let describe = |row: &serde_json::Value| {
        let text = |key: &str| row[key].as_str().unwrap();
        let time = |key: &str| row[key].as_f64().unwrap();
        format!("{} on {} at {:.1}..{:.1}", text("function"), text("cpus"), time("from"), time("to"))
    };
    table["rows"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_burst_on_one_saturated_cpu_has_times_that_select_it() {
    let scratch = hiccup_on_cpu_5();
    assert_eq!(
        scratch.out(&format!("{REPORT} --bursts --csv")),
        "from,to,samples,burst_percent,usual_percent,cpus,function\n1.2,1.4,200,100.0000,0.0000,5,purge\n"
    );
    has(&scratch.out("pmcconv fold log.pmc -r root --time 1.2..1.4 --cpu 5"), "purge 200\n");
}

#[test]
fn a_familiar_function_on_several_cpus_is_one_burst() {
    let scratch = router(|time, cpu, usual| {
        Some(if [0, 2, 3, 4].contains(&cpu) && HICCUP.contains(&time) { ROUTE } else { usual })
    });
    assert_eq!(bursts(&scratch), ["route on 0,2-4 at 1.2..1.4"]);
}

#[test]
fn the_strongest_burst_comes_first() {
    let scratch = router(|time, cpu, usual| match (cpu, time) {
        (1, 300..400) | (1, 2000..2500) => Some(PURGE),
        (6, 2100..2300) => Some(SPIN),
        _ => Some(usual),
    });
    assert_eq!(
        bursts(&scratch),
        ["purge on 1 at 2.0..2.5", "spin on 6 at 2.1..2.3", "purge on 1 at 0.3..0.4"]
    );
}

#[test]
fn a_cpu_that_only_wakes_for_a_burst_is_held_against_the_others() {
    let scratch = router(
        |time, cpu, usual| if cpu == 2 { HICCUP.contains(&time).then_some(PURGE) } else { Some(usual) },
    );
    assert_eq!(bursts(&scratch), ["purge on 2 at 1.2..1.4"]);
}

#[test]
fn a_cpu_with_its_own_mix_whose_data_ends_early_is_steady() {
    let scratch =
        router(|time, cpu, usual| if cpu == 2 { (time < 700).then_some(SPIN) } else { Some(usual) });
    assert_eq!(bursts(&scratch), [""; 0]);
    has(&scratch.out(&format!("{REPORT} --bursts")), "no burst stands out");
}

#[test]
fn a_thread_that_migrates_is_steady() {
    let scratch = router(|time, cpu, usual| Some(if time / 400 == u32::from(cpu) { SPIN } else { usual }));
    assert_eq!(bursts(&scratch), [""; 0]);
}

#[test]
fn a_load_that_starts_long_after_the_recording_is_steady() {
    let scratch = router(|time, cpu, usual| match time {
        ..2000 => (cpu == 0 && time % 50 == 0).then_some(usual),
        2000..2015 => Some(PURGE),
        _ => Some(usual),
    });
    assert_eq!(bursts(&scratch), [""; 0]);
}

#[test]
fn a_filter_that_keeps_nothing_finds_no_burst() {
    let ran = hiccup_on_cpu_5().run(&format!("{REPORT} --bursts --time 10s..11s"));
    assert!(!ran.out.contains("purge") && !ran.err.contains("panicked"), "{}{}", ran.out, ran.err);
}

#[test]
fn an_input_without_times_is_refused() {
    let scratch = Scratch::new();
    scratch.write("stacks.folded", "main;work 3\n");
    scratch.fails("pmcconv report stacks.folded --bursts", 1, "holds no times");
}

#[test]
fn the_recipe_finds_a_short_phase_and_shows_its_callers() {
    let ran = run_recipe(&Scratch::new(), "time.md", "Find a hiccup");
    has(&ran.out, "strongest first");
    has(&ran.out, "never_returns;leaf_n ");
}
