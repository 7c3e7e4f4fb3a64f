//! Folded stacks: `outermost;...;leaf COUNT`.

use crate::builder::counted::Counted;
use crate::builder::name_table::{NameKind, NameTable, kind_of};
use crate::formats::import::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, first_lines, for_each_line, parse_count};
use crate::input::store::Store;
use crate::limits;
use pmcconv_model::{Error, Event, EventId, Profile};

pub(crate) const NAME: &str = "folded";

/// The count is the last word, so a name may end in a number.
fn split(line: &[u8]) -> Option<(&[u8], u64)> {
    let space = line.iter().rposition(|&byte| byte == b' ' || byte == b'\t')?;
    let stack = line[..space].trim_ascii();
    Some((stack, parse_count(&line[space + 1..])?)).filter(|_| !stack.is_empty())
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    let lines = first_lines(head);
    let stacks: Vec<_> =
        lines.iter().filter_map(|line| split(line)).filter(|(stack, _)| !stack.contains(&b'\t')).collect();
    let nested = stacks.iter().any(|(stack, _)| stack.contains(&b';'));
    let one_long_line =
        lines.is_empty() && head.len() >= 1 << 16 && head.contains(&b';') && !head.contains(&0);
    one_long_line
        || (!stacks.is_empty()
            && (stacks.len() == lines.len() || (nested && 2 * stacks.len() >= lines.len())))
}

pub(crate) fn has_callers(head: &[u8]) -> bool {
    head.contains(&b';')
}

/// A private Rust or JavaScript name can begin with `#` too, so a line that reads as a stack is one.
fn is_comment(line: &Line<'_>) -> bool {
    let word = line.text.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_marker = word.iter().all(|byte| b"#/".contains(byte));
    line.is_comment() && (is_marker || !word.contains(&b';') || split(line.text).is_none())
}

pub(crate) fn read(store: &Store, _: &ImportOptions) -> Result<Profile, Error> {
    let (mut counted, mut names, mut damage) = (Counted::new(NAME), NameTable::default(), Damage::default());
    counted.profile.events.push(Event::new("samples"));
    let (user, kernel) = (names.file(b"", false)?, names.file(b"", true)?);
    let (mut stack, mut good_lines) = (Vec::new(), 0u64);
    for_each_line(store.reader(0), |line| {
        let Some((frames, count)) = split(line.text).filter(|_| !is_comment(&line)) else {
            if !is_comment(&line) {
                let why = if line.is_ended { "does not end in a whole number" } else { "is cut off" };
                damage.add(format!("line {} {why}, and is left out", line.number), 0);
            }
            return Ok(());
        };
        stack.clear();
        for name in frames.rsplit(|&byte| byte == b';').filter(|name| !name.is_empty()) {
            limits::STACK_DEPTH.check(stack.len())?;
            stack.push(match name {
                [name @ .., b'_', b'[', b'k', b']'] => names.named(kernel, name, kind_of(name))?,
                [name @ .., b'_', b'[', b'i', b']'] => names.named(user, name, NameKind::Inlined)?,
                _ => names.named(user, name, kind_of(name))?,
            });
        }
        good_lines += 1;
        counted.add(EventId(0), count, stack.iter().copied())
    })?;
    if let Some(fault) = damage.first().filter(|_| good_lines == 0) {
        return Err(Error::NotAProfile(format!("no line is a folded stack: {fault}")));
    }
    counted.profile.images.extend(names.into_images(false));
    counted.profile.diagnostics = damage.into_diagnostics();
    Ok(counted.finish())
}
