//! Seeded properties of the readers and the writer.

use fastrand::Rng;
use pmclog::*;

const REAL_LOGS: [&str; 4] =
    ["14-amd64/sys-duration", "10.4-amd64/sys-threads", "13.2-amd64/sys-threads", "14-i386/sys-userstacks"];

fn real_logs() -> impl Iterator<Item = Vec<u8>> {
    REAL_LOGS.into_iter().map(|case| {
        std::fs::read(format!("{}/../../corpora/{case}/log.pmc", env!("CARGO_MANIFEST_DIR"))).unwrap()
    })
}

/// A record's offset and bytes, or a damaged stretch's offset and length.
type Outline = Result<(u64, Vec<u8>), (u64, u64)>;

fn outline(entry: Result<Entry<'_>, Error>) -> Outline {
    entry.map(|entry| (entry.offset, entry.bytes.to_vec())).map_err(|error| (error.offset, error.skipped))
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
            let inside = all
                .iter()
                .take_while(|(offset, bytes)| *offset as usize + bytes.len() <= len)
                .cloned()
                .map(Ok);
            let mut expected: Vec<Outline> = inside.collect();
            let end = expected.iter().flatten().map(|(_, bytes)| bytes.len() as u64).sum();
            expected.extend((end < len as u64).then_some(Err((end, len as u64 - end))));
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
        let (mut parser, mut pushed, mut rest) = (Parser::new(), Vec::new(), &log[..]);
        while !rest.is_empty() {
            parser.feed(rest.split_off(..random.usize(1..=longest.min(rest.len()))).unwrap());
            if rest.is_empty() {
                parser.finish();
            }
            pushed.extend(std::iter::from_fn(|| parser.next_entry().map(outline)));
        }
        let mut reader = Reader::new(&log[..]);
        assert!(
            pushed == outlines(&log) && std::iter::from_fn(|| reader.next_entry().map(outline)).eq(pushed)
        );
    }
}

#[test]
fn a_hole_costs_only_the_records_that_it_touches_and_invents_none() {
    let mut random = Rng::with_seed(3);
    for log in real_logs() {
        let all: Vec<_> = outlines(&log).into_iter().map(Result::unwrap).collect();
        for _ in 0..30 {
            let start = random.usize(1..log.len() / 4096 - 2) * 4096;
            let (hole, mut damaged) = (start..start + 4096, log.clone());
            damaged[hole.clone()].fill(0);
            let (records, faults): (Vec<_>, Vec<_>) = outlines(&damaged).into_iter().partition(Result::is_ok);
            let offsets: Vec<_> = records.iter().flatten().map(|(offset, _)| *offset).collect();
            let clear = all.iter().filter(|(at, bytes)| {
                *at as usize + bytes.len() + 8 <= hole.start || *at as usize >= hole.end
            });
            assert!(clear.into_iter().all(|(offset, _)| offsets.binary_search(offset).is_ok()), "{hole:?}");
            assert!(
                offsets.iter().all(|offset| all.binary_search_by_key(offset, |record| record.0).is_ok()),
                "{hole:?}"
            );
            assert_eq!(faults.len(), 1, "{hole:?}");
        }
    }
}

#[test]
fn plain_samples_are_the_same_samples() {
    for log in real_logs() {
        let chain = |entry: Entry<'_>| {
            entry
                .call_chain()
                .map(|c| (entry.offset, c.pid, c.tid, c.cpu, c.addresses.iter().collect::<Vec<_>>()))
        };
        let (mut records, mut taken) = (Records::new(&log), Vec::new());
        while let Some(entry) = records.next() {
            taken.extend(chain(entry.unwrap()));
            records.take_plain_samples(|s| {
                taken.push((
                    s.offset,
                    s.pid,
                    Some(s.tid),
                    s.cpu,
                    s.addresses.iter().map(|&word| u64::from_le_bytes(word)).collect(),
                ));
            });
        }
        assert!(Records::new(&log).flatten().filter_map(chain).eq(taken));
    }
}

fn every_record<'a>(layout: Layout, random: &mut Rng, addresses: &'a [u64]) -> Vec<Record<'a>> {
    let (is_a, counter, pid, value) = (
        layout.generation == Generation::A,
        CounterId(random.u32(..)),
        random.i32(1..99_999),
        random.u64(..),
    );
    let (path, tid, [start, end]) = (
        &b"/lib/libc.so.7"[..random.usize(1..14)],
        (!is_a).then(|| random.u32(..)),
        [addresses[0], addresses[1]],
    );
    let (mut initialize, mut chain) =
        (Initialize::new(layout.generation), CallChain::new(counter, pid, addresses));
    (initialize.cpu_type, chain.tid, chain.cpu, chain.user_mode) =
        (0x400, tid, random.u16(..4096), random.bool());
    if !is_a {
        (initialize.tick_hz, initialize.seconds, initialize.nanoseconds, initialize.cpu_id) =
            (value, 1 << 33, 999, b"0x1");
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

#[test]
fn write_then_read_is_the_identity_in_every_layout_even_when_joined() {
    let mut random = Rng::with_seed(4);
    let (wide, narrow) =
        ([0xFFFF_FFFF_8020_0000, random.u64(..), 5], [0xC040_0000, random.u32(..).into(), 5]);
    let (mut log, mut expected) = (Vec::new(), Vec::new());
    for generation in [Generation::A, Generation::B9, Generation::B10] {
        for (order, (size, addresses)) in [ByteOrder::Little, ByteOrder::Big]
            .into_iter()
            .flat_map(|o| [(o, (WordSize::Four, &narrow)), (o, (WordSize::Eight, &wide))])
        {
            let layout = Layout::new(generation, order, size);
            let mut writer = Writer::new(&mut log, layout);
            for record in every_record(layout, &mut random, addresses) {
                let wall = Stamp::WallClock { seconds: random.u32(..), nanoseconds: random.u32(..1 << 28) };
                let stamp = if generation == Generation::A { wall } else { Stamp::Ticks(random.u64(..)) };
                writer.write(stamp, &record).unwrap();
                expected.push((expected.len() as u64, stamp, record));
            }
        }
    }
    let read: Vec<_> = Records::new(&log)
        .map(Result::unwrap)
        .map(|entry| (entry.ordinal, entry.stamp(), entry.record()))
        .collect();
    assert_eq!(read.len(), expected.len());
    read.iter().zip(&expected).for_each(|(read, expected)| assert_eq!(read, expected));
}

#[test]
fn big_endian_values_have_their_low_half_first() {
    let mut writer = Writer::new(Vec::new(), Layout::new(Generation::B10, ByteOrder::Big, WordSize::Eight));
    writer.write(Stamp::Ticks(0x0102), &Record::MapOut { pid: 1, start: 0xA_0000_000B, end: 0 }).unwrap();
    let bytes = writer.into_inner();
    assert_eq!(
        (&bytes[..4], &bytes[14..16], &bytes[24..32]),
        (&[0xEE, 15, 0, 40][..], &[1, 2][..], &[0, 0, 0, 0xB, 0, 0, 0, 0xA][..])
    );
}
