//! Sysprof captures, in and out.

use crate::support::log::Log;
use crate::support::{Scratch, THREADS, TWO_EVENTS, has, total};
use sysprof_capture::{Body, Capture, Frame, FrameType, Header, Writer, context, symbols};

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
    let (scratch, mut log) = (Scratch::new(), Log::new());
    log.add(1, pmclog::Record::ProcessCreate { pid: 7, flags: 0, name: b"\xFF\x01" })
        .sample(0, -1, &[])
        .sample(0, 7, &[5; 2000]);
    log.exec(2, 7, "/[a]", 1 << 20).sample(2, 7, &[1 << 20]);
    scratch.write("log.pmc", log.bytes());
    has(&scratch.ok("pmcconv log2sysprof log.pmc").err, "1 samples lost their outermost frames");
    let bytes = scratch.read("log.syscap");
    let capture = Capture::parse(&bytes).unwrap();
    let bundle = symbols::Bundle::parse(
        capture.extract(symbols::PATH, 1 << 20).unwrap().unwrap(),
        capture.header().byte_order,
    );
    let frames: Vec<_> = capture.frames().map(Result::unwrap).collect();
    assert_eq!(capture.counts().unwrap()[&FrameType::SAMPLE], 3);
    for frame in &frames {
        let Body::Sample { addresses, .. } = frame.body else { continue };
        let names = frames.iter().filter_map(|other| {
            if let Body::Process { command } = other.body {
                (other.pid == frame.pid).then_some(command)
            } else {
                None
            }
        });
        assert!(frame.pid >= 0 && names.filter(|name| str::from_utf8(name).is_ok()).count() == 1);
        assert!(
            addresses.len() <= 1024
                && (capture.start_time()..=capture.end_time().unwrap()).contains(&frame.time)
        );
        assert!(addresses.iter().zip(addresses.iter().skip(1)).all(|(a, b)| a != b));
        for address in addresses.iter().filter(|&address| !context::is_marker(address)) {
            assert!(!bundle.symbol(bundle.find(frame.pid, address, false).unwrap()).name.starts_with(b"["));
        }
    }
}

#[test]
fn very_many_processes_read_back_too() {
    let (scratch, mut log) = (Scratch::new(), Log::new());
    (1..5000).for_each(|pid| _ = log.exec(1, pid, "/bin/cc", 1 << 20).sample(100, pid, &[1 << 20, 1 << 21]));
    scratch.write("log.pmc", log.bytes());
    assert_eq!(scratch.out("pmcconv log2sysprof log.pmc; pmcconv fold log.syscap"), "cc;[cc];[cc] 4999\n");
}

#[test]
fn other_events_marks_and_facts_are_in_the_capture() {
    let scratch = Scratch::new();
    let dump = |log: &str| scratch.out(&format!("pmcconv log2sysprof {log} -o - | pmcconv dump -"));
    let parts = [
        (
            TWO_EVENTS,
            &[
                "\"CPU Events\",\"name\":\"PAGE_FAULT.ALL\"",
                "\"CPU Percent\",\"name\":\"Total CPU 1\"",
                "date=\"20",
            ][..],
        ),
        (
            "corpora/14-amd64/sys-kldload/log.pmc",
            &["name=\"module load\"", "name=\"module unload\"", "name=\"exec\"", "severity=16"],
        ),
        ("corpora/14-amd64/userdata/log.pmc", &["name=\"userdata\" message=\"0xabcd000a\""]),
        ("corpora/14-amd64/count-csw/log.pmc", &["\"name\":\"% CLOCK.PROF\"", "name=\"total at exit\""]),
    ];
    for (log, parts) in parts {
        let dump = dump(log);
        parts.iter().for_each(|part| has(&dump, part));
    }
}

#[test]
fn merging_keeps_equal_pids_apart() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "pmcconv log2sysprof {THREADS} -o a.syscap; pmcconv convert --merge a.syscap {THREADS} -o both.syscap"
    ));
    let [one, both] = ["a", "both"].map(|name| scratch.out(&format!("pmcconv fold {name}.syscap --threads")));
    assert!(total(&both) == 2 * total(&one) && both.lines().count() == one.lines().count());
}

#[test]
fn sysprofs_own_captures_are_read_with_time_and_forks() {
    let scratch = Scratch::new();
    let ours = scratch.out("pmcconv fold corpora/captures/3.46-bundled.syscap");
    let theirs = scratch.text("corpora/captures/3.46-bundled.folded-3.46");
    assert_eq!(total(&ours), total(&theirs));
    assert!(theirs.contains("[Process 119]") && !ours.contains("Process") && !ours.contains("worker-thread"));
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
    let (scratch, mut writer) = (Scratch::new(), Writer::new(Vec::new(), &Header::new("", 0, 0)).unwrap());
    let map = |path| Body::Map { start: 0x1000, end: 0x2000, offset: 0, inode: 0, path, build_id: None };
    let sample = || Body::Sample { tid: 7, addresses: [0x1008][..].into() };
    let bodies = [
        Body::Process { command: b"/bin/app -x" },
        map(b"/first.so"),
        sample(),
        map(b"/second.so"),
        sample(),
    ];
    (0..)
        .zip(bodies)
        .for_each(|(second, body)| writer.write(&Frame::new(second * 1_000_000_000, 0, 7, body)).unwrap());
    scratch.write("x.syscap", writer.finish().unwrap());
    assert_eq!(scratch.out("pmcconv fold x.syscap"), "app;[first.so] 1\napp;[second.so] 1\n");
}
