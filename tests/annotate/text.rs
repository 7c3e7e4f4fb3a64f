//! The listing as a person reads it.

use crate::support::recipe::run_recipe;
use crate::support::{Scratch, TWO_EVENTS, has, workspace};
use pmcconv::Reader;
use pmcconv::convert::report::annotation::{
    Annotation, Annotator, Flow, ListingOptions, SourceFinder, Syntax,
};

const AMD64: &str = "corpora/14-amd64/sys-symbols/log.pmc.xz -r corpora/14-amd64/root";
const I386: &str = "corpora/14-i386/sys-userstacks/log.pmc -r corpora/14-i386/root";
const ARM64: &str = "corpora/15.1-arm64/sys-threads/log.pmc -r corpora/15.1-arm64/root";
const SOURCE: &str = "--source-dir corpora/programs";

/// Compares what the commands print with snapshots/NAME.snap.
fn check_listings(name: &str, arguments: &[String]) {
    let scratch = Scratch::new();
    let mut text = String::new();
    for arguments in arguments {
        let command = format!("pmcconv annotate {arguments}");
        text += &format!("$ {command}\n{}\n", scratch.out(&command));
    }
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn each_architecture_shows_its_loop_under_its_source() {
    let commands = [
        format!("leaf_r {AMD64} {SOURCE} --full"),
        format!("leaf_a {I386} {SOURCE} --intel"),
        format!("leaf_t1 {ARM64} {SOURCE}"),
    ];
    check_listings("architectures", &commands);
}

#[test]
fn calls_show_their_cost_and_gaps_what_they_hold() {
    check_listings("hot_stretches", &[format!("main@wl-pie {AMD64} --context 1")]);
}

#[test]
fn inlined_code_is_folded_unfolded_or_annotated_by_itself() {
    let commands = ["inline_host", "inline_host --unfold", "inlined_leaf"];
    check_listings("inlined", &commands.map(|command| format!("{command} {AMD64}")));
}

#[test]
fn events_stand_side_by_side_with_or_without_code() {
    let functions = ["touch_write", "amd64_syscall"];
    check_listings("events", &functions.map(|function| format!("{function} {TWO_EVENTS} --all-events")));
}

#[test]
fn the_whole_function_has_every_instruction_and_one_note_on_skid() {
    let scratch = Scratch::new();
    let listing = scratch.out(&format!("pmcconv annotate main@wl-pie {AMD64} --full"));
    let json = scratch.json(&format!("pmcconv annotate main@wl-pie {AMD64} --json"));
    for row in json["rows"].as_array().unwrap() {
        has(&listing, &format!(" {}  ", row["address"].as_str().unwrap().trim_start_matches("0x")));
    }
    assert!(!listing.contains("left out"), "{listing}");
    assert_eq!(listing.matches("lands after").count(), 1);
}

fn annotation_of_main() -> Annotation {
    let corpus = workspace().join("corpora/14-amd64");
    let reader = Reader::new().root(corpus.join("root"));
    let profile = reader.open(corpus.join("sys-symbols/log.pmc.xz")).unwrap();
    let annotator = Annotator::new(profile.model(), &profile.view()).unwrap();
    annotator.annotate(annotator.find("main@wl-pie").unwrap()[0], Syntax::Att)
}

fn whole_listing(annotation: &Annotation, width: Option<usize>) -> String {
    let finder = SourceFinder::new(&[], &[workspace().join("corpora/programs")]).unwrap();
    let mut options = ListingOptions::default();
    options.context = None;
    options.width = width;
    let mut bytes = Vec::new();
    annotation.write_listing(&finder, &options, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_narrow_listing_keeps_to_its_width() {
    let annotation = annotation_of_main();
    for width in [50, 80] {
        let listing = whole_listing(&annotation, Some(width));
        has(&listing, "ends_in_noreturn();");
        assert!(listing.lines().all(|line| line.chars().count() <= width), "{listing}");
    }
}

#[test]
fn loops_nest_and_a_jump_back_to_an_exit_or_a_cold_part_is_none() {
    let flows_and_margins = [
        (Flow::Call(None), "   >"),
        (Flow::Next, ",-->"),
        (Flow::Next, "|,->"),
        (Flow::Branch(Some(0)), "|| ^"),
        (Flow::Branch(Some(2)), "|`-^"),
        (Flow::Branch(Some(8)), "|  v"),
        (Flow::Branch(Some(1)), "`--^"),
        (Flow::Return, "   >"),
        (Flow::Next, "   >"),
        (Flow::Jump(Some(7)), "   ^"),
    ];
    let mut annotation = annotation_of_main();
    annotation.rows.truncate(flows_and_margins.len());
    annotation.rows[0].symbol = "main.cold".into();
    for (address, (row, (flow, _))) in (0..).zip(annotation.rows.iter_mut().zip(flows_and_margins)) {
        row.address = address;
        row.flow = flow;
    }
    let listing = whole_listing(&annotation, None);
    for (address, (_, margin)) in flows_and_margins.iter().enumerate() {
        has(&listing, &format!(" {margin}   {address}  "));
    }
}

#[test]
fn source_text_cannot_steer_a_terminal() {
    let scratch = Scratch::new();
    scratch.write("src/workload.c", "\tspin();\x1b[2J\x07\t/* \u{202e}end */\r\n".repeat(200));
    let listing = scratch.out(&format!("pmcconv annotate leaf_r {AMD64} --source-dir src"));
    has(&listing, "workload.c:34  spin();");
    assert!(listing.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()), "{listing:?}");
}

#[test]
fn several_matches_are_listed_for_a_person_and_refused_to_a_script() {
    let scratch = Scratch::new();
    let ran = scratch.ok(&format!("pmcconv annotate main {AMD64}"));
    has(&ran.out, "main@wl-pie");
    has(&ran.out, "main@pmcstat");
    has(&ran.err, "3 functions match main, so none is annotated");
    scratch.fails(&format!("pmcconv annotate main {AMD64} --json"), 1, "give one of main@wl-pie, main@sh");
}

#[test]
fn flags_without_effect_are_noted() {
    let scratch = Scratch::new();
    let ran = scratch.ok(&format!("pmcconv annotate leaf_t1 {ARM64} --json --full --intel --threads"));
    for flag in ["--full", "--intel", "--threads"] {
        has(&ran.err, &format!("{flag} has no effect"));
    }
    assert_eq!(scratch.ok(&format!("pmcconv annotate leaf_r {AMD64} {SOURCE} --intel")).err, "");
}

#[test]
fn the_manuals_recipes_work() {
    let scratch = Scratch::new();
    has(&run_recipe(&scratch, "annotate.md", "Find the hot lines").out, "void touch_write(");
    has(&run_recipe(&scratch, "annotate.md", "Unfold inlined code").out, "[inlined_leaf] workload.c:40");
}
