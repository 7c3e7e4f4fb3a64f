//! The command, signals and the files that a recording leaves.

use crate::support::pmcstat::{Machine, wait_until};
use crate::support::{Ran, Scratch, has};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// This command says that it runs, and then waits to be interrupted.
const WAITING_COMMAND: &str = "sh -c ': > started; exec sleep 600'";

type Send = fn(Pid, Signal) -> rustix::io::Result<()>;

/// Runs `pmcconv record` in a process group of its own, and signals it once the file `ready` exists.
fn signalled(scratch: &Scratch, arguments: &str, ready: &str, send: Send, signal: Signal) -> Ran {
    let mut shell = scratch.command(&format!("exec pmcconv record {arguments} 2> messages"));
    let mut child = shell.process_group(0).stdin(Stdio::null()).spawn().unwrap();
    wait_until(|| scratch.path(ready).exists());
    send(Pid::from_child(&child), signal).unwrap();
    let status = child.wait().unwrap().code();
    Ran { status, out: String::new(), err: scratch.text("messages") }
}

#[test]
fn the_command_keeps_its_arguments_and_streams() {
    let scratch = Machine::epyc().scratch();
    scratch.write("show", "cat; printf '[%s]' \"$@\"; echo 'sampling was paused' >&2");
    let ran = scratch.ok("echo input | pmcconv record -q -- sh show 'a b' '$HOME;*' '' -o --");
    assert_eq!(ran.out, "input\n[a b][$HOME;*][][-o][--]");
    assert_eq!(ran.err, "sampling was paused\n");
    has(&scratch.text("pmcconv.html"), "<html");
    has(&scratch.text("machine/counters"), "descendants=1");
}

#[test]
fn a_failed_command_is_reported_and_still_drawn() {
    for (command, message) in [
        ("sh -c 'exit 7'", "the command `sh` failed with exit status 7"),
        ("sh -c 'kill -9 $$'", "the command `sh` was killed by signal 9 (SIGKILL)"),
        ("./absent", "the command `./absent` was not found"),
    ] {
        let scratch = Machine::epyc().scratch();
        scratch.fails(&format!("pmcconv record -o x.svg -- {command}"), 1, message);
        has(&scratch.text("x.svg"), "<svg");
    }
}

#[test]
fn signals_end_the_recording_and_leave_the_picture() {
    let of_command = format!("-o x.svg -- {WAITING_COMMAND}");
    for send in [kill_process as Send, kill_process_group] {
        for signal in [Signal::INT, Signal::TERM] {
            for (arguments, ready) in [("-o x.svg -a", "x.pmc"), (of_command.as_str(), "started")] {
                let scratch = Machine::epyc().scratch();
                let ran = signalled(&scratch, arguments, ready, send, signal);
                assert_eq!(ran.status, Some(0), "{arguments}, {signal:?}: {}", ran.err);
                assert!(!ran.err.contains("not closed") && !ran.err.contains("still running"), "{}", ran.err);
                has(&scratch.text("x.svg"), "<svg");
            }
        }
    }
}

#[test]
fn the_duration_ends_the_command_too() {
    let scratch = Machine::epyc().scratch();
    let ran = scratch.ok("pmcconv record --duration 100ms -o x.folded -- sleep 600");
    assert!(!ran.err.contains("still running"), "{}", ran.err);
    assert!(!scratch.read("x.folded").is_empty());
}

#[test]
fn the_running_kernels_build_id_is_kept() {
    let scratch = Machine::epyc().sysctl("kern.build_id", "540e795c").scratch();
    scratch.ok("pmcconv record -o x.pmc -- true");
    has(&scratch.text("x.pmc.recording.json"), r#""kernel_build_id": "540e795c""#);
}

#[test]
fn earlier_recordings_are_moved_aside() {
    let scratch = Machine::epyc().scratch();
    scratch.write("web.pmc", "second");
    scratch.write("web.pmc.recording.json", "beside the second");
    scratch.write("web.1.pmc", "first");
    has(&scratch.ok("pmcconv record -o web.pb.gz -- true").err, "moved the earlier web.pmc to web.2.pmc");
    assert_eq!(scratch.text("web.1.pmc"), "first");
    assert_eq!(scratch.text("web.2.pmc"), "second");
    assert_eq!(scratch.text("web.2.pmc.recording.json"), "beside the second");
}

#[test]
fn a_refused_recording_leaves_the_files_as_they_were() {
    let scratch = Machine::epyc().scratch();
    scratch.write("out/x.pmc", "earlier");
    scratch.fails("pmcconv record --pid 2147483647 -o out/x.html", 1, "2147483647");
    assert_eq!(scratch.list("out"), ["x.pmc"]);
    assert_eq!(scratch.text("out/x.pmc"), "earlier");
}

#[test]
fn bad_names_are_refused_before_recording() {
    let scratch = Machine::epyc().scratch();
    scratch.fails("pmcconv record -o x.png -- touch ran", 2, "names no format");
    scratch.fails("pmcconv record -o absent/x.html -- touch ran", 1, "cannot write absent/x.html");
    scratch.fails("pmcconv record -o x.html --log ./x.html -- touch ran", 2, "would replace the recording");
    scratch.fails("mkfifo pipe; pmcconv record --log pipe -- touch ran", 2, "the log must be a file");
    scratch.fails("pmcconv record --root absent -- touch ran", 1, "absent");
    assert!(!scratch.path("ran").exists());
}

#[test]
fn without_pmcstat_only_a_dry_run_works() {
    let scratch = Scratch::new();
    let pmcconv = format!("PATH=/absent '{}'", env!("CARGO_BIN_EXE_pmcconv"));
    scratch.fails(&format!("{pmcconv} record -- true"), 1, "recording needs FreeBSD");
    let commands = scratch.out(&format!("{pmcconv} record --dry-run --duration 2s -o x.svg -- echo 'a b'"));
    has(&commands, "pmcstat -l 2 ");
    has(&commands, " echo 'a b'\npmcconv convert x.pmc -o x.svg\n");
    assert!(scratch.list("").is_empty());
}
