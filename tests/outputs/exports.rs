//! Every format that pmcconv writes.

use super::transcript::{Transcript, check_commands};
use super::{gprof, pprof};
use crate::support::svg;
use serde_json::Value;

/// Each command writes graph.svg.
fn check_graphs(name: &str, commands: &[&str]) {
    let mut transcript = Transcript::new();
    for command in commands {
        transcript.run(&format!("{command} -o graph.svg"));
        transcript.show("graph.svg", svg::describe);
    }
    transcript.check(name);
}

#[test]
fn flame() {
    check_graphs("flame", &["pmcconv flame log.pmc -r root"]);
}

#[test]
fn flame_orders() {
    check_graphs(
        "flame_orders",
        &[
            "pmcconv flame log.pmc -r root -q --process app --reverse",
            "pmcconv flame log.pmc -r root -q --process app --inverted --widest-first",
            "pmcconv flame log.pmc -r root -q --process app --chart --threads",
        ],
    );
}

#[test]
fn flame_styles() {
    check_graphs(
        "flame_styles",
        &[
            "pmcconv flame log.pmc -r root -q --event MISSES --palette hot --title Misses --width 600",
            "pmcconv flame log.pmc -r root -q --min-width 25 --weight events",
            "pmcconv flame ibs.pmc -r root -q --weight latency",
        ],
    );
}

#[test]
fn flame_comparisons() {
    check_graphs(
        "flame_comparisons",
        &[
            "pmcconv diff log.pmc later.pmc -r root --top 1",
            "pmcconv diff log.pmc later.pmc -r root -q --top 1 --process daemon --no-normalize",
            "pmcconv diff log.pmc -r root -q --top 1 --process daemon --event CYCLES --versus MISSES",
        ],
    );
}

#[test]
fn folded() {
    check_commands(
        "folded",
        &[
            "pmcconv fold log.pmc -r root",
            "pmcconv fold log.pmc -r root -q --group-by pid,thread,cpu --annotate --addresses",
            "pmcconv fold log.pmc -r root -q --process app --lines --parameters --collapse-recursion",
            "pmcconv fold log.pmc -r root -q --process app --no-inline --no-demangle --group-by none",
            "pmcconv fold log.pmc -r root -q --event MISSES --weight events --max-depth 2",
            "pmcconv fold log.pmc later.pmc -r root -q --merge --focus parse",
        ],
    );
}

#[test]
fn sysprof() {
    let mut transcript = Transcript::new();
    transcript.run("pmcconv log2sysprof log.pmc -r root");
    transcript.run("pmcconv dump log.syscap");
    transcript.run("pmcconv extract log.syscap /pmcconv/profile.json -o profile.json");
    transcript.show("profile.json", json_outline);
    transcript.run("pmcconv fold log.syscap --threads --annotate");
    transcript.check("sysprof");
}

#[test]
fn pprof() {
    let mut transcript = Transcript::new();
    transcript.run("pmcconv convert log.pmc -r root --all-events -o log.pb.gz");
    transcript.show("log.pb.gz", pprof::describe);
    transcript.check("pprof");
}

#[test]
fn firefox() {
    let mut transcript = Transcript::new();
    transcript.run("pmcconv convert log.pmc -r root --to firefox");
    transcript.show("log.json", json_outline);
    transcript.check("firefox");
}

#[test]
fn perf_script() {
    check_commands(
        "perf_script",
        &[
            "pmcconv convert log.pmc -r root --to perf-script -o -",
            "pmcconv convert log.pmc -r root --to perf-script -o - -q \
             --thread worker --threads --weight events",
        ],
    );
}

#[test]
fn callgraph() {
    check_commands("callgraph", &["pmcconv convert log.pmc -r root --all-events --to callgraph -o -"]);
}

#[test]
fn callgrind() {
    check_commands("callgrind", &["pmcconv convert log.pmc -r root --all-events --to callgrind -o -"]);
}

#[test]
fn gprof() {
    let mut transcript = Transcript::new();
    transcript.run("pmcconv convert log.pmc -r root --all-events --to gprof");
    for file in transcript.scratch.list("log.gmon") {
        transcript.show(&format!("log.gmon/{file}"), gprof::describe);
    }
    transcript.check("gprof");
}

#[test]
fn gprof_says_when_no_sample_is_kept() {
    let transcript = Transcript::new();
    transcript.scratch.fails("pmcconv convert log.pmc -r root --to gprof --time 100s..", 1, "none are kept");
}

#[test]
fn pmclog() {
    check_commands(
        "pmclog",
        &[
            "pmcconv convert log.pmc -r root --to pmclog --time 200ms..515ms",
            "pmcconv dump log.filtered.pmc --json",
        ],
    );
}

/// Gives a line to each value in a JSON file. Short objects and lists of plain values stay on one line.
fn json_outline(bytes: &[u8]) -> String {
    let mut text = String::new();
    outline(&serde_json::from_slice(bytes).unwrap(), "", &mut text);
    text
}

fn outline(value: &Value, path: &str, text: &mut String) {
    const LONGEST_LINE: usize = 100;
    let is_short = value.to_string().len() <= LONGEST_LINE;
    match value {
        Value::Object(members) if !is_short => {
            for (key, member) in members {
                outline(member, &format!("{path}.{key}"), text);
            }
        }
        Value::Array(items) if !is_short && items.iter().any(Value::is_object) => {
            for (index, item) in items.iter().enumerate() {
                outline(item, &format!("{path}[{index}]"), text);
            }
        }
        _ => *text += &format!("{path} = {value}\n"),
    }
}
