//! The `[FOLDER] [NAME]...` arguments of conformance and the bench.

use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

pub struct Selection {
    /// The folder of the larger set of recordings.
    pub larger_set: Option<PathBuf>,
    name_parts: Vec<String>,
}

impl Selection {
    /// A word that is part of one of `names` chooses by name. Any other word must be the folder.
    pub fn parse(words: &[String], names: &[&str]) -> Result<Self> {
        let mut selection = Self { larger_set: None, name_parts: Vec::new() };
        for word in words {
            if names.iter().any(|name| name.contains(word)) {
                selection.name_parts.push(word.clone());
                continue;
            }
            let folder = Path::new(word);
            ensure!(folder.is_dir(), "{word} is not a folder, or part of a name: {}", names.join(", "));
            ensure!(
                folder.join("logs/recorded").is_dir(),
                "{word} is not the larger set: it has no logs/recorded"
            );
            ensure!(selection.larger_set.is_none(), "{word} is a second folder, and only one can be given");
            selection.larger_set = Some(folder.canonicalize()?);
        }
        Ok(selection)
    }

    /// Whether a name is chosen. Without any NAME argument, all are.
    pub fn has(&self, name: &str) -> bool {
        self.name_parts.is_empty() || self.name_parts.iter().any(|part| name.contains(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["perf-counts", "perf-script", "gprof"];

    fn chosen(words: &[&str]) -> Result<Vec<&'static str>> {
        let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        let selection = Selection::parse(&words, &NAMES)?;
        Ok(NAMES.into_iter().filter(|name| selection.has(name)).collect())
    }

    #[test]
    fn a_word_chooses_the_names_that_contain_it() {
        assert_eq!(chosen(&[]).unwrap(), NAMES);
        assert_eq!(chosen(&["perf"]).unwrap(), ["perf-counts", "perf-script"]);
    }

    #[test]
    fn a_misspelt_name_and_a_folder_without_recordings_are_refused() {
        assert!(chosen(&["gpfor"]).is_err());
        assert!(chosen(&[env!("CARGO_MANIFEST_DIR")]).is_err());
    }
}
