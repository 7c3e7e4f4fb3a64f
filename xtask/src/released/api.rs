//! `cargo xtask check-api`: programs that were written against the release must compile against today's
//! libraries.
//!
//! Those programs are the release's own binary, tests, xtask and fuzz targets, and the files in
//! xtask/released-api/, which use every public item.

use super::source::{RELEASE, unpack_release};
use crate::shell::{Run, cargo, target_dir, workspace};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::fs;
use std::io::Write;
use std::path::Path;

const LIBRARIES: [&str; 5] =
    ["pmclog", "sysprof-capture", "pmcconv-model", "pmcconv-symbols", "pmcconv-convert"];
/// These libraries have tests that use nothing but their public items.
const TESTED_LIBRARIES: [&str; 2] = ["pmclog", "sysprof-capture"];

/// Compiles the released programs against today's libraries
#[derive(Parser)]
#[command(name = "cargo xtask check-api", no_binary_name = true)]
struct Arguments {
    /// Use the released libraries instead, to show that xtask/released-api/ describes them
    #[arg(long)]
    released_libraries: bool,
}

pub fn main(arguments: &[&str]) -> Result<()> {
    let arguments = Arguments::parse_from(arguments);
    // Cargo can reuse its work only if the sources are at the same path each time.
    let release = target_dir().join("released");
    unpack_release(&release)?;
    add_tests(&release)?;
    join_programs_in_one_workspace(&release)?;
    if !arguments.released_libraries {
        use_todays_libraries(&release)?;
    }
    // With today's versions of the dependencies, most of them are compiled already.
    fs::copy(workspace().join("Cargo.lock"), release.join("Cargo.lock"))?;
    cargo()
        .current_dir(&release)
        .args(["check", "--all-targets", "--keep-going", "--target-dir"])
        .arg(target_dir())
        .show()
        .with_context(|| format!("a program that was written against {RELEASE} does not compile"))?;
    println!("The public API of {RELEASE} is intact.");
    Ok(())
}

/// The released binary's package depends on all five libraries, so it can hold any test of them.
fn add_tests(release: &Path) -> Result<()> {
    let manifest = release.join("crates/pmcconv/Cargo.toml");
    // The error of a `Pattern` is regex's, so that crate is part of the API.
    replace_in(&manifest, "[dev-dependencies]", "[dev-dependencies]\nregex.workspace = true")?;
    add_test(&manifest, "released_api", &workspace().join("xtask/released-api/main.rs"))?;
    for library in TESTED_LIBRARIES {
        let test = release.join(format!("tests/{library}.rs"));
        fs::rename(release.join("crates").join(library).join("tests/properties.rs"), &test)?;
        add_test(&manifest, library, &test)?;
    }
    Ok(())
}

/// A test that the manifest names cannot be passed over, as one that Cargo has to find can.
fn add_test(manifest: &Path, name: &str, source: &Path) -> Result<()> {
    let mut manifest = fs::File::options().append(true).open(manifest)?;
    Ok(writeln!(manifest, "\n[[test]]\nname = '{name}'\npath = '{}'", source.display())?)
}

fn join_programs_in_one_workspace(release: &Path) -> Result<()> {
    let root = release.join("Cargo.toml");
    replace_in(
        &root,
        r#"members = ["crates/*", "xtask"]"#,
        r#"members = ["crates/pmcconv", "xtask", "fuzz"]"#,
    )?;
    replace_in(&root, r#"exclude = ["fuzz"]"#, "")?;
    let fuzz = release.join("fuzz/Cargo.toml");
    replace_in(&fuzz, "[workspace]", "")?;
    replace_in(&fuzz, "[profile.release]\nopt-level = 2", "")?;
    // Nothing is linked, so libFuzzer's C++ need not be compiled.
    let without_cpp = r#"libfuzzer-sys = { version = "0.4", default-features = false }"#;
    replace_in(&fuzz, r#"libfuzzer-sys = "0.4""#, without_cpp)
}

fn use_todays_libraries(release: &Path) -> Result<()> {
    for library in LIBRARIES {
        let today = format!("path = '{}'", workspace().join("crates").join(library).display());
        replace_in(&release.join("Cargo.toml"), &format!(r#"path = "crates/{library}""#), &today)?;
        replace_in(&release.join("fuzz/Cargo.toml"), &format!(r#"path = "../crates/{library}""#), &today)?;
        // A path that still led to a released library would let the check pass for nothing.
        fs::remove_dir_all(release.join("crates").join(library))?;
    }
    Ok(())
}

fn replace_in(file: &Path, old: &str, new: &str) -> Result<()> {
    let text = fs::read_to_string(file)?;
    ensure!(text.contains(old), "{} lacks {old}", file.display());
    Ok(fs::write(file, text.replace(old, new))?)
}
