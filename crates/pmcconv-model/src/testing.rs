//! Random profiles and views for tests, and the plain way of adding them up.

use crate::{
    Amount, Batch, Cpu, Error, Event, EventId, Frame, FrameId, Function, GroupBy, Holds, Image, ImageId,
    Location, Mode, Naming, Presence, Process, ProcessId, Profile, Sample, Source, Symbols, Thread, ThreadId,
    View, Weight,
};
use fastrand::Rng;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

const DURATION: i64 = 1000;
const CPU_COUNT: u16 = 4;
const FUNCTION_SIZE: u64 = 16;
const IMAGE_SIZE: u64 = 6 * FUNCTION_SIZE;
const KERNEL: ImageId = ImageId(0);

/// Runs `work` on a pool of its own.
pub fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Runs a parallel iterator. A thread that waits for one may take up any other job of its pool in the
/// meantime, and yielding makes sure that it does.
pub fn wait_on_rayon() {
    (0..4).into_par_iter().for_each(|_| {
        rayon::yield_now();
    });
}

/// Symbols with a function every [`FUNCTION_SIZE`] bytes, whose second half is an inlined function.
struct RegularSymbols {
    prefix: String,
}

impl Symbols for RegularSymbols {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        for (index, offset) in offsets.iter().enumerate() {
            found(index, Function::new(format!("{}_{}", self.prefix, offset / FUNCTION_SIZE).into()));
            if naming.inline && offset % FUNCTION_SIZE >= FUNCTION_SIZE / 2 {
                found(index, Function { is_inlined: true, ..Function::new("inlined".into()) });
            }
        }
    }

    fn extent(&self, offset: u64, naming: Naming) -> Range<u64> {
        let size = if naming.inline { FUNCTION_SIZE / 2 } else { FUNCTION_SIZE };
        let start = offset - offset % size;
        start..start + size
    }
}

/// How a test's source gives its samples.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// It never skims.
    Whole,
    /// It skims and completes.
    Skimmed,
    /// It skims, and its `complete` does nothing.
    SkimmedWithoutComplete,
    /// It wrongly skims in `read` too, and its `complete` does nothing.
    AlwaysSkimmed,
    /// It never skims, and calls [`wait_on_rayon`] for each batch.
    WaitingOnRayon,
}

struct TestSource {
    batches: Vec<Batch>,
    reading: Reading,
}

impl Source for TestSource {
    fn batch_count(&self) -> usize {
        self.batches.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.batches[index].samples.iter().map(|sample| sample.time).min().unwrap_or(0)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        if self.reading == Reading::AlwaysSkimmed {
            return self.skim(index, batch);
        }
        batch.clone_from(&self.batches[index]);
        if self.reading == Reading::WaitingOnRayon {
            wait_on_rayon();
        }
        Ok(())
    }

    fn skim(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        if matches!(self.reading, Reading::Whole | Reading::WaitingOnRayon) {
            return self.read(index, batch);
        }
        for (sample, stack) in self.batches[index].stacks() {
            let callers: Vec<_> = stack[1..].iter().map(|caller| caller.bits().to_le_bytes()).collect();
            batch.push_skimmed(sample.clone(), stack[0], 0, &callers);
        }
        Ok(())
    }

    fn complete(&self, index: usize, batch: &mut Batch) {
        if self.reading == Reading::Skimmed {
            let whole = &self.batches[index];
            batch.locate_wanted(|sample, _, locations| {
                locations.extend_from_slice(whole.stack(&whole.samples[sample.position as usize]));
            });
        }
    }
}

/// Returns a profile with two events, whose stacks often share their callers. Its samples depend only
/// on `seed` and `batch_count`.
pub fn random_profile(seed: u64, batch_count: usize, reading: Reading) -> Profile {
    let mut rng = Rng::with_seed(seed);
    let mut profile = random_tables(&mut rng);
    let call_paths: Vec<Vec<_>> = (0..8)
        .map(|_| (0..rng.usize(0..6)).map(|_| random_location(&mut rng, &profile).at_call()).collect())
        .collect();
    let mut batches = vec![Batch::default(); batch_count];
    for batch in &mut batches {
        for position in 0..rng.u64(0..40) {
            let event = EventId::at(rng.usize(..profile.events.len()));
            let thread = ThreadId::at(rng.usize(..profile.threads.len()));
            let mut sample = Sample::new(event, thread, rng.i64(0..DURATION));
            sample.cpu = Some(Cpu(rng.u16(..CPU_COUNT)));
            sample.count = rng.u64(1..4);
            sample.period = rng.u64(1..100);
            sample.position = position;
            profile.events[event.index()].samples += sample.count;
            batch.locations.push(random_location(&mut rng, &profile));
            batch.locations.extend(&call_paths[rng.usize(..call_paths.len())]);
            batch.push(sample, None);
        }
    }
    profile.source = Box::new(TestSource { batches, reading });
    profile
}

fn random_tables(rng: &mut Rng) -> Profile {
    let with_symbols = |name: String| Image {
        symbols: Some(Arc::new(RegularSymbols { prefix: name.clone() })),
        ..Image::new(name.as_bytes(), Presence::Found)
    };
    let mut profile = Profile::new("test");
    profile.span = 0..DURATION;
    profile.holds = Holds { times: true, processes: true, cpus: true, accesses: false };
    profile.nodes = (0..CPU_COUNT).map(|cpu| (Cpu(cpu), u32::from(cpu / 2))).collect();
    profile.events = ["cycles", "misses"].map(|name| Event { period: Some(50), ..Event::new(name) }).into();
    rng.shuffle(&mut profile.events);
    profile.images = vec![
        with_symbols("kernel".into()),
        with_symbols(format!("program{}", rng.u8(..))),
        Image::new(b"/lib/libgone.so", Presence::Missing),
    ];
    let names = [None, Some("make"), Some("sh")];
    for index in 0..rng.usize(2..5) {
        profile.processes.push(Process::new(rng.i32(1..4), names[rng.usize(..names.len())].map(Arc::from)));
        for _ in 0..2 {
            let name = names[rng.usize(..names.len())].map(Arc::from);
            profile.threads.push(Thread::new(ProcessId::at(index), Some(rng.u32(100..104)), name));
        }
    }
    profile.threads[0].is_idle = true;
    profile
}

fn random_location(rng: &mut Rng, profile: &Profile) -> Location {
    let image = ImageId::at(rng.usize(..=profile.images.len()));
    let offset = rng.u64(..IMAGE_SIZE);
    if image.index() == profile.images.len() {
        return Location::unmapped(offset);
    }
    Location::new(image, offset).in_kernel(image == KERNEL)
}

/// Returns a view for any [`random_profile`].
pub fn random_view(seed: u64) -> View {
    let mut rng = Rng::with_seed(seed);
    let mut sometimes = || rng.u8(..4) == 0;
    let mut view = View { events: vec![EventId(1)], ..View::default() };
    if !sometimes() {
        view.events.push(EventId(0));
    }
    for key in [GroupBy::Node, GroupBy::Process, GroupBy::Pid, GroupBy::Thread, GroupBy::Tid, GroupBy::Cpu] {
        if sometimes() {
            view.group_by.push(key);
        }
    }
    if sometimes() {
        view.weight = Weight::Events;
    }
    if sometimes() {
        view.max_depth = NonZeroUsize::new(3);
    }
    if sometimes() {
        view.filter.time = Some(DURATION / 4..DURATION / 2);
    }
    if sometimes() {
        view.filter.mode = Some(Mode::User);
    }
    if sometimes() {
        view.filter.focus.push("^kernel_[0-3]".parse().unwrap());
    }
    if sometimes() {
        view.filter.ignore.push("_2$".parse().unwrap());
    }
    view.filter.no_idle = sometimes();
    view.collapse_recursion = sometimes();
    view.naming.inline = !sometimes();
    view
}

/// What a total is kept under. Keys sort as the rows of a tally do.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlainKey {
    pub group: Vec<String>,
    pub stack: Vec<String>,
    pub event: EventId,
}

impl PlainKey {
    pub fn new(profile: &Profile, view: &View, sample: &Sample, stack: Vec<String>) -> Self {
        let group = view.group_by.iter().map(|key| key.label(profile, sample.thread, sample.cpu)).collect();
        Self { group, stack, event: sample.event }
    }
}

pub fn labels(frames: &[Frame], stack: &[FrameId]) -> Vec<String> {
    stack.iter().map(|id| frames[id.index()].label.to_string()).collect()
}

/// Names a stack one location at a time, and returns its functions outermost first.
pub fn function_names(profile: &Profile, stack: &[Location], naming: Naming) -> Vec<String> {
    let mut names = Vec::new();
    for location in stack.iter().rev() {
        match location.image().map(|id| &profile.images[id.index()]) {
            Some(Image { symbols: Some(symbols), .. }) => {
                symbols.functions(&[location.offset()], naming, &mut |_, found| {
                    names.push(found.name.to_string())
                });
            }
            Some(image) => names.push(format!("[{}]", image.name())),
            None => names.push("[unknown]".into()),
        }
    }
    names
}

fn for_each_sample(profile: &Profile, mut visit: impl FnMut(&Sample, &[Location])) {
    let mut batch = Batch::default();
    for index in 0..profile.source.batch_count() {
        batch.refill(&*profile.source, index).unwrap();
        for (sample, stack) in batch.stacks() {
            visit(sample, stack);
        }
    }
}

pub fn sample_count(profile: &Profile) -> u64 {
    let mut count = 0;
    for_each_sample(profile, |sample, _| count += sample.count);
    count
}

/// Names and filters each sample by itself, and adds it to a map. It knows what [`random_view`] sets.
pub fn plain_totals(profile: &Profile, view: &View) -> BTreeMap<PlainKey, Amount> {
    let filter = &view.filter;
    let mut totals = BTreeMap::new();
    for_each_sample(profile, |sample, stack| {
        let mut names = function_names(profile, stack, view.naming);
        let is_kept = view.events.contains(&sample.event)
            && filter.time.as_ref().is_none_or(|time| time.contains(&sample.time))
            && !(filter.mode == Some(Mode::User) && stack[0].is_kernel())
            && !(filter.no_idle && profile.threads[sample.thread.index()].is_idle)
            && filter.focus.iter().all(|pattern| names.iter().any(|name| pattern.matches(name)))
            && !filter.ignore.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)));
        if !is_kept {
            return;
        }
        if view.collapse_recursion {
            names.dedup();
        }
        if let Some(depth) = view.max_depth {
            names.truncate(depth.get());
        }
        let weight = if view.weight == Weight::Events { sample.count * sample.period } else { sample.count };
        let total = totals.entry(PlainKey::new(profile, view, sample, names)).or_default();
        *total += Amount { samples: sample.count, weight };
    });
    totals
}
