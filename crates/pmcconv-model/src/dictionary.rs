//! Names each distinct location once, and turns stacks of them into stacks of frames.

use crate::frame::placeholder;
use crate::{Detail, Frame, FrameId, Function, Location, Naming, Profile, View};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The idle loops of FreeBSD and Linux, for inputs that do not say which threads are idle.
const IDLE_FUNCTIONS: [&str; 7] =
    ["sched_idletd", "cpu_idle", "cpu_idle_acpi", "acpi_cpu_idle", "cpu_idle_mwait", "do_idle", "cpu_startup_entry"];
/// Small enough to spread one image over the threads, and large enough to share a function's name.
const NAMING_CHUNK: usize = 4096;

/// A location that is in the dictionary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SiteId(pub u32);

/// What matters to filters and accounts about a site, or about any site of a stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits(u8);

impl Traits {
    const FOCUSED: u8 = 1;
    const IGNORED: u8 = 2;
    const IDLE: u8 = 4;
    const FILE_MISSING: u8 = 8;
    const HIDDEN: u8 = 16;

    pub fn is_idle(self) -> bool {
        self.0 & Self::IDLE != 0
    }

    pub fn lacks_a_file(self) -> bool {
        self.0 & Self::FILE_MISSING != 0
    }
}

#[derive(Clone, Copy)]
struct Site {
    /// The only frame, or with more where they start in [`Dictionary::chains`].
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
    sites: Vec<Site>,
    chains: Vec<FrameId>,
    frame_ids: HashTable<(u32, FrameId)>,
    hasher: RandomState,
}

/// Some sites' frames, not yet interned. Equal neighbours are stored once.
#[derive(Default)]
struct Named {
    frames: Vec<(Frame, u32, Option<Arc<str>>)>,
    /// Indexes into `frames`, site after site.
    chains: Vec<u32>,
    sites: Vec<(u16, Traits)>,
}

/// hashbrown looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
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
            sites: Vec::new(),
            chains: Vec::new(),
            frame_ids: HashTable::new(),
            hasher: RandomState::default(),
        }
    }

    /// Whether locations in one function can share their frames.
    pub fn is_coarse(&self) -> bool {
        self.detail < Detail::Line && !self.view.naming.lines && !self.view.naming.addresses
    }

    /// Adds locations that are new, distinct and sorted. They get the next site ids.
    pub fn add(&mut self, locations: &[Location]) {
        let images = locations.chunk_by(|a, b| a.image() == b.image());
        let chunks: Vec<_> = images.flat_map(|image| image.chunks(NAMING_CHUNK)).collect();
        let named: Vec<_> = chunks.into_par_iter().map(|chunk| self.name(chunk)).collect();
        self.locations.extend_from_slice(locations);
        self.sites.reserve(locations.len());
        for Named { frames, chains, sites } in named {
            let ids: Vec<_> = frames.into_iter().map(|(frame, hash, name)| self.intern(frame, hash, name)).collect();
            let mut chains = chains.iter().map(|&index| ids[index as usize]);
            for (len, traits) in sites {
                let mut first = self.chains.len() as u32;
                match len {
                    1 => first = chains.next().unwrap_or_default().0,
                    _ => self.chains.extend(chains.by_ref().take(len.into())),
                }
                self.sites.push(Site { first, len, traits });
            }
        }
    }

    fn intern(&mut self, frame: Frame, hash: u32, name: Option<Arc<str>>) -> FrameId {
        let same = |&(other, id): &(u32, FrameId)| other == hash && self.frames[id.index()] == frame;
        if let Some(&(_, id)) = self.frame_ids.find(widen(hash), same) {
            return id;
        }
        let id = FrameId::at(self.frames.len());
        self.frame_ids.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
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
        let (mut found, mut named, mut functions) = (found.into_iter().peekable(), Named::default(), Vec::new());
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
                if named.frames.last().is_none_or(|(last, ..)| *last != frame) {
                    let hash = self.hasher.hash_one(&frame) as u32;
                    named.frames.push((frame, hash, name));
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

    /// Renumbers the frames in the order of their labels, so that stacks of ids sort like text.
    /// Nothing can be added afterwards.
    pub fn sort_frames(&mut self) {
        self.frame_ids = HashTable::new();
        let frames = std::mem::take(&mut self.frames);
        let mut order: Vec<_> = frames.into_iter().zip(0u32..).collect();
        order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut renumbered = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &(_, old))| renumbered[old as usize] = new);
        self.chains.iter_mut().for_each(|id| id.0 = renumbered[id.index()]);
        self.sites.par_iter_mut().filter(|site| site.len == 1).for_each(|site| {
            site.first = renumbered[site.first as usize];
        });
        if !self.names.is_empty() {
            self.names = order.iter().map(|&(_, old)| self.names[old as usize].clone()).collect();
        }
        self.frames = order.into_iter().map(|(frame, _)| frame).collect();
    }

    /// Sets `frames` to a stack's frames, outermost first, given its sites innermost first.
    /// `None` if the view's function filters drop it.
    #[inline]
    pub fn shape(&self, sites: impl DoubleEndedIterator<Item = SiteId>, frames: &mut Vec<FrameId>) -> Option<Traits> {
        frames.clear();
        let mut traits = 0;
        for id in sites.rev() {
            let site = self.sites[id.0 as usize];
            if site.traits.0 & Traits::HIDDEN != 0 && !frames.is_empty() {
                continue;
            }
            traits |= site.traits.0;
            match site.len {
                1 => frames.push(FrameId(site.first)),
                len => frames.extend_from_slice(&self.chains[site.first as usize..][..len.into()]),
            }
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
}

/// Moves innermost frames to one place in their function, remembering recent answers.
pub(crate) struct Coarsener {
    recent: Vec<(Location, Location)>,
}

impl Default for Coarsener {
    fn default() -> Self {
        Self { recent: vec![(Location::UNKNOWN, Location::UNKNOWN); 1 << Self::BITS] }
    }
}

impl Coarsener {
    const BITS: u32 = 14;

    #[inline]
    pub fn apply(&mut self, dictionary: &Dictionary<'_>, leaf: &mut Location) {
        let slot = &mut self.recent[leaf.slot(Self::BITS)];
        if slot.0 != *leaf {
            *slot = (*leaf, Self::look_up(dictionary, *leaf));
        }
        *leaf = slot.1;
    }

    fn look_up(dictionary: &Dictionary<'_>, leaf: Location) -> Location {
        let Some(image) = leaf.image() else {
            return Location::UNKNOWN.in_kernel(leaf.is_kernel());
        };
        match &dictionary.profile.images[image.index()].symbols {
            Some(_) if leaf.is_call() => leaf,
            Some(symbols) => leaf.moved(image, symbols.representative(leaf.offset(), dictionary.view.naming)),
            None => leaf.moved(image, 0),
        }
    }
}
