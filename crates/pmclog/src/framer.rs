//! Cutting bytes into records. Every decision depends on the bytes alone, never on how many have
//! arrived, so all three readers agree.

use crate::detect::{self, Opening};
use crate::layout::{Header, Kind};
use crate::prefix::{self, Extent};
use crate::{ByteOrder, Entry, Error, Fault, Generation, Layout, PlainSample, WordSize, resync};

/// What is known of the recording being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    pub layout: Option<Layout>,
    pub word_size_known: bool,
    pub forced_word_size: Option<WordSize>,
}

/// A record that was found, not yet tied to its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub len: usize,
    kind: Option<Kind>,
    layout: Layout,
}

pub(crate) enum Step {
    /// The next bytes are a record.
    Record(Frame),
    /// This many bytes are damage. It is reported once its end is known.
    Skip(usize),
    Error(Error),
    NeedMore,
    End,
}

#[derive(Debug, Default)]
pub(crate) struct Framer {
    pub state: State,
    pub offset: u64,
    ordinal: u64,
    /// Where the damage being crossed began.
    damage: Option<(u64, Fault)>,
    pub stopped: bool,
}

impl Framer {
    pub fn resume(state: State, offset: u64) -> Self {
        Self { state, offset, ..Self::default() }
    }

    /// Hands out the record that [`Self::step`] found at the start of `bytes`.
    #[inline(always)]
    pub fn take<'a>(&mut self, frame: Frame, bytes: &'a [u8]) -> Entry<'a> {
        let (Frame { len, kind, layout }, offset, ordinal) = (frame, self.offset, self.ordinal);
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
        mut visit: impl FnMut(PlainSample<'_>),
    ) -> usize {
        let fits = |layout: Layout| {
            !layout.is_a() && (layout.byte_order, layout.word_size) == (ByteOrder::Little, WordSize::Eight)
        };
        if !self.state.layout.is_some_and(fits)
            || !self.state.word_size_known
            || self.damage.is_some()
            || self.stopped
        {
            return 0;
        }
        let (mut rest, mut offset, mut ordinal) = (bytes, self.offset, self.ordinal);
        while let Some(sample) = PlainSample::parse(rest, offset).filter(|_| offset < limit) {
            (rest, offset, ordinal) = (&rest[sample.len..], offset + sample.len as u64, ordinal + 1);
            visit(sample);
        }
        (self.offset, self.ordinal) = (offset, ordinal);
        bytes.len() - rest.len()
    }

    /// The usual case in any layout: a sample with another record after it.
    #[inline(always)]
    pub fn followed_sample(&self, bytes: &[u8]) -> Option<Frame> {
        let layout = self.state.layout?;
        let Header { number, len } = Header::read(layout.byte_order, bytes)?;
        let is_usual = layout.kind(number) == Kind::CallChain
            && len >= layout.fixed_len(Kind::CallChain)
            && self.state.word_size_known
            && self.damage.is_none()
            && !self.stopped
            && Header::read(layout.byte_order, bytes.get(len..)?).is_some();
        is_usual.then_some(Frame { len, kind: Some(Kind::CallChain), layout })
    }

    /// Looks at `bytes`, the input from [`Self::offset`] on. `at_end` says that no more follow.
    pub fn step(&mut self, bytes: &[u8], at_end: bool) -> Step {
        if self.stopped {
            return Step::End;
        }
        if self.damage.is_some() {
            return self.cross_damage(bytes, at_end);
        }
        if bytes.len() < 4 {
            return match (at_end, self.offset, bytes) {
                (false, ..) => Step::NeedMore,
                (true, 0, _) => self.refuse(),
                (true, _, []) => Step::End,
                _ => self.cut_short(bytes, true),
            };
        }
        if let Some(order) = prefix::byte_order(bytes) {
            let layout = Layout::new(Generation::B10, order, WordSize::Eight);
            return match prefix::extent(order, bytes) {
                Extent::Whole(len) => Step::Record(Frame { len, kind: None, layout }),
                Extent::Partial => self.cut_short(bytes, at_end),
                Extent::Endless => self.skip(Fault::Corrupt, 1),
            };
        }
        match (detect::opening(bytes), self.state.layout) {
            (Some(Opening::Supported { layout, word_size_known, len }), _) if len <= bytes.len() => {
                let forced = self.state.forced_word_size;
                let layout = Layout { word_size: forced.unwrap_or(layout.word_size), ..layout };
                self.state.layout = Some(layout);
                self.state.word_size_known = word_size_known || forced.is_some();
                Step::Record(Frame { len, kind: Some(Kind::Initialize), layout })
            }
            (Some(Opening::Unsupported(version)), _) => {
                self.state.layout = None;
                self.skip(Fault::UnsupportedVersion(version), 1)
            }
            (Some(_), _) => self.cut_short(bytes, at_end),
            (None, Some(layout)) => self.record(layout, bytes, at_end),
            (None, None) if self.offset == 0 => self.refuse(),
            (None, None) => self.skip(Fault::Corrupt, 1),
        }
    }

    fn record(&mut self, mut layout: Layout, bytes: &[u8], at_end: bool) -> Step {
        // While the word size is open, a record need only be long enough for narrow words.
        let lenient = if self.state.word_size_known { layout.word_size } else { WordSize::Four };
        let header = Layout { word_size: lenient, ..layout }.header(bytes);
        let Some((kind, len)) = header.filter(|&(kind, _)| kind != Kind::Initialize) else {
            return self.skip(if bytes[..4] == [0; 4] { Fault::Zeros } else { Fault::Corrupt }, 1);
        };
        if bytes.len() < len + 4 && !at_end {
            return Step::NeedMore;
        }
        let next = bytes.get(len..);
        if !next.is_some_and(|next| next.is_empty() || Header::read(layout.byte_order, next).is_some()) {
            // Damage follows, and may have begun inside this record.
            if bytes.len() < len + resync::LOOKAHEAD && !at_end {
                return Step::NeedMore;
            }
            if let Some(inner) = resync::find(Some(layout), bytes, 1..len.min(bytes.len())) {
                return self.skip(Fault::Corrupt, inner);
            }
            let Some(next) = next else {
                return self.cut_short(bytes, true);
            };
            if next.starts_with(&[0; 4]) && is_torn(layout, kind, &bytes[..len]) {
                return self.skip(Fault::Zeros, len);
            }
        }
        if !self.state.word_size_known
            && let Some(word_size) = detect::word_size_shown(layout, kind, &bytes[..len])
        {
            layout.word_size = word_size;
            self.state.layout = Some(layout);
            self.state.word_size_known = true;
        }
        Step::Record(Frame { len, kind: Some(kind), layout })
    }

    fn cross_damage(&mut self, bytes: &[u8], at_end: bool) -> Step {
        let judged = if at_end { bytes.len() } else { bytes.len().saturating_sub(resync::LOOKAHEAD) };
        let len = resync::find(self.state.layout, bytes, 0..judged).unwrap_or(judged);
        if len > 0 {
            self.offset += len as u64;
            return Step::Skip(len);
        }
        match self.damage.take_if(|_| at_end || judged > 0) {
            Some((offset, fault)) => Step::Error(Error { offset, skipped: self.offset - offset, fault }),
            None => Step::NeedMore,
        }
    }

    fn cut_short(&mut self, bytes: &[u8], at_end: bool) -> Step {
        if at_end { self.skip(Fault::Truncated, bytes.len()) } else { Step::NeedMore }
    }

    fn skip(&mut self, fault: Fault, len: usize) -> Step {
        self.damage = Some((self.offset, fault));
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
        Kind::Fork => zeros >= 4,
        Kind::CloseLog | Kind::DropNotify | Kind::Unknown => false,
        _ => zeros >= record.len() - layout.fixed_len(Kind::Unknown),
    }
}
