//! Naming the samples of a capture that Sysprof recorded, or that any other program wrote.

use super::changes::tell_execs_and_threads_apart;
use super::source::Resolver;
use crate::binaries::images::Images;
use crate::binaries::kallsyms::{self, Alias, Kallsyms, KernelSymbols};
use crate::builder::name_table::{NameKind, NameTable};
use crate::formats::import_options::ImportOptions;
use crate::formats::sysprof::scan::{CaptureScan, CapturedMark};
use crate::formats::sysprof::stack::CapturedStack;
use crate::history::linux::{self, IDLE_NAME, IDLE_PID};
use crate::history::{
    History, KERNEL_PID, Mapping, RawTime, Side, ThreadIndex, ThreadKey, drop_junk_outermost, since,
};
use crate::input::store::Store;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Image, Location, Presence, Profile, ThreadId};
use pmcconv_symbols::{System, Wanted};
use std::sync::Arc;
use sysprof_capture::context;
use sysprof_capture::symbols::{self, Bundle};

pub(super) struct RecordedResolver {
    history: History,
    thread_index: ThreadIndex,
    bundle: Bundle,
    /// Sysprof 3 writes ranges that include their ends. Only that version leaves its bundle uncompressed.
    bundle_includes_ends: bool,
    /// What each entry of the bundle stands for.
    bundled_names: Vec<BundledName>,
    jitmap: HashMap<u64, Location>,
}

#[derive(Clone, Copy)]
enum BundledName {
    Function(Location),
    /// Sysprof knew only the file. The file itself, if it is at hand, may give a real name.
    Placeholder(Location),
}

impl RecordedResolver {
    /// Also gives the profile its images, processes, threads and marks.
    pub fn new(
        store: &Store,
        scan: &mut CaptureScan,
        options: &ImportOptions,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        tell_execs_and_threads_apart(scan);
        let mut images = Images::new(&options.finder, Wanted::new(b"", System::Linux));
        let mut history = linux::replay(&scan.changes, &scan.strings, &mut images)?;
        let bundle_bytes = embedded_or_empty(store, scan, symbols::PATH, profile)?;
        let bundle = Bundle::parse(bundle_bytes, scan.header.byte_order);
        let kallsyms_text = embedded_or_empty(store, scan, kallsyms::PATH, profile)?;
        map_kernel(Kallsyms::parse(kallsyms_text, Alias::First)?, &mut images, &mut history)?;

        let mut names = NameTable::after(images.list.len());
        let bundled_names = (0..bundle.len())
            .map(|index| bundled_name(&bundle.symbol(index), &mut names))
            .collect::<Result<_, _>>()?;
        let jitmap = jitmap_locations(scan, &mut names)?;
        profile.images = images.list;
        profile.images.extend(names.into_images(false));

        let to_profile_time = |time| since(scan.header.start, time);
        let names_threads = false;
        let thread_index =
            ThreadIndex::new(&mut history, &scan.thread_spans, names_threads, to_profile_time, profile)?;
        describe_threads(profile);
        for CapturedMark { pid, mut mark } in scan.marks.drain(..) {
            mark.process = history.lifetime_at(pid, mark.time);
            profile.marks.push(mark);
        }
        let bundle_includes_ends = scan.has_uncompressed(symbols::PATH);
        Ok(Self { history, thread_index, bundle, bundle_includes_ends, bundled_names, jitmap })
    }

    /// Asks the bundle, then the jitmap, and only then `locate_in_maps`.
    #[inline]
    fn locate(&self, pid: i32, address: u64, locate_in_maps: impl FnOnce() -> Location) -> Location {
        let entry = self.bundle.find(pid, address, self.bundle_includes_ends);
        match entry.map(|index| self.bundled_names[index]) {
            Some(BundledName::Function(location)) => location,
            Some(BundledName::Placeholder(placeholder)) => {
                let location = locate_in_maps();
                if location.image().is_some() { location } else { placeholder }
            }
            None => self.jitmap.get(&address).copied().unwrap_or_else(locate_in_maps),
        }
    }
}

impl Resolver for RecordedResolver {
    fn resolve(&self, stack: &CapturedStack<'_>, locations: &mut Vec<Location>) -> Option<ThreadId> {
        let interval = self.thread_index.find(ThreadKey::new(stack.pid, Some(stack.tid)), stack.time)?;
        let user_side = Side::User(interval.process);
        let stack_start = locations.len();
        let mut in_kernel = false;
        let mut is_return_address = false;
        for address in stack.addresses.iter() {
            if context::is_marker(address) {
                in_kernel = address != context::USER;
                is_return_address = false;
                continue;
            }
            let locate_in_maps = || {
                if in_kernel {
                    // Kernel chains pass through interrupted instructions, which look like return
                    // addresses. So no kernel address is moved back to its call.
                    self.history.locate(Side::Kernel, stack.time, address)
                } else if is_return_address {
                    self.history.locate(user_side, stack.time, address.wrapping_sub(1)).at_call()
                } else {
                    self.history.locate(user_side, stack.time, address)
                }
            };
            locations.push(self.locate(stack.pid, address, locate_in_maps).in_kernel(in_kernel));
            is_return_address = true;
        }
        drop_junk_outermost(locations, stack_start);
        Some(interval.thread)
    }
}

/// Returns an embedded file. One that is absent or damaged is empty, and the profile is told of damage.
fn embedded_or_empty(
    store: &Store,
    scan: &CaptureScan,
    path: &[u8],
    profile: &mut Profile,
) -> Result<Vec<u8>, Error> {
    match scan.extract(store, path) {
        Ok(contents) => Ok(contents.unwrap_or_default()),
        Err(Error::Invalid(fault)) => {
            profile.diagnostics.push(Diagnostic::damage(fault));
            Ok(Vec::new())
        }
        Err(error) => Err(error),
    }
}

/// A capture has no maps of the kernel, so all that kallsyms lists becomes one image.
fn map_kernel(kallsyms: Kallsyms, images: &mut Images<'_>, history: &mut History) -> Result<(), Error> {
    let Some(extent) = kallsyms.extent() else {
        return Ok(());
    };
    let mut image = Image::new(b"Linux", Presence::NotNeeded);
    image.is_kernel = true;
    image.base = extent.start;
    image.symbols = Some(Arc::new(KernelSymbols { kallsyms: Arc::new(kallsyms), base: extent.start }));
    let image_start = Location::new(images.add(image)?, 0);
    history.map(RawTime::MIN, KERNEL_PID, Mapping::new(extent, image_start));
    Ok(())
}

/// Sysprof has two ways to say that it knew a file but no function.
fn bundled_name(symbol: &symbols::Symbol<'_>, names: &mut NameTable) -> Result<BundledName, Error> {
    let name = symbol.name;
    if let Some(path) = name.strip_prefix(b"In file ").or_else(|| name.strip_suffix(b": inode mismatch")) {
        let file = names.file(path, false)?;
        return Ok(BundledName::Placeholder(names.unnamed(file, 0)));
    }
    let file = names.file(symbol.tag, false)?;
    Ok(BundledName::Function(names.named(file, name, NameKind::Function)?))
}

fn jitmap_locations(scan: &CaptureScan, names: &mut NameTable) -> Result<HashMap<u64, Location>, Error> {
    let no_file = names.file(b"", false)?;
    let mut locations = HashMap::default();
    for (&address, &name) in &scan.jitmap {
        locations.insert(address, names.named(no_file, scan.strings.bytes(name), NameKind::Function)?);
    }
    Ok(locations)
}

/// The format names no threads, but a process's first thread has the name of the process.
fn describe_threads(profile: &mut Profile) {
    for thread in &mut profile.threads {
        let process = &profile.processes[thread.process.index()];
        let is_first = thread.tid == Some(process.pid as u32);
        thread.name = if is_first { process.name.clone() } else { None };
        thread.is_idle =
            process.pid == IDLE_PID && process.name.as_ref().is_none_or(|name| name.starts_with(IDLE_NAME));
    }
}
