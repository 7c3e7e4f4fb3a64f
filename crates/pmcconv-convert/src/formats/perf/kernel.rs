//! The kernel's mappings in a perf.data file, named from kallsyms.

use super::scan::Scan;
use crate::binaries::images::Images;
use crate::binaries::kallsyms::{Alias, Kallsyms, KernelSymbols};
use crate::formats::import::ImportOptions;
use crate::history::linux::Change;
use crate::history::{History, KERNEL_PID, Mapping, RawTime};
use pmcconv_model::{Error, Image, Location, Presence};
use std::sync::Arc;

/// The kernel's own mapping has this name, followed by that of the symbol whose address it gives.
const KERNEL: &[u8] = b"[kernel.kallsyms]";
const KALLSYMS: &[u8] = b"/proc/kallsyms";

pub(super) fn map_kernel(
    scan: &Scan,
    options: &ImportOptions,
    images: &mut Images<'_>,
    history: &mut History,
) -> Result<(), Error> {
    let maps = scan.changes.iter().filter_map(|(_, change)| match change {
        Change::Map(map) if map.pid == KERNEL_PID && !map.is_data => Some((map, scan.texts.bytes(map.path))),
        _ => None,
    });
    let (own, modules): (Vec<_>, Vec<_>) = maps.partition(|(_, path)| path.starts_with(KERNEL));
    let recorded_id = own.first().and_then(|(map, _)| map.build_id).map(|id| scan.texts.bytes(id));
    let build_id = recorded_id.or(scan.header.build_ids.get(KERNEL).map(Vec::as_slice)).unwrap_or_default();
    let text = options
        .finder
        .kallsyms(build_id)
        .filter(|_| scan.has_kernel)
        .and_then(|path| std::fs::read(path).ok());
    let list = Arc::new(Kallsyms::parse(text.unwrap_or_default(), Alias::Last)?);
    // The kernel moves with each boot, and its modules move otherwise.
    let shift = own
        .first()
        .and_then(|(map, path)| Some(list.address_of(&path[KERNEL.len()..])?.wrapping_sub(map.file_offset)));

    for (map, path) in own.into_iter().chain(modules) {
        let is_own = path.starts_with(KERNEL);
        // Old versions of perf map the kernel from far below its start.
        let start = if is_own && (map.start..map.end).contains(&map.file_offset) {
            map.file_offset
        } else {
            map.start
        };
        let mut image = match shift.filter(|&shift| is_own || shift == 0) {
            Some(shift) => {
                let mut image = Image::new(if is_own { KERNEL } else { path }, Presence::NotNeeded);
                image.symbols =
                    Some(Arc::new(KernelSymbols { list: list.clone(), base: start.wrapping_add(shift) }));
                image
            }
            None if is_own => Image::new(KALLSYMS, Presence::Missing),
            None => Image::new(path, Presence::NotNeeded),
        };
        (image.is_kernel, image.base) = (true, start);
        history.map(
            RawTime::MIN,
            KERNEL_PID,
            Mapping::new(start..map.end, Location::new(images.add(image)?, 0)),
        );
        history.make_room(Default::default())?;
    }
    Ok(())
}
