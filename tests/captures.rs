//! Sysprof captures, in and out.

use crate::support::log::{LOAD_BIAS, Log};
use crate::support::{Scratch, THREADS, TWO_EVENTS, has, total};
use sysprof_capture::{Body, Capture, Frame, FrameType, Header, Writer, context, symbols};

/// No symbol bundle in these tests is larger than this.
const BUNDLE_LIMIT: u64 = 1 << 20;

#[test]
fn a_capture_folds_like_its_log() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv log2sysprof {THREADS} -o x.syscap"));
    for flags in
        ["", "--threads --annotate", "--group-by pid,tid,cpu --weight events --time 1s.. --event CLOCK.PROF"]
    {
        assert_eq!(
            scratch.out(&format!("pmcconv fold x.syscap {flags}")),
            scratch.out(&format!("pmcconv fold {THREADS} {flags}"))
        );
    }
}

#[test]
fn a_capture_in_the_first_format_version_still_opens() {
    let scratch = Scratch::new();
    let folded =
        scratch.out("pmcconv fold corpora/captures/pmcconv-1.syscap.xz --threads --annotate --weight events");
    assert_eq!(folded, scratch.text("corpora/captures/pmcconv-1.folded"));
}

#[test]
fn nothing_that_crashes_a_viewer_or_hides_a_sample_is_written() {
    let mut log = Log::new();
    log.add(1, pmclog::Record::ProcessCreate { pid: 7, flags: 0, name: b"\xFF\x01" });
    log.sample(0, -1, &[]);
    log.sample(0, 7, &[5; 2000]);
    log.exec(2, 7, "/[a]", LOAD_BIAS);
    log.sample(2, 7, &[LOAD_BIAS]);
    let scratch = Scratch::new();
    scratch.write("log.pmc", log.bytes());
    has(&scratch.ok("pmcconv log2sysprof log.pmc").err, "1 samples lost their outermost frames");

    let bytes = scratch.read("log.syscap");
    let capture = Capture::parse(&bytes).unwrap();
    let bundle = capture.extract(symbols::PATH, BUNDLE_LIMIT).unwrap().unwrap();
    let bundle = symbols::Bundle::parse(bundle, capture.header().byte_order);
    let span = capture.start_time()..=capture.end_time().unwrap();
    let frames: Vec<_> = capture.frames().map(Result::unwrap).collect();
    assert_eq!(capture.counts().unwrap()[&FrameType::SAMPLE], 3);
    for frame in &frames {
        let Body::Sample { addresses, .. } = frame.body else { continue };
        let names_its_process = |other: &&Frame<'_>| match other.body {
            Body::Process { command } => other.pid == frame.pid && str::from_utf8(command).is_ok(),
            _ => false,
        };
        assert!(frame.pid >= 0);
        assert_eq!(frames.iter().filter(names_its_process).count(), 1);
        assert!(span.contains(&frame.time));
        assert!(addresses.len() <= 1024);
        assert!(addresses.iter().zip(addresses.iter().skip(1)).all(|(callee, caller)| callee != caller));
        for address in addresses.iter().filter(|&address| !context::is_marker(address)) {
            let symbol = bundle.symbol(bundle.find(frame.pid, address, false).unwrap());
            assert!(!symbol.name.starts_with(b"["));
        }
    }
}

#[test]
fn very_many_processes_read_back_too() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    for pid in 1..5000 {
        log.exec(1, pid, "/bin/cc", LOAD_BIAS);
        log.sample(100, pid, &[LOAD_BIAS, 2 * LOAD_BIAS]);
    }
    scratch.write("log.pmc", log.bytes());
    assert_eq!(scratch.out("pmcconv log2sysprof log.pmc; pmcconv fold log.syscap"), "cc;[cc];[cc] 4999\n");
}

#[test]
fn other_events_marks_and_facts_are_in_the_capture() {
    let scratch = Scratch::new();
    let dump = |log: &str| scratch.out(&format!("pmcconv log2sysprof {log} -o - | pmcconv dump -"));

    let two_events = dump(TWO_EVENTS);
    has(&two_events, r#""CPU Events","name":"PAGE_FAULT.ALL""#);
    has(&two_events, r#""CPU Percent","name":"Total CPU 1""#);
    has(&two_events, r#"date="20"#);

    let modules = dump("corpora/14-amd64/sys-kldload/log.pmc");
    has(&modules, r#"name="module load""#);
    has(&modules, r#"name="module unload""#);
    has(&modules, r#"name="exec""#);
    has(&modules, "severity=16");

    has(&dump("corpora/14-amd64/userdata/log.pmc"), r#"name="userdata" message="0xabcd000a""#);

    let counting = dump("corpora/14-amd64/count-csw/log.pmc");
    has(&counting, r#""name":"% CLOCK.PROF""#);
    has(&counting, r#"name="total at exit""#);
}

#[test]
fn merging_keeps_equal_pids_apart() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv log2sysprof {THREADS} -o one.syscap"));
    scratch.ok(&format!("pmcconv convert --merge one.syscap {THREADS} -o both.syscap"));
    let one = scratch.out("pmcconv fold one.syscap --threads");
    let both = scratch.out("pmcconv fold both.syscap --threads");
    assert_eq!(total(&both), 2 * total(&one));
    assert_eq!(both.lines().count(), one.lines().count());
}

#[test]
fn sysprofs_own_captures_are_read_with_time_and_forks() {
    let scratch = Scratch::new();
    let ours = scratch.out("pmcconv fold corpora/captures/3.46-bundled.syscap");
    let theirs = scratch.text("corpora/captures/3.46-bundled.folded-3.46");
    assert_eq!(total(&ours), total(&theirs));
    has(&theirs, "[Process 119]");
    assert!(!ours.contains("Process"));
    assert!(!ours.contains("worker-thread"));
    has(&ours, "workload;[libc.so.6];main;");
    assert_eq!(
        total(&scratch.out("pmcconv fold corpora/captures/3.46-memprof.syscap --event allocated-bytes")),
        55_000
    );
    has(&scratch.out("pmcconv extract corpora/captures/3.46-bundled.syscap /proc/cpuinfo"), "processor");
    scratch.fails(
        "pmcconv extract corpora/captures/3.46-bundled.syscap /proc/cpuinf",
        1,
        "nearest: /proc/cpuinfo",
    );
}

#[test]
fn a_later_map_does_not_take_earlier_samples() {
    let scratch = Scratch::new();
    let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 0)).unwrap();
    let map = |path| Body::Map { start: 0x1000, end: 0x2000, offset: 0, inode: 0, path, build_id: None };
    let sample = || Body::Sample { tid: 7, addresses: [0x1008][..].into() };
    let bodies = [
        Body::Process { command: b"/bin/app -x" },
        map(b"/first.so"),
        sample(),
        map(b"/second.so"),
        sample(),
    ];
    for (second, body) in (0..).zip(bodies) {
        writer.write(&Frame::new(second * 1_000_000_000, 0, 7, body)).unwrap();
    }
    scratch.write("x.syscap", writer.finish().unwrap());
    assert_eq!(scratch.out("pmcconv fold x.syscap"), "app;[first.so] 1\napp;[second.so] 1\n");
}
