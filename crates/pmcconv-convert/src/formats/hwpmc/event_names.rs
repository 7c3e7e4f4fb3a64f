//! Names for hardware events and CPU types, from libpmc's tables.

use super::header::RecordingHeader;
use pmcconv_model::NameOrigin;
use pmclog::{Allocate, Generation, Version};
use regex::Regex;
use std::ops::Range;

const CPU_TYPES: &str = include_str!("../../../data/cputypes.tsv");
const STATIC_10: &str = include_str!("../../../data/events-static-10.4.tsv");
const STATIC_13_EXTRA: &str = include_str!("../../../data/events-static-13.2-extra.tsv");
const STATIC_14: &str = include_str!("../../../data/events-static-14.tsv");
const PMU_CPU_IDS: &str = include_str!("../../../data/pmu-cpuids.tsv");
const PMU_EVENTS: &str = include_str!("../../../data/pmu-events.tsv");

/// The tables were taken from the libpmc of this version and older ones.
const NEWEST_CHECKED: Version = Version(0x0A00_FFFF);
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
    Doubtful { name: &'static str, reason: &'static str },
    Unknown { reason: String },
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
        look_up_index(header, generation, event)
    } else {
        look_up_static_id(header, generation, allocate)
    };
    match answer {
        TableAnswer::Certain(name) => {
            EventName { name: name.into(), origin: NameOrigin::LookedUp, doubt: None }
        }
        TableAnswer::Doubtful { name, reason } => {
            EventName { name: name.into(), origin: NameOrigin::Doubtful, doubt: Some(reason.into()) }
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
            TableAnswer::Doubtful { name, reason }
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

/// A log does not say which release wrote it, so an index is looked up in the tables of each.
fn look_up_index(header: &RecordingHeader, generation: Generation, index: u32) -> TableAnswer {
    let cpu_id = &header.cpu_id;
    // Later releases add a stepping to the vendor, family and model.
    if cpu_id.matches('-').count() == 2 {
        return TableAnswer::Unknown { reason: "FreeBSD 12.1 numbered its events anew in each build".into() };
    }
    let older = name_at_index("13.2,14.0", cpu_id, index);
    let newer = name_at_index("15.1", cpu_id, index);
    match (older, newer) {
        (_, Some(name)) if header.version > NEWEST_CHECKED => {
            TableAnswer::Doubtful { name, reason: "it is FreeBSD 15.1's, and the log is of a later release" }
        }
        (Some(name), _) if generation == Generation::B9 => TableAnswer::Certain(name),
        (None, Some(name)) if generation == Generation::B9 => TableAnswer::Doubtful {
            name,
            reason: "it is FreeBSD 15.1's, and the log is of an earlier release",
        },
        (Some(older), Some(newer)) if older != newer => {
            TableAnswer::Unknown { reason: format!("it is {older} in FreeBSD 14.0 but {newer} in 15.1") }
        }
        (Some(name), _) | (_, Some(name)) => TableAnswer::Certain(name),
        (None, None) => TableAnswer::Unknown { reason: format!("no table has it for the CPU '{cpu_id}'") },
    }
}

fn name_at_index(releases: &str, cpu_id: &str, index: u32) -> Option<&'static str> {
    let wanted = table_of_cpu(releases, cpu_id)?;
    let [_, _, names] = rows(PMU_EVENTS).find(|&[table, _, _]| table == wanted)?;
    names.split(',').nth(index as usize).filter(|name| !name.is_empty())
}

/// Returns the name of the table of events that `releases` use for a CPU.
fn table_of_cpu(releases: &str, cpu_id: &str) -> Option<&'static str> {
    let midr = cpu_id.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let cpu_id = midr.map_or(cpu_id.into(), |midr| format!("{:#018x}", midr & !MIDR_VARIANT_AND_REVISION));
    rows(PMU_CPU_IDS).find_map(|[listed_releases, _, pattern, table]| {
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
