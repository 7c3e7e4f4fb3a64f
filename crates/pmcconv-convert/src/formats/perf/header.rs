//! What a perf.data file says of the machine and its events, in its header or in a pipe's first records.

use super::attribute::{Attribute, Attributes};
use super::fields::Fields;
use crate::input::damage::Damage;
use crate::input::store::Store;
use foldhash::HashMap;
use pmcconv_model::{Cpu, Error};
use std::collections::BTreeMap;
use std::ops::Range;

const FILE_HEADER_LEN: usize = 104;
const PIPE_HEADER_LEN: u64 = 16;
/// Real sections are kilobytes.
const MAX_SECTION_LEN: u64 = 64 << 20;
const BUILD_ID_HAS_LEN: u16 = 1 << 15;

const BUILD_IDS: u64 = 2;
const EVENT_NAMES: u64 = 12;
const NUMA_TOPOLOGY: u64 = 14;
const FOLDER_FORMAT: u64 = 24;
const CLOCK: u64 = 29;
const FACTS: [(u64, &str); 5] =
    [(3, "hostname"), (4, "os release"), (5, "version"), (6, "architecture"), (8, "cpu model")];

#[derive(Default)]
pub(super) struct Header {
    pub is_big_endian: bool,
    pub attributes: Attributes,
    pub facts: Vec<(&'static str, String)>,
    /// By path.
    pub build_ids: HashMap<Vec<u8>, Vec<u8>>,
    pub nodes: BTreeMap<Cpu, u32>,
    /// Nanoseconds since 1970, less the samples' clock.
    pub wall_clock_lead: Option<i64>,
    pub is_part_of_a_folder: bool,
}

impl Header {
    /// Returns it with where the records lie.
    pub fn read(store: &Store, damage: &mut Damage) -> Result<(Self, Range<u64>), Error> {
        let cut = || Error::Invalid("the perf.data header is cut off or corrupt".into());
        let (mut head, mut buffer) = (Vec::new(), Vec::new());
        let head = store.read(0, FILE_HEADER_LEN, &mut head)?;
        if !super::recognises(head) {
            return Err(Error::NotAProfile("it does not begin like perf.data".into()));
        }
        let mut header = Self { is_big_endian: head[0] != b'P', ..Self::default() };
        let mut f = header.fields(&head[8..]);
        let words: Vec<_> = std::iter::from_fn(|| f.u64()).collect();
        let [_, attribute_len, attributes_at, attributes_len, data_at, data_len, _, _, features, ..] =
            words[..]
        else {
            let is_pipe = words.first() == Some(&PIPE_HEADER_LEN);
            return if is_pipe { Ok((header, PIPE_HEADER_LEN..store.len())) } else { Err(cut()) };
        };
        if words[0] == PIPE_HEADER_LEN {
            return Ok((header, PIPE_HEADER_LEN..store.len()));
        }
        let mut budget = MAX_SECTION_LEN;
        let mut section = |offset, len: u64| {
            budget = budget.checked_sub(len)?;
            store
                .read(offset, len as usize, &mut buffer)
                .ok()
                .filter(|read| read.len() as u64 == len)
                .map(<[u8]>::to_vec)
        };
        let attributes = section(attributes_at, attributes_len).ok_or_else(cut)?;
        for entry in attributes.chunks(attribute_len.max(80) as usize) {
            let attribute = Attribute::parse(&mut header.fields(entry)).ok_or_else(cut)?;
            let mut place = header.fields(&entry[entry.len() - 16..]);
            let ids = place
                .u64()
                .zip(place.u64())
                .and_then(|(offset, len)| section(offset, len))
                .ok_or_else(cut)?;
            header.attributes.add(attribute, header.fields(&ids))?;
        }
        // perf fills in the length and adds its sections only when it ends in good order.
        let data_end = data_at.saturating_add(data_len);
        if data_len == 0 || data_end > store.len() {
            damage.add(format!("at byte {}: the recording was not finished", store.len()), 0);
            return Ok((header, data_at..store.len()));
        }
        for (index, feature) in (0..).zip((0..64).filter(|feature| features >> feature & 1 == 1)) {
            let place = section(data_end + 16 * index, 16).unwrap_or_default();
            let mut place = header.fields(&place);
            let is_used = matches!(feature, 2..=8 | EVENT_NAMES | NUMA_TOPOLOGY | FOLDER_FORMAT | CLOCK);
            match is_used.then(|| place.u64().zip(place.u64()).and_then(|(offset, len)| section(offset, len)))
            {
                Some(Some(bytes)) => header.add_feature(feature, &bytes).unwrap_or_default(),
                Some(None) => {
                    damage.add(format!("after byte {data_end}: header section {feature} is cut off"), 0)
                }
                None => {}
            }
        }
        Ok((header, data_at..data_end))
    }

    pub fn fields<'a>(&self, rest: &'a [u8]) -> Fields<'a> {
        Fields { rest, is_big_endian: self.is_big_endian }
    }

    /// Takes what it can of a section.
    pub fn add_feature(&mut self, feature: u64, bytes: &[u8]) -> Option<()> {
        let mut f = self.fields(bytes);
        match feature {
            BUILD_IDS => loop {
                let (_, misc, len) = (f.u32()?, f.u16()?, f.u16()?);
                self.add_build_id(misc, f.take(len.checked_sub(8)?.into())?)?;
            },
            EVENT_NAMES => {
                let (count, attribute_len) = (f.u32()?, f.u32()?);
                for index in 0..count as usize {
                    f.take(attribute_len.into())?;
                    let (ids, name) = (f.u32()?, f.counted_text()?);
                    let by_id = f.words(ids.into())?.u64().and_then(|id| self.attributes.event(Some(id)));
                    self.attributes.list.get_mut(by_id.map_or(index, |event| event.index()))?.name =
                        Some(name);
                }
            }
            NUMA_TOPOLOGY => {
                for _ in 0..f.u32()?.min(1024) {
                    let (node, _total_and_free) = (f.u32()?, f.words(2)?);
                    let cpus = crate::parse_cpu_list(&f.counted_text()?).unwrap_or_default();
                    self.nodes.extend(cpus.into_iter().take(8192).map(|cpu| (cpu, node)));
                }
            }
            FOLDER_FORMAT => self.is_part_of_a_folder = true,
            CLOCK => {
                self.wall_clock_lead =
                    f.u64().and(f.u64()).zip(f.u64()).map(|(wall, own)| wall.wrapping_sub(own) as i64)
            }
            _ => {
                let &(_, key) = FACTS.iter().find(|&&(number, _)| number == feature)?;
                self.facts.retain(|(known, _)| *known != key);
                self.facts.push((key, f.counted_text()?));
            }
        }
        Some(())
    }

    pub fn add_build_id(&mut self, misc: u16, mut f: Fields<'_>) -> Option<()> {
        let (_pid, id) = (f.u32()?, f.take(24)?.rest);
        let len = if misc & BUILD_ID_HAS_LEN != 0 { id[20].min(20) } else { 20 };
        if self.build_ids.len() < crate::limits::IMAGES.most {
            self.build_ids.insert(f.c_text().iter().take(4096).copied().collect(), id[..len.into()].into());
        }
        Some(())
    }
}
