//! Bare arrays of program counters, as XNU's pcsamples kept them.

use crate::binaries::images::Images;
use crate::builder::counted::Counted;
use crate::formats::import::ImportOptions;
use crate::history::Mapping;
use crate::input::store::Store;
use crate::limits;
use byteorder::{BigEndian, ByteOrder as _, LittleEndian};
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Event, EventId, Image, Location, Presence, Profile};
use pmcconv_symbols::{Machine, System, Wanted};
use pmclog::ByteOrder;

pub(crate) const NAME: &str = "raw-pc";
const PCINFO_LEN: usize = 20;

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let (raw, mut counted) = (&options.raw_pc, Counted::new(NAME));
    let (mappings, machine) = load_images(options, &mut counted.profile)?;
    let width =
        options.word_size.map(pmclog::WordSize::bytes).or(machine.map(|m| if m.is_wide { 8 } else { 4 }));
    let width = width.ok_or_else(|| Error::Invalid("raw addresses need a word size or an image".into()))?;
    let is_big_endian =
        raw.byte_order.map_or(machine.is_some_and(|m| m.is_big_endian), |order| order == ByteOrder::Big);
    let word = if is_big_endian { BigEndian::read_uint } else { LittleEndian::read_uint };
    counted.profile.add_fact(
        "words",
        format!("{}-bit {}-endian", width * 8, if is_big_endian { "big" } else { "little" }),
    );

    let (mut buffer, start) = (Vec::new(), if raw.has_pcinfo { PCINFO_LEN as u64 } else { 0 });
    if raw.has_pcinfo {
        let fields = store.read(0, PCINFO_LEN, &mut buffer)?.chunks_exact(4).map(|field| word(field, 4));
        let [capacity, _, _, begin, end] = fields.collect::<Vec<_>>()[..] else {
            return Err(Error::Invalid("it is shorter than a pcinfo_t".into()));
        };
        counted.profile.add_fact("capacity", capacity);
        counted.profile.add_fact("recorded range", format!("{begin:#x}..{end:#x}"));
    }
    let (mut hits, mut last_kept, mut outside, mut repeats) =
        (HashMap::<u64, u64>::default(), None, 0u64, 0u64);
    for offset in (start..store.len()).step_by(1 << 20) {
        for address in
            store.read(offset, 1 << 20, &mut buffer)?.chunks_exact(width).map(|bytes| word(bytes, width))
        {
            if raw.range.as_ref().is_some_and(|range| !range.contains(&address)) {
                outside += 1;
            } else if raw.drop_repeats && last_kept.replace(address) == Some(address) {
                repeats += 1;
            } else {
                *hits.entry(address).or_default() += 1;
            }
        }
        limits::ADDRESSES.check(hits.len())?;
    }

    let mut event = Event::new("hits");
    event.unit = "hits".into();
    counted.profile.events.push(event);
    let mut hits: Vec<_> = hits.into_iter().collect();
    hits.sort_unstable();
    for (address, count) in hits {
        let location = mappings.iter().rev().find_map(|mapping| mapping.locate(address));
        counted.add(EventId(0), count, [location.unwrap_or(Location::unmapped(address))].into_iter())?;
    }
    let (diagnostics, rest) = (&mut counted.profile.diagnostics, (store.len() - start) % width as u64);
    if rest > 0 {
        let offset = store.len() - rest;
        diagnostics.push(Diagnostic::damage(format!(
            "at byte {offset}: the last address is cut off; {rest} bytes skipped"
        )));
    }
    if outside + repeats > 0 {
        diagnostics.push(Diagnostic::note(format!(
            "dropped {outside} addresses outside the range and {repeats} repeats"
        )));
    }
    Ok(counted.finish())
}

/// Their mappings, and the first one's machine.
fn load_images(
    options: &ImportOptions,
    profile: &mut Profile,
) -> Result<(Vec<Mapping>, Option<Machine>), Error> {
    let mut images = Images::new(&options.finder, Wanted::new(b"", System::FreeBsd));
    let (mut mappings, mut machine) = (Vec::new(), None);
    for (path, address) in &options.raw_pc.images {
        let binary = options
            .finder
            .open(path)
            .map_err(|why| Error::Invalid(format!("image {}: {why}", path.display())))?;
        let image = Image::new(path.as_os_str().as_encoded_bytes(), Presence::Found);
        let (file, headers) = (images.add_with(image, Some(binary.clone()), Vec::new())?, binary.headers());
        let bias = address.map_or(0, |address| address.wrapping_sub(headers.extent().start));
        mappings.push(file.mapping(headers.extent(), bias));
        machine.get_or_insert(headers.machine);
    }
    profile.images = images.list;
    Ok((mappings, machine))
}
