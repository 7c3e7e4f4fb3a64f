//! Names that only DWARF holds, in the file or elsewhere. corpora/names/dwarf/build.sh makes the files.

use crate::support::elf::TEXT;
use crate::support::log::Log;
use crate::support::{Scratch, has, workspace};
use pmcconv_symbols::Finder;

const BASE: u64 = 0x10_0000_0000;
const FOLD: &str = "pmcconv fold log.pmc -r root";
const WITH_INLINED: &str = "p;outer;inlined_step 1\n";
const WITHOUT_INLINED: &str = "p;outer 1\n";

/// Makes a scratch folder with `library` as /bin/p, and a log of one sample at each offset in its code.
fn sampled(library: &str, offsets: &[u64]) -> Scratch {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.exec(1, 7, "/bin/p", BASE);
    for offset in offsets {
        log.sample(100, 7, &[BASE + TEXT + offset]);
    }
    scratch.write("log.pmc", log.bytes());
    install(&scratch, library, "root/bin/p");
    scratch
}

fn install(scratch: &Scratch, fixture: &str, path: &str) {
    scratch.write(path, scratch.read(&format!("corpora/names/dwarf/{fixture}")));
}

#[track_caller]
fn assert_finds(library: &str, fixture: &str, path: &str) {
    let scratch = sampled(library, &[0]);
    install(&scratch, fixture, path);
    let ran = scratch.ok(&format!("mkdir -p debug; {FOLD} --debug-dir debug"));
    assert_eq!(ran.out, WITH_INLINED, "{path}: {}", ran.err);
    assert!(!ran.err.contains("DWARF"), "{path}: {}", ran.err);
}

#[test]
fn an_inlined_call_has_its_line_even_if_its_unit_was_first_read_without_lines() {
    let open = || Finder::default().open(&workspace().join("corpora/names/dwarf/gcc5.so")).unwrap();
    let asked_for_lines = open();
    let mut code = asked_for_lines.headers().code().flat_map(|segment| segment.addresses.clone());
    let address = code.find(|&address| asked_for_lines.source_frames(address).len() == 2).unwrap();

    let asked_for_extent = open();
    assert!(asked_for_extent.inline_extent(address).contains(&address));
    let frames = asked_for_extent.source_frames(address);
    assert_eq!(frames, asked_for_lines.source_frames(address));
    let (file, line) = frames[0].line.clone().unwrap();
    assert!(file.ends_with("inline.c") && line == 3, "{file}:{line}");
}

#[test]
fn a_label_reaches_to_the_next_or_to_the_end_of_its_unit() {
    let scratch = sampled("labels.so", &[0x0f, 0x10, 0x1f, 0x20, 0x28, 0x2f, 0x30]);
    for flags in ["", "--no-inline"] {
        assert_eq!(scratch.out(&format!("{FOLD} {flags}")), "p;[p] 1\np;exported 1\np;plain 2\np;wide 3\n");
    }
}

#[test]
fn a_function_without_a_symbol_has_its_own_name_and_not_that_of_a_goto_label() {
    let scratch = sampled("labels.so", &[0x40, 0x48, 0x50]);
    for flags in ["", "--no-inline"] {
        assert_eq!(scratch.out(&format!("{FOLD} {flags}")), "p;local 3\n");
    }
}

#[test]
fn a_line_is_kept_where_the_function_is_unknown() {
    let scratch = sampled("labels.so", &[0x30]);
    has(&scratch.out(&format!("{FOLD} --lines")), "p;[p] (unlabelled.S:");
}

#[test]
fn split_units_are_found_in_each_of_their_places() {
    for name in ["gcc4", "gcc5", "clang4", "clang5"] {
        for folder in ["root/src", "root/bin", "root/usr/lib/debug/src", "debug/src", "debug"] {
            assert_finds(&format!("{name}.so"), &format!("{name}.dwo"), &format!("{folder}/{name}.dwo"));
        }
    }
    for name in ["gcc4", "clang4", "clang5"] {
        for folder in ["root/bin", "root/usr/lib/debug/bin", "debug"] {
            assert_finds(&format!("{name}.so"), &format!("{name}.dwp"), &format!("{folder}/p.dwp"));
        }
    }
}

#[test]
fn supplements_are_found_by_absolute_and_relative_paths() {
    assert_finds("altlink.so", "altlink.sup", "root/usr/lib/debug/.dwz/shared.debug");
    assert_finds("altlink.so", "altlink.sup", "debug/.dwz/shared.debug");
    assert_finds("sup5.so", "sup5.sup", "root/share/shared.debug");
}

#[test]
fn files_of_another_build_give_no_names_and_one_note() {
    let split = sampled("clang5.so", &[0]);
    install(&split, "gcc5.dwo", "root/src/clang5.dwo");
    install(&split, "clang4.dwp", "root/bin/p.dwp");
    let ran = split.ok(FOLD);
    assert_eq!(ran.out, WITHOUT_INLINED);
    assert_eq!(ran.err.matches("missing or of another build: clang5.dwo").count(), 1, "{}", ran.err);

    let shared = sampled("altlink.so", &[0]);
    install(&shared, "sup5.sup", "root/usr/lib/debug/.dwz/shared.debug");
    let ran = shared.ok(FOLD);
    assert_eq!(ran.out, WITHOUT_INLINED);
    has(&ran.err, "missing or of another build: /usr/lib/debug/.dwz/shared.debug");
    assert!(!ran.err.contains("damaged"), "{}", ran.err);
}

#[test]
fn an_unreadable_package_is_reported_and_the_dwo_file_is_used() {
    let scratch = sampled("gcc4.so", &[0]);
    scratch.write("root/bin/p.dwp", [0; 100]);
    install(&scratch, "gcc4.dwo", "root/src/gcc4.dwo");
    let ran = scratch.ok(FOLD);
    assert_eq!(ran.out, WITH_INLINED);
    has(&ran.err, "passed over root/bin/p.dwp");
}
