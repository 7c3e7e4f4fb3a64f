//! Choosing one name and one end for the code at each address that has any names.

use super::lookup::Function;
use super::strings::name_at;

/// Where a name comes from. Among aliases, an earlier variant is preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Function,
    /// An ifunc symbol, whose address is that of the resolver that picks an implementation.
    Ifunc,
    /// A name that no symbol table holds, such as a PLT stub's.
    Synthetic,
    /// A symbol in code that has no type, as in assembly without `.type`.
    Label,
}

/// How widely a symbol is seen. Among aliases, an earlier variant is preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Global,
    Weak,
    Local,
}

/// How good a name for its function an alias is. The fields count in order, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference<'a> {
    kind: Kind,
    leading_underscores: usize,
    binding: Binding,
    name_len: usize,
    name: &'a [u8],
}

/// A name for code as a file gives it. Those with the same start are aliases.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub start: u64,
    pub size: u64,
    pub section_end: u64,
    /// Where its name starts among the strings.
    pub name: usize,
    pub kind: Kind,
    pub binding: Binding,
}

impl Candidate {
    fn preference<'a>(&self, strings: &'a [u8]) -> Preference<'a> {
        let name = name_at(strings, self.name);
        let leading_underscores = name.iter().take_while(|&&byte| byte == b'_').count();
        Preference { kind: self.kind, leading_underscores, binding: self.binding, name_len: name.len(), name }
    }
}

/// The alias with the best name. There must be at least one.
pub(super) fn preferred<'a>(aliases: &'a [Candidate], strings: &[u8]) -> &'a Candidate {
    match aliases {
        [only] => only,
        _ => aliases.iter().min_by_key(|alias| alias.preference(strings)).unwrap_or(&aliases[0]),
    }
}

/// Makes one function of each set of aliases, in the order of their starts.
pub(super) fn choose_functions(mut candidates: Vec<Candidate>, strings: &[u8]) -> Vec<Function> {
    candidates.sort_unstable_by_key(|candidate| (candidate.start, candidate.kind));
    drop_inner_labels(&mut candidates);
    let mut functions = Vec::with_capacity(candidates.len());
    let mut groups = candidates.chunk_by(|a, b| a.start == b.start).peekable();
    while let Some(aliases) = groups.next() {
        let chosen = preferred(aliases, strings);
        // A symbol with no size reaches to the next one, or to the end of its section.
        let end = match aliases.iter().map(|alias| alias.size).max() {
            Some(size @ 1..) => chosen.start.saturating_add(size),
            _ => groups.peek().map_or(u64::MAX, |next| next[0].start).min(chosen.section_end),
        };
        functions.push(Function { start: chosen.start, end, name: chosen.name });
    }
    functions
}

/// Drops the labels that only mark a place in a function: all those inside one that has a size, and the
/// local ones in one that has none, such as `fast_syscall_common` in FreeBSD's `Xfast_syscall`.
fn drop_inner_labels(sorted: &mut Vec<Candidate>) {
    let mut sized_until = 0;
    let mut sizeless_until = 0;
    sorted.retain(|candidate| {
        let is_in_sized = candidate.start < sized_until;
        if candidate.kind != Kind::Label {
            sized_until = sized_until.max(candidate.start.saturating_add(candidate.size));
            sizeless_until = if candidate.start < sized_until { 0 } else { candidate.section_end };
            return true;
        }
        if candidate.binding == Binding::Local {
            return !is_in_sized && candidate.start >= sizeless_until;
        }
        sizeless_until = 0;
        !is_in_sized
    });
}
