//! A log that is small enough to check by eye, and that has one of everything.
//!
//! It has two events, two CPUs, two processes and a named thread. Its stacks have user and kernel frames,
//! an inlined function, recursion, a C++ name, a file that is missing and an address that is in no file.

use crate::support::elf::{Elf, TEXT};
use crate::support::ibs::{LOCAL_DRAM, Load, REMOTE_DRAM, Registers};
use crate::support::log::{CALL_CHAINS, COUNTER, KERNEL, Log, SOFT_EVENT, amd64, inside};
use crate::support::{Scratch, workspace};
use pmclog::{Allocate, CallChain, CounterId, Generation, Record};

const CYCLES: CounterId = COUNTER;
const MISSES: CounterId = CounterId(0x0F01);
/// This counter follows a process and takes no samples, as `pmcstat -p` sets one up.
const SWITCHES: CounterId = CounterId(0x3_0F02);

const APP_PID: i32 = 7;
const DAEMON_PID: i32 = 8;
const WORKER_TID: u32 = 100_070;

/// The program is a real one, for the sake of its DWARF. These addresses lie inside its functions.
const APP_FILE: &str = "corpora/14-amd64/root/usr/local/bin/wl-nopie";
const MAIN: u64 = 0x100_2E00;
const PHASE_A: u64 = 0x100_2649;
const LEAF_A: u64 = 0x100_25C0;
const INLINED: u64 = 0x100_2690;
const RECURSE: u64 = 0x100_2671;
const WIDGET_SPIN: u64 = 0x100_26C0;
const THREAD_ONE: u64 = 0x100_2882;
const LEAF_T1: u64 = 0x100_27F0;

const DAEMON: u64 = 0x10_0000_0000;
const MISSING_LIBRARY: u64 = 0x20_0000_0000;
const UNMAPPED: u64 = 0x999;

/// The folder has `root`, and three logs: `log.pmc`, `later.pmc` with other shares, and `ibs.pmc`.
pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("root/bin/app", std::fs::read(workspace().join(APP_FILE)).unwrap());
    scratch.write("root/bin/daemon", Elf::new(0, &["serve", "parse"]).bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &["amd64_syscall", "copyin"]).bytes());
    scratch.write("log.pmc", first_run().bytes());
    scratch.write("later.pmc", later_run().bytes());
    scratch.write("ibs.pmc", memory_accesses().bytes());
    scratch
}

/// Starts a log with its counters and processes.
fn without_samples() -> Log {
    let mut log = Log::open(amd64(Generation::B10), |initialize| initialize.seconds = 1_700_000_000);
    let cycles = Allocate {
        counter: CYCLES,
        event: SOFT_EVENT,
        flags: CALL_CHAINS | Allocate::USER_STACKS,
        rate: 1000,
        name: Some(b"CYCLES"),
    };
    let misses =
        Allocate { counter: MISSES, event: SOFT_EVENT + 1, rate: 50, name: Some(b"MISSES"), ..cycles };
    log.add(0, Record::Allocate(cycles));
    log.add(0, Record::Allocate(misses));
    log.map(1, -1, "kernel", KERNEL);
    log.exec(10, APP_PID, "/bin/app", 0);
    log.add(20, Record::ThreadCreate { tid: WORKER_TID, pid: APP_PID, flags: 0, name: b"worker" });
    log.add(30, Record::Fork { parent: APP_PID, child: DAEMON_PID });
    log.exec(40, DAEMON_PID, "/bin/daemon", DAEMON);
    log.map(50, DAEMON_PID, "/lib/libmissing.so", MISSING_LIBRARY + TEXT);
    log
}

fn first_run() -> Log {
    let mut log = without_samples();
    let leaf_a = [LEAF_A, PHASE_A, MAIN];
    let parse = [inside(DAEMON, 1), inside(DAEMON, 0)];
    let leaf_t1 = [LEAF_T1, THREAD_ONE];
    let system_call = [inside(KERNEL, 1), inside(KERNEL, 0), inside(DAEMON, 0)];

    log.sample(100, APP_PID, &leaf_a);
    log.sample(200, APP_PID, &[INLINED, MAIN]);
    log.sample(300, APP_PID, &leaf_a);
    log.sample(400, APP_PID, &[WIDGET_SPIN, RECURSE, RECURSE, MAIN]);
    log.sample(500, APP_PID, &leaf_a);
    add_miss(&mut log, 510, APP_PID, &leaf_a);
    add_miss(&mut log, 520, DAEMON_PID, &parse);
    add_miss(&mut log, 530, DAEMON_PID, &parse);
    log.add(550, Record::UserData(42));
    add_counts(&mut log);
    log.add(900, Record::Exit { pid: DAEMON_PID });
    log.add(1000, Record::CloseLog);

    // The second CPU's buffer follows the end of the log, as it does in real ones.
    let mut worker = log.chain(APP_PID, &leaf_t1);
    worker.tid = Some(WORKER_TID);
    add_on_second_cpu(&mut log, 150, worker);
    let daemon_stacks: [&[u64]; 4] = [
        &parse,
        &system_call,
        &[inside(MISSING_LIBRARY, 0), inside(DAEMON, 0)],
        &[UNMAPPED, inside(DAEMON, 0)],
    ];
    for (time, stack) in [250, 450, 650, 850].into_iter().zip(daemon_stacks) {
        let chain = log.chain(DAEMON_PID, stack);
        add_on_second_cpu(&mut log, time, chain);
    }
    log
}

fn add_miss(log: &mut Log, time: u32, pid: i32, stack: &[u64]) {
    let mut chain = log.chain(pid, stack);
    chain.counter = MISSES;
    log.add(time, Record::CallChain(chain));
}

fn add_on_second_cpu(log: &mut Log, time: u32, mut chain: CallChain<'_>) {
    chain.cpu = 1;
    log.add(time, Record::CallChain(chain));
}

fn add_counts(log: &mut Log) {
    let switches =
        Allocate { counter: SWITCHES, event: SOFT_EVENT + 2, flags: 0, rate: 0, name: Some(b"SWITCHES") };
    log.add(600, Record::Allocate(switches));
    log.add(890, Record::ProcessTotal { counter: SWITCHES, pid: DAEMON_PID, value: 1234 });
}

fn later_run() -> Log {
    let mut log = without_samples();
    log.sample(100, APP_PID, &[LEAF_A, PHASE_A, MAIN]);
    log.sample(200, APP_PID, &[INLINED, MAIN]);
    for time in [300, 400, 500] {
        log.sample(time, DAEMON_PID, &[inside(DAEMON, 1), inside(DAEMON, 0)]);
    }
    log.add(1000, Record::CloseLog);
    log
}

/// Makes a log of AMD's IBS samples: one load from remote memory and two from local memory.
fn memory_accesses() -> Log {
    let mut log = without_samples();
    let loads = [
        Load { instruction: LEAF_A, source: REMOTE_DRAM, latency: 300, address: 0x5000 },
        Load { instruction: LEAF_A, source: LOCAL_DRAM, latency: 100, address: 0x9008 },
        Load { instruction: LEAF_A, source: LOCAL_DRAM, latency: 120, address: 0x9010 },
    ];
    for (time, load) in [100, 200, 300].into_iter().zip(loads) {
        log.ibs_sample(time, APP_PID, &[LEAF_A, PHASE_A, MAIN], Registers::missed_load(load));
    }
    log.add(1000, Record::CloseLog);
    log
}
