//! Runs the commands of docs/recipes.md as they stand there.

use crate::support::{Ran, Scratch, has, recipe, total};

fn run_recipe(scratch: &Scratch, heading: &str) -> Ran {
    recipe::run_recipe(scratch, "recipes.md", heading)
}

#[test]
fn drop_idle() {
    let scratch = Scratch::new();
    let ran = run_recipe(&scratch, "Drop idle");
    let svg = scratch.text("busy.svg");
    has(&svg, "tmpfs_write");
    assert!(!svg.contains("sched_idletd"));
    has(&ran.err, " of 4");
}

#[test]
fn one_thread_on_one_cpu() {
    let out = run_recipe(&Scratch::new(), "One thread on one CPU").out;
    assert!(total(&out) > 100, "{out}");
    assert!(out.lines().all(|line| line.starts_with("worker-one;cpu 0;")), "{out}");
}

/// Returns the first row of a table, which follows its title and its headings.
fn first_row(table: &str) -> &str {
    table.lines().nth(2).unwrap()
}

#[test]
fn find_lock_contention() {
    let out = run_recipe(&Scratch::new(), "Find lock contention").out;
    has(&out, "4000 of 10000 samples");
    let waiters: Vec<_> = out.lines().skip(2).take(4).filter_map(|row| row.split(' ').next_back()).collect();
    assert_eq!(waiters, ["pf_find_state", "arpresolve", "pf_purge_expired_states", "iflib_if_ioctl"]);
    has(first_row(&out), "75.00%");
    has(&out, "90.91%");
}

#[test]
fn read_a_call_tree_as_text() {
    let out = run_recipe(&Scratch::new(), "Read a call tree").out;
    let column_of = |name| out.lines().find_map(|row| row.split_once(name)).unwrap().0.chars().count();
    assert!(column_of("thread_one") < column_of("leaf_t1"), "{out}");
}

#[test]
fn see_only_what_a_function_calls() {
    let out = run_recipe(&Scratch::new(), "See only what a function calls").out;
    has(first_row(&out), "tmpfs_write");
    assert!(!out.contains("amd64_syscall"), "{out}");
}

#[test]
fn charge_a_helper_to_its_callers() {
    let out = run_recipe(&Scratch::new(), "Charge a helper").out;
    has(first_row(&out), "thread_");
    assert!(!out.contains("leaf_t1"), "{out}");
}

#[test]
fn look_inside_one_module() {
    let out = run_recipe(&Scratch::new(), "Look inside one module").out;
    has(first_row(&out), "tmpfs.ko");
}

#[test]
fn rank_functions_with_their_callees() {
    let out = run_recipe(&Scratch::new(), "Rank functions with their callees").out;
    has(first_row(&out), "amd64_syscall");
}

#[test]
fn compare_two_runs() {
    let scratch = Scratch::new();
    let ran = run_recipe(&scratch, "Compare two runs");
    has(&ran.out, "leaf_a");
    has(&scratch.text("diff.svg"), "leaf_t1 [0.00% → ");
}

#[test]
fn a_cpi_graph() {
    let scratch = Scratch::new();
    let ran = run_recipe(&scratch, "A CPI graph");
    has(&ran.out, "a / b = CLOCK.PROF / PAGE_FAULT.ALL");
    has(&scratch.text("cpi.svg"), "touch_write [0.0");
}

#[test]
fn convert_a_folder() {
    let scratch = Scratch::new();
    run_recipe(&scratch, "Convert a folder");
    assert_eq!(scratch.list("svg"), ["monday/log.svg", "tuesday/log.svg"]);
    assert_eq!(scratch.text("summary.json").matches("\"status\":\"ok\"").count(), 2);
}

#[test]
fn find_when_the_load_began() {
    let scratch = Scratch::new();
    let ran = run_recipe(&scratch, "Find when the load began");
    let busy_column = |row: &str| row.split_whitespace().nth(3).unwrap().parse().unwrap();
    let busy: Vec<u64> = ran.out.lines().skip(2).map(busy_column).collect();
    assert!(busy[1] < 20, "{}", ran.out);
    assert!(busy[8] > 50, "{}", ran.out);
    has(&scratch.text("load.svg"), "in 1.50 s");
}

#[test]
fn find_what_ran_during_a_hiccup() {
    let scratch = Scratch::new();
    run_recipe(&scratch, "Find what ran during a hiccup");
    has(&scratch.text("explore.html"), r#"id="data-cells""#);
}

#[test]
fn feed_a_fleets_store() {
    const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
    let scratch = Scratch::new();
    run_recipe(&scratch, "Feed a fleet");
    assert!(scratch.read("host.pb.gz").starts_with(&GZIP_MAGIC));
}
