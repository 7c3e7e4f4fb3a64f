//! Merging more inputs than there are descriptors for, and inputs that share their files.

use crate::support::elf::Elf;
use crate::support::log::{KERNEL, Log, inside};
use crate::support::{Scratch, has, total};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;

const FUNCTIONS: [&str; 5] = ["fork_exit", "amd64_syscall", "ip_input", "ip_output", "memcpy"];

/// Makes a log with a sample for each stack. A stack has the numbers of its functions, innermost first.
fn log_of(stacks: &[&[u64]]) -> Vec<u8> {
    let mut log = Log::new();
    log.map(1, -1, "/boot/kernel/kernel", KERNEL);
    for (time, stack) in (100..).zip(stacks) {
        let addresses: Vec<_> = stack.iter().map(|&function| inside(KERNEL, function)).collect();
        log.sample(time, 0, &addresses);
    }
    log.bytes()
}

fn with_runs(count: usize, bytes: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &FUNCTIONS).bytes());
    for run in 0..count {
        scratch.write(&format!("runs/{run:04}.pmc"), bytes);
    }
    scratch
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Returns the counts of folded stacks, from the least to the most.
fn counts(folded: &str) -> Vec<u64> {
    let mut counts: Vec<_> = folded.lines().map(total).collect();
    counts.sort_unstable();
    counts
}

#[test]
fn more_inputs_than_descriptors_are_merged_and_compared() {
    let log = log_of(&[&[2, 0], &[2, 0], &[3, 0]]);
    for bytes in [gzip(&log), log] {
        let scratch = with_runs(1100, &bytes);
        assert_eq!(counts(&scratch.out("ulimit -n 256; pmcconv fold --merge runs -r root")), [1100, 2200]);
    }
    let scratch = with_runs(0, &[]);
    for run in 1..=150 {
        scratch.write(&format!("old/{run}.pmc"), log_of(&vec![&[2, 0][..]; run]));
        scratch.write(&format!("new/{run}.pmc"), log_of(&vec![&[3, 0][..]; run]));
    }
    has(&scratch.out("ulimit -n 256; pmcconv diff old new -r root --no-graph"), "ip_output");
}

/// The logs unpack to a megabyte each, so together they are larger than the limit.
#[test]
fn compressed_inputs_are_not_all_held_in_memory() {
    let scratch = with_runs(0, &[]);
    let mut expected = [0; 2];
    for (kind, stack) in [[2; 120], [3; 120]].iter().enumerate() {
        let samples = 1000 + kind;
        let packed = gzip(&log_of(&vec![&stack[..]; samples]));
        for run in 0..50 {
            scratch.write(&format!("runs/{run}-{kind}.pmc.gz"), &packed);
            expected[kind] += samples as u64;
        }
    }
    assert_eq!(counts(&scratch.out("ulimit -d 80000; pmcconv fold --merge runs -r root -j2")), expected);
}

/// The last input is a pipe, so `change` runs after the first pass over the others and before the second.
fn merge_with_a_change(change: &str) -> String {
    format!(
        "mkfifo last; pmcconv fold --merge runs last -r root & exec 3> last; {change}; \
         cat other >&3; exec 3>&-; wait $!"
    )
}

#[test]
fn an_input_that_changes_between_the_passes_is_an_error() {
    for (change, message) in [
        ("cp other new; mv new runs/0099.pmc", "was replaced while it was being read"),
        ("rm runs/0099.pmc", "cannot be opened again"),
        ("cat other > runs/0099.pmc; touch -t 200101010000 runs/0099.pmc", "changed while it was being read"),
        ("cat other other > runs/0000.pmc", "changed while it was being read"),
    ] {
        let scratch = with_runs(100, &log_of(&[&[2, 0]]));
        scratch.write("other", log_of(&[&[3, 0]]));
        scratch.fails(&merge_with_a_change(change), 1, message);
    }
}

#[test]
fn an_input_that_grows_is_read_as_far_as_it_had_come() {
    let scratch = with_runs(100, &log_of(&[&[2, 0]]));
    scratch.write("other", log_of(&[&[3, 0]]));
    let grow = "cat other >> runs/0000.pmc; cat other >> runs/0099.pmc";
    assert_eq!(counts(&scratch.out(&merge_with_a_change(grow))), [1, 100]);
}

#[test]
fn logs_share_their_kernel() {
    let scratch = with_runs(20, &log_of(&[&[2, 0], &[3, 0]]));
    scratch.ok("pmcconv convert --merge runs -r root --to gprof -o out");
    assert_eq!(scratch.list("out").len(), 1);
}

#[test]
fn one_log_of_another_kernel_is_not_outvoted() {
    let scratch = with_runs(20, &log_of(&[&[4, 4, 0], &[4, 4, 1], &[4, 4, 4, 4, 4, 4, 1]]));
    let merge = "pmcconv fold --merge runs -r root";
    assert_eq!(scratch.ok(merge).err, "");
    scratch.write("runs/0010.pmc", log_of(&[&[4, 4, 2], &[4, 4, 3], &[4, 4, 4, 4, 4, 4, 3]]));
    has(&scratch.ok(merge).err, "do not begin at the kernel's entry points");
}
