//! Names for hardware events and CPU types, from libpmc's tables.

use super::notes::RecordingHeader;
use pmcconv_model::NameOrigin;
use pmclog::{Allocate, Generation, Version};

const CPU_TYPES: &str = include_str!("../../../../data/cputypes.tsv");
const STATIC_10: &str = include_str!("../../../../data/events-static-10.4.tsv");
const STATIC_13_EXTRA: &str = include_str!("../../../../data/events-static-13.2-extra.tsv");
const STATIC_14: &str = include_str!("../../../../data/events-static-14.tsv");
const PMU_CPU_IDS: &str = include_str!("../../../../data/pmu-cpuids.tsv");
const PMU_EVENTS: &str = include_str!("../../../../data/pmu-events.tsv");

/// The last version whose libpmc the tables were taken from.
const NEWEST_CHECKED: Version = Version(0x0A00_FFFF);
/// Positions in a list that grew between the releases of generation A.
const UNSTABLE_INTEL_IDS: std::ops::Range<u32> = 0x10087..0x11000;

fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().skip(1).map(|line| {
        let mut fields = line.split('\t');
        [(); N].map(|()| fields.next().unwrap_or_default())
    })
}

pub(crate) fn cpu_type_name(cpu_type: u32) -> Option<&'static str> {
    let wanted = format!("{cpu_type:#x}");
    rows(CPU_TYPES).find_map(|[number, name]| (number == wanted).then_some(name))
}

/// Whether the event's number is an index into the CPU's table rather than a fixed id.
pub(super) fn is_table_index(generation: Generation, event: u32, flags: u32) -> bool {
    match generation {
        Generation::A => false,
        Generation::B9 => event < 0x1000,
        _ => flags & Allocate::TABLE_INDEX != 0,
    }
}

pub(crate) struct EventName {
    pub name: String,
    pub origin: NameOrigin,
    /// Why the name is in doubt or unknown.
    pub doubt: Option<String>,
}

pub(crate) fn event_name(
    opening: &RecordingHeader,
    generation: Generation,
    allocate: &Allocate<'_>,
) -> EventName {
    let event = allocate.event;
    let sure = |name: &str, origin| EventName { name: name.into(), origin, doubt: None };
    if let Some(name @ [_, ..]) = allocate.name {
        return sure(&String::from_utf8_lossy(name), NameOrigin::Recorded);
    }
    let indexed = is_table_index(generation, event, allocate.flags);
    let found = if indexed {
        indexed_name(opening, generation, event)
    } else {
        fixed_name(opening, generation, allocate)
    };
    match found {
        Ok((name, None)) => sure(name, NameOrigin::LookedUp),
        Ok((name, Some(doubt))) => {
            EventName { name: name.into(), origin: NameOrigin::Doubtful, doubt: Some(doubt.into()) }
        }
        Err(why) => {
            let name = if indexed { format!("pmu-event-{event}") } else { format!("event-{event:#x}") };
            EventName { name, origin: NameOrigin::Unknown, doubt: Some(why) }
        }
    }
}

/// A name with any doubt about it, or why there is none.
type Found = Result<(&'static str, Option<&'static str>), String>;

fn fixed_name(opening: &RecordingHeader, generation: Generation, allocate: &Allocate<'_>) -> Found {
    let newer = match (allocate.event, allocate.counter.class(generation)) {
        _ if generation != Generation::B10 => None,
        (0x2000, 3) => Some("ibs-fetch"),
        (0x2001, 3) => Some("ibs-op"),
        (id @ 0x14700..=0x14702, _) => Some(["rapl-package", "rapl-cores", "rapl-dram"][id as usize & 3]),
        (id @ 0x14800..=0x14801, _) => Some(["mperf", "aperf"][id as usize & 1]),
        _ => None,
    };
    let tables: &[_] = match generation {
        Generation::A => &[STATIC_10],
        Generation::B9 => &[STATIC_13_EXTRA, STATIC_14],
        _ => &[STATIC_14],
    };
    let (id, cpu_type) = (format!("{:#x}", allocate.event), format!("{:#x}", opening.cpu_type));
    let fits = |cpus: &str| cpus == "*" || cpus.split(',').any(|cpu| cpu == cpu_type);
    let mut rows = tables.iter().flat_map(|table| rows(table));
    let name =
        newer.or_else(|| rows.find_map(|[event, cpus, name]| (event == id && fits(cpus)).then_some(name)));
    let unstable = generation == Generation::A && UNSTABLE_INTEL_IDS.contains(&allocate.event);
    let doubt =
        unstable.then_some("it is FreeBSD 10.4's, and other releases may number this event otherwise");
    name.map(|name| (name, doubt)).ok_or_else(|| "no table has it for this CPU type".into())
}

fn indexed_name(opening: &RecordingHeader, generation: Generation, index: u32) -> Found {
    let cpu_id = &opening.cpu_id;
    if cpu_id.matches('-').count() == 2 {
        return Err("FreeBSD 12.1 numbered its events anew in each build".into());
    }
    let in_release = |releases| {
        let table = table_for(releases, cpu_id)?;
        let [_, _, names] = rows(PMU_EVENTS).find(|[name, _, _]| *name == table)?;
        names.split(',').nth(index as usize).filter(|name| !name.is_empty())
    };
    let unchecked = opening.version > NEWEST_CHECKED;
    match (in_release("13.2,14.0"), in_release("15.1")) {
        (_, Some(name)) if unchecked => {
            Ok((name, Some("it is FreeBSD 15.1's, and the log is of a later release")))
        }
        (Some(name), _) if generation == Generation::B9 => Ok((name, None)),
        (None, Some(name)) if generation == Generation::B9 => {
            Ok((name, Some("it is FreeBSD 15.1's, and the log is of an earlier release")))
        }
        (Some(old), Some(new)) if old != new => Err(format!("it is {old} in FreeBSD 14.0 but {new} in 15.1")),
        (Some(name), _) | (_, Some(name)) => Ok((name, None)),
        (None, None) => Err(format!("no table has it for the CPU '{cpu_id}'")),
    }
}

fn table_for(releases: &str, cpu_id: &str) -> Option<&'static str> {
    // Tables for arm64 are listed without the core's variant and revision.
    let midr = cpu_id.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let cpu_id = midr.map_or(cpu_id.into(), |midr| format!("{:#018x}", midr & !0x00F0_000F));
    let matches = |pattern: &str| {
        // Compiling each pattern would take longer than converting a small log.
        let literal = pattern.split(['(', '[', '.', '?', '*']).next().unwrap_or_default();
        cpu_id.starts_with(literal)
            && regex::Regex::new(&format!("^({pattern})(-|$)")).is_ok_and(|r| r.is_match(&cpu_id))
    };
    rows(PMU_CPU_IDS)
        .find_map(|[of, _, pattern, table]| (of == releases && matches(pattern)).then_some(table))
}
