//! Naming the samples of a capture that Sysprof recorded, or any other program wrote.

use super::Resolve;
use super::scan::{Scan, Stack};
use crate::binaries::images::Images;
use crate::binaries::kallsyms::{Alias, Kallsyms, KernelSymbols};
use crate::builder::name_table::{NameKind, NameTable};
use crate::formats::import::ImportOptions;
use crate::history::linux::{self, Change};
use crate::history::{
    History, KERNEL_PID, Mapping, RawTime, Side, ThreadIndex, ThreadKey, drop_junk_root, since,
};
use crate::input::store::Store;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{Diagnostic, Error, Image, Location, Presence, Profile, ThreadId};
use pmcconv_symbols::{System, Wanted};
use std::sync::Arc;
use sysprof_capture::context;
use sysprof_capture::symbols::{self, Bundle};

/// An exec is followed at once by the maps of the program, its linker and the vDSO.
const MAPS_OF_AN_EXEC: usize = 6;

pub(super) struct Recorded {
    history: History,
    thread_index: ThreadIndex,
    bundle: Bundle,
    bundle_includes_ends: bool,
    /// For each entry of the bundle, and whether it is only Sysprof's stand-in for a name.
    bundled: Vec<(Location, bool)>,
    jitmap: HashMap<u64, Location>,
}

impl Recorded {
    pub fn new(
        store: &Store,
        scan: &mut Scan,
        options: &ImportOptions,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        tell_execs_and_threads_apart(scan);
        let mut images = Images::new(&options.finder, Wanted::new(b"", System::Linux));
        let mut history = linux::replay(&scan.changes, &scan.texts, &mut images)?;
        let mut embedded = |path| match scan.extract(store, path) {
            Err(Error::Invalid(why)) => {
                profile.diagnostics.push(Diagnostic::damage(why));
                Ok(Vec::new())
            }
            extracted => extracted.map(Option::unwrap_or_default),
        };
        let bundle = Bundle::parse(embedded(symbols::PATH)?, scan.header.byte_order);
        let kallsyms = Kallsyms::parse(embedded(b"/proc/kallsyms")?, Alias::First)?;
        if let Some(extent) = kallsyms.extent() {
            let mut image = Image::new(b"Linux", Presence::NotNeeded);
            (image.is_kernel, image.base) = (true, extent.start);
            image.symbols = Some(Arc::new(KernelSymbols { list: Arc::new(kallsyms), base: extent.start }));
            history.map(RawTime::MIN, KERNEL_PID, Mapping::new(extent, Location::new(images.add(image)?, 0)));
        }

        let mut names = NameTable::after(images.list.len());
        let bundled = (0..bundle.len()).map(|index| bundled_name(&bundle.symbol(index), &mut names));
        let bundled = bundled.collect::<Result<_, _>>()?;
        let file = names.file(b"", false)?;
        let jitmap = scan.jitmap.iter().map(|(&address, &name)| {
            Ok((address, names.named(file, scan.texts.bytes(name), NameKind::Function)?))
        });
        let jitmap = jitmap.collect::<Result<_, Error>>()?;
        profile.images = images.list;
        profile.images.extend(names.into_images(false));

        let origin = scan.header.start;
        let thread_index = ThreadIndex::new(
            &mut history,
            &scan.thread_spans,
            false,
            |moment| since(origin, moment),
            profile,
        )?;
        for thread in &mut profile.threads {
            let process = &profile.processes[thread.process.index()];
            thread.is_idle =
                process.pid == 0 && process.name.as_ref().is_none_or(|name| name.starts_with("swapper"));
            // The format names no threads, but a process's first has its name.
            thread.name = process.name.clone().filter(|_| thread.tid == Some(process.pid as u32));
        }
        profile.marks.extend(scan.marks.drain(..).map(|(pid, mut mark)| {
            mark.process = history.lifetime_at(pid, mark.time);
            mark
        }));
        let bundle_includes_ends =
            scan.files.find(symbols::PATH).is_some_and(|file| file.path == symbols::PATH);
        Ok(Self { history, thread_index, bundle, bundle_includes_ends, bundled, jitmap })
    }
}

fn bundled_name(symbol: &symbols::Symbol<'_>, names: &mut NameTable) -> Result<(Location, bool), Error> {
    let unnamed =
        symbol.name.strip_prefix(b"In file ").or_else(|| symbol.name.strip_suffix(b": inode mismatch"));
    let file = names.file(unnamed.unwrap_or(symbol.tag), false)?;
    Ok(match unnamed {
        Some(_) => (names.unnamed(file, 0), true),
        None => (names.named(file, symbol.name, NameKind::Function)?, false),
    })
}

/// A process frame stands for an exec, a renaming, or in Sysprof 3 a thread's renaming. A fork frame
/// may be of a thread.
fn tell_execs_and_threads_apart(scan: &mut Scan) {
    let mut processes: HashSet<_> = scan.thread_spans.threads().map(|(pid, _)| pid).collect();
    // Going backwards: for each pid, how soon the vDSO is mapped.
    let (mut maps_to_vdso, mut execs) = (HashMap::default(), HashSet::default());
    for (index, (_, change)) in scan.changes.iter().enumerate().rev() {
        match *change {
            Change::Map(map) if scan.texts.bytes(map.path) == b"[vdso]" => {
                _ = maps_to_vdso.insert(map.pid, 0)
            }
            Change::Map(map) => drop(maps_to_vdso.entry(map.pid).and_modify(|maps| *maps += 1)),
            Change::Rename { pid, .. } => {
                processes.insert(pid);
                execs.extend(maps_to_vdso.remove(&pid).filter(|&maps| maps < MAPS_OF_AN_EXEC).map(|_| index));
            }
            Change::Fork { parent, .. } => drop(processes.insert(parent)),
            _ => {}
        }
    }
    let (mut known, mut threaded, mut index) = (HashSet::default(), HashSet::default(), 0);
    scan.changes.retain_mut(|(_, change)| {
        index += 1;
        match *change {
            Change::Fork { parent, child } if !processes.contains(&child) => {
                threaded.insert(parent);
                return false;
            }
            Change::Fork { child, .. } => drop((known.insert(child), threaded.remove(&child))),
            Change::Rename { pid, .. } if known.insert(pid) => {}
            Change::Rename { pid, name } if execs.contains(&(index - 1)) => {
                threaded.remove(&pid);
                *change = Change::Exec { pid, name };
            }
            Change::Rename { pid, .. } => return !threaded.contains(&pid),
            _ => {}
        }
        true
    });
}

impl Resolve for Recorded {
    fn resolve(
        &self,
        pid: i32,
        moment: RawTime,
        stack: &Stack<'_>,
        out: &mut Vec<Location>,
    ) -> Option<ThreadId> {
        let interval = self.thread_index.find(ThreadKey::new(pid, Some(stack.tid)), moment)?;
        let (history, start) = (&self.history, out.len());
        let (mut in_kernel, mut is_return) = (false, false);
        for address in stack.addresses.iter() {
            if context::is_marker(address) {
                (in_kernel, is_return) = (address != context::USER, false);
                continue;
            }
            let entry =
                self.bundle.find(pid, address, self.bundle_includes_ends).map(|index| self.bundled[index]);
            let location = match (entry, self.jitmap.get(&address)) {
                (Some((location, false)), _) | (None, Some(&location)) => location,
                // Kernel chains pass through interrupted instructions, which look like return addresses.
                _ if in_kernel => history.locate(Side::Kernel, moment, address),
                _ if is_return => {
                    history.locate(Side::User(interval.process), moment, address.wrapping_sub(1)).at_call()
                }
                _ => history.locate(Side::User(interval.process), moment, address),
            };
            let stand_in = entry.filter(|_| location.image().is_none()).map(|(stand_in, _)| stand_in);
            out.push(stand_in.unwrap_or(location).in_kernel(in_kernel));
            is_return = true;
        }
        drop_junk_root(out, start);
        Some(interval.thread)
    }
}
