//! Cutting bytes into records. Every decision depends on the bytes alone, never on how many have
//! arrived, so all three readers agree.

use crate::decode::Entry;
use crate::detect::{self, Opening};
use crate::error::{Error, Fault};
use crate::layout::{Generation, Header, Kind, Layout, WordSize, header_word};
use crate::plain::{PlainSample, Reading};
use crate::prefix::{self, Extent};
use crate::raw::HeaderWord;
use crate::{infer, resync, swallowed};

/// A hole in a file has this where a record should start.
const ZERO_WORD: [u8; HeaderWord::LEN] = [0; HeaderWord::LEN];

/// What is known of the recording being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// There is none before the first recording, or in one of an unsupported version.
    pub layout: Option<Layout>,
    pub word_size_known: bool,
    /// Whether the version was lost, and the layout says B9 only until a record shows B10.
    pub may_be_b10: bool,
    /// The word size that the caller gave, which overrides detection.
    pub forced_word_size: Option<WordSize>,
}

/// A record that was found, not yet tied to its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub len: usize,
    kind: Option<Kind>,
    layout: Layout,
}

/// What the framer makes of the next bytes.
pub(crate) enum Step {
    /// The next bytes are a record.
    Record(Found),
    /// This many bytes are damage. It is reported once its end is known.
    Skip(usize),
    /// A damaged stretch has ended, or the input is no log.
    Error(Error),
    /// Nothing can be decided until more bytes arrive.
    NeedMore,
    /// No more records will come.
    End,
}

/// A damaged stretch whose end has not been found yet.
#[derive(Debug)]
struct Damage {
    start: u64,
    fault: Fault,
}

/// The position in a log that all three readers keep. It holds none of the bytes.
#[derive(Debug, Default)]
pub(crate) struct Framer {
    pub state: State,
    pub offset: u64,
    ordinal: u64,
    damage: Option<Damage>,
    /// Whether an error has ended the reading for good.
    pub stopped: bool,
}

impl Framer {
    pub fn resume(state: State, offset: u64) -> Self {
        Self { state, offset, ..Self::default() }
    }

    /// Hands out the record that [`Self::step`] found at the start of `bytes`.
    #[inline(always)]
    pub fn take<'a>(&mut self, found: Found, bytes: &'a [u8]) -> Entry<'a> {
        let Found { len, kind, layout } = found;
        let offset = self.offset;
        let ordinal = self.ordinal;
        self.offset += len as u64;
        self.ordinal += 1;
        Entry { offset, ordinal, layout, kind, bytes: &bytes[..len] }
    }

    /// Visits the plain samples at the start of `bytes` that begin before `limit`, and returns their length.
    #[inline(always)]
    pub fn plain_samples(
        &mut self,
        bytes: &[u8],
        limit: u64,
        reading: Reading,
        mut visit: impl FnMut(PlainSample<'_>),
    ) -> usize {
        if !self.state.layout.is_some_and(PlainSample::occurs_in) || !self.is_settled() {
            return 0;
        }
        // The loop works on copies, which can stay in registers across `visit`.
        let mut rest = bytes;
        let mut offset = self.offset;
        let mut ordinal = self.ordinal;
        while let Some(sample) = PlainSample::parse(rest, offset, reading)
            && offset < limit
        {
            rest = &rest[sample.len..];
            offset += sample.len as u64;
            ordinal += 1;
            visit(sample);
        }
        self.offset = offset;
        self.ordinal = ordinal;
        bytes.len() - rest.len()
    }

    /// Whether the word size is known and nothing is amiss, so that the fast paths may be taken.
    #[inline(always)]
    fn is_settled(&self) -> bool {
        self.state.word_size_known && self.damage.is_none() && !self.stopped
    }

    /// Frames the usual case in any layout: a sample with another record after it.
    #[inline(always)]
    pub fn followed_sample(&self, bytes: &[u8]) -> Option<Found> {
        let layout = self.state.layout?;
        let order = layout.byte_order;
        let word = header_word(order, bytes)?;
        let len = word.record_len(order);
        let is_usual = layout.kind(word.number(order)) == Kind::CallChain
            && len >= layout.fixed_len(Kind::CallChain)
            && self.is_settled()
            && header_word(order, bytes.get(len..)?).is_some()
            && !swallowed::is_suspect(order, &bytes[layout.fixed_len(Kind::CallChain)..len]);
        is_usual.then_some(Found { len, kind: Some(Kind::CallChain), layout })
    }

    /// Looks at `bytes`, the input from [`Self::offset`] on. `at_end` says that no more follow.
    pub fn step(&mut self, bytes: &[u8], at_end: bool) -> Step {
        if self.stopped {
            return Step::End;
        }
        if self.damage.is_some() {
            return self.cross_damage(bytes, at_end);
        }
        if bytes.len() < HeaderWord::LEN {
            return if !at_end {
                Step::NeedMore
            } else if self.offset == 0 {
                self.refuse()
            } else if bytes.is_empty() {
                Step::End
            } else {
                self.skip(Fault::Truncated, bytes.len())
            };
        }
        if let Some(order) = prefix::byte_order(bytes) {
            let layout = Layout::new(Generation::B10, order, WordSize::Eight);
            return match prefix::extent(order, bytes) {
                Extent::Whole(len) => Step::Record(Found { len, kind: None, layout }),
                Extent::Partial => self.cut_short(bytes, at_end),
                Extent::Endless => self.skip(Fault::Corrupt, 1),
            };
        }
        if self.state.layout.is_none() && self.offset == 0 && !detect::is_sound(bytes) {
            if bytes.len() < infer::LOOKAHEAD && !at_end {
                return Step::NeedMore;
            }
            if let Some(step) = self.pass_damaged_start(bytes) {
                return step;
            }
        }
        match detect::opening(bytes) {
            Some(Opening::Supported { layout, word_size_known, len }) if len <= bytes.len() => {
                let forced = self.state.forced_word_size;
                let layout = Layout { word_size: forced.unwrap_or(layout.word_size), ..layout };
                self.state.layout = Some(layout);
                self.state.may_be_b10 = false;
                self.state.word_size_known = word_size_known || forced.is_some();
                Step::Record(Found { len, kind: Some(Kind::Initialize), layout })
            }
            Some(Opening::Supported { .. } | Opening::Partial) => self.cut_short(bytes, at_end),
            Some(Opening::Unsupported(version)) => {
                self.state.layout = None;
                self.skip(Fault::UnsupportedVersion(version), 1)
            }
            None => match self.state.layout {
                Some(layout) => self.record(layout, bytes, at_end),
                None if self.offset == 0 => self.refuse(),
                None => self.skip(Fault::Corrupt, 1),
            },
        }
    }

    /// Skips to the first records that can be read, and takes their layout.
    fn pass_damaged_start(&mut self, bytes: &[u8]) -> Option<Step> {
        let run = infer::first_run(bytes)?;
        // A later version may have a longer first record.
        if matches!(detect::opening(bytes), Some(Opening::Supported { len, .. }) if len == run.offset) {
            return None;
        }
        let forced = self.state.forced_word_size;
        self.state.layout = Some(Layout { word_size: forced.unwrap_or(run.layout.word_size), ..run.layout });
        self.state.word_size_known = forced.is_some();
        self.state.may_be_b10 = run.may_be_b10;
        Some(self.skip(Fault::DamagedStart, run.offset))
    }

    /// Frames a record that does not start a recording.
    fn record(&mut self, mut layout: Layout, bytes: &[u8], at_end: bool) -> Step {
        // While the word size is open, a record need only be long enough for narrow words.
        let lenient = if self.state.word_size_known { layout.word_size } else { WordSize::Four };
        let header = Layout { word_size: lenient, ..layout }.header(bytes);
        let Some(Header { kind, len }) = header.filter(|header| header.kind != Kind::Initialize) else {
            let fault = if bytes.starts_with(&ZERO_WORD) { Fault::Zeros } else { Fault::Corrupt };
            return self.skip(fault, 1);
        };
        if bytes.len() < len + HeaderWord::LEN && !at_end {
            return Step::NeedMore;
        }
        let next = bytes.get(len..);
        if !next.is_some_and(|next| next.is_empty() || header_word(layout.byte_order, next).is_some()) {
            // Damage follows, and may have begun inside this record.
            if bytes.len() < len + resync::LOOKAHEAD && !at_end {
                return Step::NeedMore;
            }
            if let Some(inner) = resync::find(Some(layout), bytes, 1..len.min(bytes.len())) {
                return self.skip(Fault::Corrupt, inner);
            }
            let Some(next) = next else {
                return self.skip(Fault::Truncated, bytes.len());
            };
            if next.starts_with(&ZERO_WORD) && is_torn(layout, kind, &bytes[..len]) {
                return self.skip(Fault::Zeros, len);
            }
        }
        if let Some(inner) = swallowed::find(layout, kind, &bytes[..len]) {
            return self.skip(Fault::Corrupt, inner);
        }
        if !self.state.word_size_known
            && let Some(word_size) = detect::word_size_shown(layout, kind, &bytes[..len])
        {
            layout.word_size = word_size;
            self.state.layout = Some(layout);
            self.state.word_size_known = true;
        }
        if self.state.may_be_b10 && infer::shows_b10(layout, kind, &bytes[..len]) {
            layout.generation = Generation::B10;
            self.state.layout = Some(layout);
            self.state.may_be_b10 = false;
        }
        Step::Record(Found { len, kind: Some(kind), layout })
    }

    /// Skips to the next run of records, and reports the damage once it is there.
    fn cross_damage(&mut self, bytes: &[u8], at_end: bool) -> Step {
        let judged = if at_end { bytes.len() } else { bytes.len().saturating_sub(resync::LOOKAHEAD) };
        let len = resync::find(self.state.layout, bytes, 0..judged).unwrap_or(judged);
        if len > 0 {
            self.offset += len as u64;
            return Step::Skip(len);
        }
        if (at_end || judged > 0)
            && let Some(Damage { start, fault }) = self.damage.take()
        {
            return Step::Error(Error { offset: start, skipped: self.offset - start, fault });
        }
        Step::NeedMore
    }

    fn cut_short(&mut self, bytes: &[u8], at_end: bool) -> Step {
        if at_end { self.skip(Fault::Truncated, bytes.len()) } else { Step::NeedMore }
    }

    fn skip(&mut self, fault: Fault, len: usize) -> Step {
        self.damage = Some(Damage { start: self.offset, fault });
        self.offset += len as u64;
        Step::Skip(len)
    }

    fn refuse(&mut self) -> Step {
        self.stopped = true;
        Step::Error(Error { offset: 0, skipped: 0, fault: Fault::NotALog })
    }
}

/// Whether the zeros after `record` began inside it, so that it would give a wrong address or path.
fn is_torn(layout: Layout, kind: Kind, record: &[u8]) -> bool {
    let zeros = record.iter().rev().take_while(|&&byte| byte == 0).count();
    match kind {
        Kind::CallChain | Kind::MapOut => zeros >= layout.word_size.bytes(),
        Kind::Attach | Kind::Exec | Kind::MapIn => !layout.path_fits(kind, record),
        Kind::Fork => zeros >= size_of::<i32>(),
        Kind::CloseLog | Kind::DropNotify | Kind::Unknown => false,
        _ => zeros >= record.len() - layout.header_len(),
    }
}
