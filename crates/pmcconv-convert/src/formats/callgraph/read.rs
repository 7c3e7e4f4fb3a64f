//! The text of `pmcstat -G`: for each counter, trees that lead from sampled functions to their callers.

use crate::builder::counted::Counted;
use crate::builder::name_table::{NameTable, kind_of};
use crate::formats::import::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, first_lines, for_each_line, parse_count};
use crate::input::store::Store;
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{Diagnostic, Error, Event, EventId, Location, NameOrigin, Profile};

pub(crate) const NAME: &str = "callgraph";
/// The lowest default of `pmcstat -z`.
const SHALLOWEST_CUT: usize = 4;

/// `@ NAME [N samples]`
fn heading(line: &[u8]) -> Option<(&[u8], u64)> {
    let inner = line.trim_ascii_start().strip_prefix(b"@")?.strip_suffix(b"samples]")?;
    let bracket = memchr::memrchr(b'[', inner)?;
    let name = inner[..bracket].strip_prefix(b" ").unwrap_or(&inner[..bracket]);
    Some((name.strip_suffix(b" ").unwrap_or(name), parse_count(inner[bracket + 1..].trim_ascii())?))
}

/// ` 75.00%  [3]         caller @ /boot/kernel/kernel`
struct Node<'a> {
    depth: usize,
    count: u64,
    name: &'a [u8],
    file: Option<&'a [u8]>,
}

fn node(line: &[u8]) -> Option<Node<'_>> {
    // An editor may have turned each eight spaces into a tab.
    let indent = &line[..line.len() - line.trim_ascii_start().len()];
    let depth =
        indent.iter().fold(0, |column, &byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 });
    let (share, rest) = line.split_at(memchr::memchr(b'%', line)?);
    let rest = rest[1..].trim_ascii_start().strip_prefix(b"[").filter(|_| share.trim_ascii().len() <= 8)?;
    let (count, rest) = rest.split_at(memchr::memchr(b']', rest)?);
    let rest = rest[1..].trim_ascii_start();
    let (name, file) = match memchr::memmem::rfind(rest, b" @ ") {
        Some(at) => (&rest[..at], Some(&rest[at + 3..])),
        None => (rest, None),
    };
    Some(Node { depth, count: parse_count(count)?, name, file }).filter(|_| !name.is_empty())
}

/// With `-G -`, pmcstat prints these among the graph.
fn is_statistic(line: &[u8]) -> bool {
    line.starts_with(b"CONVERSION STATISTICS")
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    first_lines(head).iter().take(10).any(|line| heading(line).is_some())
}

pub(crate) fn read(store: &Store, _: &ImportOptions) -> Result<Profile, Error> {
    let mut graph = Graph {
        counted: Counted::new(NAME),
        events: HashMap::default(),
        names: NameTable::default(),
        damage: Damage::default(),
        section: None,
        file: Vec::new(),
        open: Vec::new(),
        with_callers: HashSet::default(),
        deepest: (0, HashMap::default()),
        absent: 0,
    };
    graph.list_events(store)?;
    for_each_line(store.reader(0), |line| graph.read_line(&line))?;
    graph.end_section()?;
    graph.finish()
}

struct Section {
    event: EventId,
    /// Samples that its heading counts and no tree has shown yet.
    to_come: u64,
}

/// A line whose callers are still being read.
struct Open {
    location: Location,
    /// Its samples that no caller has claimed yet.
    unclaimed: u64,
}

struct Graph {
    counted: Counted,
    events: HashMap<Vec<u8>, EventId>,
    names: NameTable,
    damage: Damage,
    section: Option<Section>,
    /// A line names its file only if the line before had another.
    file: Vec<u8>,
    open: Vec<Open>,
    with_callers: HashSet<Location>,
    /// The greatest depth, and the samples that end there by outermost frame.
    deepest: (usize, HashMap<Location, u64>),
    absent: u64,
}

impl Graph {
    /// Sections come last allocated first.
    fn list_events(&mut self, store: &Store) -> Result<(), Error> {
        let mut last_lines = HashMap::default();
        for_each_line(store.reader(0), |line| {
            if let Some((name, _)) = heading(line.text) {
                limits::NAME_LEN.check(name.len())?;
                last_lines.insert(name.to_vec(), line.number);
            }
            limits::EVENTS.check(last_lines.len())
        })?;
        let mut names: Vec<_> = last_lines.into_iter().collect();
        names.sort_by_key(|&(_, line)| std::cmp::Reverse(line));
        for (name, _) in names {
            // pmcstat prints the bytes of a software event's rate in place of its name.
            let text = std::str::from_utf8(&name)
                .ok()
                .filter(|text| !text.is_empty() && !text.contains(char::is_control));
            let bytes: String = name.iter().map(|byte| format!("-{byte:02x}")).collect();
            let mut event = Event::new(text.map_or(format!("unnamed{bytes}"), String::from));
            event.origin = if text.is_some() { NameOrigin::Recorded } else { NameOrigin::Unknown };
            self.events.insert(name, EventId::at(self.counted.profile.events.len()));
            self.counted.profile.events.push(event);
        }
        match self.events.len() {
            0 => Err(Error::NotAProfile("no line is a heading like `@ EVENT [N samples]`".into())),
            _ => Ok(()),
        }
    }

    fn read_line(&mut self, line: &Line<'_>) -> Result<(), Error> {
        if let Some((name, to_come)) = heading(line.text) {
            self.end_section()?;
            self.section = self.events.get(name).map(|&event| Section { event, to_come });
            return Ok(());
        }
        let node = node(line.text);
        if line.is_comment() || is_statistic(line.text) || (self.section.is_none() && node.is_none()) {
            return Ok(());
        }
        let to_come = self.section.as_ref().map(|section| section.to_come);
        // An editor can drop the last line ending, but then nothing else is missing.
        let completes = |node: &Node<'_>| to_come == Some(if node.depth == 0 { node.count } else { 0 });
        let fault = match node {
            _ if !line.is_ended && !node.as_ref().is_some_and(completes) => "is cut off in the middle",
            Some(node) if to_come.is_some() && node.depth <= self.open.len() => match self.add(&node)? {
                true => return Ok(()),
                false => "has more samples than the line that it belongs to",
            },
            Some(_) => "belongs to no line before it",
            None => "is not a line of a call graph",
        };
        self.damage.add(format!("line {} {fault}, and is left out", line.number), 0);
        Ok(())
    }

    /// False if the node's count cannot be right.
    fn add(&mut self, node: &Node<'_>) -> Result<bool, Error> {
        self.close_to(node.depth)?;
        if let Some(file) = node.file {
            self.file = if file == b"[unknown]" { Vec::new() } else { file.into() };
        }
        match (self.open.last_mut(), &mut self.section) {
            (Some(callee), _) if callee.unclaimed < node.count => return Ok(false),
            (Some(callee), _) => {
                callee.unclaimed -= node.count;
                self.with_callers.insert(callee.location);
            }
            (None, Some(section)) => section.to_come = section.to_come.saturating_sub(node.count),
            (None, None) => {}
        }
        let name = self.file.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let is_kernel = name.starts_with(b"kernel") || name.ends_with(b".ko") || name.ends_with(b".ko.debug");
        let file = self.names.file(&self.file, is_kernel)?;
        let digits = node.name.strip_prefix(b"0x").and_then(|digits| std::str::from_utf8(digits).ok());
        let location = match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            Some(address @ ..Location::OFFSET_LIMIT) => self.names.unnamed(file, address),
            _ => self.names.named(file, node.name, kind_of(node.name))?,
        };
        self.open.push(Open { location, unclaimed: node.count });
        limits::STACK_DEPTH.check(self.open.len())?;
        Ok(true)
    }

    /// What no caller claimed of a line's samples are stacks that end there.
    fn close_to(&mut self, depth: usize) -> Result<(), Error> {
        while let (Some(&Open { location, unclaimed }), true) = (self.open.last(), self.open.len() > depth) {
            let event = self.section.as_ref().map_or(EventId(0), |section| section.event);
            self.counted.add(event, unclaimed, self.open.iter().map(|open| open.location))?;
            if self.open.len() > self.deepest.0 {
                self.deepest = (self.open.len(), HashMap::default());
            }
            if self.open.len() == self.deepest.0 {
                let samples = self.deepest.1.entry(location).or_default();
                *samples = samples.saturating_add(unclaimed);
            }
            self.open.pop();
        }
        Ok(())
    }

    fn end_section(&mut self) -> Result<(), Error> {
        self.close_to(0)?;
        self.absent = self.absent.saturating_add(self.section.take().map_or(0, |section| section.to_come));
        Ok(())
    }

    fn finish(mut self) -> Result<Profile, Error> {
        if self.absent > 0 {
            self.damage
                .add(format!("the headings count {} samples more than the text holds", self.absent), 0);
        }
        let profile = &mut self.counted.profile;
        profile.diagnostics = self.damage.into_diagnostics();
        // A stack looks cut if it is as deep as any, and ends in a function that has callers elsewhere.
        let (depth, ends) = self.deepest;
        let cut = ends.iter().filter(|(end, _)| self.with_callers.contains(end));
        let cut = cut.fold(0u64, |total, (_, &samples)| total.saturating_add(samples));
        if cut > 0 && depth >= SHALLOWEST_CUT {
            profile.diagnostics.push(Diagnostic::warning(format!(
                "{cut} samples look cut at a depth of {depth} (pmcstat -z), and so lack their outermost frames"
            )));
        }
        profile.images.extend(self.names.into_images(true));
        Ok(self.counted.finish())
    }
}
