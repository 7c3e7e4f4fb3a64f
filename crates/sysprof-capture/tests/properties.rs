//! Seeded properties of the readers and the writer.

use sysprof_capture::*;

fn real_capture() -> Vec<u8> {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora/captures/3.46-bundled.syscap")).unwrap()
}

fn places(bytes: &[u8]) -> Vec<Result<(u64, usize), u64>> {
    let place = |frame: Result<RawFrame<'_>, Error>| {
        frame.map(|f| (f.offset(), f.bytes().len())).map_err(|error| error.offset)
    };
    let (mut reader, by_cursor) =
        (Reader::new(bytes).unwrap(), Capture::parse(bytes).unwrap().cursor().map(place).collect::<Vec<_>>());
    assert!(std::iter::from_fn(|| reader.next_frame().map(place)).eq(by_cursor.iter().copied()));
    by_cursor
}

#[test]
fn any_prefix_gives_exactly_the_frames_wholly_inside_it() {
    let (capture, mut random) = (real_capture(), fastrand::Rng::with_seed(1));
    let all: Vec<_> = places(&capture).into_iter().map(Result::unwrap).collect();
    for len in (0..60).map(|_| random.usize(Header::LEN..capture.len())) {
        let inside = all.iter().copied().filter(|&(offset, frame_len)| offset as usize + frame_len <= len);
        assert!(places(&capture[..len]).into_iter().flatten().eq(inside), "at {len}");
    }
}

#[test]
fn reading_goes_on_after_a_hole() {
    let (mut capture, hole) = (real_capture(), 131_072..135_168);
    let after: Vec<_> =
        places(&capture).into_iter().flatten().filter(|&(offset, _)| offset >= hole.end as u64).collect();
    capture[hole].fill(0);
    let read = places(&capture);
    assert_eq!(read.iter().filter(|frame| frame.is_err()).count(), 1);
    assert!(read.into_iter().flatten().collect::<Vec<_>>().ends_with(&after));
}

#[test]
fn every_frame_type_reads_back_as_written() {
    let (stack, text) = ([context::KERNEL, 7, context::USER, 9], &b"text"[..]);
    let addresses = Addresses::from(&stack[..]);
    let counter = CounterDefinition {
        id: 0x10203,
        kind: CounterKind::Float,
        initial: 1,
        category: text,
        name: text,
        description: text,
    };
    let bodies = [
        Body::Timestamp,
        Body::Sample { tid: 8, addresses },
        Body::Map { start: 1, end: 2, offset: 3, inode: 4, path: text, build_id: Some(b"ab12cd34") },
        Body::Process { command: text },
        Body::Fork { child: 9 },
        Body::Exit,
        Body::Jitmap(vec![JitSymbol { address: JitSymbol::BASE + 1, name: text }; 3]),
        Body::CounterDefine(vec![counter; 2]),
        Body::CounterSet((1..=9).map(|id| (id, id.into())).collect()),
        Body::Mark { duration: 5, group: text, name: text, message: text },
        Body::Metadata { key: text, value: text },
        Body::Log { severity: 16, domain: text, message: text },
        Body::FileChunk { path: text, is_last: true, data: text },
        Body::Allocation { address: 1, size: 2, tid: 3, addresses },
        Body::Overlay { layer: 1, source: text, destination: b"/" },
        Body::Trace { tid: 8, entering: true, addresses },
        Body::DbusMessage { bus: 2, flags: 1, message: text },
        Body::Unknown { frame_type: FrameType(99), data: b"12345678" },
    ];
    let frames: Vec<_> = (1..).zip(bodies).map(|(time, body)| Frame::new(time, 1, 7, body)).collect();
    let mut writer = Writer::new(std::io::Cursor::new(Vec::new()), &Header::new("today", 1, 0)).unwrap();
    frames.iter().for_each(|frame| writer.write(frame).unwrap());
    let bytes = writer.finish_seekable().unwrap().into_inner();
    let capture = Capture::parse(&bytes).unwrap();
    assert_eq!(capture.frames().map(Result::unwrap).collect::<Vec<_>>(), frames);
    assert_eq!((capture.header().end, capture.counts().unwrap().len()), (18, 18));
}

#[test]
fn embedded_files_are_joined_unpacked_and_bounded() {
    let (contents, mut writer) =
        (vec![b'x'; 200_000], Writer::new(Vec::new(), &Header::new("", 0, 0)).unwrap());
    let mut packed = Vec::new();
    std::io::copy(&mut flate2::read::GzEncoder::new(&contents[..], Default::default()), &mut packed).unwrap();
    writer.write_file(0, b"/plain", &contents).unwrap();
    writer.write_file(0, b"/packed.gz", &packed).unwrap();
    let bytes = writer.finish().unwrap();
    let capture = Capture::parse(&bytes).unwrap();
    for path in [&b"/plain"[..], b"/packed"] {
        assert!(capture.extract(path, 200_000).unwrap().unwrap() == contents);
        assert!(matches!(capture.extract(path, 199_999).unwrap_err().fault, Fault::FileTooLarge(_)));
    }
}
