//! IBS, perf.data, numatop dumps and raw addresses, on files that are built from their layouts.

use crate::support::elf::{Elf, mach_o};
use crate::support::log::{Log, inside};
use crate::support::{Scratch, THREADS, has};
use pmclog::Part;

const BASE: u64 = 0x40_0000;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("root/p", Elf::new(BASE, &["main", "load", "skid"]).bytes());
    scratch
}

#[test]
fn an_ibs_sample_has_the_tagged_instruction_for_its_leaf() {
    let (scratch, mut log) = (scratch(), Log::new());
    log.exec(1, 7, "/p", 0);
    let missed_load = |latency: u64| 1 | 1 << 7 | 1 << 17 | 1 << 20 | latency << 32;
    let (tagged, chain) = (inside(BASE, 1), [inside(BASE, 2), inside(BASE, 0)]);
    for (kind, words) in [
        (Part::IBS_OP, [0, tagged, 0, 3 | 1 << 4, missed_load(300), 0x5000, 0, 0]),
        (Part::IBS_OP, [0, tagged, 0, 3, missed_load(100), 0x9008, 0, 0]),
        (Part::IBS_OP, [0, tagged, 1 << 38, 0, 0, 0, 0, 0]),
        (Part::IBS_FETCH, [0, 0, tagged, 0, 0, 0, 0, 0]),
    ] {
        let part = Part { kind, words: words[..].into() };
        log.writer.write_multipart(log.stamp(100), &log.chain(7, &chain), &[part]).unwrap();
    }
    scratch.write("log.pmc", log.bytes());
    let run = |command| scratch.out(&format!("pmcconv {command} log.pmc -r root"));
    assert_eq!(run("fold"), "p;main;load 3\np;main;skid 1\n");
    assert_eq!(run("fold --weight latency --data-range 0x9000..0xa000"), "p;main;load 100\n");
    has(&run("flame --weight latency -o -"), "load (400 cycles");
    let report = run("report --memory --csv --nodes 0-1:2-3");
    for row in [
        "page 0x9000,area,1,50.0000,100,",
        "remote DRAM,source,1,50.0000,300,",
        "node 0,node,2,100.0000,200,100,300,300",
    ] {
        has(&report, row);
    }
}

/// A pipe of two events that are read as a group, as numatop sets them up, with weights and data sources.
fn perf_pipe() -> Vec<u8> {
    let words = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let record = |kind: u64, misc: u64, body: Vec<u8>| {
        [words(&[kind | misc << 32 | (body.len() as u64 + 8) << 48]), body].concat()
    };
    let (fields, pids) = (0b1100_0000_1111_1111, 7 << 32 | 7);
    let attribute = |config, id| record(64, 0, words(&[64 << 32, config, 1000, fields, 0b1100, 0, 0, 0, id]));
    let sample = |time, totals: [u64; 2], source: u64| {
        let head = [inside(BASE, 1), pids, time, 0x9008, 11, 1, 2, totals[0], 11, totals[1], 12];
        record(
            9,
            2,
            [words(&head), words(&[3, -512i64 as u64, inside(BASE, 1), inside(BASE, 0), 250, source])]
                .concat(),
        )
    };
    let map = |misc, start, offset, path: &[u8; 8]| {
        record(1, misc, [words(&[pids, start, 0x1000, offset]), path.to_vec()].concat())
    };
    let records = [
        [b"PERFILE2".to_vec(), words(&[16]), attribute(0, 11), attribute(1, 12)].concat(),
        record(3, 0, [words(&[pids]), b"p\0\0\0\0\0\0\0".to_vec()].concat()),
        map(2, BASE + 0x1000, 0x1000, b"/p\0\0\0\0\0\0"),
        map(2 | 1 << 13, 0x9000, 0, b"[heap]\0\0"),
        sample(100, [1000, 400], (0x100 | 2) << 5),
        sample(200, [2000, 400], 0xD << 33),
        record(13, 0, words(&[5])),
    ];
    records.concat()
}

#[test]
fn perf_group_reads_weights_and_data_sources_are_read() {
    let scratch = scratch();
    scratch.write("perf.data", perf_pipe());
    let ran = scratch.ok("pmcconv fold - -r root < perf.data");
    assert_eq!(ran.out, "p;main;load 2\n");
    has(&ran.err, "losing 0 records and 5 samples");
    has(
        &scratch.out("pmcconv report perf.data -r root --ratio cycles/instructions --csv"),
        "load,p,2,1,5,true",
    );
    let report = scratch.out("pmcconv report perf.data --memory --by area,source --csv");
    ["[heap],area,2,", "local DRAM,source,1,", "remote DRAM,source,1,"]
        .iter()
        .for_each(|row| has(&report, row));
    assert_eq!(
        scratch.out("pmcconv convert perf.data -r root -o x.syscap; pmcconv fold x.syscap"),
        "p;main;load 2\n"
    );
    has(&scratch.ok(&format!("pmcconv diff {THREADS} perf.data --new-root root --no-graph")).out, "load");
}

#[test]
fn nodes_group_the_cpus() {
    let scratch = scratch();
    let [by_cpu, by_node] = ["cpu", "node --nodes 1:0"]
        .map(|by| scratch.json(&format!("pmcconv report {THREADS} --json --by {by}")));
    assert_eq!(by_cpu["rows"][0]["self"], by_node["rows"][0]["self"]);
    assert_eq!(by_cpu["rows"][0]["cpu"].as_u64().unwrap() + by_node["rows"][0]["node"].as_u64().unwrap(), 1);
    scratch.fails(&format!("pmcconv report {THREADS} --by node"), 1, "--nodes");
}

#[test]
fn numatops_tables_become_counters() {
    let (scratch, dump) = (scratch(), "corpora/other/numatop.txt");
    let report = scratch.out(&format!("pmcconv report {dump} --csv --strict"));
    for row in [
        "5,process 2311 (mgen),CPI,41.27\n",
        "5,process 912 (Web Co 2),LMA(K),987654321.5\n",
        "10,process 2311 (mgen),RPI(K),80.5\n",
        "12.5,node 0,MEM.FREE,536870912\n",
        "17.5,process 2311 (mgen) thread 2312,RMA(K),33590\n",
        "22.5,process 2311 (mgen),LLC.OCCUPANCY(MB),19.5\n",
        "27.5,process 2311 (mgen),MBAND.LOCAL,2097152\n",
    ] {
        has(&report, row);
    }
    assert_eq!(scratch.out(&format!("pmcconv log2sysprof {dump} -o - | pmcconv report - --csv")), report);
    scratch.fails(&format!("pmcconv flame {dump} -o x.svg"), 1, "gives them no counts");
}

#[test]
fn raw_addresses_are_hits_filtered_as_xnu_filters_them() {
    let scratch = scratch();
    // The repeat is of the last address kept, across one that is out of range.
    let words: [u32; 11] = [8192, 0, 1, 0, 0, 0x9100, 0x9100, 0x9300, 0x9100, 0x9204, 0x9100];
    scratch.write("trace", words.map(u32::to_be_bytes).as_flattened());
    scratch.write("mach", mach_o());
    let fold = |flags| {
        scratch.out(&format!("pmcconv fold trace --from raw-pc --pcinfo --image mach@0x9000 {flags}"))
    };
    assert_eq!(fold(""), "[mach] 1\nfirst 4\nsecond 1\n");
    assert_eq!(fold("--range 0x9100..0x9300 --drop-repeats"), "first 2\nsecond 1\n");
    scratch.write("wide", [inside(BASE, 1), inside(BASE, 1), 0x8B1F].map(u64::to_le_bytes).as_flattened());
    has(&scratch.out("pmcconv flame wide --from raw-pc --image root/p -o -"), "load (2 hits");
    scratch.fails("pmcconv fold wide", 1, "not a profile");
    scratch.fails("pmcconv log2sysprof wide --from raw-pc --word-size 8", 1, "needs each sample's time");
}

#[test]
fn an_event_that_is_described_after_samples_is_damage() {
    let (scratch, pipe) = (scratch(), perf_pipe());
    let (header_and_first, second, rest) = (&pipe[..96], &pipe[96..176], &pipe[176..]);
    scratch.write("perf.data", [header_and_first, rest, second].concat());
    let ran = scratch.ok("pmcconv fold perf.data -r root");
    has(&ran.out, "p;main;load ");
    has(&ran.err, "a record does not fit its description");
}
