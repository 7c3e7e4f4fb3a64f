//! Runs the commands of docs/recipes.md as they stand there.

use crate::support::{Ran, Scratch, has, total, workspace};

fn recipe(heading: &str) -> (Scratch, Ran) {
    let page = std::fs::read_to_string(workspace().join("docs/recipes.md")).unwrap();
    let block = |heading: &str| {
        page.split_once(heading)
            .unwrap()
            .1
            .split("```")
            .nth(1)
            .unwrap()
            .strip_prefix("sh")
            .unwrap()
            .to_owned()
    };
    let scratch = Scratch::new();
    let ran = scratch.ok(&(block("# Recipes") + &block(&format!("## {heading}"))));
    (scratch, ran)
}

#[test]
fn drop_idle() {
    let (scratch, ran) = recipe("Drop idle");
    let svg = scratch.text("busy.svg");
    assert!(svg.contains("tmpfs_write") && !svg.contains("sched_idletd"));
    has(&ran.err, " of 4");
}

#[test]
fn one_thread_on_one_cpu() {
    let out = recipe("One thread on one CPU").1.out;
    assert!(total(&out) > 100 && out.lines().all(|line| line.starts_with("worker-one;cpu 0;")), "{out}");
}

#[test]
fn compare_two_runs() {
    let (scratch, ran) = recipe("Compare two runs");
    has(&ran.out, "leaf_a");
    has(&scratch.text("diff.svg"), "leaf_t1 [0.00% → ");
}

#[test]
fn a_cpi_graph() {
    let (scratch, ran) = recipe("A CPI graph");
    has(&ran.out, "a / b = CLOCK.PROF / PAGE_FAULT.ALL");
    has(&scratch.text("cpi.svg"), "touch_write [0.0");
}

#[test]
fn convert_a_folder() {
    let (scratch, _) = recipe("Convert a folder");
    assert_eq!(scratch.list("svg"), ["monday/log.svg", "tuesday/log.svg"]);
    assert_eq!(scratch.text("summary.json").matches("\"status\":\"ok\"").count(), 2);
}

#[test]
fn find_when_the_load_began() {
    let (scratch, ran) = recipe("Find when the load began");
    let busy: Vec<u64> =
        ran.out.lines().skip(2).map(|row| row.split_whitespace().nth(3).unwrap().parse().unwrap()).collect();
    assert!(busy[1] < 20 && busy[8] > 50, "{}", ran.out);
    has(&scratch.text("load.svg"), "in 1.50 s");
}

#[test]
fn feed_a_fleets_store() {
    assert!(recipe("Feed a fleet").0.read("host.pb.gz").starts_with(&[0x1F, 0x8B]));
}
