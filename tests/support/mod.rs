//! Running the binary in a scratch folder, in which `corpora` is a link to the real one.

pub mod elf;
pub mod ibs;
pub mod log;
pub mod mach_o;
pub mod perf;
pub mod pmcstat;
pub mod recipe;
pub mod svg;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

/// Each of these is a real log with its root, as arguments.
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

    /// Lists the files in and below a folder, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let folder = self.path(folder);
        let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|entry| entry.path().strip_prefix(&folder).unwrap().to_string_lossy().into()).collect()
    }

    /// Prepares a shell that runs `script` in this folder, with the binary under test in its `PATH`,
    /// and the tools of a [`pmcstat::Machine`] if the folder has one.
    pub fn command(&self, script: &str) -> Command {
        let_children_be_interrupted();
        let tools = self.path("machine/bin");
        let folder = Path::new(env!("CARGO_BIN_EXE_pmcconv")).parent().unwrap();
        let inherited = std::env::var("PATH").unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path());
        shell.env("PATH", format!("{}:{}:{inherited}", tools.display(), folder.display()));
        shell
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        Ran {
            status: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> Ran {
        let ran = self.run(script);
        assert_eq!(ran.status, Some(0), "{script}: {}", ran.err);
        ran
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn out(&self, script: &str) -> String {
        self.ok(script).out
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.out(script)).unwrap()
    }

    /// Runs a script that must end with this status, and with `message` in its standard error.
    #[track_caller]
    pub fn fails(&self, script: &str, status: i32, message: &str) {
        let ran = self.run(script);
        assert_eq!(ran.status, Some(status), "{script}: {}", ran.err);
        has(&ran.err, message);
    }
}

/// A runner that was started in the background ignores SIGINT, and its children would inherit that.
/// A handler is not inherited, so this installs one that does what the signal does by default.
fn let_children_be_interrupted() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let always = Arc::new(AtomicBool::new(true));
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    });
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {:?}", text.chars().take(3000).collect::<String>());
}

/// Parses text that has one JSON value on each line.
pub fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Adds up the counts of folded stacks.
pub fn total(folded: &str) -> u64 {
    folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}
