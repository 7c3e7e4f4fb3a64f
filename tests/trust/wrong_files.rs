//! Binaries that are not the ones that ran, or that lack debug information.

use crate::support::elf::{Elf, STEP, TEXT};
use crate::support::log::{KERNEL, LOAD_BIAS, Log, inside};
use crate::support::{Scratch, THREADS, has};
use sysprof_capture::{Body, Frame, Header, Writer};

const RIGHT_KERNEL: [&str; 5] = ["fork_exit", "amd64_syscall", "ip_input", "ip_output", "memcpy"];
const SHIFTED_KERNEL: [&str; 5] = ["ip_input", "ip_output", "fork_exit", "amd64_syscall", "memcpy"];
const PROGRAM: &str = "usr/local/bin/wl-pie";

/// Returns the messages for a log of these kernel stacks, which must be the same from a tally and a stream.
fn kernel_messages(functions: &[&'static str], stacks: &[Vec<u64>]) -> String {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.map(1, -1, "/boot/kernel/kernel", KERNEL);
    for (time, stack) in (100..).zip(stacks) {
        log.sample(time, 0, stack);
    }
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, functions).bytes());
    let messages = scratch.ok("pmcconv fold log.pmc -r root").err;
    has(&scratch.ok("pmcconv log2sysprof log.pmc -r root -o out.syscap").err, &messages);
    messages
}

/// Makes a stack of `depth` frames that begins in the function numbered `root`.
fn stack_from(root: u64, depth: usize) -> Vec<u64> {
    let mut stack = vec![inside(KERNEL, 4); depth - 1];
    stack.push(inside(KERNEL, root));
    stack
}

#[test]
fn whole_stacks_must_begin_at_entry_points() {
    let stacks = [stack_from(0, 4), stack_from(1, 5), stack_from(1, 9)];
    assert_eq!(kernel_messages(&RIGHT_KERNEL, &stacks), "");
    has(&kernel_messages(&SHIFTED_KERNEL, &stacks), "do not begin at the kernel's entry points");
}

#[test]
fn stacks_cut_at_the_depth_limit_may_begin_anywhere() {
    assert_eq!(kernel_messages(&RIGHT_KERNEL, &[stack_from(2, 8), stack_from(3, 8), stack_from(4, 8)]), "");
}

#[test]
fn a_kernel_that_holds_none_of_the_frames_is_doubted() {
    let beyond = |function| inside(KERNEL + 0x80_0000, function);
    let with_callers = [(0..12).map(beyond).collect()];
    has(&kernel_messages(&RIGHT_KERNEL, &with_callers), "most kernel frames lie outside its code");
    let only_leaves: Vec<_> = (0..30).map(|function| vec![beyond(function)]).collect();
    has(&kernel_messages(&RIGHT_KERNEL, &only_leaves), "most kernel frames lie outside its code");
}

/// Returns the messages for one sample of a program whose functions each take only `size` bytes of their room.
fn program_messages(size: u64, stack: &[u64]) -> String {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.exec(1, 7, "/app", LOAD_BIAS);
    log.sample(100, 7, stack);
    scratch.write("log.pmc", log.bytes());
    let mut program = Elf::new(0, &["a", "b", "c", "d", "e"]);
    program.symbols.iter_mut().for_each(|symbol| symbol.size = size);
    scratch.write("root/app", program.bytes());
    scratch.ok("pmcconv fold log.pmc -r root").err
}

#[test]
fn returns_into_padding_are_doubted_and_stripped_functions_get_a_note() {
    let near_the_ends: Vec<_> = (1..=4).map(|next| LOAD_BIAS + TEXT + next * STEP - 4).collect();
    assert_eq!(program_messages(STEP, &near_the_ends), "");
    has(&program_messages(STEP - 10, &near_the_ends), "lie between functions");
    let stripped = program_messages(STEP / 2, &near_the_ends);
    has(&stripped, "note: ");
    has(&stripped, "no debug file: /app (100.0%)");
    assert!(!stripped.contains("warning"), "{stripped}");
}

/// Makes a scratch folder whose root `damaged` has a program with unreadable DWARF.
fn with_damaged_dwarf() -> Scratch {
    let scratch = Scratch::new();
    let mut program = scratch.read(&format!("corpora/14-amd64/root/{PROGRAM}"));
    let name = b".debug_abbrev";
    let at = program.windows(name.len()).position(|window| window == name).unwrap();
    program[at + 1] = b'x';
    scratch.write(&format!("damaged/{PROGRAM}"), program);
    scratch
}

/// Only a command that reads the DWARF can find that it is damaged.
#[test]
fn dwarf_is_not_read_for_an_output_that_would_not_show_it() {
    let scratch = with_damaged_dwarf();
    let reads_dwarf = |command: &str| {
        let ran = scratch.ok(&format!("pmcconv {command} -r damaged {THREADS}"));
        (ran.out + &ran.err).contains("the DWARF of")
    };
    assert!(reads_dwarf("report"));
    for command in [
        "report --by process",
        "report --by thread",
        "report --by cpu",
        "report --timeline",
        "convert --to pmclog -o /dev/null",
    ] {
        assert!(!reads_dwarf(command), "{command}");
        assert!(reads_dwarf(&format!("{command} --ignore an_inlined_function")), "{command}");
    }
    assert!(!reads_dwarf("info"));
}

#[test]
fn damaged_dwarf_is_told() {
    let scratch = with_damaged_dwarf();
    assert_eq!(scratch.ok(&format!("pmcconv fold {THREADS} --lines")).err, "");
    has(&scratch.ok(&format!("pmcconv fold -r damaged {THREADS} --lines")).err, "the DWARF of");
}

#[test]
fn lines_that_are_asked_for_and_absent_get_a_note() {
    let scratch = Scratch::new();
    scratch.write("in.folded", "a;b 1\n");
    assert_eq!(scratch.ok("pmcconv fold in.folded").err, "");
    let note = scratch.ok("pmcconv fold in.folded --lines").err;
    has(&note, "no source lines");
    assert!(!note.contains("--debug-dir"), "{note}");
    has(&scratch.ok("pmcconv report in.folded --by line").err, "no source lines");
    has(&scratch.ok(&format!("pmcconv fold {THREADS} --kernel-only --lines")).err, "no debug information");
}

#[test]
fn a_debug_file_in_the_kernel_folder_comes_before_the_roots_kernel() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.map(1, -1, "/boot/kernel/kernel", KERNEL);
    log.sample(100, 0, &[inside(KERNEL, 0)]);
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &["usual"]).bytes());
    scratch.write("build/kernel.debug", Elf::new(KERNEL, &["chosen"]).bytes());
    assert_eq!(scratch.out("pmcconv fold log.pmc -r root -k build --group-by none"), "chosen 1\n");
}

/// Returns the messages for a capture of [`PROGRAM`] in which nearly no return address follows a call.
fn messages_for_junk_returns(build_id: Option<&[u8]>) -> String {
    const CODE_OFFSET: u64 = 0x1520;
    const CODE_LEN: u64 = 0x400;
    let start = LOAD_BIAS;
    let end = start + CODE_LEN;
    let path = format!("/{PROGRAM}");
    let addresses: Vec<_> = (start..end).step_by(37).collect();
    let bodies = [
        Body::Map { start, end, offset: CODE_OFFSET, inode: 0, path: path.as_bytes(), build_id },
        Body::Sample { tid: 7, addresses: addresses[..].into() },
    ];
    let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 0)).unwrap();
    for (time, body) in (0..).zip(bodies) {
        writer.write(&Frame::new(time, 0, 7, body)).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("in.syscap", writer.finish().unwrap());
    scratch.ok("pmcconv fold in.syscap -r corpora/14-amd64/root").err
}

#[test]
fn a_file_with_the_recorded_build_id_is_never_doubted() {
    has(&messages_for_junk_returns(None), "probably not the file that ran");
    let messages = messages_for_junk_returns(Some(b"7797ddaf4f1a43287b6981e0a75d548b261209f9"));
    assert!(!messages.contains("warning"), "{messages}");
}
