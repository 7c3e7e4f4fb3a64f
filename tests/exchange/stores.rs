//! pprof for profile stores.

use crate::outputs::pprof::describe;
use crate::support::elf::Elf;
use crate::support::log::{CALL_CHAINS, Log, SOFT_EVENT, amd64, inside};
use crate::support::{Scratch, THREADS, TWO_EVENTS, has, total};
use pmclog::{CounterId, Generation, Record};
use std::collections::HashSet;
use std::io::Read;

const MAX_ROWS: usize = 16_000;
const MAX_BYTES: usize = 4 << 20;
const BASE: u64 = 0x40_0000;

/// Returns folded stacks that are all different, with two samples each.
fn distinct_stacks(count: usize) -> String {
    (0..count).map(|index| format!("main;f{};g{} 2\n", index % 200, index / 200)).collect()
}

/// Returns what follows `start` in each line that begins with it, up to the next separator.
fn fields<'a>(description: &'a str, start: &str) -> Vec<&'a str> {
    let rests = description.lines().filter_map(|line| line.strip_prefix(start));
    rests.map(|rest| rest.split([' ', ')']).next().unwrap()).collect()
}

/// Checks a file against the stores' rules, and returns the sum of its first sample type.
fn accepted_samples(file: &[u8]) -> u64 {
    let mut uncompressed = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut uncompressed).unwrap();
    assert!(uncompressed.len() <= MAX_BYTES);

    let description = describe(file);
    assert_sequential_ids(&description);
    for name in fields(&description, "sample_type(type=") {
        assert!(!name.contains(['.', '-', ':']), "{name}");
    }
    let rows: Vec<_> = description.lines().filter(|line| line.starts_with("sample(")).collect();
    assert!(rows.len() <= MAX_ROWS);
    let first_value = |row: &&str| {
        let (_, values) = row.split_once(" value=").unwrap();
        values.split([',', ' ', ')']).next().unwrap().parse::<u64>().unwrap()
    };
    rows.iter().map(first_value).sum()
}

fn assert_sequential_ids(description: &str) {
    for table in ["mapping", "location", "function"] {
        for (index, id) in fields(description, &format!("{table}(id=")).into_iter().enumerate() {
            assert_eq!(id, (index + 1).to_string(), "{table}");
        }
    }
}

fn samples_in_folder(scratch: &Scratch, folder: &str) -> u64 {
    scratch.list(folder).iter().map(|name| accepted_samples(&scratch.read(&format!("{folder}/{name}")))).sum()
}

#[test]
fn ids_have_no_gaps_and_type_names_stay_without_the_flag() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv convert {THREADS} -o out.pb.gz"));
    let description = describe(&scratch.read("out.pb.gz"));
    assert!(fields(&description, "mapping(id=").len() > 1);
    assert_sequential_ids(&description);
    has(&description, r#"sample_type(type="CLOCK.PROF""#);
}

#[test]
fn a_profile_that_fits_is_one_file_with_all_its_detail() {
    let scratch = Scratch::new();
    let ran = scratch.ok(&format!("pmcconv convert {THREADS} --to pprof --for-store --out-dir out"));
    has(&ran.err, "CLOCK.PROF is CLOCK_PROF");
    assert!(!ran.err.contains("dropped"), "{}", ran.err);
    assert_eq!(scratch.list("out"), ["log.pb.gz"]);
    assert_eq!(samples_in_folder(&scratch, "out"), total(&scratch.out(&format!("pmcconv fold {THREADS}"))));
    has(&describe(&scratch.read("out/log.pb.gz")), r#"key="tid""#);

    scratch.ok(&format!("pmcconv convert {TWO_EVENTS} --to pprof --for-store -o - > two.pb.gz"));
    assert!(accepted_samples(&scratch.read("two.pb.gz")) > 0);
}

#[test]
fn too_many_rows_are_split_and_a_later_run_replaces_every_part() {
    let scratch = Scratch::new();
    scratch.write("out/other.part-1-of-9.pb.gz", "another output's");
    let convert = |stacks| {
        scratch.write("a.folded", distinct_stacks(stacks));
        scratch.ok("pmcconv convert a.folded --for-store -o out/a.pb.gz").err
    };
    convert(1);
    has(&convert(2 * MAX_ROWS + 1), "split the profile into 3 files");
    std::fs::remove_file(scratch.path("out/other.part-1-of-9.pb.gz")).unwrap();
    assert_eq!(scratch.list("out"), ["a.part-1-of-3.pb.gz", "a.part-2-of-3.pb.gz", "a.part-3-of-3.pb.gz"]);
    assert_eq!(samples_in_folder(&scratch, "out"), 64_002);

    has(&convert(MAX_ROWS + 1), "removed out/a.part-3-of-3.pb.gz");
    assert_eq!(scratch.list("out"), ["a.part-1-of-2.pb.gz", "a.part-2-of-2.pb.gz"]);
    convert(MAX_ROWS);
    assert_eq!(scratch.list("out"), ["a.pb.gz"]);
    assert_eq!(samples_in_folder(&scratch, "out"), 32_000);
}

#[test]
fn too_many_bytes_are_split() {
    let scratch = Scratch::new();
    let long_name = "x".repeat(1000);
    scratch
        .write("a.folded", (0..5000).map(|index| format!("main;{long_name}{index} 1\n")).collect::<String>());
    scratch.ok("pmcconv convert a.folded --to pprof --for-store --out-dir out");
    assert_eq!(scratch.list("out").len(), 2);
    assert_eq!(samples_in_folder(&scratch, "out"), 5000);
}

#[test]
fn parts_go_to_no_stream_and_replace_no_input() {
    let scratch = Scratch::new();
    scratch.write("a.folded", distinct_stacks(MAX_ROWS + 1));
    let refusal = "needs 2 files, so it cannot go to standard output";
    scratch.fails("pmcconv convert a.folded --to pprof --for-store -o - > printed", 2, refusal);
    assert_eq!(scratch.read("printed"), b"");

    for (folder, input) in [("replaced", "a.part-2-of-2.pb.gz"), ("removed", "a.part-1-of-5.pb.gz")] {
        scratch.write(&format!("{folder}/{input}"), scratch.read("a.folded"));
        let script = format!("pmcconv convert {folder}/{input} --for-store -o {folder}/a.pb.gz");
        scratch.fails(&script, 2, "is an input");
        assert_eq!(scratch.list(folder), [input]);
    }
}

#[test]
fn a_part_that_cannot_be_written_leaves_the_earlier_output() {
    let scratch = Scratch::new();
    scratch.write("a.folded", distinct_stacks(MAX_ROWS + 1));
    scratch.write("out/a.pb.gz", "earlier");
    std::fs::create_dir(scratch.path("out/a.part-2-of-2.pb.gz")).unwrap();
    scratch.fails("pmcconv convert a.folded --for-store -o out/a.pb.gz", 1, "a.part-2-of-2.pb.gz");
    assert_eq!(scratch.list("out"), ["a.pb.gz"]);
    assert_eq!(scratch.text("out/a.pb.gz"), "earlier");
}

#[test]
fn only_a_complete_set_of_parts_is_skipped() {
    let scratch = Scratch::new();
    scratch.write("a.folded", distinct_stacks(MAX_ROWS + 1));
    let script = "pmcconv convert a.folded --to pprof --for-store --skip-existing --summary -";
    let parts = serde_json::json!(["a.part-1-of-2.pb.gz", "a.part-2-of-2.pb.gz"]);
    assert_eq!(scratch.json(script)["outputs"], parts);
    assert_eq!(scratch.json(script)["status"], "skipped");
    std::fs::remove_file(scratch.path("a.part-2-of-2.pb.gz")).unwrap();
    assert_eq!(scratch.json(script)["status"], "ok");
}

#[test]
fn events_whose_names_become_alike_stay_apart() {
    let scratch = Scratch::new();
    let mut log = Log::open(amd64(Generation::B10), |_| {});
    for (index, name) in (0..).zip(["a.b", "a-b", "a_b", "a:b.events"]) {
        let counter = CounterId(index);
        log.allocate(0, counter, SOFT_EVENT + index, CALL_CHAINS, Some(name));
        let mut chain = log.chain(7, &[BASE]);
        chain.counter = counter;
        log.add(1, Record::CallChain(chain));
    }
    scratch.write("log.pmc", log.bytes());
    let ran = scratch.ok("pmcconv convert log.pmc --for-store -o out.pb.gz");
    has(&ran.err, "a.b is a_b_2, a-b is a_b_3, a:b.events is a_b_events_2");
    let description = describe(&scratch.read("out.pb.gz"));
    let names = fields(&description, "sample_type(type=");
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len(), "{names:?}");
}

#[test]
fn labels_and_then_addresses_are_dropped_only_as_far_as_needed() {
    const SAMPLES: u32 = 20_000;
    let scratch = Scratch::new();
    scratch.write("root/p", Elf::new(BASE, &["main"]).bytes());
    let convert = |log: Log| {
        scratch.write("log.pmc", log.bytes());
        let notes = scratch.ok("pmcconv convert log.pmc -r root --for-store -o out.pb.gz").err;
        let file = scratch.read("out.pb.gz");
        assert_eq!(accepted_samples(&file), u64::from(SAMPLES));
        has(&describe(&file), r#"label(key="comm" str="p"))"#);
        notes
    };

    let mut many_threads = Log::new();
    many_threads.exec(1, 7, "/p", 0);
    for tid in 0..SAMPLES {
        let stack = [inside(BASE, 0)];
        let mut chain = many_threads.chain(7, &stack);
        chain.tid = Some(tid);
        many_threads.add(2, Record::CallChain(chain));
    }
    has(&convert(many_threads), "dropped the labels of pids, threads and CPUs. No");

    let mut many_addresses = Log::new();
    many_addresses.exec(1, 7, "/p", 0);
    for index in 0..u64::from(SAMPLES) {
        // Each frame takes one of four addresses in the function, by two bits of the index.
        let stack: Vec<_> = (0..8).map(|depth| inside(BASE, 0) + (index >> (2 * depth) & 3)).collect();
        many_addresses.sample(2, 7, &stack);
    }
    has(&convert(many_addresses), "CPUs; any addresses. No");
}
