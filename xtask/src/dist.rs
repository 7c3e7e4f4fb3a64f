//! An archive with the binary, manual pages, completions and licence notices, and a port's skeleton.

use crate::shell::{self, Run, command, name_of};
use crate::{freebsd, port};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Completion {
    pub shell: &'static str,
    pub path: &'static str,
}

pub const COMPLETIONS: [Completion; 3] = [
    Completion { shell: "bash", path: "share/bash-completion/completions/pmcconv" },
    Completion { shell: "zsh", path: "share/zsh/site-functions/_pmcconv" },
    Completion { shell: "fish", path: "share/fish/vendor_completions.d/pmcconv.fish" },
];

pub fn run(for_freebsd: bool) -> Result<()> {
    // The manual pages and completions come from a binary that runs on this machine.
    let host_binary = shell::release_binary()?;
    let host = command!("rustc", "--print=host-tuple").text()?;
    let target = if for_freebsd { freebsd::TARGET } else { host.trim() };
    let binary = if for_freebsd { freebsd::build()? } else { host_binary.clone() };

    let name = format!("pmcconv-{}-{target}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);
    fs::copy(binary, with_folders(top.join("bin/pmcconv"))?)?;
    command!(host_binary, "man", top.join("share/man/man1")).show()?;
    for Completion { shell, path } in COMPLETIONS {
        let script = command!(host_binary, "completions", shell).text()?;
        fs::write(with_folders(top.join(path))?, script)?;
    }
    let doc_folder = top.join("share/doc/pmcconv");
    copy_documents(&doc_folder)?;
    fs::write(doc_folder.join("NOTICES"), notices(target)?)?;

    let archive = with_folders(shell::target_dir().join(format!("dist/{name}.tar.gz")))?;
    command!("tar", "-czf", archive, "-C", staging.path(), name).show()?;
    println!("{}", archive.display());

    let port_folder = shell::target_dir().join("dist/port");
    port::write(&port_folder, &top)?;
    println!("{}", port_folder.display());
    Ok(())
}

/// Makes the folders above a path, and returns the path.
fn with_folders(path: PathBuf) -> Result<PathBuf> {
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(path)
}

fn copy_documents(folder: &Path) -> Result<()> {
    let workspace = shell::workspace();
    let mut documents = shell::files(&workspace.join("docs"), "")?;
    documents.extend(["README.md", "ARCHITECTURE.md", "LICENSE"].map(|name| workspace.join(name)));
    for document in documents {
        fs::copy(&document, with_folders(folder.join(document.strip_prefix(workspace)?))?)?;
    }
    Ok(())
}

/// The licence texts of the crates in the binary.
fn notices(target: &str) -> Result<String> {
    let linked = shell::cargo()
        .args(["tree", "--locked", "--package=pmcconv", "--edges=normal,no-proc-macro", "--prefix=none"])
        .args(["--target", target])
        .text()?;
    let metadata = shell::cargo()
        .args(["metadata", "--locked", "--format-version=1", "--filter-platform", target])
        .text()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut text = String::from(
        "pmcconv contains the crates below, unchanged. The source of each, including that of inferno under the\n\
         CDDL, is published as the Rust crate of that name and version.\n",
    );
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        let is_ours = package["source"].is_null();
        let is_linked = linked.lines().any(|line| line.trim_end_matches(" (*)") == title);
        if is_ours || !is_linked {
            continue;
        }
        writeln!(text, "\n==== {title} ({}) {}", field("license"), field("repository"))?;
        for file in licence_files(&Path::new(field("manifest_path")).with_file_name(""))? {
            writeln!(text, "\n{}", String::from_utf8_lossy(&fs::read(file)?))?;
        }
    }
    Ok(text)
}

fn licence_files(crate_folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(crate_folder)? {
        let path = entry?.path();
        let name = name_of(&path).to_uppercase();
        let is_licence =
            ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start));
        if is_licence && path.is_file() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
