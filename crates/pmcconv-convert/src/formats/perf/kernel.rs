//! The mappings of the kernel and its modules, which are named from kallsyms.

use super::scan::PerfScan;
use crate::binaries::images::Images;
use crate::binaries::kallsyms::{self, Alias, Kallsyms, KernelSymbols};
use crate::history::linux::{Mmap, ProcessChange};
use crate::history::{History, KERNEL_PID, Mapping, RawTime};
use crate::limits::Usage;
use pmcconv_model::{Error, Image, Location, Presence};
use pmcconv_symbols::Finder;
use std::ops::Range;
use std::sync::Arc;

/// The path of the kernel's own mapping is this, followed by the name of a reference symbol such as
/// `_text`. The mapping's file offset is the address that this symbol had.
const KERNEL_PATH: &[u8] = b"[kernel.kallsyms]";

/// Adds an image and a mapping for the kernel, and then for each module.
pub(super) fn map_kernel(
    scan: &PerfScan,
    finder: &Finder,
    images: &mut Images<'_>,
    history: &mut History,
) -> Result<(), Error> {
    let path_of = |mmap: &Mmap| scan.strings.bytes(mmap.path);
    let code_mmaps = scan.changes.iter().filter_map(|timed| match &timed.change {
        ProcessChange::Mmap(mmap) if mmap.pid == KERNEL_PID && !mmap.is_data => Some(mmap),
        _ => None,
    });
    let (kernel_mmaps, module_mmaps): (Vec<_>, Vec<_>) =
        code_mmaps.partition(|mmap| path_of(mmap).starts_with(KERNEL_PATH));
    let first_mmap = kernel_mmaps.first().copied();
    let kallsyms = Arc::new(load_kallsyms(scan, first_mmap, finder)?);
    // The list may be from another boot, in which the kernel lay this much higher.
    let shift = first_mmap.and_then(|mmap| {
        let reference_symbol = &path_of(mmap)[KERNEL_PATH.len()..];
        Some(kallsyms.address_of(reference_symbol)?.wrapping_sub(mmap.file_offset))
    });

    for mmap in kernel_mmaps {
        // Old versions of perf map the kernel from far below its start.
        let start =
            if (mmap.start..mmap.end).contains(&mmap.file_offset) { mmap.file_offset } else { mmap.start };
        let image = match shift {
            Some(shift) => named_image(KERNEL_PATH, &kallsyms, start.wrapping_add(shift)),
            None => Image::new(kallsyms::PATH, Presence::Missing),
        };
        map_image(image, start..mmap.end, images, history)?;
    }
    for mmap in module_mmaps {
        // Modules do not move with the kernel, so a list from another boot cannot name them.
        let image = match shift {
            Some(0) => named_image(path_of(mmap), &kallsyms, mmap.start),
            _ => Image::new(path_of(mmap), Presence::NotNeeded),
        };
        map_image(image, mmap.start..mmap.end, images, history)?;
    }
    Ok(())
}

/// The list is empty if it cannot be found, or if no sample needs it.
fn load_kallsyms(scan: &PerfScan, kernel_mmap: Option<&Mmap>, finder: &Finder) -> Result<Kallsyms, Error> {
    let build_id = match kernel_mmap.and_then(|mmap| mmap.build_id) {
        Some(id) => scan.strings.bytes(id),
        None => scan.header.features.build_ids.get(KERNEL_PATH).map(Vec::as_slice).unwrap_or_default(),
    };
    let path = if scan.has_kernel_samples { finder.kallsyms(build_id) } else { None };
    let text = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    Kallsyms::parse(text, Alias::Last)
}

/// `base` is the address in the list at which the image starts.
fn named_image(path: &[u8], kallsyms: &Arc<Kallsyms>, base: u64) -> Image {
    let mut image = Image::new(path, Presence::NotNeeded);
    image.symbols = Some(Arc::new(KernelSymbols { kallsyms: kallsyms.clone(), base }));
    image
}

fn map_image(
    mut image: Image,
    addresses: Range<u64>,
    images: &mut Images<'_>,
    history: &mut History,
) -> Result<(), Error> {
    image.is_kernel = true;
    image.base = addresses.start;
    let image_start = Location::new(images.add(image)?, 0);
    history.map(RawTime::MIN, KERNEL_PID, Mapping::new(addresses, image_start));
    history.make_room(Usage::default())
}
