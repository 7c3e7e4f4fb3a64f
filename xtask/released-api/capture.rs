//! The released API of `sysprof-capture`.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use sysprof_capture::*;

implementations! {
    Addresses<'static>: [Send + Sync + Copy + Debug + Eq + From<&'static [u64]>];
    Body<'static>: [Send + Sync + Clone + Debug + Eq];
    ByteOrder: [Send + Sync + Copy + Debug + Eq];
    Capture<'static>: [Send + Sync + Clone + Debug];
    CounterDefinition<'static>: [Send + Sync + Copy + Debug + Eq];
    CounterKind: [Send + Sync + Copy + Debug + Eq];
    Cursor<'static>: [Send + Sync + Copy + Debug + Iterator<Item = Result<RawFrame<'static>, Error>>];
    EmbeddedFile: [Send + Sync + Clone + Debug + Eq];
    Error: [Send + Sync + Debug + Display + std::error::Error];
    Fault: [Send + Sync + Debug + Display + std::error::Error];
    Files: [Send + Sync + Clone + Debug + Default];
    Frame<'static>: [Send + Sync + Clone + Debug + Eq];
    FrameType: [Send + Sync + Copy + Debug + Hash + Ord];
    Header: [Send + Sync + Clone + Debug + Eq];
    JitSymbol<'static>: [Send + Sync + Copy + Debug + Eq];
    RawFrame<'static>: [Send + Sync + Copy + Debug + Eq];
    Reader<std::fs::File>: [Send + Sync + Debug];
    Writer<Vec<u8>>: [Send + Sync + Debug];
    symbols::Bundle: [Send + Sync + Clone + Debug];
    symbols::BundleBuilder: [Send + Sync + Clone + Debug + Default];
    symbols::Symbol<'static>: [Send + Sync + Clone + Debug + Eq];
    symbols::Text: [Send + Sync + Copy + Debug + Eq];
}

constants! {
    FrameType::TIMESTAMP: FrameType;
    FrameType::SAMPLE: FrameType;
    FrameType::MAP: FrameType;
    FrameType::PROCESS: FrameType;
    FrameType::FORK: FrameType;
    FrameType::EXIT: FrameType;
    FrameType::JITMAP: FrameType;
    FrameType::COUNTER_DEFINE: FrameType;
    FrameType::COUNTER_SET: FrameType;
    FrameType::MARK: FrameType;
    FrameType::METADATA: FrameType;
    FrameType::LOG: FrameType;
    FrameType::FILE_CHUNK: FrameType;
    FrameType::ALLOCATION: FrameType;
    FrameType::OVERLAY: FrameType;
    FrameType::TRACE: FrameType;
    FrameType::DBUS_MESSAGE: FrameType;
    Header::LEN: usize;
    JitSymbol::BASE: u64;
    context::KERNEL: u64;
    context::USER: u64;
    symbols::PATH: &[u8];
}

fields! {
    EmbeddedFile { path: Vec<u8>, size: u64, is_complete: bool }
    Error { offset: u64, skipped: u64, fault: Fault }
    Header { byte_order: ByteOrder, date: String, start: i64, end: i64 }
    symbols::Symbol<'static> { pid: i32, range: Range<u64>, name: &[u8], tag: &[u8] }
}

struct_literals! {
    CounterDefinition {
        id: u32, kind: CounterKind, initial: u64, category: &[u8], name: &[u8], description: &[u8],
    }
    Frame { time: i64, cpu: i16, pid: i32, body: Body<'static> }
    FrameType { 0: u8 }
    JitSymbol { address: u64, name: &[u8] }
}

variants! {
    Body {
        Timestamp, Sample { tid: i32, addresses: Addresses<'static> },
        Map { start: u64, end: u64, offset: u64, inode: u64, path: &[u8], build_id: Option<&[u8]> },
        Process { command: &[u8] }, Fork { child: i32 }, Exit, Jitmap(Vec<JitSymbol<'static>>),
        CounterDefine(Vec<CounterDefinition<'static>>), CounterSet(Vec<(u32, u64)>),
        Mark { duration: i64, group: &[u8], name: &[u8], message: &[u8] },
        Metadata { key: &[u8], value: &[u8] }, Log { severity: u16, domain: &[u8], message: &[u8] },
        FileChunk { path: &[u8], is_last: bool, data: &[u8] },
        Allocation { address: u64, size: i64, tid: i32, addresses: Addresses<'static> },
        Overlay { layer: u8, source: &[u8], destination: &[u8] },
        Trace { tid: i32, entering: bool, addresses: Addresses<'static> },
        DbusMessage { bus: u8, flags: u16, message: &[u8] }, Unknown { frame_type: FrameType, data: &[u8] },
    }
    Fault { NotACapture, Truncated, Corrupt, ShortFrame, FileTooLarge(u64), Gzip(io::Error), Io(io::Error) }
}

all_variants! {
    ByteOrder { Little, Big }
    CounterKind { Integer, Float }
}

functions! {
    ['a] Addresses::len(this: &Addresses<'a>) -> usize;
    ['a] Addresses::is_empty(this: &Addresses<'a>) -> bool;
    ['a] Addresses::iter(
        this: &Addresses<'a>,
    ) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + use<'a>;
    ['a] Capture::parse(bytes: &'a [u8]) -> Result<Capture<'a>, Error>;
    ['a, 'this] Capture::header(this: &'this Capture<'a>) -> &'this Header;
    ['a] Capture::cursor(this: &Capture<'a>) -> Cursor<'a>;
    ['a] Capture::frames(this: &Capture<'a>) -> impl Iterator<Item = Result<Frame<'a>, Error>> + use<'a>;
    ['a] Capture::start_time(this: &Capture<'a>) -> i64;
    ['a] Capture::end_time(this: &Capture<'a>) -> Result<i64, Error>;
    ['a] Capture::counts(this: &Capture<'a>) -> Result<BTreeMap<FrameType, u64>, Error>;
    ['a] Capture::jitmap(this: &Capture<'a>) -> Result<BTreeMap<u64, &'a [u8]>, Error>;
    ['a] Capture::files(this: &Capture<'a>) -> Result<Files, Error>;
    ['a] Capture::extract(this: &Capture<'a>, path: &[u8], limit: u64) -> Result<Option<Vec<u8>>, Error>;
    CounterKind::value(this: CounterKind, bits: u64) -> f64;
    ['a] Cursor::new(frames: &'a [u8], order: ByteOrder, offset: u64) -> Cursor<'a>;
    ['a] Cursor::peek(this: &Cursor<'a>) -> Option<Result<RawFrame<'a>, Error>>;
    ['a] Cursor::skip_frame(this: &mut Cursor<'a>) -> Result<bool, Error>;
    ['a] Cursor::rewind(this: &mut Cursor<'a>);
    Files::add(this: &mut Files, frame: &RawFrame<'_>) -> Result<(), Error>;
    Files::list(this: &Files) -> &[EmbeddedFile];
    ['this] Files::find(this: &'this Files, path: &[u8]) -> Option<&'this EmbeddedFile>;
    Files::extract(
        this: &Files,
        path: &[u8],
        limit: u64,
        read_at: impl FnMut(u64, &mut [u8]) -> io::Result<()>,
    ) -> Result<Option<Vec<u8>>, Error>;
    Frame::end_time(this: &Frame<'_>) -> i64;
    Frame::encode(this: &Frame<'_>, out: &mut Vec<u8>) -> io::Result<()>;
    ['a] Frame::new(time: i64, cpu: i16, pid: i32, body: Body<'a>) -> Frame<'a>;
    FrameType(value: u8) -> FrameType;
    FrameType::name(this: FrameType) -> Option<&'static str>;
    Header::new(date: &str, start: i64, end: i64) -> Header;
    Header::has_magic(bytes: &[u8]) -> bool;
    Header::parse(bytes: &[u8]) -> Result<Header, Error>;
    ['a] RawFrame::offset(this: &RawFrame<'a>) -> u64;
    ['a] RawFrame::bytes(this: &RawFrame<'a>) -> &'a [u8];
    ['a] RawFrame::frame_type(this: &RawFrame<'a>) -> FrameType;
    ['a] RawFrame::time(this: &RawFrame<'a>) -> i64;
    ['a] RawFrame::cpu(this: &RawFrame<'a>) -> i16;
    ['a] RawFrame::pid(this: &RawFrame<'a>) -> i32;
    ['a] RawFrame::sample(this: &RawFrame<'a>) -> Option<(i32, Addresses<'a>)>;
    ['a] RawFrame::decode(this: &RawFrame<'a>) -> Result<Frame<'a>, Error>;
    [R: Read] Reader::new(source: R) -> Result<Reader<R>, Error>;
    [R: Read] Reader::header(this: &Reader<R>) -> &Header;
    [R: Read] Reader::next_frame(this: &mut Reader<R>) -> Option<Result<RawFrame<'_>, Error>>;
    [W: Write] Writer::splice(this: &mut Writer<W>, capture: &Capture<'_>) -> Result<(), Error>;
    [W: Write] Writer::new(sink: W, header: &Header) -> io::Result<Writer<W>>;
    [W: Write] Writer::write(this: &mut Writer<W>, frame: &Frame<'_>) -> io::Result<()>;
    [W: Write] Writer::write_encoded(this: &mut Writer<W>, frames: &[u8]) -> io::Result<()>;
    [W: Write] Writer::write_file(
        this: &mut Writer<W>,
        time: i64,
        path: &[u8],
        contents: &[u8],
    ) -> io::Result<()>;
    ['a, W: Write] Writer::write_jitmap(
        this: &mut Writer<W>,
        time: i64,
        symbols: impl IntoIterator<Item = JitSymbol<'a>>,
    ) -> io::Result<()>;
    [W: Write] Writer::finish(this: Writer<W>) -> io::Result<W>;
    [W: Write + Seek] Writer::finish_seekable(this: Writer<W>) -> io::Result<W>;
    context::is_marker(address: u64) -> bool;
    sample_head(time: i64, cpu: i16, pid: i32, tid: i32, count: usize) -> Option<[u8; 32]>;
    symbols::Bundle::parse(bytes: Vec<u8>, order: ByteOrder) -> symbols::Bundle;
    symbols::Bundle::len(this: &symbols::Bundle) -> usize;
    symbols::Bundle::is_empty(this: &symbols::Bundle) -> bool;
    symbols::Bundle::symbol(this: &symbols::Bundle, index: usize) -> symbols::Symbol<'_>;
    symbols::Bundle::find(
        this: &symbols::Bundle,
        pid: i32,
        address: u64,
        end_included: bool,
    ) -> Option<usize>;
    symbols::BundleBuilder::add_text(this: &mut symbols::BundleBuilder, text: &str) -> symbols::Text;
    symbols::BundleBuilder::add_entry(
        this: &mut symbols::BundleBuilder,
        pid: i32,
        range: Range<u64>,
        name: symbols::Text,
        tag: Option<symbols::Text>,
    );
    symbols::BundleBuilder::finish(this: symbols::BundleBuilder) -> io::Result<Vec<u8>>;
}
