//! The encoder must give what the plain way gives, whichever shortcuts it takes.

use super::*;
use crate::formats::sysprof::addresses::{JIT_BASE, KERNEL_BASE, THREAD_BASE, TWIN_DISTANCE, USER_BASE};
use fastrand::Rng;
use pmcconv_model::ProcessId;
use std::collections::BTreeSet;

const FRAMES: u32 = 600;
/// This is more than get a bit of their own.
const PROCESSES: u32 = 40;

fn is_kernel(frame: FrameId) -> bool {
    frame.0 % 3 == 2
}

/// An entry that the capture needs. The pid is `None` for the jitmap.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct NeededName {
    pid: Option<i32>,
    address: u64,
    frame: FrameId,
}

/// The plain way, which looks at every frame and puts every address in a set.
#[derive(Default)]
struct PlainEncoder {
    uses_jitmap: bool,
    needed: BTreeSet<NeededName>,
    cut_samples: u64,
}

impl PlainEncoder {
    fn encode(&mut self, stack: &[FrameId], thread: MappedThread) -> Vec<u64> {
        let mut entries = Vec::new();
        let mut last_marker = None;
        for &frame in stack.iter().rev() {
            let marker = if is_kernel(frame) { context::KERNEL } else { context::USER };
            let needs_marker = last_marker != Some(marker);
            if entries.len() + usize::from(needs_marker) + 1 > MOST_STACK_ENTRIES {
                self.cut_samples += 1;
                break;
            }
            if needs_marker {
                entries.push(marker);
                last_marker = Some(marker);
            }
            let pid = if self.uses_jitmap && !is_kernel(frame) { None } else { Some(thread.pid) };
            let user_base = if self.uses_jitmap { JIT_BASE } else { USER_BASE };
            let base = if is_kernel(frame) { KERNEL_BASE } else { user_base };
            let mut address = base + u64::from(frame.0) * STEP;
            if entries.last() == Some(&address) {
                address += TWIN_DISTANCE;
            }
            entries.push(address);
            self.needed.insert(NeededName { pid, address, frame });
        }
        if let Some(address) = thread.name_address {
            if last_marker == Some(context::KERNEL) {
                entries.push(context::USER);
            }
            entries.push(address);
        }
        entries
    }
}

fn new_encoder(uses_jitmap: bool) -> StackEncoder {
    let pid_map = PidMap { pids: vec![None; PROCESSES as usize], uses_jitmap, ..PidMap::default() };
    let mut encoder = StackEncoder::default();
    // The frames arrive over two batches.
    for frame_count in [FRAMES / 2, FRAMES] {
        encoder.begin_batch(frame_count as usize, is_kernel, &pid_map);
    }
    encoder
}

fn encode(
    encoder: &mut StackEncoder,
    stack: &[FrameId],
    number: Option<usize>,
    thread: MappedThread,
) -> Vec<u64> {
    // The buffer already holds the sample's head.
    let mut words = vec![Word::default()];
    encoder.encode(stack, number, thread, &mut words);
    words[1..].iter().map(|&word| u64::from_le_bytes(word)).collect()
}

fn thread_of(process: u32, name_address: Option<u64>) -> MappedThread {
    MappedThread { process: ProcessId(process), pid: 7 + process as i32, tid: 1, name_address }
}

/// Most stacks are short and have few runs, so that many are simple. Some are near the limit.
fn random_stack(rng: &mut Rng) -> Vec<FrameId> {
    let is_deep = rng.u8(..10) == 0;
    let depth = if is_deep { rng.usize(MOST_ENTRIES - 12..MOST_ENTRIES + 2) } else { rng.usize(1..8) };
    let mut stack = vec![FrameId(rng.u32(..FRAMES))];
    while stack.len() < depth {
        let caller = stack[stack.len() - 1];
        let frame = FrameId(rng.u32(..FRAMES));
        if rng.usize(..2 * depth) == 0 {
            stack.push(caller);
        } else if is_kernel(frame) == is_kernel(caller) || rng.usize(..depth) == 0 {
            stack.push(frame);
        }
    }
    stack
}

#[test]
fn the_example_in_the_module_comment_holds() {
    let stack = [0, 1, 1, 2].map(FrameId);
    let expected = [
        context::KERNEL,
        KERNEL_BASE + 2 * STEP,
        context::USER,
        USER_BASE + STEP,
        USER_BASE + STEP + TWIN_DISTANCE,
        USER_BASE,
    ];
    assert_eq!(encode(&mut new_encoder(false), &stack, None, thread_of(0, None)), expected);
}

#[test]
fn the_shortcuts_change_neither_the_addresses_nor_the_names_needed() {
    let mut cut_samples = 0;
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let uses_jitmap = seed % 2 == 1;
        let mut encoder = new_encoder(uses_jitmap);
        let mut plain = PlainEncoder { uses_jitmap, ..PlainEncoder::default() };
        let stacks: Vec<_> = (0..40).map(|_| random_stack(&mut rng)).collect();
        for _ in 0..800 {
            let index = rng.usize(..stacks.len());
            let number = if rng.u8(..4) == 0 { None } else { Some(index) };
            let name_address = if rng.bool() { Some(THREAD_BASE) } else { None };
            let thread = thread_of(rng.u32(..PROCESSES), name_address);
            let entries = encode(&mut encoder, &stacks[index], number, thread);
            assert_eq!(entries, plain.encode(&stacks[index], thread), "seed {seed}");
            assert!(entries.len() <= MOST_ENTRIES);
        }
        assert!(encoder.simple_stack_bits.iter().any(|&bits| bits != NO_BIT), "no stack was simple");
        assert_eq!(encoder.cut_samples, plain.cut_samples, "seed {seed}");
        cut_samples += encoder.cut_samples;

        let used = UsedAddress::merge(vec![encoder.used.into_list()]);
        let needed = used.iter().map(|used| NeededName {
            pid: used.namespace().pid(),
            address: used.address(is_kernel(used.frame())),
            frame: used.frame(),
        });
        assert_eq!(needed.collect::<BTreeSet<_>>(), plain.needed, "seed {seed}");
    }
    assert!(cut_samples > 0, "no stack was cut");
}
