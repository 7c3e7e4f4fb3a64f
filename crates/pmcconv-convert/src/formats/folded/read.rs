//! Reading folded stacks. Each line is `outermost;...;innermost COUNT`.

use super::detect::TwoCounts;
use super::scale::{CountSummary, Scale};
use super::syntax::{LineKind, StackLine};
use crate::builder::name_table::{FileIndex, NewFrame};
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, for_each_line, parse_count};
use crate::input::store::Store;
use crate::limits;
use pmcconv_model::{Diagnostic, Error, Event, Location, Profile};

pub(crate) const NAME: &str = "folded";

const KERNEL_MARK: &[u8] = b"_[k]";
const INLINED_MARK: &[u8] = b"_[i]";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut counts = CountSummary::default();
    let unscaled = read_scaled(store, options, Scale::ONE, &mut counts)?;
    // Fractions are rare, so only the text that has them pays for a second pass.
    let Some(scale) = counts.scale() else { return Ok(unscaled) };
    drop(unscaled);
    let mut profile = read_scaled(store, options, scale, &mut CountSummary::default())?;
    profile.diagnostics.push(scale.note());
    Ok(profile)
}

/// Reads the stacks with their counts scaled, and adds the counts as they are written to `counts`.
fn read_scaled(
    store: &Store,
    options: &ImportOptions,
    scale: Scale,
    counts: &mut CountSummary,
) -> Result<Profile, Error> {
    let mut builder = ProfileBuilder::new(NAME).with_mangled_names();
    let event = builder.add_event(Event::new("samples"))?;
    let sample = NewSample::of(event).period(options.period.map_or(0, u64::from));
    let files = Files::new(&mut builder)?;
    let mut checks = LineChecks::default();
    let mut stack = Vec::new();
    for_each_line(store.reader(0), |line| {
        let Some(parsed) = checks.parse(&line) else { return Ok(()) };
        counts.add(parsed.count);
        stack.clear();
        for name in parsed.names_from_innermost() {
            limits::STACK_DEPTH.check(stack.len())?;
            stack.push(builder.frame(files.frame(name))?);
        }
        if stack.is_empty() {
            stack.push(Location::UNKNOWN);
        }
        builder.add_sample(sample.count(scale.apply(parsed.count)), stack.iter().copied())
    })?;
    let mut profile = builder.finish();
    profile.diagnostics = checks.into_diagnostics()?;
    Ok(profile)
}

/// Parses lines, and keeps what the user should be told of them.
#[derive(Default)]
struct LineChecks {
    has_stacks: bool,
    damage: Damage,
    two_counts: TwoCounts,
    /// The number of the first line that may have been wrongly taken for a comment.
    first_doubtful_comment: Option<u64>,
}

impl LineChecks {
    fn parse<'a>(&mut self, line: &Line<'a>) -> Option<StackLine<'a>> {
        match LineKind::of(line) {
            LineKind::Stack => {}
            LineKind::Comment => return None,
            LineKind::DoubtfulComment => {
                self.first_doubtful_comment.get_or_insert(line.number);
                return None;
            }
        }
        let Some(stack) = StackLine::parse(line.text) else {
            self.damage.add_line(line.number, fault_of(line));
            return None;
        };
        self.has_stacks = true;
        self.two_counts.add(&stack);
        Some(stack)
    }

    fn into_diagnostics(self) -> Result<Vec<Diagnostic>, Error> {
        if !self.has_stacks
            && let Some(fault) = self.damage.first()
        {
            return Err(Error::NotAProfile(format!("no line is a folded stack: {fault}")));
        }
        let mut diagnostics = self.damage.into_diagnostics();
        if self.two_counts.are_on_every_line() {
            diagnostics.push(Diagnostic::warning(
                "every line has two counts, as difffolded.pl writes them, and the first is read as part of a \
                 name; compare the two profiles that the file was made from instead",
            ));
        }
        if let Some(number) = self.first_doubtful_comment {
            diagnostics.push(Diagnostic::note(format!(
                "line {number} and any like it are taken for comments, though they end in a number; if they \
                 are stacks, begin them with `;`"
            )));
        }
        Ok(diagnostics)
    }
}

fn fault_of(line: &Line<'_>) -> &'static str {
    if !line.is_ended {
        "is cut off"
    } else if parse_count(line.text).is_some() {
        "is only a number"
    } else {
        "does not end in a whole number or a decimal fraction"
    }
}

/// Folded stacks name no files, so there is one without a path for each mode.
pub(crate) struct Files {
    user: FileIndex,
    kernel: FileIndex,
}

impl Files {
    pub fn new(builder: &mut ProfileBuilder) -> Result<Self, Error> {
        Ok(Self { user: builder.user_file("")?, kernel: builder.kernel_file("")? })
    }

    pub fn frame<'a>(&self, marked_name: &'a [u8]) -> NewFrame<'a> {
        if let Some(name) = marked_name.strip_suffix(KERNEL_MARK) {
            NewFrame::new(self.kernel, name)
        } else if let Some(name) = marked_name.strip_suffix(INLINED_MARK) {
            NewFrame::new(self.user, name).inlined()
        } else {
            NewFrame::new(self.user, marked_name)
        }
    }
}
