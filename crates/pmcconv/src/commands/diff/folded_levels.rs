//! Making folded stacks comparable with a profile of another format.
//!
//! A folded line may begin with levels that are not functions, such as its process and its thread, and
//! nothing in the text says so. The other profile does: the levels end where its own stacks begin.

use crate::events;
use pmcconv_convert::report::By;
use pmcconv_model::{
    Batch, Detail, Error, GroupBy, Location, Naming, Process, ProcessId, Profile, Sample, Stored, Thread,
    ThreadId, View, folded_name, tally,
};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// `--group-by` knows this many levels.
const MOST_LEVELS: usize = 6;
/// Folded stacks have no process ids, and no process has this one.
const NO_PID: i32 = -1;

/// One line of the folded text.
struct Line {
    sample: Sample,
    /// These are innermost first, as a source gives them.
    locations: Vec<Location>,
    /// These are outermost first, as the text has them.
    names: Vec<Arc<str>>,
}

/// Takes the levels off the stacks of `folded`. If they begin with the processes of `other`, and that is
/// all that `view` and `by` ask for, `folded` gets those processes.
pub fn separate(folded: &mut Profile, other: &Profile, view: &View, by: &[By]) -> Result<(), Error> {
    let lines = read_lines(folded, view.naming)?;
    let level_count = KnownStacks::of(other, view.naming)?.level_count(&lines);
    if level_count == 0 {
        return Ok(());
    }
    let mut owners = Owners::new(other);
    let has_processes = other.holds.processes && most_are_among(&lines, 0, &owners.known_processes);
    let has_threads = has_processes && level_count > 1 && most_are_among(&lines, 1, &owners.known_threads);
    let holds_processes =
        has_processes && !asks_for_ids(view, by) && (has_threads || !asks_for_threads(view, by));

    let mut stored = Stored::default();
    for mut line in lines {
        if holds_processes {
            let thread = if has_threads { line.names.get(1).cloned() } else { None };
            line.sample.thread = owners.add(folded, Owner { process: line.names[0].clone(), thread });
        }
        line.locations.truncate(line.locations.len().saturating_sub(level_count));
        stored.push(line.sample, line.locations);
    }
    folded.source = Box::new(stored);
    folded.holds.processes = holds_processes;
    Ok(())
}

fn asks_for_ids(view: &View, by: &[By]) -> bool {
    !view.filter.pids.is_empty()
        || !view.filter.tids.is_empty()
        || view.group_by.iter().any(|level| matches!(level, GroupBy::Pid | GroupBy::Tid))
        || by.iter().any(|by| matches!(by, By::Pid | By::Tid))
}

fn asks_for_threads(view: &View, by: &[By]) -> bool {
    !view.filter.threads.is_empty() || view.group_by.contains(&GroupBy::Thread) || by.contains(&By::Thread)
}

fn read_lines(folded: &Profile, naming: Naming) -> Result<Vec<Line>, Error> {
    let mut lines = Vec::new();
    let mut batch = Batch::default();
    let mut known_names = HashMap::new();
    for index in 0..folded.source.batch_count() {
        batch.refill(&*folded.source, index)?;
        for (sample, stack) in batch.stacks() {
            let names = stack.iter().rev().map(|&location| {
                known_names.entry(location).or_insert_with(|| name_of(folded, location, naming)).clone()
            });
            lines.push(Line { sample: sample.clone(), locations: stack.into(), names: names.collect() });
        }
    }
    Ok(lines)
}

fn name_of(folded: &Profile, location: Location, naming: Naming) -> Arc<str> {
    let mut name = Arc::default();
    if let Some(image) = location.image()
        && let Some(symbols) = &folded.images[image.index()].symbols
    {
        symbols.functions(&[location.offset()], naming, &mut |_, function| name = function.name);
    }
    name
}

/// Adds up the samples of the lines that pass a test.
fn samples_where(lines: &[Line], passes: impl Fn(&Line) -> bool) -> u128 {
    lines.iter().filter(|line| passes(line)).map(|line| u128::from(line.sample.count)).sum()
}

/// Whether most samples have one of the `known` names at this depth.
fn most_are_among<T>(lines: &[Line], depth: usize, known: &HashMap<String, T>) -> bool {
    let matching =
        samples_where(lines, |line| line.names.get(depth).is_some_and(|name| known.contains_key(&**name)));
    2 * matching > samples_where(lines, |_| true)
}

/// The other profile's stacks, named as folded text names them.
struct KnownStacks {
    outermost: HashSet<Arc<str>>,
    whole: HashSet<Vec<Arc<str>>>,
}

impl KnownStacks {
    fn of(profile: &Profile, naming: Naming) -> Result<Self, Error> {
        let mut view = View::default();
        view.events = events::sampled(profile);
        view.naming = naming;
        view.naming.annotate = false;
        let stacks = tally(profile, &view, Detail::Label)?;
        let mut known = Self { outermost: HashSet::new(), whole: HashSet::new() };
        for row in &stacks.rows {
            let frames = stacks.stack(row).iter().map(|frame| &stacks.frames[frame.index()]);
            let names: Vec<_> = frames.map(|frame| frame.label.clone()).collect();
            known.outermost.insert(names[0].clone());
            known.whole.insert(names);
        }
        Ok(known)
    }

    /// Returns how many levels to take off the lines, so that they are most like these stacks.
    fn level_count(&self, lines: &[Line]) -> usize {
        let total = samples_where(lines, |_| true);
        let mut best_count = 0;
        let mut best_likeness = 0;
        for count in 0..=MOST_LEVELS {
            let same_start = samples_where(lines, |line| {
                line.names.get(count).is_some_and(|name| self.outermost.contains(name))
            });
            // Whole stacks settle it where a process and a function share a name, such as `[unknown]`.
            let same_stack = samples_where(lines, |line| {
                line.names.get(count..).is_some_and(|names| self.whole.contains(names))
            });
            let likeness = same_start + same_stack;
            if 2 * same_start > total && likeness > best_likeness {
                best_count = count;
                best_likeness = likeness;
            }
        }
        best_count
    }
}

/// The levels of a line that say what ran.
#[derive(PartialEq, Eq, Hash)]
struct Owner {
    process: Arc<str>,
    thread: Option<Arc<str>>,
}

/// What the other profile knows of the processes, or the threads, that have one label.
#[derive(Clone)]
struct Namesakes {
    /// Their name before it was made fit for a folded stack.
    name: Arc<str>,
    are_idle: bool,
}

/// Gives the folded profile a thread for each [`Owner`], like its namesakes in the other profile.
struct Owners {
    known_processes: HashMap<String, Namesakes>,
    known_threads: HashMap<String, Namesakes>,
    added: HashMap<Owner, ThreadId>,
}

impl Owners {
    fn new(other: &Profile) -> Self {
        let mut known_processes = HashMap::new();
        let mut known_threads = HashMap::new();
        for thread in &other.threads {
            let process = &other.processes[thread.process.index()];
            add_namesake(&mut known_processes, process.label(), thread.is_idle);
            add_namesake(&mut known_threads, &thread.label(), thread.is_idle);
        }
        Self { known_processes, known_threads, added: HashMap::new() }
    }

    fn add(&mut self, folded: &mut Profile, owner: Owner) -> ThreadId {
        *self.added.entry(owner).or_insert_with_key(|owner| {
            let of_process = namesakes(&self.known_processes, &owner.process);
            let of_thread = owner.thread.as_ref().map(|label| namesakes(&self.known_threads, label));
            let mut thread = Thread::new(ProcessId::at(folded.processes.len()), None, None);
            thread.is_idle = of_thread.as_ref().unwrap_or(&of_process).are_idle;
            thread.name = of_thread.map(|namesakes| namesakes.name);
            folded.processes.push(Process::new(NO_PID, Some(of_process.name)));
            folded.threads.push(thread);
            ThreadId::at(folded.threads.len() - 1)
        })
    }
}

fn add_namesake(known: &mut HashMap<String, Namesakes>, name: &str, is_idle: bool) {
    let first = || Namesakes { name: name.into(), are_idle: true };
    known.entry(folded_name(name).into_owned()).or_insert_with(first).are_idle &= is_idle;
}

fn namesakes(known: &HashMap<String, Namesakes>, label: &Arc<str>) -> Namesakes {
    known.get(&**label).cloned().unwrap_or_else(|| Namesakes { name: label.clone(), are_idle: false })
}
