//! Reading folded stacks. Each line is `outermost;...;innermost COUNT`.

use crate::builder::name_table::{FileIndex, NewFrame};
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, for_each_line, parse_count};
use crate::input::store::Store;
use crate::input::text_head::TextHead;
use crate::limits;
use pmcconv_model::{Error, Event, Profile};

pub(crate) const NAME: &str = "folded";

const KERNEL_MARK: &[u8] = b"_[k]";
const INLINED_MARK: &[u8] = b"_[i]";

/// A line that reads as a stack and its count.
struct StackLine<'a> {
    frames: &'a [u8],
    count: u64,
}

impl<'a> StackLine<'a> {
    /// The count is the last word, so a name may hold spaces and end in a number.
    fn parse(line: &'a [u8]) -> Option<Self> {
        let space = line.iter().rposition(|&byte| byte == b' ' || byte == b'\t')?;
        let frames = line[..space].trim_ascii();
        if frames.is_empty() {
            return None;
        }
        Some(Self { frames, count: parse_count(&line[space + 1..])? })
    }

    fn names_from_innermost(&self) -> impl Iterator<Item = &'a [u8]> {
        self.frames.rsplit(|&byte| byte == b';').filter(|name| !name.is_empty())
    }
}

/// Text is taken for folded stacks if all its lines read as such, or if half do and some have callers.
pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = TextHead::new(head);
    let lines = head.lines();
    if lines.is_empty() {
        // One deep stack can be longer than the head.
        return head.is_partial && head.text.contains(&b';') && !head.text.contains(&0);
    }
    let mut stacks: Vec<_> = lines.iter().filter_map(|line| StackLine::parse(line)).collect();
    // A line with tabs before its last word is the row of a table.
    stacks.retain(|stack| !stack.frames.contains(&b'\t'));
    let some_have_callers = stacks.iter().any(|stack| stack.frames.contains(&b';'));
    stacks.len() == lines.len() || (some_have_callers && 2 * stacks.len() >= lines.len())
}

/// Tells real stacks from any list of words and numbers, which can be read as stacks of one frame.
pub(crate) fn has_callers(head: &[u8]) -> bool {
    TextHead::new(head).text.contains(&b';')
}

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut builder = ProfileBuilder::new(NAME);
    let event = builder.add_event(Event::new("samples"))?;
    let sample = NewSample::of(event).period(options.period.map_or(0, u64::from));
    let files = Files { user: builder.user_file("")?, kernel: builder.kernel_file("")? };
    let mut damage = Damage::default();
    let mut has_stacks = false;
    let mut stack = Vec::new();
    for_each_line(store.reader(0), |line| {
        if is_comment(&line) {
            return Ok(());
        }
        let Some(parsed) = StackLine::parse(line.text) else {
            let fault = if line.is_ended { "does not end in a whole number" } else { "is cut off" };
            damage.add_line(line.number, fault);
            return Ok(());
        };
        has_stacks = true;
        stack.clear();
        for name in parsed.names_from_innermost() {
            limits::STACK_DEPTH.check(stack.len())?;
            stack.push(builder.frame(files.frame(name))?);
        }
        builder.add_sample(sample.count(parsed.count), stack.iter().copied())
    })?;
    if !has_stacks && let Some(fault) = damage.first() {
        return Err(Error::NotAProfile(format!("no line is a folded stack: {fault}")));
    }
    let mut profile = builder.finish();
    profile.diagnostics = damage.into_diagnostics();
    Ok(profile)
}

/// Folded stacks name no files, so there is one without a path for each mode.
struct Files {
    user: FileIndex,
    kernel: FileIndex,
}

impl Files {
    fn frame<'a>(&self, marked_name: &'a [u8]) -> NewFrame<'a> {
        if let Some(name) = marked_name.strip_suffix(KERNEL_MARK) {
            NewFrame::new(self.kernel, name)
        } else if let Some(name) = marked_name.strip_suffix(INLINED_MARK) {
            NewFrame::new(self.user, name).inlined()
        } else {
            NewFrame::new(self.user, marked_name)
        }
    }
}

/// A private Rust or JavaScript name can begin with `#` too, so `#name;callee 3` is a stack.
fn is_comment(line: &Line<'_>) -> bool {
    if !line.is_comment() {
        return false;
    }
    let first_word = line.text.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_stack = first_word.contains(&b';') && StackLine::parse(line.text).is_some();
    !is_stack
}
