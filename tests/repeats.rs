//! A stack that was met before is recognised by shortcuts, which only a log of many blocks takes.

use crate::support::elf::{Elf, STEP, TEXT};
use crate::support::log::{KERNEL, Log};
use crate::support::{Scratch, has};
use pmclog::Record;
use std::collections::BTreeMap;
use sysprof_capture::symbols::{self, Bundle};
use sysprof_capture::{Body, ByteOrder, Capture, context};

const MODULE: u64 = 0xFFFF_FFFF_8300_0000;
const MISSING: u64 = 0x50_0000_0000;
/// Over all rounds, these are more processes than have a bit of their own in a capture's encoder.
const PROCESSES: i32 = 12;
const KERNEL_NAMES: [&str; 3] = ["k0", "k1", "k2"];
/// Together the rounds have more samples than a stream reads at once.
const SAMPLES_IN_ROUND: u32 = 30_000;
/// The caller at this depth of a user stack is in the missing file.
const MISSING_DEPTH: usize = 20;

/// In a round, one file is both the kernel module and the program of every process.
struct Round {
    file: &'static str,
    functions: [&'static str; 3],
}

const ROUNDS: [Round; 3] = [
    Round { file: "one", functions: ["a0", "a1", "a2"] },
    Round { file: "two", functions: ["b0", "b1", "b2"] },
    Round { file: "one", functions: ["a0", "a1", "a2"] },
];

fn load_bias(pid: i32) -> u64 {
    (pid as u64) << 32
}

/// This says what kind of stack a sample is to have.
struct Plan {
    pid: i32,
    in_kernel: bool,
    len: usize,
}

struct Stack {
    /// The innermost address comes first.
    addresses: Vec<u64>,
    /// The process comes first, and the innermost function last.
    labels: Vec<&'static str>,
}

/// Most stacks of one plan are alike, so that they repeat.
fn random_stack(random: &mut fastrand::Rng, round: &Round, plan: &Plan) -> Stack {
    let mut addresses = Vec::new();
    let mut labels = vec![round.file];
    for depth in (0..plan.len).rev() {
        let function = if depth == 0 || random.u8(..40) == 0 { random.usize(..3) } else { depth % 3 };
        let base = match plan.in_kernel {
            true if matches!(depth % 5, 1 | 2) => MODULE,
            true => KERNEL,
            false if depth == MISSING_DEPTH => MISSING,
            false => load_bias(plan.pid),
        };
        labels.push(match base {
            KERNEL => KERNEL_NAMES[function],
            MISSING => "[gone]",
            _ => round.functions[function],
        });
        // The innermost address is anywhere in its function, and a call can be a function's end.
        let offset = if depth == 0 { random.u64(..STEP) } else { STEP };
        addresses.insert(0, base + TEXT + function as u64 * STEP + offset);
    }
    // Real stacks often have junk above their outermost frame.
    if random.u8(..4) == 0 {
        addresses.push(if plan.in_kernel { u64::MAX << 40 } else { 0x99 });
    }
    Stack { addresses, labels }
}

struct Case {
    scratch: Scratch,
    folded: String,
    /// This is the percentage of samples with a frame in the missing file.
    missing_share: f64,
}

/// In each round the same addresses mean another module, and each pid another program.
fn case(seed: u64) -> Case {
    let scratch = Scratch::new();
    let mut log = Log::new();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut expected = BTreeMap::<String, u32>::new();
    let mut with_missing_frame = 0;
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &KERNEL_NAMES).bytes());
    log.map(0, -1, "/boot/kernel/kernel", KERNEL);
    for (start, round) in (100..).step_by(5000).zip(&ROUNDS) {
        let path = format!("/{}", round.file);
        scratch.write(&format!("root{path}"), Elf::new(0, &round.functions).bytes());
        log.add(start, Record::MapOut { pid: -1, start: MODULE, end: MODULE + 2 * TEXT });
        log.map(start + 1, -1, &path, MODULE);
        for pid in 1..=PROCESSES {
            log.exec(start, pid, &path, load_bias(pid));
            log.map(start, pid, "/gone", MISSING);
        }
        for index in 0..SAMPLES_IN_ROUND {
            // The last process has only one sample, of a stack that others have made common.
            let plan = if index == SAMPLES_IN_ROUND - 1 {
                Plan { pid: PROCESSES, in_kernel: true, len: 1 }
            } else {
                Plan { pid: random.i32(1..PROCESSES), in_kernel: random.bool(), len: random.usize(1..24) }
            };
            let stack = random_stack(&mut random, round, &plan);
            log.sample(start + 20 + index / 10, plan.pid, &stack.addresses);
            with_missing_frame += u32::from(stack.labels.contains(&"[gone]"));
            *expected.entry(stack.labels.join(";")).or_default() += 1;
        }
    }
    scratch.write("log.pmc", log.bytes());
    let folded = expected.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect();
    let all = ROUNDS.len() as u32 * SAMPLES_IN_ROUND;
    Case { scratch, folded, missing_share: 100.0 * f64::from(with_missing_frame) / f64::from(all) }
}

#[test]
fn added_up_each_sample_has_the_names_of_its_own_time() {
    let Case { scratch, folded, missing_share } = case(1);
    for threads in [1, 3] {
        let ran = scratch.ok(&format!("pmcconv fold log.pmc -r root -j {threads}"));
        assert!(ran.out == folded, "with {threads} threads");
        has(&ran.err, &format!("/gone ({missing_share:.1}%)"));
    }
}

#[test]
fn in_a_capture_each_sample_has_them_too_and_a_viewer_finds_them() {
    let Case { scratch, folded, missing_share } = case(2);
    has(&scratch.ok("pmcconv log2sysprof log.pmc -r root -j 3").err, &format!("/gone ({missing_share:.1}%)"));
    scratch.ok("pmcconv log2sysprof log.pmc -r root -j 1 -o - | cmp - log.syscap");
    assert!(scratch.out("pmcconv fold log.syscap") == folded);

    let bytes = scratch.read("log.syscap");
    let capture = Capture::parse(&bytes).unwrap();
    let bundle = Bundle::parse(capture.extract(symbols::PATH, 1 << 20).unwrap().unwrap(), ByteOrder::Little);
    let mut samples = 0;
    for frame in capture.frames().map(Result::unwrap) {
        if let Body::Sample { addresses, .. } = frame.body {
            let stack: Vec<_> = addresses.iter().filter(|&address| !context::is_marker(address)).collect();
            assert!(stack.iter().all(|&address| bundle.find(frame.pid, address, false).is_some()));
            assert!(stack.windows(2).all(|pair| pair[0] != pair[1]), "Sysprof 48 would merge them");
            samples += 1;
        }
    }
    assert_eq!(samples, ROUNDS.len() as u32 * SAMPLES_IN_ROUND);
}
