//! The released API of `pmcconv-model`.

use crate::any;
use pmcconv_model::*;
use std::borrow::{Borrow, Cow};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::num::NonZeroUsize;
use std::ops::{AddAssign, Range};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

implementations! {
    Access: [Send + Sync + Copy + Debug + Default + Eq];
    Account: [Send + Sync + Clone + Debug + Default];
    Amount: [Send + Sync + AddAssign + Copy + Debug + Default + Eq];
    Batch: [Send + Sync + Clone + Debug + Default];
    Counter: [Send + Sync + Clone + Debug + Default + PartialEq];
    Cpu: [Send + Sync + Copy + Debug + Hash + Ord];
    Detail: [Send + Sync + Copy + Debug + Ord];
    Diagnostic: [Send + Sync + Clone + Debug + Eq + Hash];
    Error: [Send + Sync + Debug + Display + From<io::Error> + std::error::Error];
    Event: [Send + Sync + Clone + Debug + PartialEq];
    EventId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    EventMatching: [Send + Sync + Copy + Debug + Eq];
    Filter: [Send + Sync + Clone + Debug + Default];
    Frame: [Send + Sync + Clone + Debug + Hash + Ord];
    FrameId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    Function: [Send + Sync + Clone + Debug + Eq];
    Group: [Send + Sync + Clone + Debug + Eq];
    GroupBy: [Send + Sync + Copy + Debug + Eq];
    GroupId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    Holds: [Send + Sync + Copy + Debug + Default + Eq];
    Image: [Send + Sync + Clone];
    ImageId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    Level: [Send + Sync + Copy + Debug + Hash + Ord];
    Location: [Send + Sync + Copy + Debug + Hash + Ord];
    Mark: [Send + Sync + Clone + Debug + Eq];
    Mode: [Send + Sync + Copy + Debug + Eq];
    NameList: [Send + Sync + Debug + Default + Symbols];
    NameOrigin: [Send + Sync + Copy + Debug + Eq];
    NamedBatch<'static>: [Send + Sync];
    NamedSample<'static>: [Send + Sync + Debug];
    Naming: [Send + Sync + Copy + Debug + Default + Eq];
    Pattern: [Send + Sync + Clone + Debug + FromStr<Err = regex::Error>];
    PerWorker<u32>: [Send + Sync + Debug + Default];
    Presence: [Send + Sync + Copy + Debug + Eq];
    Process: [Send + Sync + Clone + Debug + Eq];
    ProcessId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    Profile: [Send + Sync];
    Progress<'static>: [Send + Sync + Copy + Debug];
    Row: [Send + Sync + Copy + Debug];
    Sample: [Send + Sync + Clone + Debug + Eq];
    Box<dyn Source>: [Send + Sync];
    SourceLine: [Send + Sync + Clone + Debug + Hash + Ord];
    Stacks: [Send + Sync + Debug];
    Stored: [Send + Sync + Debug + Default + Source];
    Box<dyn Symbols>: [Send + Sync];
    Thread: [Send + Sync + Clone + Debug + Eq];
    ThreadId: [Send + Sync + Copy + Debug + Default + Hash + Ord];
    TimeOrder<u32>: [Send + Sync + Debug + Default];
    View: [Send + Sync + Clone + Debug + Default];
    Weight: [Send + Sync + Copy + Debug + Default + Eq];
}

constants! {
    Location::OFFSET_LIMIT: u64;
    Location::IMAGE_LIMIT: usize;
    Location::UNKNOWN: Location;
}

fields! {
    Access { address: Option<u64>, area: Option<ImageId>, latency: Option<u64>, source: Option<&str> }
    Account { kept: Vec<Amount>, diagnostics: Vec<Diagnostic> }
    Batch { locations: Vec<Location>, scratch: Vec<u8> }
    Counter { category: String, name: String, description: String, points: Vec<(i64, f64)> }
    Diagnostic { level: Level, message: String }
    Event {
        name: String, origin: NameOrigin, id: Option<u64>, unit: String, period: Option<u64>, is_sized: bool,
        samples: u64,
    }
    Filter {
        pids: Vec<i32>, tids: Vec<u32>, processes: Vec<Pattern>, threads: Vec<Pattern>, cpus: BTreeSet<Cpu>,
        time: Option<Range<i64>>, data: Option<Range<u64>>, mode: Option<Mode>, no_idle: bool,
        focus: Vec<Pattern>, ignore: Vec<Pattern>,
    }
    Frame {
        label: Arc<str>, is_kernel: bool, is_inlined: bool, is_placeholder: bool, image: Option<ImageId>,
        line: Option<SourceLine>, offset: Option<u64>, start: Option<u64>,
    }
    Function {
        name: Arc<str>, start: Option<u64>, is_inlined: bool, is_placeholder: bool, line: Option<SourceLine>,
    }
    Group { labels: Vec<String>, thread: ThreadId, cpu: Option<Cpu> }
    Holds { times: bool, processes: bool, cpus: bool, accesses: bool }
    Image {
        path: Vec<u8>, presence: Presence, found_at: Option<PathBuf>, is_kernel: bool, base: u64,
        word_size: u8, is_big_endian: bool, build_id: Vec<u8>, symbols: Option<Arc<dyn Symbols>>,
    }
    Mark {
        time: i64, duration: i64, process: Option<ProcessId>, group: Arc<str>, name: Arc<str>,
        message: Arc<str>, severity: Option<u16>,
    }
    NamedSample<'static> {
        sample: &Sample, stack: &[FrameId], stack_number: Option<usize>, weight: u64, is_idle: bool,
        access: Option<&Access>,
    }
    Naming { inline: bool, demangle: bool, parameters: bool, lines: bool, addresses: bool, annotate: bool }
    Process { pid: i32, name: Option<Arc<str>>, start: Option<i64>, end: Option<i64> }
    Profile {
        format: &str, facts: Vec<(String, String)>, started: Option<i64>, span: Range<i64>, holds: Holds,
        events: Vec<Event>, processes: Vec<Process>, threads: Vec<Thread>, images: Vec<Image>,
        counters: Vec<Counter>, marks: Vec<Mark>, nodes: BTreeMap<Cpu, u32>, attachments: Vec<(String, u64)>,
        diagnostics: Vec<Diagnostic>, why_empty: Option<String>, source: Box<dyn Source>,
    }
    Progress<'static> { frames: &[Frame], horizon: i64 }
    Row { group: GroupId, event: EventId, amount: Amount }
    Sample {
        time: i64, count: u64, period: u64, position: u64, event: EventId, thread: ThreadId, cpu: Option<Cpu>,
    }
    Stacks { frames: Vec<Frame>, groups: Vec<Group>, rows: Vec<Row>, account: Account }
    Thread { process: ProcessId, tid: Option<u32>, name: Option<Arc<str>>, is_idle: bool }
    View {
        events: Vec<EventId>, filter: Filter, naming: Naming, weight: Weight, group_by: Vec<GroupBy>,
        max_depth: Option<NonZeroUsize>, collapse_recursion: bool,
    }
}

struct_literals! {
    Amount { samples: u64, weight: u64 }
    Cpu { 0: u16 }
    EventId { 0: u32 }
    FrameId { 0: u32 }
    GroupId { 0: u32 }
    ImageId { 0: u32 }
    NameList { 0: Vec<Function> }
    ProcessId { 0: u32 }
    SourceLine { file: Arc<str>, line: u32 }
    ThreadId { 0: u32 }
}

variants! {
    Detail { Label, Kind, Function, Line, Address }
    Error {
        NotAProfile(String), Read { offset: u64, cause: io::Error }, Invalid(String),
        Limit { what: &str, limit: u64 }, Unavailable(String), Write(io::Error),
    }
    GroupBy { Process, Pid, Thread, Tid, Cpu, Node }
    Level { Note, Warning, Damage }
    NameOrigin { Recorded, LookedUp, Doubtful, Unknown, Given }
    Presence { Found, Missing, Unplaced, NotNeeded }
    Weight { Samples, Events, Latency }
}

all_variants! {
    EventMatching { ByName, Apart }
    Mode { Kernel, User }
}

functions! {
    Batch::push(this: &mut Batch, sample: Sample, access: Option<Access>);
    Batch::push_skimmed(this: &mut Batch, sample: Sample, leaf: Location, space: u32, callers: &[[u8; 8]]);
    Batch::locate_wanted(this: &mut Batch, locate: impl FnMut(&Sample, &[u8], &mut Vec<Location>));
    Batch::stacks(this: &Batch) -> impl ExactSizeIterator<Item = (&Sample, &[Location])>;
    Batch::refill(this: &mut Batch, source: &dyn Source, index: usize) -> Result<(), Error>;
    Counter::new(
        category: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Counter;
    Cpu(value: u16) -> Cpu;
    Diagnostic::is_about_missing_files(this: &Diagnostic) -> bool;
    Diagnostic::gist(this: &Diagnostic) -> &str;
    Diagnostic::note(message: impl AsRef<str>) -> Diagnostic;
    Diagnostic::warning(message: impl AsRef<str>) -> Diagnostic;
    Diagnostic::damage(message: impl AsRef<str>) -> Diagnostic;
    Event::new(name: impl Into<String>) -> Event;
    EventId(value: u32) -> EventId;
    EventId::at(index: usize) -> EventId;
    EventId::index(this: EventId) -> usize;
    FrameId(value: u32) -> FrameId;
    FrameId::at(index: usize) -> FrameId;
    FrameId::index(this: FrameId) -> usize;
    Function::new(name: Arc<str>) -> Function;
    GroupBy::label(this: GroupBy, profile: &Profile, thread: ThreadId, cpu: Option<Cpu>) -> String;
    GroupId(value: u32) -> GroupId;
    GroupId::at(index: usize) -> GroupId;
    GroupId::index(this: GroupId) -> usize;
    Image::new(path: &[u8], presence: Presence) -> Image;
    Image::is_missing(this: &Image) -> bool;
    Image::path_text(this: &Image) -> String;
    Image::name(this: &Image) -> String;
    ImageId(value: u32) -> ImageId;
    ImageId::at(index: usize) -> ImageId;
    ImageId::index(this: ImageId) -> usize;
    Location::new(image: ImageId, offset: u64) -> Location;
    Location::unmapped(address: u64) -> Location;
    Location::in_kernel(this: Location, kernel: bool) -> Location;
    Location::at_call(this: Location) -> Location;
    Location::plus(this: Location, bytes: u64) -> Location;
    Location::is_kernel(this: Location) -> bool;
    Location::is_call(this: Location) -> bool;
    Location::image(this: Location) -> Option<ImageId>;
    Location::offset(this: Location) -> u64;
    Mark::new(time: i64, group: Arc<str>, name: Arc<str>, message: Arc<str>) -> Mark;
    NameList(value: Vec<Function>) -> NameList;
    ['a] NamedBatch::frames(this: &NamedBatch<'a>) -> &'a [Frame];
    ['a] NamedBatch::for_each(this: NamedBatch<'a>, visit: impl FnMut(NamedSample<'_>));
    Pattern::text(this: &Pattern) -> &str;
    Pattern::matches(this: &Pattern, name: &str) -> bool;
    [T: Default, R] PerWorker::with(this: &PerWorker<T>, work: impl FnOnce(&mut T) -> R) -> R;
    [T: Default] PerWorker::into_states(this: PerWorker<T>) -> Vec<T>;
    Process::new(pid: i32, name: Option<Arc<str>>) -> Process;
    Process::label(this: &Process) -> &str;
    ProcessId(value: u32) -> ProcessId;
    ProcessId::at(index: usize) -> ProcessId;
    ProcessId::index(this: ProcessId) -> usize;
    Profile::new(format: &'static str) -> Profile;
    Profile::add_fact(this: &mut Profile, key: &str, value: impl ToString);
    Profile::process_of(this: &Profile, thread: ThreadId) -> &Process;
    Profile::duration(this: &Profile) -> i64;
    Sample::new(event: EventId, thread: ThreadId, time: i64) -> Sample;
    ['this] Stacks::stack(this: &'this Stacks, row: &Row) -> &'this [FrameId];
    ['a, R: Borrow<Row>] Stacks::walk(
        this: &'a Stacks,
        rows: &'a [R],
    ) -> impl Iterator<Item = (&'a Row, &'a [FrameId])>;
    Stacks::into_account(this: Stacks) -> Account;
    Stored::push(this: &mut Stored, sample: Sample, stack: impl IntoIterator<Item = Location>);
    Thread::new(process: ProcessId, tid: Option<u32>, name: Option<Arc<str>>) -> Thread;
    Thread::label(this: &Thread) -> String;
    ThreadId(value: u32) -> ThreadId;
    ThreadId::at(index: usize) -> ThreadId;
    ThreadId::index(this: ThreadId) -> usize;
    [T] TimeOrder::add(this: &mut TimeOrder<T>, run: Vec<(i64, T)>);
    [T] TimeOrder::pop_until(this: &mut TimeOrder<T>, horizon: i64) -> Option<(i64, T)>;
    Weight::unit(this: Weight, event: &Event) -> &str;
    base_name(path: &str) -> &str;
    folded_name(text: &str) -> Cow<'_, str>;
    merge(profiles: Vec<Profile>, matching: EventMatching) -> Result<Profile, Error>;
    ['a] near_names(wanted: &str, names: impl Iterator<Item = &'a str>) -> String;
    printable(text: &str) -> Cow<'_, str>;
    [T: Send] stream(
        profile: &Profile,
        view: &View,
        detail: Detail,
        encode: impl Fn(NamedBatch<'_>) -> T + Sync,
        consume: impl FnMut(T, Progress<'_>) -> Result<(), Error> + Send,
    ) -> Result<(Vec<Frame>, Account), Error>;
    tally(profile: &Profile, view: &View, detail: Detail) -> Result<Stacks, Error>;
}

/// This has only the methods that are required.
struct LeastSource;

impl Source for LeastSource {
    fn batch_count(&self) -> usize {
        any()
    }

    fn earliest(&self, _: usize) -> i64 {
        any()
    }

    fn read(&self, _: usize, _: &mut Batch) -> Result<(), Error> {
        any()
    }
}

struct WholeSource;

impl Source for WholeSource {
    fn batch_count(&self) -> usize {
        any()
    }

    fn earliest(&self, _: usize) -> i64 {
        any()
    }

    fn read(&self, _: usize, _: &mut Batch) -> Result<(), Error> {
        any()
    }

    fn skim(&self, _: usize, _: &mut Batch) -> Result<(), Error> {
        any()
    }

    fn complete(&self, _: usize, _: &mut Batch) {
        any()
    }
}

/// This has only the methods that are required.
struct LeastSymbols;

impl Symbols for LeastSymbols {
    fn functions(&self, _: &[u64], _: Naming, _: &mut dyn FnMut(usize, Function)) {
        any()
    }
}

struct WholeSymbols;

impl Symbols for WholeSymbols {
    fn functions(&self, _: &[u64], _: Naming, _: &mut dyn FnMut(usize, Function)) {
        any()
    }

    fn extent(&self, _: u64, _: Naming) -> Range<u64> {
        any()
    }

    fn prefetch_extent(&self, _: u64) {
        any()
    }

    fn review(&self, _: &[u64]) -> Vec<Diagnostic> {
        any()
    }
}
