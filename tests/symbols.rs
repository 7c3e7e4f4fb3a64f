//! Finding files, and choosing among their names.

use crate::support::elf::{Binding, EM_AARCH64, Elf, Symbol, TEXT};
use crate::support::log::{KERNEL, Log, inside};
use crate::support::{Scratch, THREADS, has};

const BASE: u64 = 0x10_0000_0000;

/// Makes a scratch folder with a log of one sample at each of these offsets in the code of `path`.
fn sampled(path: &str, offsets: &[u64]) -> Scratch {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.exec(1, 7, path, BASE);
    for offset in offsets {
        log.sample(100, 7, &[BASE + TEXT + offset]);
    }
    scratch.write("log.pmc", log.bytes());
    scratch
}

#[test]
fn aliases_are_chosen_by_rule_and_sizeless_symbols_reach_the_next() {
    let scratch = sampled("/p", &[0, 0x10, 0x20, 0x38, 0x48, 0x90, 0x120]);
    let symbols = vec![
        Symbol { name: "__read", offset: 0, size: 8, binding: Binding::Global },
        Symbol { name: "read", offset: 0, size: 8, binding: Binding::Weak },
        Symbol { name: "a", offset: 0x10, size: 8, binding: Binding::Local },
        Symbol { name: "b", offset: 0x10, size: 8, binding: Binding::Weak },
        Symbol { name: "global", offset: 0x10, size: 8, binding: Binding::Global },
        Symbol { name: "long", offset: 0x20, size: 8, binding: Binding::Global },
        Symbol { name: "zz", offset: 0x20, size: 8, binding: Binding::Global },
        Symbol { name: "yy", offset: 0x20, size: 8, binding: Binding::Global },
        Symbol { name: "sizeless", offset: 0x30, size: 0, binding: Binding::Global },
        Symbol { name: "short", offset: 0x40, size: 4, binding: Binding::Global },
        Symbol { name: "outer", offset: 0x80, size: 0x80, binding: Binding::Global },
        Symbol { name: "nested", offset: 0x84, size: 4, binding: Binding::Local },
    ];
    scratch.write("root/p", Elf { symbols, ..Elf::new(0, &[]) }.bytes());
    let expected = "p;global 1\np;outer 1\np;p+0x1048 1\np;p+0x1120 1\np;read 1\np;sizeless 1\np;yy 1\n";
    assert_eq!(scratch.out("pmcconv fold log.pmc -r root --addresses"), expected);
}

#[test]
fn roots_are_tried_in_turn_and_a_file_of_another_architecture_is_passed_over() {
    let scratch = sampled("/bin/p", &[0]);
    scratch.write("arm/bin/p", Elf { machine: EM_AARCH64, ..Elf::new(0, &["wrong"]) }.bytes());
    scratch.write("jail/usr/bin/p", Elf::new(0, &["right"]).bytes());
    let ran = scratch.ok("ln -s /usr/bin jail/bin; pmcconv fold log.pmc -r arm -r jail");
    assert_eq!(ran.out, "p;right 1\n");
    has(&ran.err, "passed over arm/bin/p: it is for arm64");
}

#[test]
fn debug_files_are_found_in_each_of_their_places_if_they_fit() {
    for place in ["root/usr/lib/debug/bin/p.debug", "root/bin/p.debug", "root/bin/p.symbols", "extra/p.debug"]
    {
        let scratch = sampled("/bin/p", &[0]);
        scratch.write("root/bin/p", Elf::new(0, &[]).bytes());
        scratch.write(place, Elf::new(0, &["hidden"]).bytes());
        assert_eq!(
            scratch.out("mkdir -p extra; pmcconv fold log.pmc -r root --debug-dir extra"),
            "p;hidden 1\n",
            "{place}"
        );
        scratch.write(place, Elf::new(0x40_0000, &["hidden"]).bytes());
        let ran = scratch.ok("pmcconv fold log.pmc -r root --debug-dir extra");
        assert_eq!(ran.out, "p;[p] 1\n");
        has(&ran.err, "is of another build");
    }
}

#[test]
fn bare_module_names_are_sought_where_freebsd_keeps_them() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    let module = KERNEL + 0x100_0000;
    log.map(1, -1, "kernel", KERNEL);
    log.map(1, -1, "if_x.ko", module);
    log.sample(100, 0, &[inside(module, 0), inside(KERNEL, 0)]);
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &["current"]).bytes());
    scratch.write("root/boot/kernel.old/kernel", Elf::new(KERNEL, &["old"]).bytes());
    scratch.write("root/boot/modules/if_x.ko", Elf::new(0, &["x_intr"]).bytes());
    let fold = |flags| scratch.out(&format!("pmcconv fold log.pmc --group-by none {flags}"));
    assert_eq!(fold("-r root"), "current;x_intr 1\n");
    assert_eq!(fold("-r root -k /boot/kernel.old"), "old;x_intr 1\n");
    assert_eq!(fold("-k root/boot/kernel.old"), "old;[if_x.ko] 1\n");
    assert_eq!(
        scratch.out("pmcconv info log.pmc -r root --files --paths"),
        "/boot/modules/if_x.ko\n/boot/kernel/kernel\n"
    );
}

#[test]
fn a_path_in_a_profile_leads_nowhere_but_into_the_root() {
    for path in ["/../secret", "/link", "/fifo"] {
        let scratch = sampled(path, &[0]);
        scratch.write("secret", Elf::new(0, &["leaked"]).bytes());
        let folded = scratch.out(
            "mkdir root; ln -s \"$PWD/secret\" root/link; mkfifo root/fifo; pmcconv fold log.pmc -r root",
        );
        assert!(folded.ends_with("] 1\n") && !folded.contains("leaked"), "{folded}");
    }
}

#[test]
fn with_no_binaries_one_warning_names_those_that_matter_most() {
    let scratch = Scratch::new();
    let log = THREADS.split(' ').next().unwrap();
    for command in ["fold", "flame", "log2sysprof"] {
        let ran = scratch.ok(&format!("mkdir -p empty; pmcconv {command} {log} -r empty -o /dev/null"));
        assert_eq!(ran.err.matches("warning").count(), 1, "{}", ran.err);
        has(&ran.err, "/usr/local/bin/wl-pie (9");
        has(&ran.err, "--root DIR");
    }
}
