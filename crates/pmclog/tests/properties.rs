//! Seeded properties of the readers and the writer.

use fastrand::Rng;
use pmclog::*;
use std::ops::Range;

const REAL_LOGS: [&str; 4] =
    ["14-amd64/sys-duration", "10.4-amd64/sys-threads", "13.2-amd64/sys-threads", "14-i386/sys-userstacks"];

fn real_logs() -> impl Iterator<Item = Vec<u8>> {
    REAL_LOGS.into_iter().map(|case| {
        std::fs::read(format!("{}/../../corpora/{case}/log.pmc", env!("CARGO_MANIFEST_DIR"))).unwrap()
    })
}

/// Where a record lies in its log, and what it holds.
#[derive(Clone, Debug, PartialEq)]
struct Framed {
    range: Range<usize>,
    bytes: Vec<u8>,
}

/// A record, or the place of a damaged stretch.
type Outline = Result<Framed, Range<usize>>;

fn outline(entry: Result<Entry<'_>, Error>) -> Outline {
    let entry = entry.map_err(|error| error.offset as usize..(error.offset + error.skipped) as usize)?;
    let start = entry.offset as usize;
    Ok(Framed { range: start..start + entry.bytes.len(), bytes: entry.bytes.to_vec() })
}

fn outlines(log: &[u8]) -> Vec<Outline> {
    Records::new(log).map(outline).collect()
}

#[test]
fn any_prefix_gives_exactly_the_records_wholly_inside_it() {
    let mut random = Rng::with_seed(1);
    for log in real_logs() {
        let all: Vec<_> = outlines(&log).into_iter().map(Result::unwrap).collect();
        for len in (0..60).map(|_| random.usize(4..log.len())) {
            let inside = &all[..all.partition_point(|record| record.range.end <= len)];
            let end = inside.last().map_or(0, |record| record.range.end);
            let mut expected: Vec<Outline> = inside.iter().cloned().map(Ok).collect();
            if end < len {
                expected.push(Err(end..len));
            }
            assert!(outlines(&log[..len]) == expected, "at {len}");
        }
    }
}

#[test]
fn any_split_gives_the_push_parser_and_the_reader_the_same_records() {
    let mut random = Rng::with_seed(2);
    for (mut log, longest) in real_logs().zip([1, 9, 700, 70_000]) {
        let at = random.usize(1000..log.len() - 100);
        log[at..at + 100].fill_with(|| random.u8(..));
        let mut parser = Parser::new();
        let mut pushed = Vec::new();
        let mut rest = &log[..];
        while !rest.is_empty() {
            parser.feed(rest.split_off(..random.usize(1..=longest.min(rest.len()))).unwrap());
            if rest.is_empty() {
                parser.finish();
            }
            pushed.extend(std::iter::from_fn(|| parser.next_entry().map(outline)));
        }
        let mut reader = Reader::new(&log[..]);
        assert!(pushed == outlines(&log));
        assert!(std::iter::from_fn(|| reader.next_entry().map(outline)).eq(pushed));
    }
}

#[test]
fn a_hole_costs_only_the_records_that_it_touches_and_invents_none() {
    let mut random = Rng::with_seed(3);
    for log in real_logs() {
        let all: Vec<_> = outlines(&log).into_iter().map(Result::unwrap).collect();
        for _ in 0..30 {
            let start = random.usize(1..log.len() / 4096 - 2) * 4096;
            let hole = start..start + 4096;
            let mut damaged = log.clone();
            damaged[hole.clone()].fill(0);
            let read = outlines(&damaged);
            let starts: Vec<_> = read.iter().flatten().map(|record| record.range.start).collect();
            for Framed { range, .. } in &all {
                let is_clear = range.end + 8 <= hole.start || range.start >= hole.end;
                assert!(!is_clear || starts.binary_search(&range.start).is_ok(), "{hole:?}");
            }
            for start in &starts {
                assert!(all.binary_search_by_key(start, |record| record.range.start).is_ok(), "{hole:?}");
            }
            assert_eq!(read.iter().filter(|outline| outline.is_err()).count(), 1, "{hole:?}");
        }
    }
}

/// What both ways of reading a sample give.
#[derive(PartialEq)]
struct Sample {
    offset: u64,
    stamp: Stamp,
    counter: CounterId,
    pid: i32,
    tid: Option<u32>,
    cpu: u16,
    user_mode: bool,
    addresses: Vec<u64>,
}

impl Sample {
    fn of_entry(entry: Entry<'_>) -> Option<Self> {
        let CallChain { counter, pid, tid, cpu, user_mode, addresses, .. } = entry.call_chain()?;
        let addresses = addresses.iter().collect();
        Some(Self {
            offset: entry.offset,
            stamp: entry.stamp(),
            counter,
            pid,
            tid,
            cpu,
            user_mode,
            addresses,
        })
    }

    fn of_plain(plain: PlainSample<'_>) -> Self {
        let PlainSample { offset, ticks, counter, pid, tid, cpu, user_mode, addresses, .. } = plain;
        let addresses = addresses.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Self { offset, stamp: Stamp::Ticks(ticks), counter, pid, tid: Some(tid), cpu, user_mode, addresses }
    }
}

#[test]
fn plain_samples_are_the_same_samples() {
    let mut plain_count = 0;
    for log in real_logs() {
        let mut records = Records::new(&log);
        let mut taken = Vec::new();
        while let Some(entry) = records.next() {
            taken.extend(Sample::of_entry(entry.unwrap()));
            records.take_plain_samples(|plain| {
                taken.push(Sample::of_plain(plain));
                plain_count += 1;
            });
        }
        assert!(Records::new(&log).flatten().filter_map(Sample::of_entry).eq(taken));
    }
    assert!(plain_count > 0);
}

#[test]
fn a_second_reading_gives_the_same_samples() {
    let mut plain_count = 0;
    for log in real_logs() {
        let mut records = Records::new(&log);
        let mut taken = Vec::new();
        while let Some(entry) = records.next() {
            taken.extend(Sample::of_entry(entry.unwrap()));
            records.retake_plain_samples(|plain| {
                taken.push(Sample::of_plain(plain));
                plain_count += 1;
            });
        }
        assert!(Records::new(&log).flatten().filter_map(Sample::of_entry).eq(taken));
    }
    assert!(plain_count > 0);
}

fn every_record<'a>(layout: Layout, random: &mut Rng, addresses: &'a [u64]) -> Vec<Record<'a>> {
    // This CPU type leaves the word size for the reader to find out.
    const GENERIC_CPU: u32 = 0x400;
    let is_a = layout.generation == Generation::A;
    let counter = CounterId(random.u32(..));
    let pid = random.i32(1..99_999);
    let value = random.u64(..);
    let path = &b"/lib/libc.so.7"[..random.usize(1..14)];
    let tid = (!is_a).then(|| random.u32(..));
    let start = addresses[0];
    let end = addresses[1];

    let mut chain = CallChain::new(counter, pid, addresses);
    chain.tid = tid;
    chain.cpu = random.u16(..4096);
    chain.user_mode = random.bool();

    let mut initialize = Initialize::new(layout.generation);
    initialize.cpu_type = GENERIC_CPU;
    if !is_a {
        initialize.tick_hz = value;
        initialize.seconds = 1 << 33;
        initialize.nanoseconds = 999;
        initialize.cpu_id = b"0x1";
    }
    let allocate =
        Allocate { counter, event: 7, flags: 0x80, rate: if is_a { 0 } else { value }, name: None };
    let address = match layout.generation {
        Generation::B10 => ExecAddress::Bases { interpreter: start, program: end },
        _ => ExecAddress::Entry(start),
    };
    let mut records = vec![
        Record::Initialize(initialize),
        Record::MapIn { pid: -1, start, page_shift: 0, path: b"kernel" },
        Record::Allocate(allocate),
        Record::Allocate(Allocate { name: Some(b"CLOCK.PROF"), ..allocate }),
        Record::Attach { counter, pid, path },
        Record::Detach { counter, pid },
        Record::CloseLog,
        Record::CallChain(chain),
        Record::ContextSwitch { counter, pid, tid, value },
        Record::ProcessTotal { counter, pid, value },
        Record::Exec { counter, pid, address, path },
        Record::Fork { parent: pid, child: pid + 1 },
        Record::Unknown { number: 99, body: b"abcd" },
        Record::Exit { pid },
        Record::UserData(random.u32(..)),
        Record::MapOut { pid, start, end },
        Record::DropNotify(None),
    ];
    records.extend(match tid {
        None => vec![Record::PcSample { counter, pid, address: start, user_mode: true }],
        Some(tid) => vec![
            Record::ProcessCreate { pid, flags: 4, name: path },
            Record::ThreadCreate { tid, pid, flags: 4, name: path },
            Record::ThreadExit { tid },
            Record::DropNotify(Some(Loss { counter, cpu: 1, reasons: 2, samples: 3 })),
        ],
    });
    records
}

fn every_layout() -> Vec<Layout> {
    let mut layouts = Vec::new();
    for generation in [Generation::A, Generation::B9, Generation::B10] {
        for order in [ByteOrder::Little, ByteOrder::Big] {
            layouts
                .extend([WordSize::Four, WordSize::Eight].map(|size| Layout::new(generation, order, size)));
        }
    }
    layouts
}

#[derive(Debug, PartialEq)]
struct Written<'a> {
    ordinal: u64,
    stamp: Stamp,
    record: Record<'a>,
}

#[test]
fn write_then_read_is_the_identity_in_every_layout_even_when_joined() {
    let mut random = Rng::with_seed(4);
    let wide = [0xFFFF_FFFF_8020_0000, random.u64(..), 5];
    let narrow = [0xC040_0000, random.u32(..).into(), 5];
    let mut log = Vec::new();
    let mut expected = Vec::new();
    for layout in every_layout() {
        let addresses = if layout.word_size == WordSize::Four { &narrow } else { &wide };
        let mut writer = Writer::new(&mut log, layout);
        for record in every_record(layout, &mut random, addresses) {
            let stamp = match layout.generation {
                Generation::A => {
                    Stamp::WallClock { seconds: random.u32(..), nanoseconds: random.u32(..1 << 28) }
                }
                _ => Stamp::Ticks(random.u64(..)),
            };
            writer.write(stamp, &record).unwrap();
            expected.push(Written { ordinal: expected.len() as u64, stamp, record });
        }
    }
    let read: Vec<_> = Records::new(&log).map(Result::unwrap).collect();
    assert_eq!(read.len(), expected.len());
    for (entry, expected) in read.iter().zip(expected) {
        assert_eq!(
            Written { ordinal: entry.ordinal, stamp: entry.stamp(), record: entry.record() },
            expected
        );
    }
}

#[test]
fn a_prefix_and_a_multipart_sample_read_back_as_written() {
    let mut prefix = Prefix::default();
    prefix.architecture = 1;
    prefix.cpu_model = b"EPYC";
    prefix.os_release = b"16.0-CURRENT";
    prefix.kernel_build_id = b"ab12";
    let chain = CallChain::new(CounterId(1), 2, &[3, 4]);
    let parts = [Part { kind: Part::IBS_OP, words: [5, 6, 7][..].into() }];
    for layout in every_layout().into_iter().filter(|layout| layout.generation == Generation::B10) {
        let mut writer = Writer::new(Vec::new(), layout);
        writer.write(Stamp::Ticks(0), &Record::Prefix(prefix)).unwrap();
        writer.write(Stamp::Ticks(1), &Record::Initialize(Initialize::new(layout.generation))).unwrap();
        writer.write_multipart(Stamp::Ticks(2), &chain, &parts).unwrap();
        let log = writer.into_inner();
        let entries: Vec<_> = Records::new(&log).map(Result::unwrap).collect();
        assert_eq!(entries[0].record(), Record::Prefix(prefix));
        let read = entries[2].call_chain().unwrap();
        assert_eq!(read.addresses, chain.addresses);
        assert_eq!(read.parts().collect::<Vec<_>>(), parts);
    }
}

#[test]
fn big_endian_values_have_their_low_half_first() {
    let mut writer = Writer::new(Vec::new(), Layout::new(Generation::B10, ByteOrder::Big, WordSize::Eight));
    writer.write(Stamp::Ticks(0x0102), &Record::MapOut { pid: 1, start: 0xA_0000_000B, end: 0 }).unwrap();
    let bytes = writer.into_inner();
    assert_eq!(bytes[..4], [0xEE, 15, 0, 40]);
    assert_eq!(bytes[14..16], [1, 2], "the stamp is not split");
    assert_eq!(bytes[24..32], [0, 0, 0, 0xB, 0, 0, 0, 0xA]);
}
