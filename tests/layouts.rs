//! Layouts of which there is no real log, and the names of events.

use crate::support::elf::{EM_PPC, EM_PPC64, Elf, TEXT};
use crate::support::log::{CALL_CHAINS, COUNTER, LOAD_BIAS, Log, SOFT_EVENT, amd64, inside};
use crate::support::{Scratch, has, json_lines};
use pmclog::*;

/// This is the driver's `pmc_cputype` for the PowerPC 970.
const CPU_PPC_970: u32 = 0x380;

/// Folds a PowerPC log with one sample, taken in a library that a child has from its parent.
fn fold_on_powerpc(generation: Generation, order: ByteOrder, word_size: WordSize) -> String {
    let is_32_bit = word_size == WordSize::Four;
    let elf = |names| Elf {
        machine: if is_32_bit { EM_PPC } else { EM_PPC64 },
        is_32_bit,
        is_big_endian: order == ByteOrder::Big,
        ..Elf::new(0, names)
    };
    let scratch = Scratch::new();
    scratch.write("root/bin/one", elf(&["main"]).bytes());
    scratch.write("root/lib/libc.so.7", elf(&["read", "write"]).bytes());

    let library = if is_32_bit { 1 << 30 } else { 1 << 35 };
    let layout = Layout::new(generation, order, word_size);
    let mut log = Log::open(layout, |initialize| initialize.cpu_type = CPU_PPC_970);
    log.allocate_tick();
    log.map(1, -1, "kernel", 0xC000_0000);
    log.exec(10, 7, "/bin/one", LOAD_BIAS);
    log.map(20, 7, "/lib/libc.so.7", library + TEXT);
    log.add(30, Record::Fork { parent: 7, child: 8 });
    log.sample(40, 8, &[inside(library, 1), inside(LOAD_BIAS, 0)]);
    scratch.write("log.pmc", log.bytes());
    scratch.out("pmcconv fold log.pmc -r root --strict")
}

#[test]
fn every_generation_word_size_and_byte_order_gives_the_same_stacks() {
    for generation in [Generation::A, Generation::B9, Generation::B10] {
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for word_size in [WordSize::Eight, WordSize::Four] {
                let folded = fold_on_powerpc(generation, order, word_size);
                assert_eq!(folded, "one;main;write 1\n", "{generation:?}, {order:?}, {word_size:?}");
            }
        }
    }
}

#[test]
fn masked_nanoseconds_are_restored_even_in_the_first_second() {
    let scratch = Scratch::new();
    let mut log = Log::open(amd64(Generation::A), |_| {});
    log.allocate_tick();
    for step in 1..=30 {
        log.sample(100 * step, 7, &[1]);
    }
    scratch.write("log.pmc", log.bytes());
    let dump = scratch.out("pmcconv dump log.pmc --json");
    let samples = json_lines(&dump).into_iter().skip(2);
    let times = samples.map(|sample| sample["time"].as_f64().unwrap());
    assert!(times.eq((1..=30).map(|step| f64::from(step) / 10.0)), "{dump}");
    assert_eq!(
        scratch.out("pmcconv fold log.pmc --time 1s..2s --weight events --period 5"),
        "[unknown];[unknown] 50\n"
    );
}

#[test]
fn a_filtered_copy_keeps_the_times_of_masked_nanoseconds() {
    for order in [ByteOrder::Little, ByteOrder::Big] {
        let scratch = Scratch::new();
        let mut log = Log::open(Layout::new(Generation::A, order, WordSize::Eight), |_| {});
        log.allocate_tick();
        for step in 1..=30 {
            log.sample(100 * step, if step % 11 == 0 { 8 } else { 7 }, &[1]);
        }
        scratch.write("log.pmc", log.bytes());
        scratch.ok("pmcconv convert log.pmc --pid 8 -o copy.pmc");
        let records = json_lines(&scratch.out("pmcconv dump copy.pmc --json --strict"));
        let times: Vec<_> = records.iter().map(|record| record["time"].as_f64().unwrap()).collect();
        assert_eq!(times, [0.0, 0.0, 1.1, 2.2, 2.2], "{order:?}");
    }
}

#[test]
fn a_filtered_copy_keeps_its_times_if_all_its_records_come_before_the_first_wrap() {
    let scratch = Scratch::new();
    let mut log = Log::open(amd64(Generation::A), |_| {});
    // This starts the log again, at the start of a second.
    log.writer = Writer::new(Vec::new(), amd64(Generation::A));
    log.add(400, Record::Initialize(Initialize::new(Generation::A)));
    log.allocate(400, COUNTER, SOFT_EVENT, CALL_CHAINS, Some("TICK"));
    for step in 5..=30 {
        log.sample(100 * step, if step == 15 { 8 } else { 7 }, &[1]);
    }
    scratch.write("log.pmc", log.bytes());
    scratch.ok("pmcconv convert log.pmc --pid 8 -o copy.pmc");
    assert_eq!(json_lines(&scratch.out("pmcconv dump copy.pmc --json --strict"))[2]["time"], 1.1);
}

#[test]
fn the_word_size_can_be_given_where_nothing_shows_it() {
    let scratch = Scratch::new();
    let mut log = Log::open(Layout::new(Generation::A, ByteOrder::Little, WordSize::Four), |_| {});
    log.sample(1, 7, &[0x10, 0x20]);
    scratch.write("log.pmc", log.bytes());
    assert_eq!(scratch.out("pmcconv fold log.pmc --addresses --word-size 4"), "[unknown];0x20;0x10 1\n");
}

#[test]
fn a_prefix_and_joined_recordings_are_read() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    let mut prefix = Prefix::default();
    log.exec(1, 7, "/bin/one", LOAD_BIAS);
    log.sample(1000, 7, &[1]);
    prefix.os_release = b"16.0-CURRENT";
    let mut writer = Writer::new(Vec::new(), amd64(Generation::B10));
    writer.write(Stamp::Ticks(0), &Record::Prefix(prefix)).unwrap();
    scratch.write("log.pmc", [writer.into_inner(), log.bytes()].concat().repeat(2));
    let info = scratch.json("pmcconv info --json --strict log.pmc");
    assert_eq!(info["samples"], 2);
    assert_eq!(info["duration"], 2.0);
    assert_eq!(info["facts"]["os_release"], "16.0-CURRENT");
}

#[test]
fn unsupported_versions_are_refused_by_name() {
    let scratch = Scratch::new();
    let is_refused = |version: Version, name: &str| {
        let log = Log::open(amd64(Generation::B10), |initialize| initialize.version = version);
        scratch.write("log.pmc", log.bytes());
        let message = format!("log.pmc: at byte 0: hwpmc version {name} is not supported");
        scratch.fails("pmcconv fold log.pmc", 1, &message);
    };
    is_refused(Version(0x0902_0000), "9.2");
    is_refused(Version(0x0500_0000), "5.0");
    is_refused(Version(0x0B00_0000), "11.0");
}

#[test]
fn an_event_is_named_by_the_logs_own_cpu_and_never_stops_a_run() {
    let scratch = Scratch::new();
    let named = |generation, cpu_id: &'static str, event, flags: &str| {
        let mut log = Log::open(amd64(generation), |initialize| initialize.cpu_id = cpu_id.as_bytes());
        log.allocate(0, COUNTER, event, CALL_CHAINS | Allocate::TABLE_INDEX, None);
        log.sample(1, 7, &[1]);
        scratch.write("log.pmc", log.bytes());
        let event = scratch.json(&format!("pmcconv info --json log.pmc {flags}"))["events"][0].clone();
        ["name", "name_is", "id"].map(|key| event[key].as_str().unwrap().to_owned()).join(", ")
    };
    assert_eq!(
        named(Generation::B10, "GenuineIntel-6-4D-8", 0x6A, ""),
        "cpu_clk_unhalted.core_p, looked up, 0x6a"
    );
    assert_eq!(
        named(Generation::B10, "GenuineIntel-6-4D-8", 0x6A, "--event-name 0x6a=mine"),
        "mine, given, 0x6a"
    );
    assert_eq!(named(Generation::B10, "GenuineIntel-6-4D-8", 4000, ""), "pmu-event-4000, unknown, 0xfa0");
    assert_eq!(named(Generation::B9, "GenuineIntel-6-4D", 0x6A, ""), "pmu-event-106, unknown, 0x6a");
    assert_eq!(named(Generation::B10, "AuthenticAMD-25-11-1", 147, ""), "ls_not_halted_cyc, in doubt, 0x93");
    assert_eq!(named(Generation::B9, "GenuineIntel-6-4D-8", 0x1000, ""), "cycles, looked up, 0x1000");
}

#[test]
fn an_assumed_clock_is_owned_up_to() {
    let scratch = Scratch::new();
    let log = "corpora/15.1-arm64/sys-threads/log.pmc";
    let ran = scratch.ok(&format!("pmcconv flame {log} -o -"));
    has(&ran.out, "(assuming a 1 GHz clock)");
    has(&ran.err, "--clock-hz");
    let duration =
        |flags| scratch.json(&format!("pmcconv info --json {log} {flags}"))["duration"].as_f64().unwrap();
    assert!((duration("--clock-hz 62.5e6") / duration("") - 16.0).abs() < 1e-3);
}
