//! Tests of the port's files, from a small lock file and a made-up installation.

use super::*;
use crate::dist::COMPLETIONS;

const LOCK_FILE: &str = r#"version = 4

[[package]]
name = "libc"
version = "0.2.176"
source = "registry+index"
checksum = "aa11"

[[package]]
name = "pmclog"
version = "0.1.0"
dependencies = [
 "libc",
]

[[package]]
name = "wasi"
version = "0.11.1+snapshot"
source = "registry+index"
checksum = "bb22"
"#;

fn create(path: &Path, size: usize) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, vec![0; size]).unwrap();
}

#[test]
fn the_port_lists_the_locked_crates_and_the_installed_files() {
    let scratch = tempfile::tempdir().unwrap();
    let [port, prefix, cache] = ["port", "prefix", "cache"].map(|name| scratch.path().join(name));
    create(&cache.join("one/libc-0.2.176.crate"), 7);
    create(&cache.join("another/wasi-0.11.1+snapshot.crate"), 12);
    for file in ["bin/pmcconv", "share/doc/pmcconv/README.md", "share/man/man1/pmcconv.1"] {
        create(&prefix.join(file), 1);
    }

    write_from(&port, &prefix, &lock_file::crates(LOCK_FILE).unwrap(), &cache).unwrap();

    let read = |name| fs::read_to_string(port.join(name)).unwrap();
    assert_eq!(read("Makefile.crates"), "CARGO_CRATES=\tlibc-0.2.176 \\\n\t\twasi-0.11.1+snapshot\n");
    assert_eq!(read("pkg-plist"), "bin/pmcconv\nshare/man/man1/pmcconv.1.gz\n");
    assert_eq!(
        read("distinfo").lines().skip(1).collect::<Vec<_>>(),
        [
            "SHA256 (rust/crates/libc-0.2.176.crate) = aa11",
            "SIZE (rust/crates/libc-0.2.176.crate) = 7",
            "SHA256 (rust/crates/wasi-0.11.1+snapshot.crate) = bb22",
            "SIZE (rust/crates/wasi-0.11.1+snapshot.crate) = 12",
        ]
    );
    let makefile = read("Makefile");
    assert!(makefile.starts_with("# This skeleton has not yet been built in a ports tree."));
    assert!(makefile.contains(concat!("DISTVERSION=\t", env!("CARGO_PKG_VERSION"), "\n")));
}

#[test]
fn the_port_installs_the_completions_where_its_file_list_has_them() {
    for completion in COMPLETIONS {
        let path = completion.path.replacen("share", "${_SHARE}", 1);
        assert!(MAKEFILE.contains(&format!("completions {} > {path}\n", completion.shell)), "{path}");
    }
}

#[test]
fn a_crate_from_git_is_refused() {
    let error = lock_file::crates(&LOCK_FILE.replace("registry+", "git+")).unwrap_err();
    assert_eq!(error.to_string(), "the port needs libc from the registry, not git+index");
}

#[test]
fn a_crate_that_was_not_downloaded_is_named() {
    let empty_cache = tempfile::tempdir().unwrap();
    let error = distinfo(&lock_file::crates(LOCK_FILE).unwrap(), empty_cache.path()).unwrap_err();
    assert!(error.to_string().starts_with("libc-0.2.176.crate is not in"), "{error}");
}

#[test]
fn the_real_lock_file_suits_a_port() {
    let lock_file = fs::read_to_string(shell::workspace().join("Cargo.lock")).unwrap();
    let crates = lock_file::crates(&lock_file).unwrap();
    assert_eq!(crates.len(), lock_file.matches("\nchecksum = ").count());
    // Older versions of libc need the kernel option COMPAT_FREEBSD11.
    let libc_patch = crates.iter().find_map(|locked| locked.id.strip_prefix("libc-0.2.")).unwrap();
    assert!(libc_patch.parse::<u32>().unwrap() >= 176);
}
