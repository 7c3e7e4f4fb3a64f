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
/// In all rounds, more than have a bit of their own in a capture's encoder.
const PROCESSES: i32 = 12;
const ROUNDS: [(&str, [&str; 3]); 3] =
    [("one", ["a0", "a1", "a2"]), ("two", ["b0", "b1", "b2"]), ("one", ["a0", "a1", "a2"])];
const KERNEL_NAMES: [&str; 3] = ["k0", "k1", "k2"];
/// Together the rounds fill several of a stream's waves.
const SAMPLES_IN_ROUND: u32 = 30_000;

struct Case {
    scratch: Scratch,
    folded: String,
    /// The samples with a frame in the missing file, in percent.
    missing_share: f64,
}

/// In each round the same addresses mean another module, and each pid another program.
fn case(seed: u64) -> Case {
    let (scratch, mut log, mut random) = (Scratch::new(), Log::new(), fastrand::Rng::with_seed(seed));
    let (mut expected, mut lacking) = (BTreeMap::<String, u32>::new(), 0);
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &KERNEL_NAMES).bytes());
    log.map(0, -1, "/boot/kernel/kernel", KERNEL);
    let bias = |pid: i32| (pid as u64) << 32;
    for (start, (file, names)) in (100..).step_by(5000).zip(ROUNDS) {
        scratch.write(&format!("root/{file}"), Elf::new(0, &names).bytes());
        log.add(start, Record::MapOut { pid: -1, start: MODULE, end: MODULE + 2 * TEXT });
        log.map(start + 1, -1, &format!("/{file}"), MODULE);
        for pid in 1..=PROCESSES {
            log.exec(start, pid, &format!("/{file}"), bias(pid)).map(start, pid, "/gone", MISSING);
        }
        for index in 0..SAMPLES_IN_ROUND {
            // The last process has only one sample, of a stack that others have made common.
            let (pid, in_kernel, len) = match SAMPLES_IN_ROUND - index {
                1 => (PROCESSES, true, 1),
                _ => (random.i32(1..PROCESSES), random.bool(), random.usize(1..24)),
            };
            let (mut stack, mut labels) = (Vec::new(), vec![file]);
            for depth in (0..len).rev() {
                let function = if depth == 0 || random.u8(..40) == 0 { random.usize(..3) } else { depth % 3 };
                let (base, name) = match (in_kernel, depth % 5) {
                    (true, 1 | 2) => (MODULE, names[function]),
                    (true, _) => (KERNEL, KERNEL_NAMES[function]),
                    (false, _) if depth == 20 => (MISSING, "[gone]"),
                    (false, _) => (bias(pid), names[function]),
                };
                // The innermost address is anywhere in its function, and a call can be a function's end.
                let into = if depth == 0 { random.u64(..STEP) } else { STEP };
                stack.insert(0, base + TEXT + function as u64 * STEP + into);
                labels.push(name);
            }
            stack.extend((random.u8(..4) == 0).then_some(if in_kernel { u64::MAX << 40 } else { 0x99 }));
            log.sample(start + 20 + index / 10, pid, &stack);
            lacking += u32::from(labels.contains(&"[gone]"));
            *expected.entry(labels.join(";")).or_default() += 1;
        }
    }
    scratch.write("log.pmc", log.bytes());
    let folded = expected.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect();
    let all = ROUNDS.len() as u32 * SAMPLES_IN_ROUND;
    Case { scratch, folded, missing_share: 100.0 * f64::from(lacking) / f64::from(all) }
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
