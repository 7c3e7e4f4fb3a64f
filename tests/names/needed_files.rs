//! The files that a log needs, and outputs that go by file.

use crate::support::{Scratch, has};

const LOG: &str = "corpora/13.2-amd64/sys-threads/log.pmc";
const LIBC_DEBUG: &str = "/usr/lib/debug/lib/libc.so.7.debug";

/// Copies the listed files of `root` with tar, checks that they give the same names, and returns the list.
#[track_caller]
fn list_that_keeps_names(scratch: &Scratch) -> String {
    let list = scratch.out(&format!("pmcconv info {LOG} -r root --files --paths"));
    let existing = list.lines().filter(|path| scratch.path(&format!("root{path}")).exists());
    scratch.write("list", existing.map(|path| format!(".{path}\n")).collect::<String>());
    scratch.ok("tar -cf root.tar -C root -T list && mkdir copy && tar -xf root.tar -C copy");
    let fold = |root: &str| scratch.out(&format!("pmcconv fold {LOG} -r {root}"));
    assert_eq!(fold("copy"), fold("root"));
    list
}

fn scratch_with_root() -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("cp -R corpora/13.2-amd64/root root");
    scratch
}

#[test]
fn the_list_for_tar_brings_debug_files() {
    has(&list_that_keeps_names(&scratch_with_root()), &format!("\n{LIBC_DEBUG}\n"));
}

#[test]
fn the_list_for_tar_brings_a_debug_file_that_stands_in_for_its_binary() {
    let scratch = scratch_with_root();
    scratch.ok("rm root/lib/libc.so.7");
    has(&list_that_keeps_names(&scratch), &format!("\n{LIBC_DEBUG}\n"));
}

#[test]
fn the_list_for_tar_brings_a_link_and_its_target() {
    let scratch = scratch_with_root();
    scratch.ok(&format!("mv root{LIBC_DEBUG} root/moved && ln -s ../../../../moved root{LIBC_DEBUG}"));
    has(&list_that_keeps_names(&scratch), &format!("\n{LIBC_DEBUG}\n/moved\n"));
}

#[test]
fn a_debug_folder_outside_the_root_is_not_listed() {
    let scratch = scratch_with_root();
    scratch.ok("mv root/usr/lib/debug debug");
    let list = scratch.out(&format!("pmcconv info {LOG} -r root --debug-dir \"$PWD/debug\" --files --paths"));
    has(&list, "/lib/libc.so.7\n");
    assert!(!list.contains("debug"), "{list}");
}

#[test]
fn gprof_output_of_a_relocatable_module_has_the_addresses_of_its_symbols() {
    // The module's samples are all in the function `hot`, to which nm gives these addresses.
    let hot = 0x40..0x76;
    let scratch = Scratch::new();
    let case = "corpora/names/events/gprof-module";
    scratch.ok(&format!("pmcconv convert {case}/log.pmc -r {case}/root --to gprof -o out"));
    let gmon = scratch.out("ls out/*/m.ko.gmon");
    let bytes = scratch.read(gmon.trim());
    let low = u64::from_le_bytes(bytes[..8].try_into().unwrap());
    let high = u64::from_le_bytes(bytes[8..16].try_into().unwrap());
    assert!(hot.contains(&low) && hot.contains(&high), "{low:#x}..{high:#x}");
}
