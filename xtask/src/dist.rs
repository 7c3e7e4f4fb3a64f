//! An archive with the binary, manual pages, completions and licence notices.

use crate::freebsd;
use crate::shell::{self, Run, command};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fmt::Write;
use std::fs;
use std::path::Path;

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/pmcconv"),
    ("zsh", "zsh/site-functions/_pmcconv"),
    ("fish", "fish/vendor_completions.d/pmcconv.fish"),
];

pub fn run(for_freebsd: bool) -> Result<()> {
    let own = shell::release_binary()?;
    let host = command!("rustc", "--print=host-tuple").text()?;
    let (binary, target) =
        if for_freebsd { (freebsd::build()?, freebsd::TARGET) } else { (own.clone(), host.trim()) };
    let (name, staging) = (format!("pmcconv-{}-{target}", env!("CARGO_PKG_VERSION")), tempfile::tempdir()?);
    let top = staging.path().join(&name);
    let place = |path: &str| {
        let path = top.join(path);
        fs::create_dir_all(path.with_file_name("")).map(|()| path)
    };
    fs::copy(binary, place("bin/pmcconv")?)?;
    command!(own, "man", top.join("share/man/man1")).show()?;
    for (shell, path) in COMPLETIONS {
        fs::write(place(&format!("share/{path}"))?, command!(own, "completions", shell).text()?)?;
    }
    let documents = shell::files(&shell::workspace().join("docs"), "")?;
    for document in documents
        .into_iter()
        .chain(["README.md", "ARCHITECTURE.md", "LICENSE"].map(|name| shell::workspace().join(name)))
    {
        fs::copy(
            &document,
            place(&format!("share/doc/pmcconv/{}", document.strip_prefix(shell::workspace())?.display()))?,
        )?;
    }
    fs::write(place("share/doc/pmcconv/NOTICES")?, notices(target)?)?;

    let archive = shell::target_dir().join(format!("dist/{name}.tar.gz"));
    fs::create_dir_all(archive.with_file_name(""))?;
    command!("tar", "-czf", archive, "-C", staging.path(), name).show()?;
    println!("{}", archive.display());
    Ok(())
}

/// The licence texts of the crates in the binary.
fn notices(target: &str) -> Result<String> {
    let tree = [
        "tree",
        "--locked",
        "-p",
        "pmcconv",
        "-e",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "--target",
        target,
    ];
    let linked = shell::cargo().args(tree).text()?;
    let metadata = shell::cargo()
        .args(["metadata", "--locked", "--format-version=1", "--filter-platform", target])
        .text()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut text = String::from(
        "pmcconv contains the crates below, unchanged. The source of each, including that of inferno under the\n\
         CDDL, is published as the Rust crate of that name and version.\n",
    );
    for package in metadata["packages"]
        .as_array()
        .context("no packages")?
        .iter()
        .filter(|package| !package["source"].is_null())
    {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.lines().any(|line| line.trim_end_matches(" (*)") == title) {
            continue;
        }
        writeln!(text, "\n==== {title} ({}) {}", field("license"), field("repository"))?;
        let mut files: Vec<_> = fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))?
            .flatten()
            .map(|e| e.path())
            .collect();
        files.sort();
        for file in files.iter().filter(|file| file.is_file()) {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
                writeln!(text, "\n{}", String::from_utf8_lossy(&fs::read(file)?))?;
            }
        }
    }
    Ok(text)
}
