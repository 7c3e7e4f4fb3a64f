//! Finding source files, and never outside the folders that were given.

use crate::support::elf::TEXT;
use crate::support::log::Log;
use crate::support::{Ran, Scratch, has};
use pmcconv_convert::report::annotation::{SourceFinder, SourceLookup};

const RECORDED: &str = "/usr/src/sys/kern/lock.c";

/// Makes a scratch folder with these files, each of which holds its own path.
fn with_files(paths: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("mkdir root src other");
    for path in paths {
        scratch.write(path, path);
    }
    scratch
}

/// Looks under the root `root`, and in the folders of source `src` and `other`.
fn find(scratch: &Scratch, recorded: &str) -> SourceLookup {
    let source_dirs = [scratch.path("src"), scratch.path("other")];
    SourceFinder::new(&[scratch.path("root")], &source_dirs).unwrap().find(recorded, 0)
}

fn first_line(lookup: &SourceLookup) -> Option<String> {
    lookup.file.as_ref()?.line(1)
}

fn messages(lookup: &SourceLookup) -> String {
    lookup.diagnostics.iter().map(|diagnostic| diagnostic.message.as_str()).collect()
}

#[test]
fn the_longest_matching_end_wins_in_any_folder_and_at_any_depth() {
    let best_first = [
        "root/usr/src/sys/kern/lock.c",
        "other/src/sys/kern/lock.c",
        "root/sys/kern/lock.c",
        "src/freebsd/14/kern/lock.c",
        "other/lock.c",
    ];
    for (rank, best) in best_first.into_iter().enumerate() {
        let lookup = find(&with_files(&best_first[rank..]), RECORDED);
        assert_eq!(first_line(&lookup).as_deref(), Some(best));
    }
    let lookup = find(&with_files(&["src/kern/lock.c"]), "../compile/../kern/./lock.c");
    assert_eq!(first_line(&lookup).as_deref(), Some("src/kern/lock.c"));
    assert_eq!(messages(&lookup), "");
}

#[test]
fn a_file_from_another_folder_is_said_to_be_a_guess() {
    let lookup = find(&with_files(&["src/net/lock.c"]), RECORDED);
    has(&messages(&lookup), "src/net/lock.c is taken for /usr/src/sys/kern/lock.c");
}

#[test]
fn a_tie_is_told_unless_the_files_are_alike() {
    let scratch = with_files(&["src/kern/lock.c", "other/kern/lock.c"]);
    let lookup = find(&scratch, RECORDED);
    assert_eq!(first_line(&lookup).as_deref(), Some("src/kern/lock.c"));
    has(&messages(&lookup), "other/kern/lock.c match /usr/src/sys/kern/lock.c equally well");

    scratch.write("other/kern/lock.c", "src/kern/lock.c\r\n");
    assert_eq!(messages(&find(&scratch, RECORDED)), "");

    let lookup = find(&with_files(&["src/13/kern/lock.c", "src/14/kern/lock.c"]), RECORDED);
    assert_eq!(first_line(&lookup), None);
    has(&messages(&lookup), "none of them is shown");
}

#[test]
fn dots_absolute_paths_and_links_do_not_lead_out_of_the_folders() {
    let scratch = with_files(&["private/key.c", "src/real.c"]);
    scratch.ok("for d in root src; do ln -s ../private $d/up; ln -s $PWD/private/key.c $d/link.c; done");
    let absolute = scratch.path("private/key.c");
    for recorded in
        ["../private/key.c", "/../private/key.c", absolute.to_str().unwrap(), "/up/key.c", "/link.c"]
    {
        let lookup = find(&scratch, recorded);
        assert_eq!(first_line(&lookup), None, "{recorded}");
        has(&messages(&lookup), "was not found");
    }
    scratch.ok("ln -s $PWD/src/real.c src/inside.c");
    assert_eq!(first_line(&find(&scratch, "/inside.c")).as_deref(), Some("src/real.c"));
}

#[test]
fn only_regular_text_files_of_a_sane_size_are_read() {
    let scratch = with_files(&["src/huge.c"]);
    scratch.ok("mkfifo src/fifo.c root/pipe.c; mkdir src/folder.c; ln -s /dev/zero src/device.c");
    scratch.write("src/binary.c", "\x7fELF\0");
    let huge = std::fs::File::options().write(true).open(scratch.path("src/huge.c")).unwrap();
    huge.set_len(1 << 30).unwrap();
    for (recorded, why) in [
        ("/fifo.c", "not a regular file"),
        ("/pipe.c", "not a regular file"),
        ("/folder.c", "not a regular file"),
        ("/device.c", "was not found"),
        ("/binary.c", "not text"),
        ("/huge.c", "more than 16777216 bytes"),
    ] {
        let lookup = find(&scratch, recorded);
        assert!(lookup.file.is_none(), "{recorded}");
        has(&messages(&lookup), why);
    }
}

#[test]
fn without_any_folder_only_files_named_as_source_are_read() {
    let scratch = with_files(&["home/main.c", "home/id_rsa", "home/notes.txt"]);
    scratch.ok("ln -s id_rsa home/disguised.c");
    let finder = SourceFinder::new(&[], &[]).unwrap();
    let read = |name: &str| first_line(&finder.find(scratch.path(name).to_str().unwrap(), 0));
    assert_eq!(read("home/main.c").as_deref(), Some("home/main.c"));
    for name in ["home/id_rsa", "home/notes.txt", "home/disguised.c"] {
        assert_eq!(read(name), None, "{name}");
    }
}

#[test]
fn source_keeps_its_line_numbers_however_it_was_saved() {
    let utf16 = Vec::from_iter("\u{FEFF}a\r\n\r\nx\té\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    let versions: [&[u8]; 6] = [
        "a\n\nx\té".as_bytes(),
        "\u{FEFF}a\r\n\r\nx\té\r\n".as_bytes(),
        "a\r\rx\té\r".as_bytes(),
        "a\x1b\n\x0c\nx\té\u{2028}\n".as_bytes(),
        b"a\n\nx\t\xe9\n",
        &utf16,
    ];
    let scratch = with_files(&[]);
    for bytes in versions {
        scratch.write("src/lock.c", bytes);
        let file = find(&scratch, RECORDED).file.unwrap();
        let lines = Vec::from_iter((0..5).map(|number| file.line(number)));
        let expected = [None, Some("a"), Some(""), Some("x       é"), None];
        assert_eq!(lines, expected.map(|line| line.map(String::from)), "{bytes:?}");
    }
}

/// Annotates a function that was compiled from line 3 of /src/inline.c.
fn annotate(scratch: &Scratch, flags: &str) -> Ran {
    scratch.write("root/bin/p", scratch.read("corpora/names/dwarf/altlink.so"));
    scratch.write("root/usr/lib/debug/.dwz/shared.debug", scratch.read("corpora/names/dwarf/altlink.sup"));
    let mut log = Log::new();
    log.exec(1, 7, "/bin/p", 0x10_0000_0000);
    log.sample(100, 7, &[0x10_0000_0000 + TEXT + 0xb]);
    scratch.write("log.pmc", log.bytes());
    scratch.run(&format!("pmcconv annotate outer log.pmc -r root {flags}"))
}

#[test]
fn the_command_shows_source_or_says_what_is_wrong_with_it() {
    let scratch = with_files(&["other/inline.c"]);
    let found = annotate(&scratch, "--source-dir src --source-dir corpora/names/dwarf");
    has(&found.out, "void outer(struct shared *s)");

    let missing = annotate(&scratch, "--source-dir src");
    has(&missing.out, "inline.c:3");
    has(&missing.err, "/src/inline.c was not found; tried that path and each shorter end of it in src");
    has(&missing.err, "under root");

    let short = annotate(&scratch, "--source-dir other");
    has(&short.err, "other/inline.c is shorter than the source that was compiled");

    let mistyped = annotate(&scratch, "--source-dir nowhere");
    assert_eq!((mistyped.status, mistyped.out.as_str()), (Some(1), ""));
    has(&mistyped.err, "nowhere: no such folder");
}
