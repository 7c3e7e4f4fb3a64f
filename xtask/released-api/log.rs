//! The released API of `pmclog`.

use pmclog::*;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Read, Write};

implementations! {
    Addresses<'static>: [Send + Sync + Copy + Debug + Eq + From<&'static [u64]>];
    Allocate<'static>: [Send + Sync + Copy + Debug + Eq];
    ByteOrder: [Send + Sync + Copy + Debug + Eq];
    CallChain<'static>: [Send + Sync + Copy + Debug + Eq];
    Checkpoint: [Send + Sync + Copy + Debug + Default + Eq];
    CounterId: [Send + Sync + Copy + Debug + Hash + Ord];
    Entry<'static>: [Send + Sync + Copy + Debug + Eq];
    Error: [Send + Sync + Debug + Display + std::error::Error];
    ExecAddress: [Send + Sync + Copy + Debug + Eq];
    Fault: [Send + Sync + Debug + Display + std::error::Error];
    Generation: [Send + Sync + Copy + Debug + Eq];
    Initialize<'static>: [Send + Sync + Copy + Debug + Eq];
    Layout: [Send + Sync + Copy + Debug + Eq];
    Loss: [Send + Sync + Copy + Debug + Eq];
    Parser: [Send + Sync + Debug + Default];
    Part<'static>: [Send + Sync + Copy + Debug + Eq];
    PlainSample<'static>: [Send + Sync + Copy + Debug + Eq];
    Prefix<'static>: [Send + Sync + Copy + Debug + Default + Eq];
    Reader<std::fs::File>: [Send + Sync + Debug];
    Record<'static>: [Send + Sync + Copy + Debug + Eq];
    Records<'static>: [Send + Sync + Debug + Iterator<Item = Result<Entry<'static>, Error>>];
    Stamp: [Send + Sync + Copy + Debug + Ord];
    Version: [Send + Sync + Copy + Debug + Display + Ord];
    WordSize: [Send + Sync + Copy + Debug + Eq];
    Writer<Vec<u8>>: [Send + Sync + Debug];
}

constants! {
    Allocate::USER_STACKS: u32;
    Allocate::TABLE_INDEX: u32;
    CounterId::NONE: CounterId;
    Part::IBS_FETCH: u8;
    Part::IBS_OP: u8;
}

fields! {
    CallChain<'static> {
        counter: CounterId, pid: i32, tid: Option<u32>, cpu: u16, user_mode: bool,
        addresses: Addresses<'static>,
    }
    Entry<'static> { offset: u64, ordinal: u64, layout: Layout, bytes: &[u8] }
    Error { offset: u64, skipped: u64, fault: Fault }
    Initialize<'static> {
        version: Version, cpu_type: u32, tick_hz: u64, seconds: i64, nanoseconds: u32, cpu_id: &[u8],
    }
    Layout { generation: Generation, byte_order: ByteOrder, word_size: WordSize }
    PlainSample<'static> {
        offset: u64, len: usize, ticks: u64, pid: i32, tid: u32, counter: CounterId, cpu: u16,
        user_mode: bool, addresses: &[[u8; 8]],
    }
    Prefix<'static> { architecture: u16, cpu_model: &[u8], os_release: &[u8], kernel_build_id: &[u8] }
}

struct_literals! {
    Allocate { counter: CounterId, event: u32, flags: u32, rate: u64, name: Option<&[u8]> }
    CounterId { 0: u32 }
    Loss { counter: CounterId, cpu: u32, reasons: u32, samples: u32 }
    Part { kind: u8, words: Addresses<'static> }
    Version { 0: u32 }
}

variants! {
    Fault { NotALog, UnsupportedVersion(Version), Truncated, Zeros, Corrupt, Io(io::Error) }
    Generation { A, B9, B10 }
    Record {
        Prefix(Prefix<'static>), Initialize(Initialize<'static>), CloseLog, DropNotify(Option<Loss>),
        Allocate(Allocate<'static>), Attach { counter: CounterId, pid: i32, path: &[u8] },
        Detach { counter: CounterId, pid: i32 }, CallChain(CallChain<'static>),
        PcSample { counter: CounterId, pid: i32, address: u64, user_mode: bool },
        ContextSwitch { counter: CounterId, pid: i32, tid: Option<u32>, value: u64 },
        ProcessTotal { counter: CounterId, pid: i32, value: u64 },
        Exec { counter: CounterId, pid: i32, address: ExecAddress, path: &[u8] },
        Fork { parent: i32, child: i32 }, Exit { pid: i32 }, UserData(u32),
        MapIn { pid: i32, start: u64, page_shift: u32, path: &[u8] },
        MapOut { pid: i32, start: u64, end: u64 }, ProcessCreate { pid: i32, flags: u32, name: &[u8] },
        ThreadCreate { tid: u32, pid: i32, flags: u32, name: &[u8] }, ThreadExit { tid: u32 },
        Unknown { number: u8, body: &[u8] },
    }
}

all_variants! {
    ByteOrder { Little, Big }
    ExecAddress { Entry(u64), Bases { interpreter: u64, program: u64 } }
    Stamp { WallClock { seconds: u32, nanoseconds: u32 }, Ticks(u64) }
    WordSize { Four, Eight }
}

functions! {
    ['a] Addresses::len(this: &Addresses<'a>) -> usize;
    ['a] Addresses::is_empty(this: &Addresses<'a>) -> bool;
    ['a] Addresses::get(this: &Addresses<'a>, index: usize) -> Option<u64>;
    ['a] Addresses::iter(this: &Addresses<'a>) -> impl ExactSizeIterator<Item = u64> + use<'a>;
    ['a] CallChain::new(counter: CounterId, pid: i32, addresses: &'a [u64]) -> CallChain<'a>;
    ['a] CallChain::is_multipart(this: &CallChain<'a>) -> bool;
    ['a] CallChain::parts(this: &CallChain<'a>) -> impl Iterator<Item = Part<'a>> + use<'a>;
    Checkpoint::with_word_size(word_size: WordSize) -> Checkpoint;
    Checkpoint::guess_boundary(this: &Checkpoint, bytes: &[u8]) -> Option<usize>;
    CounterId(value: u32) -> CounterId;
    CounterId::is_sampling(this: CounterId, generation: Generation) -> bool;
    CounterId::is_per_process(this: CounterId, generation: Generation) -> bool;
    CounterId::class(this: CounterId, generation: Generation) -> u8;
    ['a] Entry::stamp(this: &Entry<'a>) -> Stamp;
    ['a] Entry::call_chain(this: &Entry<'a>) -> Option<CallChain<'a>>;
    ['a] Entry::record(this: &Entry<'a>) -> Record<'a>;
    ['a] Initialize::new(generation: Generation) -> Initialize<'a>;
    Layout::new(generation: Generation, byte_order: ByteOrder, word_size: WordSize) -> Layout;
    Parser::new() -> Parser;
    Parser::feed(this: &mut Parser, bytes: &[u8]);
    Parser::finish(this: &mut Parser);
    Parser::next_entry(this: &mut Parser) -> Option<Result<Entry<'_>, Error>>;
    [R: Read] Reader::new(source: R) -> Reader<R>;
    [R: Read] Reader::resume(source: R, checkpoint: Checkpoint, offset: u64) -> Reader<R>;
    [R: Read] Reader::offset(this: &Reader<R>) -> u64;
    [R: Read] Reader::checkpoint(this: &Reader<R>) -> Checkpoint;
    [R: Read] Reader::take_plain_samples(
        this: &mut Reader<R>,
        limit: u64,
        visit: impl FnMut(PlainSample<'_>),
    );
    [R: Read] Reader::next_entry(this: &mut Reader<R>) -> Option<Result<Entry<'_>, Error>>;
    ['a] Records::new(log: &'a [u8]) -> Records<'a>;
    ['a] Records::resume(bytes: &'a [u8], checkpoint: Checkpoint, offset: u64) -> Records<'a>;
    ['a] Records::take_plain_samples(this: &mut Records<'a>, visit: impl FnMut(PlainSample<'_>));
    Version(value: u32) -> Version;
    Version::generation(this: Version) -> Option<Generation>;
    WordSize::bytes(this: WordSize) -> usize;
    [W: Write] Writer::new(sink: W, layout: Layout) -> Writer<W>;
    [W: Write] Writer::write(this: &mut Writer<W>, stamp: Stamp, record: &Record<'_>) -> io::Result<()>;
    [W: Write] Writer::write_multipart(
        this: &mut Writer<W>,
        stamp: Stamp,
        chain: &CallChain<'_>,
        parts: &[Part<'_>],
    ) -> io::Result<()>;
    [W: Write] Writer::into_inner(this: Writer<W>) -> W;
    is_log(bytes: &[u8]) -> bool;
}
