//! Reading flame graphs.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has, total};
use std::collections::BTreeMap;

const NARROW_NOTE: &str = "frames that were too narrow to be drawn are counted in their callers";

/// How a tool writes its frames.
#[derive(Clone, Copy, Debug)]
enum Style {
    /// The first flamegraph.pl has a handler on each box, and no groups.
    Handlers,
    /// Later ones have titles, and today each frame also has a label.
    Titles,
    Labels,
    /// inferno had only percentages before it added `fg:x` and `fg:w`.
    Percent,
}

/// A frame whose edges are in samples.
struct Frame {
    name: String,
    depth: usize,
    start: u64,
    count: u64,
}

type Stacks = BTreeMap<Vec<String>, u64>;

fn parse_folded(folded: &str) -> Stacks {
    let mut stacks = Stacks::new();
    for (stack, count) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        *stacks.entry(stack.split(';').map(String::from).collect()).or_default() +=
            count.parse::<u64>().unwrap();
    }
    stacks
}

fn to_folded(stacks: &Stacks) -> String {
    stacks.iter().map(|(stack, count)| format!("{} {count}\n", stack.join(";"))).collect()
}

fn total_under(stacks: &Stacks, callers: &[String]) -> u64 {
    stacks.iter().filter(|(stack, _)| stack.starts_with(callers)).map(|(_, count)| count).sum()
}

/// Returns the root, and then the frames that stand on it.
fn lay_out(stacks: &Stacks) -> Vec<Frame> {
    let mut frames = vec![Frame { name: "all".into(), depth: 0, start: 0, count: 0 }];
    let mut latest = BTreeMap::new();
    for (stack, count) in stacks {
        for depth in 1..=stack.len() {
            let index = *latest.entry(&stack[..depth]).or_insert(frames.len());
            if index == frames.len() {
                frames.push(Frame {
                    name: stack[depth - 1].clone(),
                    depth,
                    start: frames[0].count,
                    count: 0,
                });
            }
            frames[index].count += count;
        }
        frames[0].count += count;
    }
    frames
}

fn with_commas(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", with_commas(number / 1000), number % 1000)
    }
}

fn element(frame: &Frame, total: u64, style: Style) -> String {
    let percent = |count: u64| 100.0 * count as f64 / total as f64;
    let pixel = |count: u64| 10.0 + 11.8 * percent(count);
    let tenth = |count: u64| (pixel(count) * 10.0).round() / 10.0;
    let name = frame.name.replace('&', "&amp;").replace('<', "&lt;");
    let share = if frame.depth == 0 { "100".into() } else { format!("{:.2}", percent(frame.count)) };
    let tooltip = format!("{name} ({} samples, {share}%)", with_commas(frame.count));
    let row = format!(r#"y="{}" height="15.0""#, 400 - 16 * frame.depth);
    let left = tenth(frame.start);
    let place = format!(r#"x="{left:.1}" width="{:.1}" {row}"#, tenth(frame.start + frame.count) - left);
    match style {
        Style::Handlers => format!(r#"<rect {place} onmouseover="s('{tooltip}')"/>"#),
        Style::Titles => format!("<g><title>{tooltip}</title><rect {place}/></g>"),
        Style::Labels => {
            let label = format!(r#"<text x="{:.2}"></text>"#, pixel(frame.start) + 3.0);
            format!("<g><title>{tooltip}</title><rect {place}/>{label}</g>")
        }
        Style::Percent => {
            let place =
                format!(r#"x="{:.4}%" width="{:.4}%" {row}"#, percent(frame.start), percent(frame.count));
            format!("<g><title>{tooltip}</title><rect {place}/></g>")
        }
    }
}

/// Draws the frames in a shuffled order, as flamegraph.pl does.
fn draw(stacks: &Stacks, style: Style) -> String {
    let frames = lay_out(stacks);
    let mut elements: Vec<_> = frames.iter().map(|frame| element(frame, frames[0].count, style)).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut elements[1..]);
    format!("<?xml version=\"1.0\"?>\n<svg>\n{}\n</svg>\n", elements.join("\n"))
}

fn scratch_with(svg: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.svg", svg);
    scratch
}

fn small_graph() -> String {
    draw(&parse_folded("main 10\nmain;load 30\nmain;solve;step 60"), Style::Titles)
}

/// Returns stacks of one or two samples each, and one more that brings them to `total`.
fn random_stacks(random: &mut fastrand::Rng, total: u64) -> Stacks {
    const NAMES: [&str; 7] = ["all", "a", "b", "f(int, 2)", "x<y>&z", "é (3 samples, 1.00%)", "# 7"];
    let mut stacks = Stacks::new();
    for _ in 0..random.usize(1..150) {
        let stack = (0..random.usize(1..7)).map(|_| NAMES[random.usize(..NAMES.len())].into());
        stacks.insert(std::iter::once("main".into()).chain(stack).collect(), random.u64(1..3));
    }
    let rest = total - stacks.values().sum::<u64>();
    stacks.insert(vec!["main".into(), "big".into()], rest);
    stacks
}

#[test]
fn random_stacks_come_back_from_our_own_pictures() {
    let mut random = fastrand::Rng::with_seed(19);
    let scratch = Scratch::new();
    for flags in ["", "--inverted", "--reverse", "--reverse --inverted", "--width 100"] {
        for total in [500, 1_000_000_000_000] {
            let stacks = random_stacks(&mut random, total);
            scratch.write("in.folded", to_folded(&stacks));
            let ran =
                scratch.ok(&format!("pmcconv flame in.folded --min-width 0 {flags} -o - | pmcconv fold -"));
            assert_eq!(parse_folded(&ran.out), stacks, "{flags}");
            assert!(!ran.err.contains("warning"), "{}", ran.err);
        }
    }
}

#[test]
fn random_stacks_come_back_when_a_sample_is_as_narrow_as_the_rounding() {
    let mut random = fastrand::Rng::with_seed(20);
    let cases = [
        (Style::Handlers, 11_000),
        (Style::Titles, 11_000),
        (Style::Labels, 110_000),
        (Style::Percent, 990_000),
    ];
    for (style, total) in cases {
        for _ in 0..4 {
            let stacks = random_stacks(&mut random, total);
            let ran = scratch_with(draw(&stacks, style)).ok("pmcconv fold in.svg");
            assert_eq!(parse_folded(&ran.out), stacks, "{style:?}");
            has(&ran.err, NARROW_NOTE);
            assert!(!ran.err.contains("warning"), "{}", ran.err);
        }
    }
}

#[test]
fn frames_narrower_than_the_rounding_never_get_a_wrong_caller() {
    let mut random = fastrand::Rng::with_seed(21);
    for style in [Style::Titles, Style::Labels, Style::Percent] {
        for count in [20_000, 200_000, 2_000_000, 20_000_000] {
            let stacks = random_stacks(&mut random, count);
            let ran = scratch_with(draw(&stacks, style)).ok("pmcconv fold in.svg");
            let read = parse_folded(&ran.out);
            assert_eq!(total(&ran.out), count);
            assert_eq!(ran.err.contains("too narrow to show what they stand on"), read != stacks);
            for stack in read.keys() {
                assert_eq!(
                    total_under(&read, stack),
                    total_under(&stacks, stack),
                    "{style:?} {count} {stack:?}"
                );
            }
        }
    }
}

#[test]
fn a_picture_is_read_in_any_encoding_and_with_any_line_ending() {
    let scratch = Scratch::new();
    let svg = format!("\u{FEFF}{}", scratch.text("corpora/other/flamegraph-pl.svg").replace('\n', "\r\n"));
    for bytes in [svg.encode_utf16().flat_map(u16::to_le_bytes).collect(), svg.into_bytes()] {
        scratch.write("in.svg", bytes);
        assert_eq!(
            scratch.out("pmcconv fold in.svg"),
            "main 1000\nmain;load 2999\nmain;rare 1\nmain;solve;step<T> 6000\n"
        );
    }
}

#[test]
fn counts_decide_between_callers_that_share_an_edge() {
    let stacks = parse_folded("a 500000\na;x 1\nb;y 500001\n");
    let ran = scratch_with(draw(&stacks, Style::Titles)).ok("pmcconv fold in.svg");
    assert_eq!(parse_folded(&ran.out), stacks);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn a_log_comes_back_from_every_kind_of_picture() {
    let scratch = Scratch::new();
    let expected = parse_folded(&scratch.out(&format!("pmcconv fold {THREADS}")));
    for flags in ["", "--chart", "--palette files --title all"] {
        scratch.ok(&format!("pmcconv flame {THREADS} --min-width 0 {flags} -o out.svg"));
        assert_eq!(parse_folded(&scratch.out("pmcconv fold out.svg")), expected, "{flags}");
    }
    assert_eq!(scratch.json("pmcconv info --json out.svg")["events"][0]["name"], "CLOCK.PROF");
}

#[test]
fn frames_that_were_not_drawn_are_in_their_callers() {
    let scratch = Scratch::new();
    scratch.write("in.folded", "main;hot 98\nmain;cold 1\nrare 1\n");
    let ran = scratch.ok("pmcconv flame in.folded --min-width 5 -o - | pmcconv fold -");
    assert_eq!(parse_folded(&ran.out), parse_folded("[narrow frames] 1\nmain 1\nmain;hot 98"));

    let ran = scratch_with(small_graph().replace("all (100", "all (105")).ok("pmcconv fold in.svg");
    has(&ran.out, "[unknown] 5\n");
    has(&ran.err, "5 of 105 samples have no frame at all");
}

#[test]
fn warnings_come_along_through_any_number_of_pictures() {
    let scratch = Scratch::new();
    let first = scratch
        .ok("head -c 50001 corpora/14-amd64/sys-threads/log.pmc > cut.pmc; pmcconv flame cut.pmc -o 1.svg");
    let cut = first.err.lines().find(|line| line.contains("cut off")).unwrap();
    let cut = cut.split_once("cut.pmc: ").unwrap().1;
    let last = scratch.ok("pmcconv flame 1.svg -o 2.svg 2> /dev/null; pmcconv fold 2.svg");
    has(&last.err, &format!("warning: 2.svg: when the flame graph was drawn: {cut}\n"));
    has(&scratch.out("pmcconv info 1.svg"), "cut.pmc");
}

#[test]
fn counts_that_a_factor_rounded_still_add_up_to_the_root() {
    let svg = draw(&parse_folded("main;a 15\nmain;b 15\nmain;c 1000"), Style::Labels);
    let scaled = svg.replace("(15 ", "(2 ").replace("(1,000 ", "(100 ").replace("(1,030 ", "(103 ");
    let scratch = scratch_with(scaled.replace("samples", "time (ms)"));
    let ran = scratch.ok("pmcconv fold in.svg");
    assert_eq!(ran.out, "main;a 2\nmain;b 2\nmain;c 99\n");
    has(&ran.err, "note: in.svg: the tooltips are rounded");
    has(&scratch.out("pmcconv flame in.svg -o -"), "all (103 time (ms), 100%)");

    let ran = scratch_with(svg.replace("(15 ", "(150 ")).ok("pmcconv fold in.svg");
    assert_eq!(total(&ran.out), 1030);
    has(&ran.err, "warning: in.svg: the tooltips contradict each other");
}

#[test]
fn other_tools_differential_graphs_are_read_and_ours_are_refused() {
    let scratch = scratch_with(small_graph().replace("30.00%)", "30.00%; -2.50%)"));
    let ran = scratch.ok("pmcconv fold in.svg");
    has(&ran.out, "main;load 30\n");
    has(&ran.err, "the flame graph is differential");

    scratch.write("old.folded", "main;a 5\nmain;b 5\n");
    scratch.write("new.folded", "main;a 9\nmain;b 1\n");
    for inputs in
        ["old.folded new.folded".into(), format!("{TWO_EVENTS} --event CLOCK.PROF --versus PAGE_FAULT.ALL")]
    {
        scratch.ok(&format!("pmcconv diff {inputs} -o diff.svg"));
        scratch.fails("pmcconv fold diff.svg", 1, "the flame graph compares two profiles");
    }
}

#[test]
fn a_cut_picture_keeps_its_total_or_says_why_not() {
    let svg = small_graph();
    let without =
        |name: &str| -> String { svg.split_inclusive('\n').filter(|line| !line.contains(name)).collect() };

    let ran = scratch_with(without("solve").replace("</svg>", "<g><tit")).ok("pmcconv fold in.svg");
    assert_eq!(ran.out, "main 70\nmain;load 30\n");
    has(&ran.err, "cut off");
    has(&ran.err, "the callers of 1 of the 4 frames are missing");

    scratch_with(without("all (").replace("</svg>", "")).fails(
        "pmcconv fold in.svg",
        1,
        "without the frame `all`",
    );
    scratch_with(svg.repeat(2)).fails("pmcconv fold in.svg", 1, "a second picture starts");
}

#[test]
fn another_picture_is_no_flame_graph() {
    let scratch = scratch_with(r#"<svg><title>Logo</title><rect x="0" y="0" width="9" height="9"/></svg>"#);
    scratch.fails("pmcconv fold in.svg", 1, "it is an SVG picture, but no flame graph");
    scratch.fails("pmcconv fold --from flame in.svg", 1, "it has no frames of a flame graph");
}

#[test]
fn declared_entities_are_not_expanded() {
    let svg = small_graph().replace("<svg>", "<!DOCTYPE svg [<!ENTITY e \"expanded\">]><svg>");
    let scratch = scratch_with(svg.replace("load", "&e;&#65;&amp;"));
    has(&scratch.out("pmcconv fold in.svg"), "main;&e:A& 30\n");
}
