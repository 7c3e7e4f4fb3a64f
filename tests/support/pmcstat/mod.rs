//! A FreeBSD machine for `record`, made of the shell scripts beside this file.
//!
//! The scripts keep their state in the scratch folder's `machine`, where tests can read these files:
//!
//! - `calls` has a line for each run of a tool, with its arguments.
//! - `counters` has a line for each counter of the last recording, as the kernel would have set it up.
//! - `recording` holds pmcstat's pid, from the start of a recording into the scratch folder until its log
//!   is closed.

use super::{Scratch, workspace};
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

/// The settings that the transcript of loading hwpmc lacks, from the same machine.
const SYSTEM_SYSCTLS: &str = "\
kern.ostype: FreeBSD
kern.osrelease: 14.0-STABLE
kern.osreldate: 1400507
kern.hostname: vm
kern.bootfile: /boot/kernel/kernel
kern.module_path: /boot/kernel;/boot/modules
kern.hz: 1000
kern.clockrate: { hz = 1000, tick = 1000, profhz = 8128, stathz = 127 }
hw.machine_arch: amd64
hw.model: QEMU Virtual CPU version 2.5+
hw.ncpu: 2
machdep.tsc_freq: 2596122101
";

pub struct Machine {
    tools: Vec<&'static str>,
    /// Each becomes an empty file, which the scripts look for.
    conditions: Vec<&'static str>,
    /// Lines of `name: value`, of which the last for a name counts.
    sysctls: String,
    log: &'static str,
}

impl Machine {
    fn with_hwpmc_loaded() -> Self {
        let loading = workspace().join("corpora/recording/transcripts/load.txt");
        let loading = std::fs::read_to_string(loading).unwrap();
        let is_sysctl = |line: &&str| line.starts_with("kern.") || line.starts_with("security.");
        Self {
            tools: vec!["pmcstat", "pmccontrol", "kldstat", "sysctl"],
            conditions: Vec::new(),
            sysctls: SYSTEM_SYSCTLS
                .split_inclusive('\n')
                .chain(loading.split_inclusive('\n').filter(is_sysctl))
                .collect(),
            log: "corpora/14-amd64/sys-threads/log.pmc",
        }
    }

    /// A machine with AMD's counters.
    pub fn epyc() -> Self {
        Self::with_hwpmc_loaded().sysctl("kern.hwpmc.cpuid", "AuthenticAMD-23-01-2")
    }

    /// A machine with only the kernel's software events.
    pub fn virtual_machine() -> Self {
        Self::with_hwpmc_loaded().condition("no-counters")
    }

    fn condition(mut self, name: &'static str) -> Self {
        self.conditions.push(name);
        self
    }

    pub fn not_loaded(self) -> Self {
        self.condition("not-loaded")
    }

    pub fn not_root(self) -> Self {
        self.condition("not-root")
    }

    /// pmcstat may not open the log, even where the tests run as root.
    pub fn read_only(self) -> Self {
        self.condition("read-only")
    }

    /// Each recording pauses 2481 times and discards 6346 records.
    pub fn dropping_samples(self) -> Self {
        self.condition("dropping-samples")
    }

    pub fn mincount(self, period: u64) -> Self {
        self.sysctl("kern.hwpmc.mincount", &period.to_string())
    }

    pub fn sysctl(mut self, name: &str, value: &str) -> Self {
        self.sysctls += &format!("{name}: {value}\n");
        self
    }

    /// Sets the log that every recording gives, by its path from the scratch folder.
    pub fn log(mut self, path: &'static str) -> Self {
        self.log = path;
        self
    }

    pub fn without(mut self, tool: &str) -> Self {
        self.tools.retain(|name| *name != tool);
        self
    }

    /// Makes a scratch folder whose scripts find this machine's tools first.
    pub fn scratch(self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("machine/sysctls", self.sysctls);
        scratch.write("machine/calls", "");
        for condition in self.conditions {
            scratch.write(&format!("machine/{condition}"), "");
        }
        let machine = scratch.path("machine");
        let scripts = workspace().join("tests/support/pmcstat");
        symlink(scratch.path(self.log), machine.join("log")).unwrap();
        for shared in ["machine.sh", "fork.sh"] {
            symlink(scripts.join(shared), machine.join(shared)).unwrap();
        }
        std::fs::create_dir(machine.join("bin")).unwrap();
        for tool in self.tools {
            symlink(scripts.join(tool), machine.join("bin").join(tool)).unwrap();
        }
        scratch
    }
}

/// Waits for an event. The limit is there only so that a fault fails the test instead of hanging it.
#[track_caller]
pub fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let limit = Instant::now() + Duration::from_secs(120);
    while !has_happened() {
        assert!(Instant::now() < limit, "the event never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
