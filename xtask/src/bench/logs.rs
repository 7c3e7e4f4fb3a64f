//! Generating each log when a figure first asks for it, and keeping it under target/ for the next run.

use crate::shell::{self, Run, command};
use anyhow::Result;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

/// The targets hold for main logs of this size.
pub const STANDARD_MEGABYTES: u32 = 1000;
pub const SMALLEST_MEGABYTES: i64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Workload {
    /// A busy kernel, whose stacks repeat.
    Router,
    /// Many short processes, whose stacks rarely repeat.
    Build,
    /// The log of `Router`, with files that have lines and inlined functions.
    RouterDwarf,
    /// The log of `Build`, with such files.
    BuildDwarf,
}

/// Each size is a percentage of the main logs' size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Size {
    Tiny = 4,
    Small = 10,
    Medium = 40,
    Main = 100,
    Large = 1000,
}

/// A log with its root and right answer.
pub struct Log {
    pub workload: Workload,
    pub file: PathBuf,
    pub root: PathBuf,
    /// The folded stacks that the generator made, which have no inlined frames.
    pub expected: PathBuf,
    /// The digest of what `fold` gives, once that has been found right.
    pub folded_digest: OnceCell<String>,
    /// The time of `md5sum`, once that has been measured.
    pub md5sum_seconds: OnceCell<f64>,
}

pub struct Logs {
    main_megabytes: u32,
    /// The folder that outlasts the run.
    kept: PathBuf,
    scratch: tempfile::TempDir,
    in_use: RefCell<HashMap<(Workload, Size), Rc<Log>>>,
}

impl Logs {
    pub fn new(main_megabytes: u32) -> Result<Self> {
        let kept = shell::target_dir().join("bench");
        let logs = Self { main_megabytes, kept, scratch: tempfile::tempdir()?, in_use: RefCell::default() };
        logs.discard_those_of_another_generator()?;
        command!("cc", "-O2", "-o", logs.scratch("genlog"), shell::tool("genlog.c"), "-lm").show()?;
        Ok(logs)
    }

    fn discard_those_of_another_generator(&self) -> Result<()> {
        let source = fs::read(shell::tool("genlog.c"))?;
        let copy = self.kept.join("genlog.c");
        if fs::read(&copy).is_ok_and(|kept_source| kept_source != source) {
            fs::remove_dir_all(&self.kept)?;
        }
        fs::create_dir_all(&self.kept)?;
        Ok(fs::write(copy, source)?)
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn get(&self, workload: Workload, size: Size) -> Result<Rc<Log>> {
        if let Some(log) = self.in_use.borrow().get(&(workload, size)) {
            return Ok(log.clone());
        }
        let name = match workload {
            Workload::Router | Workload::RouterDwarf => "router",
            Workload::Build | Workload::BuildDwarf => "build",
        };
        let megabytes = f64::from(self.main_megabytes) * f64::from(size as u32) / 100.0;
        // The large log is not worth its room on the disk.
        let parent = if size == Size::Large { self.scratch.path() } else { &self.kept };
        let folder = self.generate(parent, name, megabytes)?;
        // Every workload and size has the same root, so an empty log supplies the one with DWARF.
        let with_root = match workload {
            Workload::Router | Workload::Build => folder.clone(),
            Workload::RouterDwarf | Workload::BuildDwarf => self.generate(&self.kept, "router-dwarf", 0.0)?,
        };
        let log = Rc::new(Log {
            workload,
            file: folder.join("log.pmc"),
            root: with_root.join("root"),
            expected: folder.join("expected.folded"),
            folded_digest: OnceCell::new(),
            md5sum_seconds: OnceCell::new(),
        });
        self.in_use.borrow_mut().insert((workload, size), log.clone());
        Ok(log)
    }

    /// Returns the generator's folder in `parent`, which it fills unless an earlier run did.
    fn generate(&self, parent: &Path, workload: &str, megabytes: f64) -> Result<PathBuf> {
        let folder = parent.join(format!("{workload}-{megabytes}"));
        if !folder.exists() {
            let unfinished = tempfile::tempdir_in(parent)?;
            let contents = unfinished.path().join("log");
            command!(self.scratch("genlog"), workload, megabytes.to_string(), contents).text()?;
            fs::rename(contents, &folder)?;
            // Writing the files back later would take the CPUs that are being timed.
            Command::new("sync").show()?;
        }
        Ok(folder)
    }
}
