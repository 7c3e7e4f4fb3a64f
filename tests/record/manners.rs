//! What `record` makes of each way in which pmcstat ends, from a refusal to a log that was never closed.

use crate::support::pmcstat::{Machine, wait_until};
use crate::support::{Scratch, has, total};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

/// The root has the files that the stand-in's usual log names.
const RECORD: &str = "pmcconv record -r corpora/14-amd64/root -o out.folded";
const SAMPLES_IN_USUAL_LOG: u64 = 2361;
/// This command runs until it is stopped or its test is over.
const ENDLESS: &str = "sh -c 'touch started; while [ -e started ]; do sleep 0.05; done'";

/// A `record` that is in the middle of its recording. Like a shell's job, it leads a process group.
struct Job {
    scratch: Scratch,
    record: Child,
}

impl Job {
    fn start(machine: Machine, target: &str) -> Self {
        let scratch = machine.scratch();
        let script = format!("exec {RECORD} {target} >/dev/null 2>messages");
        let mut record = scratch.command(&script).process_group(0).spawn().unwrap();
        wait_until(|| {
            assert_eq!(record.try_wait().unwrap(), None, "{}", scratch.text("messages"));
            let has_started = !target.contains(ENDLESS) || scratch.path("started").exists();
            has_started && scratch.path("machine/recording").exists()
        });
        Self { scratch, record }
    }

    /// A terminal sends its signal to the whole job.
    fn press_ctrl_c(&self) {
        self.scratch.ok(&format!("kill -s INT -- -{}", self.record.id()));
    }

    fn signal_pmcstat(&self, signal: &str) {
        self.scratch.ok(&format!("kill -s {signal} $(cat machine/recording)"));
    }

    /// Waits for `record` to exit with this status, and returns its standard error.
    #[track_caller]
    fn ends_with(&mut self, status: i32) -> String {
        wait_until(|| self.record.try_wait().unwrap().is_some());
        let messages = self.scratch.text("messages");
        assert_eq!(self.record.wait().unwrap().code(), Some(status), "{messages}");
        messages
    }
}

#[track_caller]
fn assert_whole_recording(scratch: &Scratch) {
    assert!(scratch.read("out.pmc") == scratch.read("machine/log"), "the log is not as pmcstat closed it");
    assert_eq!(total(&scratch.text("out.folded")), SAMPLES_IN_USUAL_LOG);
}

#[track_caller]
fn assert_refused(machine: Machine, flags: &str, advice: &str) {
    let scratch = machine.scratch();
    scratch.fails(&format!("{RECORD} {flags} -- touch ran"), 1, advice);
    let mut files = scratch.list(".");
    files.retain(|file| !file.starts_with("machine/"));
    assert_eq!(files, [""; 0], "the command ran, or a file was left");
}

/// Returns what `info` says of the kept log's losses.
fn losses(scratch: &Scratch) -> String {
    let info = scratch.out("pmcconv info out.pmc");
    info.lines().find_map(|line| line.trim().strip_prefix("losses")).unwrap().trim().into()
}

#[test]
fn a_healthy_recording_gives_no_warning() {
    let scratch = Machine::epyc().scratch();
    let messages = scratch.ok(&format!("{RECORD} -- true")).err;
    assert!(!messages.contains("warning"), "{messages}");
    assert_whole_recording(&scratch);
    assert_eq!(losses(&scratch), "none");
}

#[test]
fn hwpmc_is_not_loaded() {
    assert_refused(Machine::epyc().not_loaded(), "", "kldload hwpmc");
}

#[test]
fn the_event_is_unknown() {
    assert_refused(Machine::epyc(), "--event NO.SUCH", "unknown event NO.SUCH");
}

#[test]
fn only_the_whole_machine_needs_root() {
    assert_refused(Machine::epyc().not_root(), "-a", "needs root");

    let scratch = Machine::epyc().not_root().scratch();
    scratch.ok(&format!("{RECORD} -- true"));
    assert_whole_recording(&scratch);
}

#[test]
fn the_log_cannot_be_written() {
    assert_refused(Machine::epyc(), "--log no/folder/x.pmc", "cannot write no/folder/x.pmc");
    assert_refused(Machine::epyc().read_only(), "", "cannot write the log");
}

#[test]
fn the_commands_failure_is_reported_although_pmcstat_exits_0() {
    for (command, failure) in [
        ("sh -c 'exit 7'", "`sh` failed with exit status 7"),
        ("sh -c 'kill -9 $$'", "`sh` was killed by signal 9"),
        ("nosuchcmd", "`nosuchcmd` was not found"),
    ] {
        let scratch = Machine::epyc().scratch();
        scratch.fails(&format!("{RECORD} -- {command}"), 1, failure);
        assert_whole_recording(&scratch);
    }
}

#[test]
fn ctrl_c_ends_the_recording_and_gives_the_picture() {
    for target in ["-a".into(), format!("--pid {}", std::process::id()), format!("-- {ENDLESS}")] {
        let mut job = Job::start(Machine::epyc(), &target);
        job.press_ctrl_c();
        let messages = job.ends_with(0);
        assert!(!messages.contains("warning"), "{target}: {messages}");
        assert_whole_recording(&job.scratch);
    }
}

#[test]
fn sigint_to_pmcstat_alone_closes_the_log() {
    let mut job = Job::start(Machine::epyc(), "-a");
    job.signal_pmcstat("INT");
    job.ends_with(0);
    assert_whole_recording(&job.scratch);
}

#[test]
fn sigterm_to_the_job_does_not_reach_pmcstat() {
    let mut job = Job::start(Machine::epyc(), "-a");
    job.scratch.ok(&format!("kill -s TERM -- -{}", job.record.id()));
    job.ends_with(0);
    assert_whole_recording(&job.scratch);
}

#[test]
fn a_killed_pmcstat_is_a_failure_that_keeps_what_was_recorded() {
    let mut job = Job::start(Machine::epyc().dropping_samples().without("sysctl"), "-a");
    job.signal_pmcstat("TERM");
    let messages = job.ends_with(1);
    has(&messages, "pmcstat was killed by signal 15");
    has(&messages, "not closed");
    let drawn = total(&job.scratch.text("out.folded"));
    assert!((1..SAMPLES_IN_USUAL_LOG).contains(&drawn), "{drawn}");
    // pmcstat warns of losses only as it exits, so its silence proves nothing here.
    has(&losses(&job.scratch), "unknown");
}

#[test]
fn a_recording_ends_with_its_process() {
    let scratch = Scratch::new();
    let mut process = scratch.command("exec cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut job = Job::start(Machine::epyc(), &format!("--pid {}", process.id()));
    // Waiting closes the input of `cat`, which ends it.
    process.wait().unwrap();
    job.ends_with(0);
    assert_whole_recording(&job.scratch);
}

#[test]
fn dropped_samples_are_reported_then_and_later() {
    for tool_missing in ["none", "sysctl"] {
        let machine = Machine::epyc().dropping_samples().log("corpora/recording/drops/log.pmc");
        let scratch = machine.without(tool_missing).scratch();
        let then = scratch.ok(&format!("{RECORD} -- true")).err;
        let later = scratch.ok("pmcconv fold out.pmc -o later.folded").err;
        for messages in [then, later] {
            for part in ["2481", "kern.hwpmc.nsamples", "6346", "kern.hwpmc.nbuffers_pcpu"] {
                assert_eq!(messages.matches(part).count(), 1, "{part} in {messages}");
            }
        }
        assert_eq!(total(&scratch.text("out.folded")), 3600);
    }
}

#[test]
fn the_losses_of_earlier_recordings_are_not_counted() {
    let scratch = Machine::epyc().sysctl("kern.hwpmc.stats.intr_bufferfull", "5021").scratch();
    scratch.ok(&format!("{RECORD} -- true"));
    assert_eq!(losses(&scratch), "none");
}

#[test]
fn the_commands_output_is_not_taken_for_pmcstats() {
    let scratch = Machine::epyc().scratch();
    let warning = "pmcstat: WARNING: sampling was paused at least 829 times.";
    has(&scratch.ok(&format!("{RECORD} -- sh -c 'echo \"{warning}\" >&2'")).err, warning);
    assert_eq!(losses(&scratch), "none");
}

#[test]
fn a_log_that_was_not_closed_is_drawn_with_a_warning() {
    let scratch = Machine::epyc().log("corpora/recording/proc-tail-lost/log.pmc").scratch();
    let messages = scratch.ok(&format!("{RECORD} -- true")).err;
    assert!(messages.contains("not closed") || messages.contains("no close record"), "{messages}");
    assert_eq!(total(&scratch.text("out.folded")), 42);
}

#[test]
fn a_log_without_samples_is_kept() {
    let scratch = Machine::epyc().log("corpora/recording/epyc-no-samples/log.pmc").scratch();
    scratch.fails("pmcconv record --event instructions -o out.svg -- true", 1, "no samples");
    assert_eq!(scratch.read("out.pmc"), scratch.read("machine/log"));
    assert!(!scratch.path("out.svg").exists());
}
