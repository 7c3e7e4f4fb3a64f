//! Names for hardware events and CPU types, from libpmc's tables.

use super::header::RecordingHeader;
use super::release::{LAST_VERSION_OF_15_1, Major, MappedLibraries, Release};
use pmcconv_model::NameOrigin;
use pmclog::{Allocate, Generation};
use regex::Regex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

const CPU_TYPES: &str = include_str!("../../../data/cputypes.tsv");
const STATIC_10: &str = include_str!("../../../data/events-static-10.4.tsv");
const STATIC_13_EXTRA: &str = include_str!("../../../data/events-static-13.2-extra.tsv");
const STATIC_14: &str = include_str!("../../../data/events-static-14.tsv");
const PMU_CPU_IDS: [&str; 2] =
    [include_str!("../../../data/pmu-cpuids.tsv"), include_str!("../../../data/pmu-cpuids-12.2.tsv")];
const PMU_EVENTS: [&str; 2] =
    [include_str!("../../../data/pmu-events.tsv"), include_str!("../../../data/pmu-events-12.2.tsv")];

/// A release whose tables of indexed events are at hand.
struct TabledRelease {
    major: Major,
    name: &'static str,
    /// This is how the table of CPU ids lists it.
    key: &'static str,
}

/// The oldest comes first.
const TABLED_RELEASES: [TabledRelease; 4] = [
    TabledRelease { major: Major::V12, name: "12.2", key: "12.2" },
    TabledRelease { major: Major::V13, name: "13.2", key: "13.2,14.0" },
    TabledRelease { major: Major::V14, name: "14.0", key: "13.2,14.0" },
    TabledRelease { major: Major::V15, name: "15.1", key: "15.1" },
];

/// These ids are positions in a list that grew between the releases of generation A.
const UNSTABLE_INTEL_IDS: Range<u32> = 0x10087..0x11000;
/// Generation B9 has no flag for a table index, but any event number below this is one.
const LOWEST_STATIC_ID: u32 = 0x1000;
/// The class of AMD's instruction-based sampling, from FreeBSD 14.
const IBS_CLASS: u8 = 3;
/// The variant and revision in an arm64 core's id (MIDR), without which the tables list it.
const MIDR_VARIANT_AND_REVISION: u64 = 0x00F0_000F;

pub(super) struct EventName {
    pub name: String,
    pub origin: NameOrigin,
    /// This says why the name is in doubt or unknown.
    pub doubt: Option<String>,
}

/// What the tables say about an event.
enum TableAnswer {
    Certain(&'static str),
    Doubtful { name: &'static str, reason: String },
    Unknown { reason: String },
}

/// The name that one release gives to an index.
struct Candidate {
    release: &'static TabledRelease,
    name: &'static str,
}

pub(super) fn cpu_type_name(cpu_type: u32) -> Option<&'static str> {
    let wanted = format!("{cpu_type:#x}");
    rows(CPU_TYPES).find_map(|[number, name]| (number == wanted).then_some(name))
}

/// Whether an event's number is an index into the CPU's table, rather than a static id.
pub(super) fn is_table_index(generation: Generation, allocate: &Allocate<'_>) -> bool {
    match generation {
        Generation::A => false,
        Generation::B9 => allocate.event < LOWEST_STATIC_ID,
        _ => allocate.flags & Allocate::TABLE_INDEX != 0,
    }
}

pub(super) fn event_name(
    header: &RecordingHeader,
    generation: Generation,
    libraries: MappedLibraries,
    allocate: &Allocate<'_>,
) -> EventName {
    if let Some(name) = allocate.name
        && !name.is_empty()
    {
        let name = String::from_utf8_lossy(name).into();
        return EventName { name, origin: NameOrigin::Recorded, doubt: None };
    }
    let event = allocate.event;
    let is_index = is_table_index(generation, allocate);
    let answer = if is_index {
        look_up_index(header, &Release::of(header, generation, libraries), event)
    } else {
        look_up_static_id(header, generation, allocate)
    };
    match answer {
        TableAnswer::Certain(name) => {
            EventName { name: name.into(), origin: NameOrigin::LookedUp, doubt: None }
        }
        TableAnswer::Doubtful { name, reason } => {
            EventName { name: name.into(), origin: NameOrigin::Doubtful, doubt: Some(reason) }
        }
        TableAnswer::Unknown { reason } => {
            let name = if is_index { format!("pmu-event-{event}") } else { format!("event-{event:#x}") };
            EventName { name, origin: NameOrigin::Unknown, doubt: Some(reason) }
        }
    }
}

fn look_up_static_id(
    header: &RecordingHeader,
    generation: Generation,
    allocate: &Allocate<'_>,
) -> TableAnswer {
    let in_tables = |tables: &[&'static str]| name_in_static_tables(tables, header.cpu_type, allocate.event);
    let name = match generation {
        Generation::A => in_tables(&[STATIC_10]),
        Generation::B9 => in_tables(&[STATIC_13_EXTRA, STATIC_14]),
        Generation::B10 => name_newer_than_tables(allocate).or_else(|| in_tables(&[STATIC_14])),
        _ => in_tables(&[STATIC_14]),
    };
    match name {
        Some(name) if generation == Generation::A && UNSTABLE_INTEL_IDS.contains(&allocate.event) => {
            let reason = "it is FreeBSD 10.4's, and other releases may number this event otherwise";
            TableAnswer::Doubtful { name, reason: reason.into() }
        }
        Some(name) => TableAnswer::Certain(name),
        None => TableAnswer::Unknown { reason: "no table has it for this CPU type".into() },
    }
}

/// Names the static events that FreeBSD gained after release 14.
fn name_newer_than_tables(allocate: &Allocate<'_>) -> Option<&'static str> {
    let is_ibs = allocate.counter.class(Generation::B10) == IBS_CLASS;
    match allocate.event {
        0x2000 if is_ibs => Some("ibs-fetch"),
        0x2001 if is_ibs => Some("ibs-op"),
        0x14700 => Some("rapl-package"),
        0x14701 => Some("rapl-cores"),
        0x14702 => Some("rapl-dram"),
        0x14800 => Some("mperf"),
        0x14801 => Some("aperf"),
        _ => None,
    }
}

fn name_in_static_tables(tables: &[&'static str], cpu_type: u32, event: u32) -> Option<&'static str> {
    let event = format!("{event:#x}");
    let cpu_type = format!("{cpu_type:#x}");
    let has_cpu_type = |list: &str| list == "*" || list.split(',').any(|listed| listed == cpu_type);
    let mut rows = tables.iter().flat_map(|table| rows(table));
    rows.find_map(|[id, cpu_types, name]| (id == event && has_cpu_type(cpu_types)).then_some(name))
}

/// Looks up an index in the tables of each release that can have written the log.
fn look_up_index(header: &RecordingHeader, release: &Release, index: u32) -> TableAnswer {
    let cpu_id = &header.cpu_id;
    if header.lacks_stepping() {
        return TableAnswer::Unknown { reason: "FreeBSD 12.1 numbered its events anew in each build".into() };
    }
    let mut candidates =
        TABLED_RELEASES.iter().filter(|tabled| tabled.major >= *release.possible.start()).filter_map(
            |tabled| Some(Candidate { release: tabled, name: name_at_index(tabled.key, cpu_id, index)? }),
        );
    let Some(oldest) = candidates.next() else {
        return TableAnswer::Unknown { reason: format!("no table has it for the CPU '{cpu_id}'") };
    };
    let of_another_release = |which: &str| TableAnswer::Doubtful {
        name: oldest.name,
        reason: format!("it is FreeBSD {}'s, and the log is of {which} release", oldest.release.name),
    };
    if !release.possible.contains(&oldest.release.major) {
        return of_another_release("an earlier");
    }
    if header.version > LAST_VERSION_OF_15_1 {
        return of_another_release("a later");
    }
    let mut possible = candidates.take_while(|later| release.possible.contains(&later.release.major));
    let Some(rival) = possible.find(|later| later.name != oldest.name) else {
        return TableAnswer::Certain(oldest.name);
    };
    TableAnswer::Doubtful {
        name: if rival.release.major == release.likeliest { rival.name } else { oldest.name },
        reason: format!(
            "it is {} in FreeBSD {} but {} in {}, and the log does not tell which release wrote it",
            oldest.name, oldest.release.name, rival.name, rival.release.name
        ),
    }
}

fn name_at_index(releases: &'static str, cpu_id: &str, index: u32) -> Option<&'static str> {
    names_for_cpu(releases, cpu_id)?.split(',').nth(index as usize).filter(|name| !name.is_empty())
}

/// Returns the events that `releases` list for a CPU, joined by commas. The answer is remembered, since to
/// search the tables takes longer than to read a small log, and a batch can have thousands from one machine.
fn names_for_cpu(releases: &'static str, cpu_id: &str) -> Option<&'static str> {
    type Answers = BTreeMap<(&'static str, String), Option<&'static str>>;
    static ANSWERS: Mutex<Answers> = Mutex::new(BTreeMap::new());
    let search = || {
        let wanted = table_of_cpu(releases, cpu_id)?;
        PMU_EVENTS.into_iter().flat_map(rows).find_map(|[table, _, names]| (table == wanted).then_some(names))
    };
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    *answers.entry((releases, cpu_id.into())).or_insert_with(search)
}

/// Returns the name of the table of events that `releases` use for a CPU.
fn table_of_cpu(releases: &str, cpu_id: &str) -> Option<&'static str> {
    let midr = cpu_id.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let cpu_id = midr.map_or(cpu_id.into(), |midr| format!("{:#018x}", midr & !MIDR_VARIANT_AND_REVISION));
    PMU_CPU_IDS.into_iter().flat_map(rows).find_map(|[listed_releases, _, pattern, table]| {
        (listed_releases == releases && matches_cpu_id(pattern, &cpu_id)).then_some(table)
    })
}

fn matches_cpu_id(pattern: &str, cpu_id: &str) -> bool {
    // To compile every pattern would take longer than to convert a small log.
    let literal_start = pattern.split(['(', '[', '.', '?', '*']).next().unwrap_or_default();
    cpu_id.starts_with(literal_start)
        && Regex::new(&format!("^({pattern})(-|$)")).is_ok_and(|regex| regex.is_match(cpu_id))
}

/// Returns the first `N` fields of each row of an embedded table, below its line of titles.
fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().skip(1).map(|line| {
        let mut fields = line.split('\t');
        std::array::from_fn(|_| fields.next().unwrap_or_default())
    })
}
