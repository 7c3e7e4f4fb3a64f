//! Lists the explorer's modules and style sheets, so that a new file is embedded without being named anywhere.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};
use walkdir::WalkDir;

const EXPLORER: &str = "explorer";

/// The parts of the explorer that go into a page. The rest of its folder is for the tools that check it.
const SOURCES: [&str; 5] = ["main.js", "data", "style", "ui", "view"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut list = String::new();
    for source in SOURCES {
        let root = Path::new(EXPLORER).join(source);
        println!("cargo::rerun-if-changed={}", root.display());
        for entry in WalkDir::new(root).sort_by_file_name() {
            let file = entry?.into_path();
            if file.extension().is_some_and(|extension| extension == "js" || extension == "css") {
                let path = file.strip_prefix(EXPLORER)?.display().to_string();
                let text = format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?}))"#);
                writeln!(list, "SourceFile {{ path: {path:?}, text: {text} }},")?;
            }
        }
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    fs::write(folder.join("explorer_files.rs"), format!("&[\n{list}]\n"))?;
    Ok(())
}
