//! The names of events in each release.

use crate::support::log::{CALL_CHAINS, COUNTER, Log, amd64};
use crate::support::{Scratch, has};
use pmclog::{Allocate, Generation};

const RECORDER: i32 = 5;
const OTHER: i32 = 7;
const LIBC: &str = "/lib/libc.so.7";
const LIBSYS: &str = "/lib/libsys.so.7";
const NCURSES_8: &str = "/lib/libncursesw.so.8";
const NCURSES_9: &str = "/lib/libncursesw.so.9";

/// An event of one CPU, and the libraries that the log lists.
#[derive(Clone, Copy)]
struct Recorded {
    generation: Generation,
    cpu_id: &'static str,
    index: u32,
    of_recorder: &'static [&'static str],
    of_other: &'static [&'static str],
}

const SKYLAKE: Recorded = Recorded {
    generation: Generation::B9,
    cpu_id: "GenuineIntel-6-5E-3",
    index: 436,
    of_recorder: &[],
    of_other: &[],
};
const ZEN_4: Recorded =
    Recorded { generation: Generation::B10, cpu_id: "AuthenticAMD-25-75-2", index: 147, ..SKYLAKE };

impl Recorded {
    fn bytes(self) -> Vec<u8> {
        let mut log =
            Log::open(amd64(self.generation), |initialize| initialize.cpu_id = self.cpu_id.as_bytes());
        log.allocate(0, COUNTER, self.index, CALL_CHAINS | Allocate::TABLE_INDEX, None);
        log.map(1, RECORDER, "/usr/lib/libpmc.so.5", 0x10_0000);
        for library in self.of_recorder {
            log.map(1, RECORDER, library, 0x20_0000);
        }
        for library in self.of_other {
            log.map(1, OTHER, library, 0x20_0000);
        }
        log.sample(2, OTHER, &[1]);
        log.bytes()
    }

    /// Returns the release, the name and its origin, and checks that `dump` gives the same name.
    #[track_caller]
    fn described(self) -> String {
        let scratch = Scratch::new();
        scratch.write("log.pmc", self.bytes());
        let info = scratch.json("pmcconv info --json log.pmc");
        let event = &info["events"][0];
        for dump in ["pmcconv dump log.pmc", "cat log.pmc | pmcconv dump -", "pmcconv dump log.pmc --pid 7"] {
            has(&scratch.out(dump), &event["name"].to_string());
        }
        let parts = [&info["facts"]["release"], &event["name"], &event["name_is"]];
        parts.map(|part| part.as_str().unwrap()).join(", ")
    }
}

#[test]
fn the_recorders_libraries_tell_the_release() {
    let on_12 = Recorded { of_recorder: &[LIBC, NCURSES_8], ..SKYLAKE };
    assert_eq!(on_12.described(), "12, cpu_clk_unhalted.thread_p, looked up");
    let on_13 = Recorded { of_recorder: &[LIBC, NCURSES_9], of_other: &[NCURSES_8], ..SKYLAKE };
    assert_eq!(on_13.described(), "13, br_inst_retired.not_taken, looked up");
    let on_14 = Recorded { of_recorder: &[LIBC, NCURSES_9], ..ZEN_4 };
    assert_eq!(on_14.described(), "14, ls_st_commit_cancel2.st_commit_cancel_wcb_full, looked up");
    let on_15 = Recorded { of_recorder: &[LIBC, LIBSYS], of_other: &[LIBC], ..ZEN_4 };
    assert_eq!(on_15.described(), "15 or later, ls_not_halted_cyc, looked up");
}

#[test]
fn a_process_that_may_be_jailed_proves_only_the_newer_release() {
    let old = Recorded { of_other: &[NCURSES_8], ..SKYLAKE };
    assert_eq!(old.described(), "12 or 13, cpu_clk_unhalted.thread_p, in doubt");
    let new = Recorded { of_other: &[LIBC, LIBSYS], ..ZEN_4 };
    assert_eq!(new.described(), "15 or later, ls_not_halted_cyc, looked up");
}

#[test]
fn a_name_is_in_doubt_where_nothing_tells_releases_that_disagree() {
    assert_eq!(SKYLAKE.described(), "12 or 13, br_inst_retired.not_taken, in doubt");
    let scratch = Scratch::new();
    scratch.write("log.pmc", ZEN_4.bytes());
    has(
        &scratch.ok("pmcconv fold log.pmc").err,
        "ls_st_commit_cancel2.st_commit_cancel_wcb_full in FreeBSD 14.0 but ls_not_halted_cyc in 15.1",
    );
}

#[test]
fn each_recording_of_a_file_has_its_own_release() {
    let scratch = Scratch::new();
    let on_12 = Recorded { of_recorder: &[NCURSES_8], ..SKYLAKE };
    let on_13 = Recorded { of_recorder: &[NCURSES_9], ..SKYLAKE };
    scratch.write("log.pmc", [on_13.bytes(), on_12.bytes()].concat());
    let dump = scratch.out("pmcconv dump log.pmc");
    has(&dump, "br_inst_retired.not_taken");
    has(&dump, "cpu_clk_unhalted.thread_p");
}

#[test]
fn info_tells_the_release_of_real_logs_from_the_version_of_hwpmc() {
    let scratch = Scratch::new();
    let info = |system: &str| scratch.out(&format!("pmcconv info corpora/{system}/sys-threads/log.pmc"));
    has(&info("10.4-amd64"), "release        11 or earlier\n  hwpmc version  3.1\n");
    has(&info("13.2-amd64"), "release        13\n  hwpmc version  9.3\n");
    has(&info("14-amd64"), "release        14\n  hwpmc version  10.0\n");
    has(&info("15.1-arm64"), "release        15 or later\n  hwpmc version  10.0\n");
}

#[test]
fn a_numatop_row_with_dashes_keeps_its_other_values() {
    let scratch = Scratch::new();
    let dump = [
        "*** Node Overview (interval: 5.0s)",
        " NODE     MEM.ALL    MEM.FREE     RMA(K)     LMA(K)    RMA/LMA       CPU%",
        "    0       31.4G       20.0G       12.5          -          -       40.0\n",
    ];
    scratch.write("numatop.txt", dump.join("\n"));
    let csv = scratch.out("pmcconv report numatop.txt --csv --strict");
    has(&csv, "RMA(K),12.5");
    has(&csv, "CPU%,40");
    assert!(!csv.contains("LMA"), "{csv}");
}
