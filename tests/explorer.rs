//! The command line of the HTML page. What the page does in a browser is checked by conformance.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SYMBOLS: &str = "corpora/14-amd64/sys-symbols/log.pmc.xz -r corpora/14-amd64/root";

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let after_start = text.split_once(start).unwrap_or_else(|| panic!("no {start}")).1;
    after_start.split_once(end).unwrap().0
}

fn section(page: &str, name: &str) -> String {
    let deflated = BASE64_STANDARD.decode(between(page, &format!(r#"id="data-{name}">"#), "<")).unwrap();
    std::io::read_to_string(DeflateDecoder::new(&deflated[..])).unwrap()
}

fn meta(page: &str) -> Value {
    serde_json::from_str(&section(page, "meta")).unwrap()
}

fn annotations(page: &str) -> Value {
    serde_json::from_str(&section(page, "annotations")).unwrap()
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

/// Returns the arguments of the page's command, quoted for a shell.
fn arguments(page: &str) -> String {
    let command = &meta(page)["command"];
    let words = ["inputs", "flags", "filters"].map(|part| strings(&command[part])).concat();
    words.iter().map(|word| format!(" '{word}'")).collect()
}

fn with_two_runs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("old.folded", "main;work 5\nmain;rest 5\n");
    scratch.write("new.folded", "main;work 9\nmain;rest 1\n");
    scratch
}

#[test]
fn every_way_to_ask_gives_the_same_bytes_for_any_number_of_threads() {
    let scratch = Scratch::new();
    let page = scratch.out(&format!("pmcconv html {THREADS} -j 1 -o -"));
    for command in ["html -j 2", "html -j 7", "convert --to html", "convert"] {
        scratch.ok(&format!("pmcconv {command} {THREADS} -o x.html"));
        assert!(scratch.text("x.html") == page, "{command} differs");
    }
}

#[test]
fn the_policy_allows_only_the_pages_own_script_and_style() {
    let page = with_two_runs().out("pmcconv html old.folded -o -");
    let hash = |start, end| BASE64_STANDARD.encode(Sha256::digest(between(&page, start, end)));
    let script = hash(r#"<script type="module">"#, "</script>");
    let style = hash("<style>", "</style>");
    let policy = format!(
        "\"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; \
         base-uri 'none'; form-action 'none'\""
    );
    has(page.split_once("<style>").unwrap().0, &policy);
}

#[test]
fn names_and_titles_stay_text() {
    const MARKUP: &str = "</title></script><img src=x onerror=hostile()><!--";
    let scratch = Scratch::new();
    scratch.write("<hostile>.folded", format!("main;{MARKUP} 3\n"));
    for flags in [String::new(), format!("--title '{MARKUP}' --focus '{MARKUP}'")] {
        let page = scratch.out(&format!("pmcconv html '<hostile>.folded' {flags} -o -"));
        assert!(!page.contains("<img") && !page.contains("<hostile"));
        has(between(&page, "<title>", "</title>"), "hostile");
        has(&section(&page, "labels"), MARKUP);
    }
}

#[test]
fn a_page_holds_every_event_and_opens_with_the_one_that_fold_uses() {
    let scratch = Scratch::new();
    let all = meta(&scratch.out(&format!("pmcconv html {TWO_EVENTS} -o -")));
    assert_eq!(all["events"].as_array().unwrap().len(), 2);
    let opening = all["events"][all["defaultEvent"].as_u64().unwrap() as usize]["name"].as_str().unwrap();
    has(&scratch.ok(&format!("pmcconv fold {TWO_EVENTS}")).err, &format!("using the event {opening}."));

    let one = meta(&scratch.out(&format!("pmcconv html {TWO_EVENTS} -e PAGE_FAULT.ALL -o -")));
    assert_eq!(one["events"].as_array().unwrap().len(), 1);
    assert_eq!(one["events"][0]["name"], "PAGE_FAULT.ALL");
}

#[test]
fn the_pages_command_selects_what_the_page_was_written_with() {
    let scratch = with_two_runs();
    scratch.write("-dash.folded", "main;-x 2\nmain;y 1\n");
    for given in [
        format!("{THREADS} --threads --annotate --no-idle --cpu 0 --cpu 1 --time 100ms.. --max-depth 4"),
        format!(
            "{THREADS} --group-by node,tid --nodes 0:1-3 --lines --no-inline --kernel-only --ignore spin"
        ),
        format!("{THREADS} --group-by none --addresses --collapse-recursion --process . --thread ."),
        format!("{TWO_EVENTS} -e page_fault.all"),
        format!("{TWO_EVENTS} -e CLOCK.PROF --user-only"),
        "old.folded new.folded --merge --from folded --period 7 --weight events".into(),
        "--focus=-x -- -dash.folded".into(),
    ] {
        let page = scratch.out(&format!("pmcconv html -o - {given}"));
        let expected = scratch.out(&format!("pmcconv fold {given}"));
        assert!(!expected.is_empty(), "{given}");
        assert!(scratch.out(&format!("pmcconv fold {}", arguments(&page))) == expected, "{given}");
    }
}

#[test]
fn a_batch_writes_a_page_for_each_input_and_passes_over_pages() {
    let scratch = Scratch::new();
    scratch.write("runs/a.folded", "main;a 1\n");
    scratch.write("runs/deep/b.folded", "main;b 1\n");
    scratch.ok("pmcconv html runs");
    assert_eq!(scratch.list("runs"), ["a.folded", "a.html", "deep/b.folded", "deep/b.html"]);
    assert_eq!(arguments(&scratch.text("runs/deep/b.html")), " 'runs/deep/b.folded'");

    has(&scratch.ok("pmcconv html runs --out-dir out").err, "passed over 2 files that are no profiles");
    assert_eq!(scratch.list("out"), ["a.html", "deep/b.html"]);
    scratch.fails("pmcconv fold runs/a.html", 1, "not a profile");
}

#[test]
fn past_the_budget_the_command_and_the_page_say_what_was_coarsened() {
    let scratch = Scratch::new();
    let whole = scratch.ok(&format!("pmcconv html {THREADS} -o -"));
    assert_eq!(meta(&whole.out)["coarsened"], json!([]));
    assert!(!whole.err.contains("--max-size"), "{}", whole.err);

    // The code of the hottest functions gives way before any detail does.
    let budget = whole.out.len() - between(&whole.out, r#"id="data-annotations">"#, "<").len() - 1000;
    let coarse = scratch.ok(&format!("pmcconv html {THREADS} --max-size {budget} -o -"));
    assert!(coarse.out.len() <= budget);
    has(&coarse.err, "raise --max-size");
    assert_ne!(meta(&coarse.out)["coarsened"], json!([]));

    scratch.fails(&format!("pmcconv html {THREADS} --max-size big -o -"), 2, "such as 500k");
}

#[test]
fn diff_writes_a_page_and_prints_the_same_table() {
    let scratch = with_two_runs();
    let table = scratch.out("pmcconv diff old.folded new.folded --no-normalize --no-graph");
    let ran = scratch.ok("pmcconv diff old.folded new.folded --no-normalize --title Change -o x.html");
    assert_eq!(ran.out, table);
    assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);

    let page = scratch.text("x.html");
    assert_eq!(meta(&page)["title"], "Change");
    assert_eq!(meta(&page)["comparedEvent"], 1);
    assert_eq!(arguments(&page), " 'old.folded' 'new.folded' '--no-normalize'");
}

#[test]
fn a_graph_named_like_a_page_gets_a_warning() {
    let scratch = with_two_runs();
    has(&scratch.ok("pmcconv flame old.folded -o x.html").err, "`pmcconv html` writes that");
    let ratio = scratch.ok(&format!("pmcconv diff {TWO_EVENTS} --versus PAGE_FAULT.ALL -o y.html"));
    has(&ratio.err, "a page cannot show a ratio");
    has(&scratch.text("y.html"), "<svg");
}

#[test]
fn only_flags_without_effect_get_a_note() {
    let scratch = with_two_runs();
    let said =
        scratch.ok(&format!("pmcconv html {THREADS} --threads --annotate --max-size 1MB -o x.html")).err;
    assert!(!said.contains("no effect"), "{said}");
    for (command, note) in [
        ("convert old.folded --to pprof --max-size 1MB", "--max-size has no effect on pprof output"),
        ("html old.folded --source-dir .", "--source-dir has no effect without --source"),
        ("html old.folded --source", "the page holds no source text"),
        ("diff old.folded new.folded --max-size 1MB", "--max-size has no effect on a flame graph"),
        ("diff old.folded new.folded --reverse -o x.html", "--reverse has no effect on a page"),
    ] {
        has(&scratch.ok(&format!("pmcconv {command}")).err, note);
    }
}

#[test]
fn the_hottest_function_has_the_rows_of_annotate() {
    let scratch = Scratch::new();
    let held = annotations(&scratch.out(&format!("pmcconv html {SYMBOLS} -o -")));
    assert_eq!(held["functions"][0]["name"], "leaf_r");
    let rows = held["functions"][0]["rows"].as_array().unwrap();
    let printed = scratch.json(&format!("pmcconv annotate leaf_r {SYMBOLS} --json"));
    let expected = printed["rows"].as_array().unwrap();
    assert_eq!(rows.len(), expected.len());
    for (row, expected) in rows.iter().zip(expected) {
        assert_eq!(row["instruction"], expected["instruction"]);
        assert_eq!(row["counts"], json!({ "self": [expected["self"]], "total": [expected["total"]] }));
    }
    assert!(rows.iter().any(|row| row["jumpsTo"].is_u64()), "the function has a loop");
}

#[test]
fn source_text_goes_into_a_page_only_on_request() {
    let scratch = Scratch::new();
    scratch.write("private/workload.c", "a secret line\n".repeat(1000));
    let without = scratch.out(&format!("pmcconv html {SYMBOLS} --source-dir private -o -"));
    assert!(!section(&without, "annotations").contains("secret"));

    let with = scratch.ok(&format!("pmcconv html {SYMBOLS} --source --source-dir private -o -"));
    has(&with.err, "the page holds source text from");
    assert_eq!(annotations(&with.out)["functions"][0]["lines"][0]["text"], "a secret line");
    assert!(!section(&with.out, "annotations").contains("private"));
}

#[test]
fn code_takes_only_the_room_that_the_samples_leave() {
    let scratch = Scratch::new();
    let function_count = |page: &str| annotations(page)["functions"].as_array().unwrap().len();
    let whole = scratch.out(&format!("pmcconv html {SYMBOLS} -o -"));
    let budget = whole.len() - 1;
    let smaller = scratch.out(&format!("pmcconv html {SYMBOLS} --max-size {budget} -o -"));
    assert!(smaller.len() <= budget);
    assert_eq!(meta(&smaller)["coarsened"], json!([]));
    assert!(function_count(&smaller) < function_count(&whole));
}

#[test]
fn a_comparison_has_the_marks_and_the_window_of_its_new_side() {
    let scratch = Scratch::new();
    let marked = "corpora/14-amd64/userdata/log.pmc*";
    let marks = meta(&scratch.out(&format!("pmcconv html {marked} -o -")))["marks"].clone();
    assert_ne!(marks, json!([]));
    scratch.ok(&format!("pmcconv diff {marked} {marked} -o both.html"));
    assert_eq!(meta(&scratch.text("both.html"))["marks"], marks);

    scratch.ok(&format!("pmcconv diff {THREADS} --old-time ..100ms --new-time 100ms..200ms -o x.html"));
    assert_eq!(meta(&scratch.text("x.html"))["newTime"], json!({ "start": 100_000_000, "end": 200_000_000 }));
}
