//! `pmcstat -G` text and folded stacks as input, and names as text in every output.

use crate::support::{Ran, Scratch, THREADS, has, total};

const GRAPH: &str = "@ stalls [2 samples]

100.0%  [2]        leaf @ /boot/kernel/kernel

@ cycles [5 samples]

80.00%  [4]        leaf @ /boot/kernel/kernel
 75.00%  [3]         caller_a
  66.67%  [2]          main @ /bin/prog
 25.00%  [1]         0x1a2b @ /lib/libc.so.7

20.00%  [1]        _ZN1a1bEv @ /bin/prog

@ cycles [1 samples]

100.0%  [1]        _ZN1a1bEv @ /bin/prog

";
const CYCLES: &str =
    "[libc.so.7];leaf_[k] 1\na::b 2\ncaller_a_[k];leaf_[k] 1\nmain;caller_a_[k];leaf_[k] 2\n";

fn fold(text: impl AsRef<[u8]>, flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("in", text);
    scratch.ok(&format!("pmcconv fold in {flags}"))
}

#[test]
fn a_call_graph_keeps_inner_samples_and_its_events_apart() {
    assert_eq!(fold(GRAPH, "--annotate --strict").out, CYCLES);
    assert_eq!(fold(GRAPH, "--event stalls").out, "leaf 2\n");
    let badly_named = b"@  [1 samples]\n100.0%  [1]  a\n@ \xe8\x03 [2 samples]\n100.0%  [2]  b\n";
    assert_eq!(fold(badly_named, "--event unnamed-e8-03").out, "b 2\n");
}

/// Saves text in the ways that editors and shells do, and checks that each folds as expected.
fn folds_however_it_was_saved(text: &str, expected: &str) {
    let crlf = text.replace('\n', "\r\n").into_bytes();
    let cr = text.replace('\n', "\r").into_bytes();
    let byte_order_mark = format!("\u{FEFF}\n{text}").into_bytes();
    let no_last_newline = text.trim_end().into();
    let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [crlf, cr, byte_order_mark, no_last_newline, utf16] {
        assert_eq!(fold(saved, "--annotate --strict").out, expected);
    }
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    folds_however_it_was_saved(GRAPH, CYCLES);
    folds_however_it_was_saved("# note\na;cpu 3 10\n\n a;b; 1 \n", "a;b 1\na;cpu 3 10\n");
}

/// Writes one sample as a call graph. Each letter is a function, and the leaf comes first.
fn one_sample(functions: &str) -> String {
    functions.chars().enumerate().map(|(depth, name)| format!("{:depth$}100.0%  [1]  {name}\n", "")).collect()
}

#[test]
fn cuts_are_warned_of() {
    let ran = fold(&GRAPH[..GRAPH.find("ler_a").unwrap()], "--event cycles");
    assert_eq!(ran.out, "leaf 4\n");
    has(&ran.err, "line 8 is cut off in the middle");
    let shallow = format!("@ e [2 samples]\n{}{}", one_sample("abcd"), one_sample("de"));
    has(&fold(shallow, "").err, "1 samples look cut at a depth of 4");
    has(&fold("a;b 1\na;c\na;d 2\n", "").err, "line 2 does not end in a whole number");
}

#[test]
fn our_call_graph_reads_back_and_pmcstats_adds_up() {
    let scratch = Scratch::new();
    let read_back = scratch.out(&format!("pmcconv convert {THREADS} --to callgraph -o - | pmcconv fold -"));
    assert_eq!(read_back, scratch.out(&format!("pmcconv fold {THREADS} --group-by none")));
    let path = "corpora/14-amd64/sys-threads/callgraph.txt";
    let text = scratch.text(path);
    let headings = text.lines().filter_map(|line| {
        line.strip_prefix("@ ")?.rsplit_once('[')?.1.strip_suffix(" samples]")?.parse::<u64>().ok()
    });
    assert_eq!(total(&scratch.out(&format!("pmcconv fold {path} --strict"))), headings.sum::<u64>());
}

#[test]
fn what_text_does_not_hold_is_not_invented() {
    let scratch = Scratch::new();
    scratch.write("in", GRAPH);
    for format in ["sysprof", "firefox", "perf-script"] {
        scratch.fails(&format!("pmcconv convert in --to {format}"), 1, "needs each sample's time");
    }
    scratch.fails("pmcconv fold in --pid 1", 1, "holds no processes");
    scratch.fails("pmcconv convert in --to pmclog", 1, "only be made from one hwpmc log");
}

#[test]
fn names_are_no_formulas_and_no_escape_sequences() {
    let scratch = Scratch::new();
    scratch.write("in", "=cmd(),\"x\";\x1b[2J\u{9b} 1\n");
    has(&scratch.out("pmcconv report in --csv"), "\n\"'=cmd(),\"\"x\"\"\",");
    for command in [
        "report in",
        "report in --json",
        "fold in",
        "dump in",
        "fold in --focus nothing",
        "convert in --to callgrind -o -",
    ] {
        let ran = scratch.ok(&format!("pmcconv {command}"));
        assert!(!(ran.out + &ran.err).contains(['\x1b', '\u{9b}']), "{command}");
    }
}
