//! Reading `perf script` text.

use crate::support::{Scratch, THREADS, has, total};

const SAMPLE_FILE: &str = "corpora/other/perf-script.txt";
const HEADING: &str = "app 7 1.000000: 1 cycles:";

/// Folds a healthy text, which must give no message.
#[track_caller]
fn fold(text: &str, flags: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.txt", text);
    let ran = scratch.ok(&format!("pmcconv fold a.txt {flags}"));
    assert_eq!(ran.err, "", "{text}");
    ran.out
}

#[test]
fn times_cpus_threads_events_and_periods_are_kept() {
    let scratch = Scratch::new();
    let fold = |flags: &str| scratch.out(&format!("pmcconv fold {SAMPLE_FILE} {flags}"));
    let worker = "web worker 2;serve;copy;[libc.so.6];do_syscall_64;ixgbe_poll";
    for flags in ["--time ..500ms", "--cpu 1", "--pid 812", "--tid 815", "--no-idle", "--in-file '[ixgbe]'"] {
        assert_eq!(fold(flags), format!("{worker} 1\n"), "{flags}");
    }
    assert_eq!(fold("--weight events"), format!("swapper;native_safe_halt 500000\n{worker} 250000\n"));
    assert_eq!(fold("--event sched:sched_switch"), "web;main;schedule 1\n");
    has(&fold("--annotate"), "serve;copy_[i];[libc.so.6];do_syscall_64_[k];ixgbe_poll_[k] 1");
    has(&scratch.out(&format!("pmcconv info {SAMPLE_FILE}")), "web1");
}

#[test]
fn a_heading_can_lack_any_field() {
    for (heading, weight) in [
        ("V8 Worker 2  41/42 [003] 9.000001:     30 cycles:u:", 30),
        ("V8 Worker 2    42 [-01] K     9.000000001: cpu/event=0x3c,umask=0/:", 1),
        ("V8 Worker 2    42 2024-01-02 03:04:05.000006 9.000001:     30", 30),
        ("V8 Worker 2    42         30 cycles:", 30),
        ("V8 Worker 2    42 cycles:", 1),
        ("V8 Worker 2    42 [003]", 1),
        ("V8 Worker 2    42 [003] 9.000001: syscalls:sys_enter_read: fd: 0x3, count: 1.5: (7f00)", 1),
    ] {
        let text =
            format!("{heading}\n\t          401000 leaf (/bin/a)\n\t          402000 main (/bin/a)\n\n");
        let flags = if weight > 1 { "-q --tid 42 --weight events" } else { "-q --tid 42" };
        assert_eq!(fold(&text, flags), format!("V8 Worker 2;main;leaf {weight}\n"), "{heading}");
    }
    let without_headings =
        "\n\t          401000 leaf\n\t          402000 main\n\n\n\t          402000 main\n";
    assert_eq!(fold(without_headings, ""), "main 1\nmain;leaf 1\n");
}

#[test]
fn samples_without_call_chains_are_on_one_line() {
    let text = "              dd    42 9.000001:  1 faults:      7f0000001000 add+0x4 (/bin/dd)\n\
                \x20             dd    42 9.000002:  1 faults:      7ffc00000000 [unknown] ([stack])      \
                7f0000001000 add+0x4 (/bin/dd)\n\
                \x20             dd    42 9.000003:  1 faults:\n";
    assert_eq!(fold(text, ""), "dd;[unknown] 1\ndd;add 2\n");
}

#[test]
fn names_keep_their_blanks_and_brackets() {
    for (frame, stack) in [
        ("net/http.(*Client).Do+0x1f (/bin/a)", "net/http.(*Client).Do"),
        (
            "std::function<void (int)>::operator()+0x1 (/bin/a (deleted))",
            "std::function<void (int)>::operator()",
        ),
        ("Ptr::operator-> (/a :)/b)", "Ptr::operator->"),
        ("_ZN4demo4spinEi (/bin/a)", "demo::spin"),
        ("_$LT$T$u20$as$u20$a..B$GT$::c::h0123456789abcdef (/bin/a)", "<T as a::B>::c"),
        ("LA;::outer->LB;::inner+0x4 (/tmp/perf-7.map)", "LA:::outer;LB:::inner"),
        ("[unknown] (/tmp/perf-7.map)", "[perf-7.map]"),
        (" (/lib/libc.so.6)", "[libc.so.6]"),
        ("[unknown] ([vdso])", "[vdso]"),
        ("[unknown] ([unknown])", "[unknown]"),
    ] {
        assert_eq!(fold(&format!("{HEADING}\n\t401000 {frame}\n"), ""), format!("app;{stack} 1\n"));
    }
}

#[test]
fn parameter_lists_are_shown_only_on_request() {
    let text = "node 31 cpu-clock:\n\
                \x20            c6d78255e68 RegExp: a(b|c) (/tmp/perf-31.map)\n\
                \x20                 7dbd0b v8::Call(void (*)(int)) const (/bin/node)\n";
    assert_eq!(fold(text, ""), "node;v8::Call;RegExp: a(b|c) 1\n");
    assert_eq!(fold(text, "--parameters"), "node;v8::Call(void (*)(int)) const;RegExp: a(b|c) 1\n");
}

#[test]
fn source_lines_belong_to_the_frame_above() {
    let text = format!(
        "{HEADING}\n\t1163 inner+0x2\n  a.h:3 (inlined)\n\t1163 outer+0x2a (/bin/a)\n  a.c:9\n\
         \t1070 _start (/bin/a)\n  ??:0\n"
    );
    assert_eq!(fold(&text, "--lines --annotate"), "app;_start;outer (a.c:9);inner (a.h:3)_[i] 1\n");
}

#[test]
fn damage_and_losses_are_reported_and_whole_samples_kept() {
    let scratch = Scratch::new();
    let whole = format!("{HEADING}\n\t401000 leaf (/bin/a)\n\t402000 main (/bin/a)\n\n");
    for (rest, samples, warning) in [
        (format!("{HEADING}\n\t401000 leaf (/bin/a)\n\t402000 ma"), 1, "line 7 is cut off"),
        ("\t401000 leaf (/bin/a)\n".into(), 1, "line 5 begins a stack that has no heading"),
        (format!("{HEADING}\n\t?\n\t402000 main (/bin/a)\n"), 2, "line 6 is not a frame"),
        (format!("Failed to open /bin/a\n{whole}"), 2, "line 5 is neither"),
        ("app 7 2.000000: PERF_RECORD_LOST lost 12\n".into(), 1, "the kernel lost 12 samples"),
    ] {
        scratch.write("a.txt", format!("{whole}{rest}"));
        let ran = scratch.ok("pmcconv fold a.txt");
        has(&ran.err, warning);
        assert_eq!(total(&ran.out), samples, "{rest}");
    }
}

#[test]
fn other_text_is_not_taken_for_it() {
    let scratch = Scratch::new();
    for text in [
        "            bash-1234  [001] d... 12.345678: sched_switch: prev_comm=bash\n",
        "0000000000401000 T main\n0000000000401020 T leaf\n",
        "Dear all,\nthe time was 12.5: too long.\n",
    ] {
        scratch.write("a.txt", text);
        scratch.fails("pmcconv fold a.txt", 1, "not a profile");
    }
}

#[test]
fn our_own_text_gives_the_stacks_of_the_log() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv convert {THREADS} --to perf-script -o a.txt"));
    for flags in ["", "--kernel-only", "--group-by pid,tid,cpu"] {
        let expected = scratch.out(&format!("pmcconv fold {THREADS} {flags}"));
        assert!(total(&expected) > 0);
        assert_eq!(scratch.out(&format!("pmcconv fold a.txt {flags}")), expected, "{flags}");
    }
}
