//! Names each distinct location once, and turns stacks of them into stacks of frames.

use crate::frame::placeholder;
use crate::frame_order;
use crate::location::Extent;
use crate::{Detail, Frame, FrameId, Function, Location, Naming, Profile, View};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The idle loops of FreeBSD and Linux, for inputs that do not say which threads are idle.
const IDLE_FUNCTIONS: [&str; 7] = [
    "sched_idletd",
    "cpu_idle",
    "cpu_idle_acpi",
    "acpi_cpu_idle",
    "cpu_idle_mwait",
    "do_idle",
    "cpu_startup_entry",
];
/// Small enough to spread one image over the threads, and large enough to share a function's name.
const NAMING_CHUNK: usize = 4096;

/// What matters to filters and accounts about a site, or about any site of a stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits(u8);

impl Traits {
    const FOCUSED: u8 = 1;
    const IGNORED: u8 = 2;
    const IDLE: u8 = 4;
    const FILE_MISSING: u8 = 8;
    const HIDDEN: u8 = 16;
    const CHAINED: u8 = 32;

    pub fn is_idle(self) -> bool {
        self.0 & Self::IDLE != 0
    }

    pub fn lacks_a_file(self) -> bool {
        self.0 & Self::FILE_MISSING != 0
    }
}

/// What a location was named.
#[derive(Clone, Copy, Default)]
pub(crate) struct Site {
    /// The only frame, or if it is [`Traits::CHAINED`], where they start in [`Dictionary::chains`].
    first: u32,
    len: u16,
    traits: Traits,
}

pub(crate) struct Dictionary<'a> {
    pub profile: &'a Profile,
    pub view: &'a View,
    detail: Detail,
    pub frames: Vec<Frame>,
    /// The names behind the labels, kept only if a pattern or recursion needs them.
    pub names: Vec<Arc<str>>,
    pub locations: Vec<Location>,
    chains: Vec<FrameId>,
    frame_ids: HashTable<(u32, FrameId)>,
    hasher: RandomState,
}

/// Some sites' frames, not yet interned. Equal neighbours are stored once.
#[derive(Default)]
struct Named {
    frames: Vec<Frame>,
    /// Beside `frames`, if they are kept.
    names: Vec<Arc<str>>,
    /// Indexes into `frames`, site after site.
    chains: Vec<u32>,
    sites: Vec<(u16, Traits)>,
}

/// hashbrown looks at both ends of a hash.
fn doubled(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<'a> Dictionary<'a> {
    pub fn new(profile: &'a Profile, view: &'a View, detail: Detail) -> Self {
        Self {
            profile,
            view,
            detail,
            frames: Vec::new(),
            names: Vec::new(),
            locations: Vec::new(),
            chains: Vec::new(),
            frame_ids: HashTable::new(),
            hasher: RandomState::default(),
        }
    }

    /// Widens each extent of one innermost frame to all that it cannot be told from, at this detail.
    pub fn widen<T>(&self, items: &mut [T], extent_of: impl Fn(&mut T) -> &mut Extent) {
        let naming = self.view.naming;
        if self.detail >= Detail::Line || naming.lines || naming.addresses {
            return;
        }
        let symbols_of =
            |leaf: Location| leaf.image().map(|image| &self.profile.images[image.index()].symbols);
        for leaf in items.iter_mut().map(|item| extent_of(item).first()) {
            if let Some(Some(symbols)) = symbols_of(leaf) {
                symbols.prefetch_extent(leaf.offset());
            }
        }
        for extent in items.iter_mut().map(&extent_of) {
            let leaf = extent.first();
            *extent = match symbols_of(leaf) {
                None => Extent::unmapped(leaf),
                Some(_) if leaf.is_call() => continue,
                Some(None) => Extent::around(leaf, 0..u64::MAX),
                Some(Some(symbols)) => Extent::around(leaf, symbols.extent(leaf.offset(), naming)),
            };
        }
    }

    /// Names locations that are new, distinct and sorted. New frames get the next ids.
    pub fn add(&mut self, locations: &[Location]) -> Vec<Site> {
        let mut named = self.name_all(locations);
        let mut ids = Vec::new();
        for Named { frames, names, .. } in &mut named {
            let mut names = names.drain(..);
            ids.extend(frames.drain(..).map(|frame| self.intern(frame, names.next())));
        }
        self.add_sites(locations, &named, &ids)
    }

    /// Like [`Self::add`], for all locations at once. Frames are numbered in the order of their labels.
    pub fn add_all_in_order(&mut self, locations: &[Location]) -> Vec<Site> {
        let named = self.name_all(locations);
        let frames: Vec<_> = named.iter().flat_map(|named| &named.frames).collect();
        let names: Vec<_> = named.iter().flat_map(|named| &named.names).collect();
        let (ids, chosen) = frame_order::number(&frames);
        self.frames = chosen.par_iter().map(|&index| frames[index].clone()).collect();
        self.names = chosen.iter().map_while(|&index| names.get(index).copied().cloned()).collect();
        let sites = self.add_sites(locations, &named, &ids);
        named.into_par_iter().for_each(drop);
        sites
    }

    fn name_all(&self, locations: &[Location]) -> Vec<Named> {
        let images = locations.chunk_by(|a, b| a.image() == b.image());
        let chunks: Vec<_> = images.flat_map(|image| image.chunks(NAMING_CHUNK)).collect();
        chunks.into_par_iter().map(|chunk| self.name(chunk)).collect()
    }

    /// `ids` has one for each frame that `named` found.
    fn add_sites(&mut self, locations: &[Location], named: &[Named], mut ids: &[FrameId]) -> Vec<Site> {
        self.locations.extend_from_slice(locations);
        let mut added = Vec::with_capacity(locations.len());
        for Named { chains, sites, .. } in named {
            let own_ids =
                ids.split_off(..chains.last().map_or(0, |&last| last as usize + 1)).unwrap_or_default();
            let mut chains = chains.iter().map(|&index| own_ids[index as usize]);
            for &(len, traits) in sites {
                let mut first = self.chains.len() as u32;
                match len {
                    1 => first = chains.next().unwrap_or_default().0,
                    _ => self.chains.extend(chains.by_ref().take(len.into())),
                }
                added.push(Site {
                    first,
                    len,
                    traits: Traits(traits.0 | if len == 1 { 0 } else { Traits::CHAINED }),
                });
            }
        }
        added
    }

    fn intern(&mut self, frame: Frame, name: Option<Arc<str>>) -> FrameId {
        let hash = self.hasher.hash_one(&frame) as u32;
        let same = |&(other, id): &(u32, FrameId)| other == hash && self.frames[id.index()] == frame;
        if let Some(&(_, id)) = self.frame_ids.find(doubled(hash), same) {
            return id;
        }
        let id = FrameId::at(self.frames.len());
        self.frame_ids.insert_unique(doubled(hash), (hash, id), |&(hash, _)| doubled(hash));
        self.frames.push(frame);
        self.names.extend(name);
        id
    }

    /// Names locations of one image.
    fn name(&self, locations: &[Location]) -> Named {
        let (view, filter) = (self.view, &self.view.filter);
        let image = locations[0].image().map(|id| &self.profile.images[id.index()]);
        let naming = Naming { lines: view.naming.lines || self.detail >= Detail::Line, ..view.naming };
        let mut found = Vec::with_capacity(locations.len());
        if let Some(symbols) = image.and_then(|image| image.symbols.as_ref()) {
            let offsets: Vec<_> = locations.iter().map(|location| location.offset()).collect();
            symbols.functions(&offsets, naming, &mut |index, function| found.push((index, function)));
        }
        let missing = image.is_some_and(|image| image.is_missing());
        let keeps_names = view.collapse_recursion || filter.focus.len() + filter.ignore.len() > 0;
        let (mut found, mut named, mut functions) =
            (found.into_iter().peekable(), Named::default(), Vec::new());
        for (index, &location) in locations.iter().enumerate() {
            functions.extend(std::iter::from_fn(|| found.next_if(|(at, _)| *at == index)).map(|(_, f)| f));
            functions.truncate(u16::MAX.into());
            if functions.is_empty() {
                functions.push(placeholder(location, image, naming));
            }
            let (mut traits, start) = (if missing { Traits::FILE_MISSING } else { 0 }, named.chains.len());
            // Inputs that bring their own names give an inlined function a location of its own.
            let hidden = !naming.inline && functions.iter().all(|function| function.is_inlined);
            traits |= if hidden { Traits::HIDDEN } else { 0 };
            for function in functions.drain(..) {
                traits |= self.traits(&function);
                let name = keeps_names.then(|| function.name.clone());
                let frame = Frame::new(function, location, view.naming, self.detail);
                if named.frames.last() != Some(&frame) {
                    named.frames.push(frame);
                    named.names.extend(name);
                }
                named.chains.push(named.frames.len() as u32 - 1);
            }
            named.sites.push(((named.chains.len() - start) as u16, Traits(traits)));
        }
        named
    }

    fn traits(&self, function: &Function) -> u8 {
        let (filter, name) = (&self.view.filter, &*function.name);
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        flag(filter.focus.iter().any(|pattern| pattern.matches(name)), Traits::FOCUSED)
            | flag(filter.ignore.iter().any(|pattern| pattern.matches(name)), Traits::IGNORED)
            | flag(IDLE_FUNCTIONS.contains(&name), Traits::IDLE)
    }

    /// Sets `frames` to a stack's frames, outermost first, given its sites innermost first.
    /// `None` if the view's function filters drop it.
    #[inline(always)]
    pub fn shape(
        &self,
        sites: impl DoubleEndedIterator<Item = Site> + Clone,
        frames: &mut Vec<FrameId>,
    ) -> Option<Traits> {
        frames.clear();
        let mut traits = 0;
        frames.extend(sites.clone().rev().map(|site| {
            traits |= site.traits.0;
            FrameId(site.first)
        }));
        if traits & (Traits::CHAINED | Traits::HIDDEN) != 0 {
            traits = self.expand(sites, frames);
        }
        let (view, filter) = (self.view, &self.view.filter);
        let dropped = traits & Traits::IGNORED != 0
            || (filter.no_idle && traits & Traits::IDLE != 0)
            || (!filter.focus.is_empty() && traits & Traits::FOCUSED == 0);
        if view.collapse_recursion {
            frames.dedup_by(|a, b| self.names[a.index()] == self.names[b.index()]);
        }
        if let Some(depth) = view.max_depth {
            frames.truncate(depth.get());
        }
        (!dropped).then_some(Traits(traits))
    }

    /// For a stack with inlined functions. Returns its traits.
    fn expand(&self, sites: impl DoubleEndedIterator<Item = Site>, frames: &mut Vec<FrameId>) -> u8 {
        frames.clear();
        let mut traits = 0;
        for site in sites.rev() {
            if site.traits.0 & Traits::HIDDEN != 0 && !frames.is_empty() {
                continue;
            }
            traits |= site.traits.0;
            match site.len {
                1 => frames.push(FrameId(site.first)),
                len => frames.extend_from_slice(&self.chains[site.first as usize..][..len.into()]),
            }
        }
        traits
    }
}
