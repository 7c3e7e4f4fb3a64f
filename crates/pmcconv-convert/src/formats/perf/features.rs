//! The optional sections in which perf describes the machine and the recording. perf calls them
//! features. A file has them after its records, and a pipe has them as records.

use super::attribute::Attributes;
use super::fields::{Fields, LONGEST_TEXT};
use crate::cpu_list::parse_cpu_list;
use crate::limits;
use foldhash::HashMap;
use linux_perf_event_reader::PerfEventHeader;
use linux_perf_event_reader::constants::PERF_RECORD_MISC_BUILD_ID_SIZE;
use pmcconv_model::{Cpu, EventId};
use std::collections::BTreeMap;

const HEADER_BUILD_ID: u64 = 2;
const HEADER_HOSTNAME: u64 = 3;
const HEADER_OSRELEASE: u64 = 4;
const HEADER_VERSION: u64 = 5;
const HEADER_ARCH: u64 = 6;
const HEADER_CPUDESC: u64 = 8;
const HEADER_EVENT_DESC: u64 = 12;
const HEADER_NUMA_TOPOLOGY: u64 = 14;
const HEADER_DIR_FORMAT: u64 = 24;
const HEADER_CLOCK_DATA: u64 = 29;

pub(super) const LONGEST_BUILD_ID: u8 = 20;
/// The field holds the id, a byte for its length, and padding.
const BUILD_ID_FIELD_LEN: u64 = 24;
const MOST_NODES: u32 = 1024;
const MOST_CPUS_IN_NODE: usize = 8192;

pub(super) struct Fact {
    pub key: &'static str,
    pub value: String,
}

#[derive(Default)]
pub(super) struct Features {
    pub facts: Vec<Fact>,
    /// The build id of each file that has samples, by its path.
    pub build_ids: HashMap<Vec<u8>, Vec<u8>>,
    /// The NUMA node of each CPU.
    pub nodes: BTreeMap<Cpu, u32>,
    /// Adding this to a sample's time gives nanoseconds since 1970.
    pub wall_clock_offset: Option<i64>,
    /// Whether perf wrote the samples to other files in the same folder.
    pub is_part_of_a_folder: bool,
}

impl Features {
    /// Tells whether a section is worth reading from a file.
    pub fn is_wanted(feature: u64) -> bool {
        let later = [HEADER_EVENT_DESC, HEADER_NUMA_TOPOLOGY, HEADER_DIR_FORMAT, HEADER_CLOCK_DATA];
        (HEADER_BUILD_ID..=HEADER_CPUDESC).contains(&feature) || later.contains(&feature)
    }

    /// Reads a section. If it ends early, what came before is kept.
    pub fn add(&mut self, feature: u64, section: Fields<'_>, attributes: &mut Attributes) {
        _ = match feature {
            HEADER_BUILD_ID => self.add_build_ids(section),
            HEADER_HOSTNAME => self.add_fact("hostname", section),
            HEADER_OSRELEASE => self.add_fact("os release", section),
            HEADER_VERSION => self.add_fact("version", section),
            HEADER_ARCH => self.add_fact("architecture", section),
            HEADER_CPUDESC => self.add_fact("cpu model", section),
            HEADER_EVENT_DESC => name_events(section, attributes),
            HEADER_NUMA_TOPOLOGY => self.add_nodes(section),
            HEADER_DIR_FORMAT => {
                self.is_part_of_a_folder = true;
                Some(())
            }
            HEADER_CLOCK_DATA => {
                self.wall_clock_offset = wall_clock_offset(section);
                Some(())
            }
            _ => Some(()),
        };
    }

    /// Reads the body of one build id record.
    pub fn add_build_id(&mut self, misc: u16, mut body: Fields<'_>) -> Option<()> {
        let _pid = body.u32()?;
        let field = body.take(BUILD_ID_FIELD_LEN)?.rest;
        let path = body.until_nul();
        let has_len = misc & PERF_RECORD_MISC_BUILD_ID_SIZE != 0;
        let len = if has_len { field[usize::from(LONGEST_BUILD_ID)] } else { LONGEST_BUILD_ID };
        let build_id = &field[..len.min(LONGEST_BUILD_ID).into()];
        if self.build_ids.len() < limits::IMAGES.most {
            self.build_ids.insert(path[..path.len().min(LONGEST_TEXT)].into(), build_id.into());
        }
        Some(())
    }

    /// The section is a row of build id records, whose types may be left 0.
    fn add_build_ids(&mut self, mut section: Fields<'_>) -> Option<()> {
        while !section.rest.is_empty() {
            let _record_type = section.u32()?;
            let misc = section.u16()?;
            let body_len = section.u16()?.checked_sub(PerfEventHeader::STRUCT_SIZE as u16)?;
            self.add_build_id(misc, section.take(body_len.into())?)?;
        }
        Some(())
    }

    /// A pipe can repeat a feature, and then the last one counts.
    fn add_fact(&mut self, key: &'static str, mut section: Fields<'_>) -> Option<()> {
        self.facts.retain(|fact| fact.key != key);
        self.facts.push(Fact { key, value: section.counted_text()? });
        Some(())
    }

    fn add_nodes(&mut self, mut section: Fields<'_>) -> Option<()> {
        let node_count = section.u32()?;
        for _ in 0..node_count.min(MOST_NODES) {
            let node = section.u32()?;
            let _total_memory = section.u64()?;
            let _free_memory = section.u64()?;
            let cpus = parse_cpu_list(&section.counted_text()?).unwrap_or_default();
            self.nodes.extend(cpus.into_iter().take(MOST_CPUS_IN_NODE).map(|cpu| (cpu, node)));
        }
        Some(())
    }
}

/// Each name goes to the event that has its first id, or else to the event at the same place.
fn name_events(mut section: Fields<'_>, attributes: &mut Attributes) -> Option<()> {
    let event_count = section.u32()?;
    let attribute_len = section.u32()?;
    for index in 0..event_count {
        let _attribute = section.take(attribute_len.into())?;
        let id_count = section.u32()?;
        let name = section.counted_text()?;
        let first_id = section.take_words(id_count.into())?.u64();
        let event = first_id.and_then(|id| attributes.event(Some(id))).unwrap_or(EventId(index));
        attributes.list.get_mut(event.index())?.name = Some(name);
    }
    Some(())
}

/// The section gives one instant on both clocks.
fn wall_clock_offset(mut section: Fields<'_>) -> Option<i64> {
    let _version = section.u32()?;
    let _clock_id = section.u32()?;
    let wall_time = section.u64()?;
    let sample_time = section.u64()?;
    Some(wall_time.wrapping_sub(sample_time) as i64)
}
