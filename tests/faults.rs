//! Whatever goes wrong, an earlier output survives and no partial file takes its name.

use crate::support::log::Log;
use crate::support::{Scratch, THREADS, has};
use std::io::{Read, Write};
use std::process::Stdio;

#[test]
fn a_write_that_fails_leaves_the_earlier_output() {
    let scratch = Scratch::new();
    scratch.write("x.out", "earlier");
    for command in ["flame", "log2sysprof", "dump"] {
        scratch.fails(
            &format!("ulimit -f 8; pmcconv {command} {THREADS} -o x.out"),
            1,
            "cannot write x.out: File too large",
        );
        assert_eq!(scratch.list("."), ["x.out"]);
        assert_eq!(scratch.text("x.out"), "earlier");
    }
    scratch.fails(&format!("pmcconv flame {THREADS} -o gone/x.svg"), 1, "cannot write gone/x.svg");
}

#[test]
fn an_input_is_never_an_output_by_any_name() {
    let scratch = Scratch::new();
    scratch.write("in.svg", "a;b 1\n");
    scratch.ok("ln -s in.svg soft; ln in.svg hard; pmcconv flame in.svg; test -s in.svg.svg");
    for rest in [
        "in.svg -o in.svg",
        "in.svg -o soft",
        "soft -o hard",
        "- -o hard < in.svg",
        "in.svg -o x --summary ./in.svg",
    ] {
        scratch.fails(&format!("pmcconv flame {rest}"), 2, "is an input");
    }
    assert_eq!(scratch.text("in.svg"), "a;b 1\n");
}

#[test]
fn pipes_devices_and_links_are_written_through() {
    let scratch = Scratch::new();
    scratch.write("in", "a;b 1\n");
    assert_eq!(scratch.out("mkfifo pipe; cat pipe & pmcconv fold in -o pipe; wait; test -p pipe"), "a;b 1\n");
    assert_eq!(scratch.out("ln -s real link; pmcconv fold in -o link; test -L link; cat real"), "a;b 1\n");
    scratch.ok("pmcconv flame in -o /dev/null; test -c /dev/null");
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let log = "corpora/14-amd64/sys-threads/log.pmc";
    let ran = Scratch::new().ok(&format!("(pmcconv dump {log} --json; echo $? >&2) | head -n 1"));
    assert_eq!(ran.err, "0\n");
}

#[test]
fn a_signal_leaves_only_the_earlier_output() {
    for signal in ["INT", "TERM", "ABRT", "KILL"] {
        let scratch = Scratch::new();
        scratch.write("x.txt", "earlier");
        let mut child = scratch
            .command("ulimit -c 0; exec pmcconv dump - -o x.txt")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        // A pipe holds far less than this, so the output has been begun once it is all taken.
        let mut input = child.stdin.take().unwrap();
        input.write_all(&scratch.read("corpora/14-amd64/sys-kldload/log.pmc")).unwrap();
        scratch.ok(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().code(), None);
        assert_eq!(scratch.list("."), ["x.txt"]);
        assert_eq!(scratch.text("x.txt"), "earlier");
    }
}

#[test]
fn an_input_that_shrinks_is_an_error() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    for time in 0..100_000 {
        log.sample(time, 7, &[1; 16]);
    }
    scratch.write("log.pmc", log.bytes());
    let mut command = scratch.command("exec pmcconv log2sysprof log.pmc -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The first byte comes after the first pass, and the full pipe holds up the second.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    scratch.write("log.pmc", "");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    has(&String::from_utf8_lossy(&output.stderr), "the file shrank while it was being read");
}

/// Only Linux counts mapped memory against `ulimit -d`.
#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_leaves_only_the_earlier_output() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    for time in 0..20_000 {
        let first = u64::from(time) << 8;
        log.sample(time, 7, &Vec::from_iter(first..first + 100));
    }
    scratch.write("log.pmc", log.bytes());
    scratch.write("x.svg", "earlier");
    let ran =
        scratch.run("ulimit -c 0; ulimit -d 30000; exec pmcconv flame log.pmc --addresses -j1 -o x.svg");
    has(&ran.err, "memory allocation of");
    assert_eq!(scratch.list("."), ["log.pmc", "x.svg"]);
    assert_eq!(scratch.text("x.svg"), "earlier");
}
