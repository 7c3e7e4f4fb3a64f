//! IBS, perf.data, numatop dumps and raw addresses, on files that are built from their layouts.

use crate::support::elf::Elf;
use crate::support::ibs::{LOCAL_DRAM, Load, REMOTE_DRAM, RIP_INVALID, Registers};
use crate::support::log::{Log, inside};
use crate::support::mach_o::mach_o;
use crate::support::perf::PerfPipe;
use crate::support::{Scratch, THREADS, has};

const BASE: u64 = 0x40_0000;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("root/p", Elf::new(BASE, &["main", "load", "skid"]).bytes());
    scratch
}

#[test]
fn an_ibs_sample_has_the_tagged_instruction_for_its_leaf() {
    let scratch = scratch();
    let mut log = Log::new();
    log.exec(1, 7, "/p", 0);
    let instruction = inside(BASE, 1);
    let interrupted = [inside(BASE, 2), inside(BASE, 0)];
    for registers in [
        Registers::missed_load(Load { instruction, source: REMOTE_DRAM, latency: 300, address: 0x5000 }),
        Registers::missed_load(Load { instruction, source: LOCAL_DRAM, latency: 100, address: 0x9008 }),
        Registers::operation(instruction, RIP_INVALID),
        Registers::fetch(instruction),
    ] {
        log.ibs_sample(100, 7, &interrupted, registers);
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

#[test]
fn perf_group_reads_weights_and_data_sources_are_read() {
    let scratch = scratch();
    scratch.write("perf.data", PerfPipe::new(BASE).bytes());
    let ran = scratch.ok("pmcconv fold - -r root < perf.data");
    assert_eq!(ran.out, "p;main;load 2\n");
    has(&ran.err, "the kernel lost 5 samples");
    has(
        &scratch.out("pmcconv report perf.data -r root --ratio cycles/instructions --csv"),
        "load,p,2,1,5,true",
    );
    let report = scratch.out("pmcconv report perf.data --memory --by area,source --csv");
    for row in ["[heap],area,2,", "local DRAM,source,1,", "remote DRAM,source,1,"] {
        has(&report, row);
    }
    assert_eq!(
        scratch.out("pmcconv convert perf.data -r root -o x.syscap; pmcconv fold x.syscap"),
        "p;main;load 2\n"
    );
    has(&scratch.ok(&format!("pmcconv diff {THREADS} perf.data --new-root root --no-graph")).out, "load");
}

#[test]
fn nodes_group_the_cpus() {
    let scratch = scratch();
    let first_row =
        |by| scratch.json(&format!("pmcconv report {THREADS} --json --by {by}"))["rows"][0].clone();
    let by_cpu = first_row("cpu");
    let by_node = first_row("node --nodes 1:0");
    assert_eq!(by_cpu["self"], by_node["self"]);
    // CPU 0 is in node 1, and CPU 1 is in node 0.
    assert_eq!(by_cpu["cpu"].as_u64().unwrap() + by_node["node"].as_u64().unwrap(), 1);
    scratch.fails(&format!("pmcconv report {THREADS} --by node"), 1, "--nodes");
}

#[test]
fn numatops_tables_become_counters() {
    let scratch = scratch();
    let dump = "corpora/other/numatop.txt";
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
    let pcinfo: [u32; 5] = [8192, 0, 1, 0, 0];
    // The repeat is of the last address kept, across one that is out of range.
    let addresses: [u32; 6] = [0x9100, 0x9100, 0x9300, 0x9100, 0x9204, 0x9100];
    let trace: Vec<_> = pcinfo.into_iter().chain(addresses).flat_map(u32::to_be_bytes).collect();
    scratch.write("trace", trace);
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
    let scratch = scratch();
    let pipe = PerfPipe::new(BASE);
    scratch.write("perf.data", [pipe.header, pipe.cycles, pipe.records, pipe.instructions].concat());
    let ran = scratch.ok("pmcconv fold perf.data -r root");
    has(&ran.out, "p;main;load ");
    has(&ran.err, "a record does not fit its description");
}
