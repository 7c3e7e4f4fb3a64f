//! Code that has no function symbol. `corpora/names/symbol_tables/build.sh` says how each file was made.

use crate::support::{Scratch, has, workspace};
use pmcconv_symbols::{Binary, Finder};
use std::path::PathBuf;
use std::sync::Arc;

fn path(file: &str) -> PathBuf {
    workspace().join("corpora/names/symbol_tables").join(file)
}

fn open(file: &str) -> Arc<Binary> {
    Finder::default().open(&path(file)).unwrap()
}

/// Lists each named stretch of code as `name:length`, and checks that all its bytes have that name.
fn listing(binary: &Binary) -> Vec<String> {
    let mut stretches = Vec::new();
    for address in binary.headers().code().flat_map(|segment| segment.addresses.clone()) {
        let extent = binary.symbol_extent(address);
        assert!(extent.contains(&address));
        assert_eq!(binary.symbol(address), binary.symbol(extent.start));
        if let Some((_start, name)) = binary.symbol(address)
            && address == extent.start
        {
            stretches.push(format!("{}:{}", String::from_utf8_lossy(name), extent.end - extent.start));
        }
    }
    stretches
}

fn plt(binary: &Binary) -> String {
    let mut stretches = listing(binary);
    stretches.retain(|stretch| stretch.contains("plt"));
    stretches.join(" ")
}

#[track_caller]
fn assert_plt(files: &[&str], expected: &str) {
    for file in files {
        assert_eq!(plt(&open(file)), expected, "{file}");
    }
}

const LLD_PLT: &str = ".plt:16 taken@plt:16 first@plt:16 second@plt:16 picked@plt:16";

#[test]
fn x86_stubs_from_lld_are_named() {
    assert_plt(&["x86_64-lld", "i386-lld"], LLD_PLT);
    assert_plt(
        &["x86_64-lld-ibt", "i386-lld-ibt"],
        ".plt:64 taken@plt:16 first@plt:16 second@plt:16 picked@plt:16",
    );
    assert_plt(&["x86_64-lld-retpoline"], ".plt:48 taken@plt:32 first@plt:32 second@plt:32 picked@plt:32");
}

#[test]
fn a_stub_keeps_the_symbol_that_the_linker_gave_it() {
    let expected = ".plt:16 taken@plt:16 first@plt:16 second@plt:16 picked:16";
    has(&listing(&open("i386-lld-fixed")).join(" "), expected);
}

#[test]
fn x86_stubs_from_gnu_ld_are_named() {
    assert_plt(
        &["x86_64-gnu", "x86_64-gnu-now", "i386-gnu", "i386-gnu-now"],
        ".plt:16 second@plt:16 picked@plt:16 first@plt:16 taken@plt:8",
    );
    assert_plt(
        &["x86_64-gnu-ibt", "i386-gnu-ibt"],
        ".plt:64 taken@plt:16 second@plt:16 picked@plt:16 first@plt:16",
    );
}

#[test]
fn arm64_stubs_are_named() {
    assert_plt(&["aarch64-lld"], ".plt:32 taken@plt:16 first@plt:16 second@plt:16 picked@plt:16");
    assert_plt(&["aarch64-lld-bti-pac"], ".plt:32 taken@plt:24 first@plt:24 second@plt:24 picked@plt:24");
}

#[test]
fn the_stub_of_a_hidden_ifunc_needs_the_debug_file_for_its_name() {
    assert_plt(&["x86_64-lld-stripped"], LLD_PLT);

    let scratch = Scratch::new();
    scratch.write("alone", std::fs::read(path("x86_64-lld-stripped")).unwrap());
    let alone = Finder::default().open(&scratch.path("alone")).unwrap();
    let whole = open("x86_64-lld");
    let is_resolver =
        |address: &u64| whole.symbol(*address).is_some_and(|(_start, name)| name == b"resolver");
    let resolver = whole.headers().extent().find(is_resolver).unwrap();
    assert_eq!(plt(&alone), LLD_PLT.replace("picked", &format!("*ABS*+{resolver:#x}")));
}

#[test]
fn a_file_without_its_code_has_no_stubs() {
    assert_plt(&["x86_64-lld.debug"], "");
}

#[test]
fn labels_name_their_code_unless_they_only_mark_a_place() {
    assert_eq!(listing(&open("labels")), ["sizeless:32", "untyped:12", "sized_function:8", "last:4"]);
}

#[test]
fn descriptors_lead_to_the_code() {
    for file in ["powerpc64-elfv1", "powerpc64-elfv1-stripped"] {
        let binary = open(file);
        assert_eq!(listing(&binary), ["first:24", "second:24"], "{file}");
        assert_eq!(binary.symbol(0x28C), Some((0x288, &b"first"[..])), "{file}");
    }
}

#[test]
fn extents_hold_in_damaged_files() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(15);
    let mut opened = 0;
    for file in ["x86_64-gnu-ibt", "i386-lld", "aarch64-lld-bti-pac", "powerpc64-elfv1", "labels"] {
        let whole = std::fs::read(path(file)).unwrap();
        for _ in 0..200 {
            let mut bytes = whole.clone();
            for _ in 0..4 {
                let start = random.usize(..bytes.len() - 8);
                bytes[start..start + random.usize(1..=8)].fill(random.choice([0, 1, 0x80, 0xFF]).unwrap());
            }
            scratch.write("damaged", bytes);
            let Ok(binary) = Finder::default().open(&scratch.path("damaged")) else { continue };
            opened += 1;
            for address in (0..0x800).step_by(8) {
                assert_eq!(binary.symbol(address), binary.symbol(binary.symbol_extent(address).start));
            }
        }
    }
    assert!(opened > 100);
}
