//! Running the binary in a scratch folder, in which `corpora` is a link to the real one.

pub mod elf;
pub mod log;

use std::path::{Path, PathBuf};
use std::process::Command;

/// A real log with its root, as arguments.
pub const THREADS: &str = "corpora/14-amd64/sys-threads/log.pmc -r corpora/14-amd64/root";
pub const TWO_EVENTS: &str = "corpora/14-amd64/sys-two-events/log.pmc.xz -r corpora/14-amd64/root";

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Scratch(tempfile::TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(workspace().join("corpora"), scratch.path("corpora")).unwrap();
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The files in and below a folder, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|entry| entry.path().strip_prefix(self.path(folder)).unwrap().to_string_lossy().into())
            .collect()
    }

    pub fn command(&self, script: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_pmcconv")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path());
        shell.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        shell
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> Ran {
        let ran = self.run(script);
        assert_eq!(ran.status, Some(0), "{script}: {}", ran.err);
        ran
    }

    #[track_caller]
    pub fn out(&self, script: &str) -> String {
        self.ok(script).out
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.out(script)).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, script: &str, status: i32, message: &str) {
        let ran = self.run(script);
        assert_eq!(ran.status, Some(status), "{script}: {}", ran.err);
        has(&ran.err, message);
    }
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {:?}", text.chars().take(3000).collect::<String>());
}

/// The sum of the counts of folded stacks.
pub fn total(folded: &str) -> u64 {
    folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

/// The tooltips of a flame graph, by level from the root and from left to right.
pub fn tooltips(svg: &str) -> Vec<&str> {
    let attribute = |frame: &str, name: &str| {
        frame.split_once(name).unwrap().1.split('"').next().unwrap().parse::<u64>().unwrap()
    };
    let mut frames: Vec<_> = svg.split("<g><title>").skip(1).collect();
    frames.sort_by_key(|frame| (std::cmp::Reverse(attribute(frame, " y=\"")), attribute(frame, " fg:x=\"")));
    frames.into_iter().map(|frame| frame.split_once("</title>").unwrap().0).collect()
}

/// The red, green and blue of the first frame whose tooltip starts so.
pub fn colour(svg: &str, tooltip: &str) -> Vec<u8> {
    let fill = svg.split_once(&format!("<title>{tooltip}")).unwrap().1.split_once("fill=\"rgb(").unwrap().1;
    fill.split_once(')').unwrap().0.split(',').map(|part| part.parse().unwrap()).collect()
}
