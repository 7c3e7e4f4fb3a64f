//! Help, hints and error messages as a new user meets them.

use crate::support::{Scratch, has, total};
use std::io::Write;

const LOG: &str = "corpora/14-amd64/sys-threads/log.pmc";
const COMMANDS: [&str; 14] = [
    "record",
    "flame",
    "html",
    "log2sysprof",
    "fold",
    "convert",
    "report",
    "annotate",
    "diff",
    "info",
    "dump",
    "extract",
    "completions",
    "man",
];

#[test]
fn short_help_fits_one_screen_with_an_example() {
    let scratch = Scratch::new();
    for command in COMMANDS.into_iter().chain([""]) {
        let help = scratch.out(&format!("COLUMNS=200 pmcconv {command} -h"));
        // The prompt takes the last of the 24 lines.
        assert!(help.lines().count() < 24, "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
        has(&help, &format!("Examples:\n  pmcconv {command}"));
        has(&help, "--help");
    }
    has(&scratch.out("pmcconv flame -h"), "-r, --root <DIR>");
    assert_eq!(scratch.run("pmcconv").err, scratch.out("pmcconv -h"));
}

#[test]
fn long_help_has_the_rare_flags_and_only_portable_examples() {
    let scratch = Scratch::new();
    assert!(!scratch.out("pmcconv flame -h").contains("--word-size"));
    has(&scratch.out("pmcconv flame --help"), "--word-size");
    has(&scratch.out("pmcconv help flame"), "--word-size");
    for command in COMMANDS.into_iter().chain([""]) {
        let help = scratch.out(&format!("COLUMNS=80 pmcconv {command} --help"));
        assert!(!help.contains("cpu_clk_unhalted") && !help.contains("nc -l"), "{help}");
    }
}

#[test]
fn a_flag_that_means_nothing_is_not_listed_but_parses() {
    let scratch = Scratch::new();
    scratch.ok("pmcconv man man");
    let completions = scratch.out("pmcconv completions fish");
    let listings = |command: &str| {
        let condition = format!("using_subcommand {command}\"");
        [
            scratch.out(&format!("pmcconv {command} --help")),
            scratch.text(&format!("man/pmcconv-{command}.1")),
            completions.lines().filter(|line| line.contains(&condition)).collect(),
        ]
    };
    let description = "The levels above each stack";
    assert!(listings("fold").iter().all(|listing| listing.contains(description)));
    for command in ["log2sysprof", "report", "annotate", "info", "dump"] {
        assert!(listings(command).iter().all(|listing| !listing.contains(description)), "{command}");
    }
    assert!(listings("man").iter().all(|listing| !listing.contains("number of threads")));
    has(&scratch.ok(&format!("pmcconv info {LOG} --group-by cpu")).err, "--group-by has no effect");
    scratch.ok("pmcconv man man -j 2; pmcconv -j 2 man man");
    for shell in ["bash", "zsh", "elvish", "powershell"] {
        has(&scratch.out(&format!("pmcconv completions {shell}")), "--no-idle");
    }
}

#[test]
fn a_missing_or_late_command_gets_a_hint() {
    let scratch = Scratch::new();
    scratch.fails("pmcconv log.pmc", 2, "pmcconv flame log.pmc");
    scratch.fails("touch 'my log'; pmcconv -q 'my log'", 2, "pmcconv html 'my log'");
    scratch.fails("pmcconv -r ROOT flame x", 2, "pmcconv flame -r ROOT x");
    scratch.fails("pmcconv --root=ROOT fold x", 2, "pmcconv fold --root=ROOT x");
    scratch.fails("pmcconv -r ROOT x", 2, "pmcconv flame -r ROOT x");
    scratch.fails("pmcconv flam x", 2, "'flame'");
    scratch.fails("pmcconv flame x --rot y", 2, "'--root'");
}

#[test]
fn a_bad_number_is_answered_with_what_to_give() {
    let scratch = Scratch::new();
    for (arguments, answer) in [
        ("fold x --period 0", "give a whole number above zero"),
        ("fold x --max-depth 0", "give a whole number above zero"),
        ("fold x --pid nginx", "give a whole number"),
        ("fold x --tid 99999999999", "that number is too large"),
        ("fold x -j many", "give a whole number from 1 to 1024"),
        ("flame x --width 1.5", "give a whole number from"),
        ("report x --top ''", "give a whole number"),
        ("annotate f x -C all", "give a whole number"),
        ("record --pid nginx", "give a whole number"),
    ] {
        scratch.fails(&format!("pmcconv {arguments}"), 2, answer);
    }
}

#[test]
fn an_output_without_a_folder_says_so() {
    let scratch = Scratch::new();
    scratch.write("in", "a;b 1\n");
    scratch.fails("pmcconv flame in -o gone/x.svg", 1, "gone/x.svg: its folder does not exist");
    scratch.fails("pmcconv man in", 1, "a file has the name of its folder");
}

const STACK_COUNT: u64 = 2000;

/// Returns folded stacks of one sample each, in each compression.
fn packed_stacks() -> [(&'static str, Vec<u8>); 4] {
    let mut random = fastrand::Rng::with_seed(1);
    let text: String = (0..STACK_COUNT).map(|_| format!("main;f{} 1\n", random.u32(..))).collect();
    let text = text.as_bytes();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    let mut xz = lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap();
    for encoder in [&mut gzip as &mut dyn Write, &mut bzip2, &mut xz] {
        encoder.write_all(text).unwrap();
    }
    [
        ("gzip", gzip.finish().unwrap()),
        ("bzip2", bzip2.finish().unwrap()),
        ("zstd", ruzstd::encoding::compress_to_vec(text, ruzstd::encoding::CompressionLevel::Fastest)),
        ("xz", xz.finish().unwrap()),
    ]
}

#[test]
fn a_compressed_file_is_said_to_be_cut_off_or_damaged() {
    let scratch = Scratch::new();
    for (name, mut packed) in packed_stacks() {
        for len in [14, packed.len() / 2, packed.len() - 1] {
            scratch.write("in", &packed[..len]);
            scratch.fails("pmcconv fold in --strict", 1, &format!("the {name} data is cut off"));
        }
        packed[10..40].fill(0xFF);
        scratch.write("in", packed);
        scratch.fails("pmcconv fold in --strict", 1, &format!("the {name} data is damaged"));
    }
}

#[test]
fn a_cut_xz_file_gives_what_it_holds() {
    let scratch = Scratch::new();
    let [.., (_, xz)] = packed_stacks();
    scratch.write("in", &xz[..xz.len() / 2]);
    let ran = scratch.ok("pmcconv fold in");
    has(&ran.err, "the xz data is cut off");
    assert!((STACK_COUNT * 45 / 100..=STACK_COUNT / 2).contains(&total(&ran.out)), "{}", total(&ran.out));
}
