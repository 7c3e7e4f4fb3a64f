//! The folders that source may come from, and the files in them that could be a recorded path.

use crate::limits;
use foldhash::HashMap;
use pmcconv_symbols::path_under;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use walkdir::{DirEntry, WalkDir};

/// Debug information can name any path, such as that of a private key. Where the user has named no
/// folder, a file is read only if its name has one of these endings.
const SOURCE_EXTENSIONS: &[&str] = &[
    "adb", "ads", "asm", "c", "c++", "cc", "cpp", "cppm", "cu", "cxx", "d", "def", "f", "f03", "f08", "f77",
    "f90", "f95", "for", "go", "h", "h++", "hh", "hpp", "hs", "hxx", "inc", "inl", "ipp", "l", "m", "ml",
    "mm", "nim", "pas", "pyx", "rs", "s", "swift", "tcc", "y", "zig",
];
/// The headers of the C++ library have no extension, and lie below a folder of this name.
const CPP_HEADERS: &str = "c++";

/// A folder that source may come from.
#[derive(Debug)]
pub(super) enum Folder {
    /// A tree of source, in which a file may lie at any depth.
    Tree(SourceTree),
    /// A copy of the recorded system's `/`.
    Root(PathBuf),
    /// This machine's `/`, which stands in when the user has named no folder.
    ThisMachine,
}

/// A path in a folder that ends as a recorded path does.
pub(super) struct Match {
    /// Where it leads on this machine.
    pub path: PathBuf,
    /// How many names, from the last, it shares with the recorded path.
    pub shared_names: usize,
    /// Whether it begins with subfolders that the recorded path does not have there.
    pub is_in_other_subfolder: bool,
}

impl Folder {
    /// Returns the folder as the user gave it.
    pub fn path(&self) -> &Path {
        match self {
            Self::Tree(tree) => &tree.given_path,
            Self::Root(root) => root,
            Self::ThisMachine => Path::new("/"),
        }
    }

    /// Returns what could be the file that was recorded as `recorded`. Nothing lies outside the folder.
    pub fn matches(&self, recorded: &str) -> Vec<Match> {
        let names = names_of(recorded);
        let whole = |path| Match { path, shared_names: names.len(), is_in_other_subfolder: false };
        match self {
            Self::Tree(tree) => {
                let mut matches = match_ends(&names, |end| tree.resolve(Path::new(end)));
                matches.extend(tree.matches_in_subfolders(&names));
                matches
            }
            // A `..` after a link leads elsewhere than the names say, so the path as it stands comes first.
            Self::Root(root) => match path_under(root, recorded).filter(|path| path.is_file()) {
                Some(path) => vec![whole(path)],
                None => match_ends(&names, |end| path_under(root, end)),
            },
            Self::ThisMachine => {
                let path = path_under(self.path(), recorded);
                let is_allowed = |path: &PathBuf| recorded.starts_with('/') && is_named_as_source(path);
                Vec::from_iter(path.filter(is_allowed).map(whole))
            }
        }
    }
}

/// Returns the names along a path, with `.` and `..` worked out. Windows's separator counts too.
pub(super) fn names_of(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names
}

/// Tries each end of a path, from the longest.
fn match_ends(names: &[&str], resolve: impl Fn(&str) -> Option<PathBuf>) -> Vec<Match> {
    let match_end = |shared_names: usize| {
        let path = resolve(&names[names.len() - shared_names..].join("/"))?;
        Some(Match { path, shared_names, is_in_other_subfolder: false })
    };
    (1..=names.len().min(limits::SOURCE_PATH_NAMES)).rev().filter_map(match_end).collect()
}

fn is_named_as_source(path: &Path) -> bool {
    match path.extension().and_then(OsStr::to_str) {
        Some(extension) => SOURCE_EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str()),
        None => path.iter().any(|name| name == CPP_HEADERS),
    }
}

/// A folder of source, whose files are listed when one is first looked for.
#[derive(Debug)]
pub(super) struct SourceTree {
    given_path: PathBuf,
    /// Its path without links.
    real_path: PathBuf,
    files: OnceLock<TreeFiles>,
}

#[derive(Debug, Default)]
struct TreeFiles {
    /// The paths below the tree of the files that have each name, in order.
    paths_by_name: HashMap<OsString, Vec<PathBuf>>,
    is_cut_short: bool,
}

impl SourceTree {
    pub fn new(path: &Path) -> std::io::Result<Self> {
        Ok(Self { given_path: path.into(), real_path: path.canonicalize()?, files: OnceLock::new() })
    }

    /// Whether it has too many files for all its subfolders to have been searched.
    pub fn is_partly_searched(&self) -> bool {
        self.files.get().is_some_and(|files| files.is_cut_short)
    }

    /// Follows a path below the tree, and returns where it leads if that is still in the tree.
    fn resolve(&self, relative_path: &Path) -> Option<PathBuf> {
        let real_path = self.real_path.join(relative_path).canonicalize().ok()?;
        Some(self.given_path.join(real_path.strip_prefix(&self.real_path).ok()?))
    }

    fn matches_in_subfolders(&self, names: &[&str]) -> Vec<Match> {
        let files = self.files.get_or_init(|| TreeFiles::of(&self.real_path));
        let namesakes = names.last().and_then(|name| files.paths_by_name.get(OsStr::new(name)));
        let to_match = |relative_path: &PathBuf| {
            let pairs = relative_path.iter().rev().zip(names.iter().rev());
            let shared_names = pairs.take_while(|(own, recorded)| own == *recorded).count();
            let is_in_other_subfolder = shared_names < relative_path.iter().count();
            Some(Match { path: self.resolve(relative_path)?, shared_names, is_in_other_subfolder })
        };
        let matches = namesakes.into_iter().flatten().filter_map(to_match);
        matches.filter(|found| found.is_in_other_subfolder).collect()
    }
}

impl TreeFiles {
    /// Lists a folder without following links, and without hidden folders such as `.git`.
    fn of(folder: &Path) -> Self {
        let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
        let mut entries = walk.into_iter().filter_entry(is_visible).flatten();
        let mut files = Self::default();
        for entry in entries.by_ref().take(limits::SOURCE_TREE_FILES) {
            if !entry.file_type().is_dir()
                && let Ok(relative_path) = entry.path().strip_prefix(folder)
            {
                files.paths_by_name.entry(entry.file_name().into()).or_default().push(relative_path.into());
            }
        }
        files.is_cut_short = entries.next().is_some();
        files
    }
}
