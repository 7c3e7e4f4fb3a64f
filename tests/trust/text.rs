//! Text that could be misread, and compressed input.

use crate::support::{Ran, Scratch, has, total};
use std::io::Write;

const GRAPH: &str = "@ cycles [9 samples]

66.67%  [6]        copy_page @ /boot/kernel/kernel
 100.0%  [6]         vm_fault
  50.00%  [3]          trap

33.33%  [3]        lock_delay @ /boot/kernel/kernel
 100.0%  [3]         trap
";
const GRAPH_FOLDED: &str = "trap;lock_delay 3\ntrap;vm_fault;copy_page 3\nvm_fault;copy_page 3\n";

fn with_input(contents: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", contents);
    scratch
}

#[track_caller]
fn fold(contents: impl AsRef<[u8]>, flags: &str) -> Ran {
    with_input(contents).ok(&format!("pmcconv fold in {flags}"))
}

#[track_caller]
fn folds_quietly(contents: impl AsRef<[u8]>, expected: &str) {
    let ran = fold(contents, "--strict");
    assert_eq!(ran.out, expected);
    assert_eq!(ran.err, "");
}

fn with_each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn two_counts_are_told_from_names_that_end_in_a_number() {
    has(&fold("main;parse 12 30\nmain;emit 8 2\nmain 0 4\n", "").err, "two counts");
    for stacks in ["a;b 1\na;cpu 3 10\n", "pool;worker 1 20\npool;worker 2 35\n", "cpu 3 10\n"] {
        folds_quietly(stacks, stacks);
    }
}

#[test]
fn fractions_keep_their_shares() {
    let ran = fold("a;b 750.25\na;c 2\na;d 1.5e-1\n", "--strict");
    assert_eq!(ran.out, "a;b 75025\na;c 200\na;d 15\n");
    has(&ran.err, "multiplied by 100;");
    let thirds = fold("a;b 0.3333333333333333\na;c 1e-30\n", "").out;
    assert_eq!(thirds, "a;b 333333333333\na;c 1\n");
    folds_quietly("a;b 12.0\n", "a;b 12\n");
}

#[test]
fn no_folded_line_vanishes() {
    folds_quietly("a;b 12\n 30\n", "[unknown] 30\na;b 12\n");
    let stacks = "#get (a.js:3) 2\n#priv 5\n//anon 3\n";
    folds_quietly(format!("# run 7\n// run 8\n#remark\n{stacks}"), stacks);
    let ran = fold("#made in 2024\na;b 1\n", "");
    assert_eq!(ran.out, "a;b 1\n");
    has(&ran.err, "line 1 and any like it are taken for comments");
    folds_quietly(";#made in 2024\n", "#made in 2024\n");
}

#[test]
fn folded_names_are_demangled_on_request() {
    let mangled = "main;_ZN2db4scanEi 5\n";
    folds_quietly(mangled, "main;db::scan 5\n");
    assert_eq!(fold(mangled, "--no-demangle").out, mangled);
}

#[test]
fn a_period_weighs_text() {
    assert_eq!(fold("m;f 2\n", "--weight events --period 5").out, "m;f 10\n");
    assert_eq!(total(&fold(GRAPH, "--weight events --period 5").out), 45);
}

#[test]
fn tables_are_no_profiles_and_a_search_passes_over_them() {
    let scratch = Scratch::new();
    scratch.write("runs/run.graph", GRAPH);
    let tables =
        ["#x; y\n1024-default 9983 9972 10139\n", "1 2.5\n2 3.5\n", "on 15 14\noff 9 8\n", " 1\n 2\n"];
    for (index, table) in tables.into_iter().enumerate() {
        scratch.write(&format!("runs/{index}.data"), table);
        scratch.fails(&format!("pmcconv fold runs/{index}.data"), 1, "table of numbers");
    }
    scratch.write("runs/pairs.data", "# a; b\non 15\noff 9\n");
    scratch.ok("pmcconv fold runs --out-dir out");
    assert_eq!(scratch.list("out"), ["run.folded"]);
    for broken in [&b""[..], b"PERFILE\x01\x02\x03"] {
        scratch.write("runs/perf.data", broken);
        scratch.fails("pmcconv fold runs --out-dir out", 1, "perf.data");
    }
}

#[test]
fn a_call_graph_reads_the_same_when_indented_quoted_or_stripped() {
    for prefix in ["    ", "\t", "> ", ">", "> > "] {
        folds_quietly(with_each_line(GRAPH, |line| format!("{prefix}{line}")), GRAPH_FOLDED);
    }
    folds_quietly(with_each_line(GRAPH, |line| line.trim_start().into()), GRAPH_FOLDED);

    let scratch = Scratch::new();
    let path = "corpora/14-amd64/sys-threads/callgraph.txt";
    let stripped = scratch.out(&format!("sed 's/^ *//' {path} | pmcconv fold - --strict"));
    assert_eq!(stripped, scratch.out(&format!("pmcconv fold {path}")));
}

#[test]
fn a_call_graph_without_any_sign_of_depth_is_refused() {
    let squeezed = with_each_line(GRAPH, |line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let headless = squeezed.split_once('\n').unwrap().1;
    let excerpt = squeezed.replace("[9 samples]", "[900 samples]");
    for text in [&squeezed, headless, &excerpt] {
        with_input(text).fails("pmcconv fold in", 1, "lost the indentation");
    }
    has(&fold(GRAPH.replace(" 100.0%  [3]", "100.0%  [3]"), "").err, "3 samples more than its headings");
}

#[test]
fn a_call_graph_needs_no_heading() {
    let ran = fold(GRAPH.split_once('\n').unwrap().1, "--strict");
    assert_eq!(ran.out, GRAPH_FOLDED);
    has(&ran.err, "no heading");
    let ran = fold(&GRAPH[GRAPH.find(" 100.0%").unwrap()..], "");
    assert_eq!(ran.out, "trap;lock_delay 3\n");
    has(&ran.err, "line 1 belongs to no line before it");
}

const STACK: &[u8] = b"main;work 3\n";

fn zstd() -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(STACK, ruzstd::encoding::CompressionLevel::Uncompressed)
}

#[test]
fn compressed_files_may_be_padded_and_joined() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(STACK).unwrap();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    bzip2.write_all(STACK).unwrap();
    for packed in [gzip.finish().unwrap(), bzip2.finish().unwrap(), zstd()] {
        let padded = [&packed[..], &[0; 511]].concat();
        folds_quietly([&packed[..], &padded, &padded].concat(), "main;work 9\n");
        with_input([&packed[..], &packed[..12]].concat()).fails("pmcconv fold in --strict", 1, "breaks off");
    }
}

#[test]
fn a_wrong_zstd_checksum_is_damage_and_later_frames_are_kept() {
    let mut damaged = zstd();
    let count = damaged.windows(2).position(|bytes| bytes == b"3\n").unwrap();
    damaged[count] = b'7';
    let scratch = with_input([damaged, zstd()].concat());
    let ran = scratch.ok("pmcconv fold in");
    assert_eq!(ran.out, "main;work 10\n");
    has(&ran.err, "checksum does not match");
    scratch.fails("pmcconv fold in --strict", 1, "checksum does not match");
}

#[test]
fn a_window_beyond_the_limit_is_an_error_and_no_cut() {
    let zstd_of_1_gib = b"\x28\xB5\x2F\xFD\x00\xA0\x01\x00\x00";
    for packed in [zstd_of_1_gib.to_vec(), [&zstd()[..], zstd_of_1_gib].concat()] {
        with_input(packed).fails("pmcconv fold in", 1, "its zstd window is 1024 MiB");
    }

    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap();
    encoder.write_all(STACK).unwrap();
    let xz = encoder.finish().unwrap();
    let mut block_header = b"\x02\x00\x21\x01\x24\x00\x00\x00".to_vec(); // It asks for a dictionary of 1 GiB.
    let mut checksum = flate2::Crc::new();
    checksum.update(&block_header);
    block_header.extend(checksum.sum().to_le_bytes());
    let stream_header = &xz[..12];
    with_input([&xz, stream_header, &block_header].concat()).fails("pmcconv fold in", 1, "more memory");
}
