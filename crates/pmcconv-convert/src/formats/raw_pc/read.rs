//! Reading an array of addresses. Each becomes a stack of one frame.

use super::options::RawPc;
use crate::binaries::images::Images;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::history::Mapping;
use crate::input::store::Store;
use crate::limits;
use byteorder::{BigEndian, ByteOrder as _, LittleEndian};
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Event, Image, Location, Presence, Profile};
use pmcconv_symbols::{Machine, System, Wanted};
use pmclog::{ByteOrder, WordSize};

pub(crate) const NAME: &str = "raw-pc";

/// This many bytes are read at a time. It is a multiple of every word size.
const CHUNK_LEN: usize = 1 << 20;

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let loaded = LoadedImages::load(options)?;
    let layout = WordLayout::choose(options, loaded.machine)?;
    let pcinfo = if options.raw_pc.has_pcinfo { Some(PcInfo::read(store, layout)?) } else { None };
    let start = if pcinfo.is_some() { PcInfo::LEN as u64 } else { 0 };
    let hits = Hits::count(store, start, layout, &options.raw_pc)?;

    let mut builder = ProfileBuilder::with_images(NAME, loaded.images);
    let mut event = Event::new("hits");
    event.unit = "hits".into();
    let event = builder.add_event(event)?;
    let mut by_address: Vec<_> = hits.by_address.into_iter().collect();
    by_address.sort_unstable();
    for (address, count) in by_address {
        // Where images overlap, the one that was given last wins.
        let mapped = loaded.mappings.iter().rev().find_map(|mapping| mapping.locate(address));
        builder
            .add_sample(NewSample::of(event).count(count), [mapped.unwrap_or(Location::unmapped(address))])?;
    }

    let mut profile = builder.finish();
    profile.add_fact("words", layout.describe());
    if let Some(pcinfo) = pcinfo {
        profile.add_fact("capacity", pcinfo.capacity);
        profile
            .add_fact("recorded range", format!("{:#x}..{:#x}", pcinfo.first_address, pcinfo.last_address));
    }
    let spare_bytes = (store.len() - start) % layout.len as u64;
    if spare_bytes > 0 {
        let offset = store.len() - spare_bytes;
        let message = format!("at byte {offset}: the last address is cut off; {spare_bytes} bytes skipped");
        profile.diagnostics.push(Diagnostic::damage(message));
    }
    if hits.outside_range + hits.repeats > 0 {
        let message = format!(
            "dropped {} addresses outside the range and {} repeats",
            hits.outside_range, hits.repeats
        );
        profile.diagnostics.push(Diagnostic::note(message));
    }
    Ok(profile)
}

/// The files that the caller gave to name the addresses.
struct LoadedImages {
    images: Vec<Image>,
    mappings: Vec<Mapping>,
    /// The machine that the first was built for.
    machine: Option<Machine>,
}

impl LoadedImages {
    fn load(options: &ImportOptions) -> Result<Self, Error> {
        let mut images = Images::new(&options.finder, Wanted::new(b"", System::FreeBsd));
        let mut mappings = Vec::new();
        let mut machine = None;
        for (path, load_address) in &options.raw_pc.images {
            let unreadable = |why| Error::Invalid(format!("image {}: {why}", path.display()));
            let binary = options.finder.open(path).map_err(unreadable)?;
            let image = Image::new(path.as_os_str().as_encoded_bytes(), Presence::Found);
            let file = images.add_with(image, Some(binary.clone()), Vec::new())?;
            let extent = binary.headers().extent();
            let bias = load_address.map_or(0, |address| address.wrapping_sub(extent.start));
            mappings.push(file.mapping(extent, bias));
            machine.get_or_insert(binary.headers().machine);
        }
        Ok(Self { images: images.list, mappings, machine })
    }
}

/// How an address is stored.
#[derive(Clone, Copy)]
struct WordLayout {
    len: usize,
    is_big_endian: bool,
}

impl WordLayout {
    /// Takes from `machine` what the options do not say.
    fn choose(options: &ImportOptions, machine: Option<Machine>) -> Result<Self, Error> {
        let of_machine =
            machine.map(|machine| if machine.is_wide { WordSize::Eight } else { WordSize::Four });
        let Some(word_size) = options.word_size.or(of_machine) else {
            return Err(Error::Invalid("raw addresses need a word size or an image".into()));
        };
        let is_big_endian = match options.raw_pc.byte_order {
            Some(order) => order == ByteOrder::Big,
            None => machine.is_some_and(|machine| machine.is_big_endian),
        };
        Ok(Self { len: word_size.bytes(), is_big_endian })
    }

    /// Reads a number that fills `bytes`.
    fn number(self, bytes: &[u8]) -> u64 {
        if self.is_big_endian {
            BigEndian::read_uint(bytes, bytes.len())
        } else {
            LittleEndian::read_uint(bytes, bytes.len())
        }
    }

    fn describe(self) -> String {
        let order = if self.is_big_endian { "big" } else { "little" };
        format!("{}-bit {order}-endian", self.len * 8)
    }
}

/// What XNU's `pcinfo_t` says of the buffer that follows it.
struct PcInfo {
    capacity: u64,
    first_address: u64,
    last_address: u64,
}

impl PcInfo {
    const FIELD_LEN: usize = 4;
    const LEN: usize = 5 * Self::FIELD_LEN;

    fn read(store: &Store, layout: WordLayout) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        let bytes = store.read(0, Self::LEN, &mut buffer)?;
        let fields: Vec<_> = bytes.chunks_exact(Self::FIELD_LEN).map(|field| layout.number(field)).collect();
        match fields[..] {
            [capacity, _, _, first_address, last_address] => {
                Ok(Self { capacity, first_address, last_address })
            }
            _ => Err(Error::Invalid("it is shorter than a pcinfo_t".into())),
        }
    }
}

/// How often each address was kept, and how many were dropped.
#[derive(Default)]
struct Hits {
    by_address: HashMap<u64, u64>,
    outside_range: u64,
    repeats: u64,
}

impl Hits {
    fn count(store: &Store, start: u64, layout: WordLayout, options: &RawPc) -> Result<Self, Error> {
        let mut hits = Self::default();
        let mut last_kept = None;
        let mut buffer = Vec::new();
        for offset in (start..store.len()).step_by(CHUNK_LEN) {
            for word in store.read(offset, CHUNK_LEN, &mut buffer)?.chunks_exact(layout.len) {
                let address = layout.number(word);
                if options.range.as_ref().is_some_and(|range| !range.contains(&address)) {
                    hits.outside_range += 1;
                } else if options.drop_repeats && last_kept == Some(address) {
                    hits.repeats += 1;
                } else {
                    *hits.by_address.entry(address).or_default() += 1;
                    last_kept = Some(address);
                }
            }
            limits::ADDRESSES.check(hits.by_address.len())?;
        }
        Ok(hits)
    }
}
