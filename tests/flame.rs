//! Flame graphs, and each of inferno's traps.

use crate::support::log::{LOAD_BIAS, Log};
use crate::support::svg::{colour, tooltips};
use crate::support::{Scratch, THREADS, has};

fn draw(folded: impl AsRef<[u8]>, flags: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("in.folded", folded);
    scratch.out(&format!("pmcconv flame in.folded -o - {flags}"))
}

/// Lists the frames above the root, as names with their counts.
fn frames(svg: &str) -> Vec<String> {
    let plain = |tooltip: &&str| tooltip.rsplit_once(" samples").unwrap().0.replace(" (", "=");
    tooltips(svg)[1..].iter().map(plain).collect()
}

#[test]
fn the_heading_and_colours_are_right_and_repeat() {
    let scratch = Scratch::new();
    for palette in ["hot", "modes"] {
        scratch.ok(&format!(
            "for name in a b; do pmcconv flame {THREADS} --palette {palette} -o $name.svg; done"
        ));
        assert!(scratch.read("a.svg") == scratch.read("b.svg"));
    }
    let svg = scratch.text("a.svg");
    has(&svg, "CLOCK.PROF: 2");
    has(&svg, " samples in 2.");
    let user = colour(&svg, "leaf_t1 ");
    let kernel = colour(&svg, "fork_exit ");
    assert!(user.red > user.blue);
    assert!(kernel.blue > kernel.red);
}

#[test]
fn a_name_may_end_in_a_number() {
    assert_eq!(frames(&draw("intr;swi1: netisr 0 10\n", "")), ["intr=10", "swi1: netisr 0=10"]);
}

#[test]
fn names_that_sort_around_the_semicolon_are_not_split() {
    assert_eq!(
        frames(&draw("m;tcp 1\nm;tcp6 1\nm;tcp;x 1\nm;tcp.cold 1\n", "")),
        ["m=4", "tcp=2", "tcp.cold=1", "tcp6=1", "x=1"]
    );
}

#[test]
fn names_stay_text() {
    let svg = draw(b"a<b>&\"c\";]]>\x01\xff 1\n", "--title 'x -- <y>'");
    assert_eq!(frames(&svg), ["a&lt;b&gt;&amp;&quot;c&quot;=1", "]]&gt; \u{FFFD}=1"]);
    has(&svg, "x -- &lt;y&gt;");
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.exec(1, 7, "/# a;b", LOAD_BIAS);
    log.sample(100, 7, &[1]);
    scratch.write("log.pmc", log.bytes());
    assert_eq!(frames(&scratch.out("pmcconv flame log.pmc -o -")), ["#\u{A0}a:b=1", "[unknown]=1"]);
}

#[test]
fn kernel_and_user_functions_of_one_name_stay_apart() {
    assert_eq!(frames(&draw("m;copy 1\nm;copy_[k] 2\n", "")), ["m=3", "copy=1", "copy=2"]);
}

#[test]
fn narrow_frames_go_and_every_total_stays() {
    let folded = "m;big 97\nm;small;x 2\nother 1\n";
    assert_eq!(frames(&draw(folded, "")).len(), 5);
    assert_eq!(frames(&draw(folded, "--min-width 5")), ["m=99", "[narrow frames]=1", "big=97"]);
}

#[test]
fn the_order_can_be_widest_first_reversed_or_by_time() {
    assert_eq!(frames(&draw("a 1\nb 9\n", "--widest-first --width 300")), ["b=9", "a=1"]);
    assert_eq!(frames(&draw("a;é 1\nb;é 2\n", "--reverse")), ["é=3", "a=1", "b=2"]);
    assert!(tooltips(&draw("a;b 1\n", "--inverted"))[0].starts_with("b ("));
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.sample(3, 7, &[0xA]);
    log.sample(2, 7, &[0xB]);
    log.sample(1, 7, &[0xA]);
    log.sample(4, 7, &[0xA]);
    scratch.write("log.pmc", log.bytes());
    assert_eq!(
        frames(&scratch.out("pmcconv flame log.pmc --chart --addresses --group-by none -o -")),
        ["0xa=1", "0xb=1", "0xa=2"]
    );
}

#[test]
fn what_would_make_inferno_fail_is_refused_first() {
    let scratch = Scratch::new();
    scratch.write("zero.folded", "a;b 0\n");
    scratch.write("huge.folded", "a;b 18446744073709551615\na;c 1\n");
    scratch.fails("pmcconv flame zero.folded", 1, "no samples to draw");
    scratch.fails("pmcconv flame huge.folded", 1, "samples of one event");
    scratch.fails("pmcconv flame zero.folded --width 10", 2, "--width");
    scratch.fails("pmcconv flame zero.folded --chart", 1, "needs each sample's time");
    assert_eq!(scratch.list("."), ["huge.folded", "zero.folded"]);
}

#[test]
fn runs_that_are_too_heavy_together_are_refused() {
    let scratch = Scratch::new();
    scratch.ok("mkdir old new");
    for run in 0..6 {
        let side = if run < 3 { "old" } else { "new" };
        scratch.write(&format!("{side}/{run}.folded"), format!("a;b 400000000000000000{run}\n"));
    }
    scratch.fails("pmcconv diff old new", 1, "samples of one run");
}

#[test]
fn a_diff_colours_inner_frames_and_shows_what_vanished() {
    let scratch = Scratch::new();
    scratch.write("old.folded", "p;a 10\np;b 10\nq;gone 20\n");
    scratch.write("new.folded", "p;a 30\np;b 30\n");
    let table = scratch.out("pmcconv diff old.folded new.folded --csv");
    let figures = "gone,,50.0000,0.0000,-50.0000,50.0000,0.0000,-50.0000,";
    assert!(table.lines().nth(1).unwrap().starts_with(figures), "{table}");
    let svg = scratch.text("new.diff.svg");
    let inner = colour(&svg, "p [50.00% → 100.00%]");
    let vanished = colour(&svg, "gone [50.00% → 0.00%]");
    assert!(inner.red > inner.blue);
    assert!(vanished.blue > vanished.red);
    has(&scratch.out("pmcconv diff old.folded new.folded --no-normalize -o -"), "p [20 → 60]");
}
