//! A picture carries its context.

use crate::support::elf::{Elf, TEXT};
use crate::support::log::{LOAD_BIAS, Log, inside};
use crate::support::svg::{describe, tooltips};
use crate::support::{Scratch, has};

const PID: i32 = 7;
const LIBRARY_START: u64 = 0x80_0000;

/// Returns the lines between the subtitle and the frames.
fn context(svg: &str) -> Vec<&str> {
    let banner = svg.split_once("<g id=\"context\">").unwrap().1.split_once("</g>").unwrap().0;
    let texts = banner.lines().filter_map(|line| line.strip_suffix("</text>"));
    texts.map(|element| element.split_once('>').unwrap().1).collect()
}

/// Returns an attribute of the first element that begins with `start`.
fn attribute<'a>(svg: &'a str, start: &str, name: &str) -> &'a str {
    let element = svg.split_once(start).unwrap().1;
    element.split_once(&format!(" {name}=\"")).unwrap().1.split_once('"').unwrap().0
}

fn frame_colour<'a>(svg: &'a str, name: &str) -> &'a str {
    attribute(svg, &format!("<title>{name} ("), "fill")
}

fn legend_colour<'a>(svg: &'a str, name: &str) -> &'a str {
    let before_name = svg.split_once(&format!(">{name}</text>\n")).unwrap().0;
    attribute(before_name.rsplit_once("<rect").unwrap().1, "", "fill")
}

/// Writes `log.pmc`, in which `main` calls its program's `init` and a library's `init` and `hash`.
fn program_with_library() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("root/bin/app", Elf::new(0, &["main", "init"]).bytes());
    scratch.write("root/lib/libz.so", Elf::new(0, &["init", "hash"]).bytes());
    let mut log = Log::new();
    log.exec(1, PID, "/bin/app", LOAD_BIAS);
    log.map(2, PID, "/lib/libz.so", LIBRARY_START + TEXT);
    let leaves = [inside(LOAD_BIAS, 1), inside(LIBRARY_START, 0), inside(LIBRARY_START, 1)];
    for (time, leaf) in (10..).zip(leaves) {
        log.sample(time, PID, &[leaf, inside(LOAD_BIAS, 0)]);
    }
    scratch.write("log.pmc", log.bytes());
    scratch
}

#[test]
fn the_heading_names_the_inputs_and_filters_as_text() {
    let scratch = program_with_library();
    let svg = scratch.out("cp log.pmc '<a&b>'; pmcconv flame '<a&b>' -r root --pid 7 -o -");
    assert_eq!(context(&svg)[..2], ["Input: &lt;a&amp;b&gt;", "Filters: --pid 7"]);
    let svg = scratch.out("cp log.pmc new.pmc; pmcconv diff log.pmc new.pmc -r root -o -");
    assert_eq!(context(&svg)[..2], ["Old: log.pmc", "New: new.pmc"]);
}

#[test]
fn warnings_wrap_and_the_frames_make_room() {
    let scratch = program_with_library();
    for flags in ["--width 100", "--width 400", "--width 400 --inverted"] {
        let svg = scratch.out(&format!("mkdir -p empty; pmcconv flame log.pmc -r empty {flags} -o -"));
        let lines = context(&svg);
        has(&lines.join(" "), "Warning: ");
        has(&lines.concat(), "libz.so");
        let number = |start, name| attribute(&svg, start, name).parse::<f64>().unwrap();
        let longest = lines.iter().map(|line| line.chars().count()).max().unwrap();
        assert!(longest as f64 * 7.2 < number("<svg", "width"), "{lines:?}");

        let last_line = svg.split_once("<svg id=\"frames\"").unwrap().0.rsplit_once("<text").unwrap().1;
        let last_baseline: f64 = attribute(last_line, "", "y").parse().unwrap();
        let shift = number("<svg id=\"frames\"", "y");
        for tooltip in tooltips(&svg) {
            let top = shift + attribute(&svg, tooltip, "y").parse::<f64>().unwrap();
            assert!(last_baseline < top && top < number("<svg", "height"), "{tooltip}");
        }
        assert!(last_baseline + 12.0 < number("<text id=\"details\"", "y"));
    }
}

#[test]
fn each_file_has_its_colour_and_its_own_frames() {
    let scratch = program_with_library();
    for inputs in ["log.pmc", "log.pmc --chart", "log.pmc copy.pmc --merge"] {
        let script = format!("cp log.pmc copy.pmc; pmcconv flame {inputs} -r root --palette files -o -");
        let svg = scratch.out(&script);
        let program = legend_colour(&svg, "app");
        let library = legend_colour(&svg, "libz.so");
        assert_ne!(program, library);
        assert_eq!(["main", "init [app]"].map(|name| frame_colour(&svg, name)), [program; 2]);
        assert_eq!(["hash", "init [libz.so]"].map(|name| frame_colour(&svg, name)), [library; 2]);
        assert_eq!(svg.matches("<title>hash (").count(), 1);
        assert!(svg == scratch.out(&script));
    }
}

#[test]
fn colouring_by_file_warns_if_there_are_no_files() {
    let ran = Scratch::new().ok("echo 'main;work 1' | pmcconv flame - --palette files -o -");
    has(&ran.err, "no frame has a known file");
}

#[test]
fn a_chart_says_when_it_drops_most_frames() {
    let scratch = program_with_library();
    let draw = |flags| scratch.ok(&format!("pmcconv flame log.pmc -r root --chart {flags} -o -"));
    let narrow = draw("--palette files --min-width 50");
    let warning = "the chart leaves out 3 of its 5 frames";
    has(&narrow.err, warning);
    has(&context(&narrow.out).join(" "), warning);
    assert!(!draw("").err.contains("leaves out"));
}

#[test]
fn marks_that_only_one_run_has_split_no_frame() {
    let scratch = Scratch::new();
    scratch.write("plain", "m;sys;a 1\nm;sys;b 2\nm;inl;a 3\n");
    scratch.write("marked", "m;sys_[k];a_[k] 1\nm;sys_[k];b_[k] 2\nm;inl_[i];a 3\n");
    for flags in ["", "--reverse"] {
        let draw = |new| scratch.out(&format!("pmcconv diff plain {new} {flags} -o -"));
        assert_eq!(describe(draw("marked").as_bytes()), describe(draw("plain").as_bytes()));
    }
}

#[test]
fn runs_that_both_mark_the_kernel_keep_it_apart() {
    let scratch = Scratch::new();
    scratch.write("run", "m;copy 1\nm;copy_[k] 2\n");
    assert_eq!(scratch.out("pmcconv diff run run -o -").matches("<title>copy ").count(), 2);
}
