//! Reading the text of `pmcstat -G`.

use super::survey::{DepthCue, Survey};
use super::syntax::{Heading, TreeLine, UNKNOWN_FILE, is_statistics_title, unquoted};
use crate::builder::name_table::{FileIndex, NewFrame};
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, for_each_line};
use crate::input::store::Store;
use crate::input::text_head::TextHead;
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{Diagnostic, DiagnosticKind, Error, Event, EventId, Location, NameOrigin, Profile};

pub(crate) const NAME: &str = "callgraph";

/// The first heading must be among this many lines.
const LINES_TO_FIRST_HEADING: usize = 10;
/// This is the lowest default of `pmcstat -z`, the depth at which it cuts stacks.
const SHALLOWEST_CUT: usize = 4;

/// Text is taken for a call graph if it has a heading near its start, or if half its lines are of trees.
pub(crate) fn recognises(head: &[u8]) -> bool {
    let lines = TextHead::new(head).lines_where(|line| !line.is_comment() && !unquoted(line.text).is_empty());
    let texts = lines.iter().map(|line| unquoted(line));
    if texts.clone().take(LINES_TO_FIRST_HEADING).any(|text| Heading::parse(text).is_some()) {
        return true;
    }
    let tree_lines = texts.filter_map(TreeLine::parse).filter(|line| line.share().is_some()).count();
    tree_lines > 0 && 2 * tree_lines >= lines.len()
}

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut builder = ProfileBuilder::new(NAME).with_mangled_names();
    let mut events = HashMap::default();
    let survey = Survey::of(store)?;
    for name in survey.event_names {
        let event = builder.add_event(event_called(&name))?;
        events.insert(name, event);
    }
    let mut reader = TreeReader {
        builder,
        events,
        cues: survey.cues.into_iter(),
        period: options.period.map_or(0, u64::from),
        damage: Damage::default(),
        section: None,
        file_path: Vec::new(),
        branch: Vec::new(),
        cuts: CutDetector::default(),
        missing_samples: 0,
        surplus_samples: 0,
    };
    for_each_line(store.reader(0), |line| reader.read_line(&Line { text: unquoted(line.text), ..line }))?;
    reader.finish()
}

/// pmcstat prints the bytes of a software event's rate in place of its name, so a name may not be text.
fn event_called(name: &[u8]) -> Event {
    if let Ok(text) = str::from_utf8(name)
        && !text.is_empty()
        && !text.contains(char::is_control)
    {
        return Event::new(text);
    }
    let bytes: String = name.iter().map(|byte| format!("-{byte:02x}")).collect();
    let mut event = Event::new(format!("unnamed{bytes}"));
    event.origin = NameOrigin::Unknown;
    event
}

/// The trees under one heading.
#[derive(Clone, Copy)]
struct Section {
    event: EventId,
    cue: DepthCue,
    /// The samples that the heading counts, if there is one.
    counted: Option<u64>,
    /// The samples of the trees so far.
    shown: u64,
}

/// A line whose callers are still being read.
#[derive(Clone, Copy)]
struct OpenLine {
    location: Location,
    /// Those of its samples that no caller has claimed yet.
    unclaimed: u64,
}

/// Turns the lines of the trees into samples.
struct TreeReader {
    builder: ProfileBuilder,
    events: HashMap<Vec<u8>, EventId>,
    /// The cues of the sections that are still to come.
    cues: std::vec::IntoIter<DepthCue>,
    /// The events that a sample stands for, or 0 if that is unknown.
    period: u64,
    damage: Damage,
    section: Option<Section>,
    /// The file that was named last.
    file_path: Vec<u8>,
    /// The lines that lead from the sampled function to the last line read.
    branch: Vec<OpenLine>,
    cuts: CutDetector,
    /// The samples that headings count and their trees lack.
    missing_samples: u64,
    /// The samples that trees hold and their headings do not count.
    surplus_samples: u64,
}

impl TreeReader {
    fn read_line(&mut self, line: &Line<'_>) -> Result<(), Error> {
        if let Some(heading) = Heading::parse(line.text) {
            self.end_section()?;
            if let Some(&event) = self.events.get(heading.event) {
                self.start_section(event, Some(heading.samples));
            }
            return Ok(());
        }
        let tree_line = TreeLine::parse(line.text);
        let is_preamble = self.section.is_none() && tree_line.is_none();
        if is_preamble || line.text.is_empty() || line.is_comment() || is_statistics_title(line.text) {
            return Ok(());
        }
        if self.section.is_none() && self.is_headless() {
            let event = self.builder.add_event(Event::new("samples"))?;
            self.start_section(event, None);
        }
        // An editor can drop the last line ending, but then no samples are missing.
        if !line.is_ended && !tree_line.as_ref().is_some_and(|last| self.completes_section(last)) {
            self.damage.add_line(line.number, "is cut off in the middle");
            return Ok(());
        }
        match tree_line {
            Some(tree_line) => self.read_tree_line(&tree_line, line.number)?,
            None => self.damage.add_line(line.number, "is not a line of a call graph"),
        }
        Ok(())
    }

    fn is_headless(&self) -> bool {
        self.events.is_empty()
    }

    fn start_section(&mut self, event: EventId, counted: Option<u64>) {
        self.section = self.cues.next().map(|cue| Section { event, cue, counted, shown: 0 });
    }

    /// Without a heading there is no telling, so the line gets the benefit of the doubt.
    fn completes_section(&self, line: &TreeLine<'_>) -> bool {
        let Some(section) = self.section else { return false };
        let new_samples = if section.cue.depth_of(line) == 0 { line.samples } else { 0 };
        section.counted.is_none_or(|counted| counted.saturating_sub(section.shown) == new_samples)
    }

    fn read_tree_line(&mut self, line: &TreeLine<'_>, number: u64) -> Result<(), Error> {
        let depth = self.section.map(|section| section.cue.depth_of(line));
        let Some(depth) = depth.filter(|&depth| depth <= self.branch.len()) else {
            self.damage.add_line(number, "belongs to no line before it");
            return Ok(());
        };
        self.close_branch_to(depth)?;
        if let Some(path) = line.file {
            self.file_path = if path == UNKNOWN_FILE.as_bytes() { Vec::new() } else { path.into() };
        }
        if let Some(callee) = self.branch.last_mut() {
            if callee.unclaimed < line.samples {
                self.damage.add_line(number, "has more samples than the line that it belongs to");
                return Ok(());
            }
            callee.unclaimed -= line.samples;
            self.cuts.with_callers.insert(callee.location);
        } else if let Some(section) = &mut self.section {
            section.shown = section.shown.saturating_add(line.samples);
        }
        let location = self.locate(line.function)?;
        self.branch.push(OpenLine { location, unclaimed: line.samples });
        limits::STACK_DEPTH.check(self.branch.len())
    }

    /// pmcstat prints an address in place of a function that it has no name for.
    fn locate(&mut self, function: &[u8]) -> Result<Location, Error> {
        let file = self.current_file()?;
        match parse_address(function).and_then(|address| self.builder.unnamed_frame(file, address)) {
            Some(location) => Ok(location),
            None => self.builder.frame(NewFrame::new(file, function)),
        }
    }

    fn current_file(&mut self) -> Result<FileIndex, Error> {
        let name = self.file_path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if name.starts_with(b"kernel") || name.ends_with(b".ko") || name.ends_with(b".ko.debug") {
            self.builder.kernel_file(&self.file_path)
        } else {
            self.builder.user_file(&self.file_path)
        }
    }

    /// Closes the lines at `depth` and deeper. The samples that no caller claimed of a line are stacks
    /// that end there.
    fn close_branch_to(&mut self, depth: usize) -> Result<(), Error> {
        let Some(section) = self.section else { return Ok(()) };
        while let Some(&outermost) = self.branch[depth..].last() {
            let sample = NewSample::of(section.event).count(outermost.unclaimed).period(self.period);
            self.builder.add_sample(sample, self.branch.iter().map(|line| line.location))?;
            self.cuts.add_stack_end(outermost, self.branch.len());
            self.branch.pop();
        }
        Ok(())
    }

    fn end_section(&mut self) -> Result<(), Error> {
        self.close_branch_to(0)?;
        if let Some(Section { counted: Some(counted), shown, .. }) = self.section.take() {
            self.missing_samples = self.missing_samples.saturating_add(counted.saturating_sub(shown));
            self.surplus_samples = self.surplus_samples.saturating_add(shown.saturating_sub(counted));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Profile, Error> {
        self.end_section()?;
        if self.missing_samples > 0 {
            let missing = self.missing_samples;
            self.damage.add(format!("the headings count {missing} samples more than the text holds"), 0);
        }
        if self.surplus_samples > 0 {
            let surplus = self.surplus_samples;
            let fault = format!(
                "the text holds {surplus} samples more than its headings count, so it has lost a heading or \
                 some indentation"
            );
            self.damage.add(fault, 0);
        }
        let is_headless = self.is_headless();
        let mut profile = self.builder.finish();
        profile.diagnostics = self.damage.into_diagnostics();
        if is_headless {
            profile.diagnostics.push(Diagnostic::warning(
                "the text has no heading like `@ EVENT [N samples]`, so its event is unknown, and shares are \
                 only of the lines that it holds",
            ));
        }
        profile.diagnostics.extend(self.cuts.warning());
        Ok(profile)
    }
}

fn parse_address(text: &[u8]) -> Option<u64> {
    let digits = str::from_utf8(text.strip_prefix(b"0x")?).ok()?;
    u64::from_str_radix(digits, 16).ok()
}

/// Finds the stacks that `pmcstat -z` has cut. A stack looks cut if it is as deep as any, and ends in a
/// function that has callers elsewhere.
#[derive(Default)]
struct CutDetector {
    with_callers: HashSet<Location>,
    greatest_depth: usize,
    /// The samples of that depth, by their outermost frame.
    deepest_samples: HashMap<Location, u64>,
}

impl CutDetector {
    fn add_stack_end(&mut self, outermost: OpenLine, depth: usize) {
        if depth > self.greatest_depth {
            self.greatest_depth = depth;
            self.deepest_samples = HashMap::default();
        }
        if depth == self.greatest_depth {
            let samples = self.deepest_samples.entry(outermost.location).or_default();
            *samples = samples.saturating_add(outermost.unclaimed);
        }
    }

    fn warning(&self) -> Option<Diagnostic> {
        let cut_samples = self
            .deepest_samples
            .iter()
            .filter(|(outermost, _)| self.with_callers.contains(outermost))
            .fold(0u64, |total, (_, &samples)| total.saturating_add(samples));
        let depth = self.greatest_depth;
        if cut_samples == 0 || depth < SHALLOWEST_CUT {
            return None;
        }
        let message = format!(
            "{cut_samples} samples look cut at a depth of {depth} (pmcstat -z), and so lack their outermost frames"
        );
        Some(Diagnostic::warning(message).of_kind(DiagnosticKind::CutStacks))
    }
}
