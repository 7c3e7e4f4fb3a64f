//! Seeded properties of the readers and the writer.

use sysprof_capture::*;

fn real_capture() -> Vec<u8> {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora/captures/3.46-bundled.syscap")).unwrap()
}

/// Where a frame lies in its file.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    start: usize,
    end: usize,
}

/// The place of each frame, or the offset of a damaged stretch. Both readers must agree on them.
fn places(bytes: &[u8]) -> Vec<Result<Place, u64>> {
    let place = |frame: Result<RawFrame<'_>, Error>| {
        let frame = frame.map_err(|error| error.offset)?;
        let start = frame.offset() as usize;
        Ok(Place { start, end: start + frame.bytes().len() })
    };
    let by_cursor: Vec<_> = Capture::parse(bytes).unwrap().cursor().map(place).collect();
    let mut reader = Reader::new(bytes).unwrap();
    assert!(std::iter::from_fn(|| reader.next_frame().map(place)).eq(by_cursor.iter().copied()));
    by_cursor
}

#[test]
fn any_prefix_gives_exactly_the_frames_wholly_inside_it() {
    let capture = real_capture();
    let mut random = fastrand::Rng::with_seed(1);
    let all: Vec<_> = places(&capture).into_iter().map(Result::unwrap).collect();
    for len in (0..60).map(|_| random.usize(Header::LEN..capture.len())) {
        let inside = all.iter().copied().filter(|place| place.end <= len);
        assert!(places(&capture[..len]).into_iter().flatten().eq(inside), "at {len}");
    }
}

#[test]
fn reading_goes_on_after_a_hole() {
    let mut capture = real_capture();
    let hole = 131_072..135_168;
    let after: Vec<_> =
        places(&capture).into_iter().flatten().filter(|place| place.start >= hole.end).collect();
    capture[hole].fill(0);
    let read = places(&capture);
    assert_eq!(read.iter().filter(|frame| frame.is_err()).count(), 1);
    assert!(read.into_iter().flatten().collect::<Vec<_>>().ends_with(&after));
}

/// A big-endian frame with time 3 on CPU 1 in process 2. The length of `body` must be a multiple of 8.
fn big_endian_frame(frame_type: FrameType, body: &[u8]) -> Vec<u8> {
    let len = 24 + body.len() as u16;
    let fields: [&[u8]; 7] = [
        &len.to_be_bytes(),
        &1i16.to_be_bytes(),
        &2i32.to_be_bytes(),
        &3i64.to_be_bytes(),
        &[frame_type.0],
        &[0; 7],
        body,
    ];
    fields.concat()
}

#[test]
fn big_endian_bit_fields_start_at_the_top() {
    let check = |frame_type, stored: &[u8], expected: Body<'_>| {
        let bytes = big_endian_frame(frame_type, stored);
        let raw = Cursor::new(&bytes, ByteOrder::Big, 0).next().unwrap().unwrap();
        assert_eq!(raw.decode().unwrap(), Frame::new(3, 1, 2, expected));
    };
    let trace = Body::Trace { tid: 9, entering: true, addresses: [0x0102][..].into() };
    check(FrameType::TRACE, &[0, 1, 0x80, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 1, 2], trace);

    let message = Body::DbusMessage { bus: 2, flags: 1, message: b"hi" };
    check(FrameType::DBUS_MESSAGE, b"\x80\x01\0\x02hi\0\0", message);

    let list = [0, 1, 0, 0, 0, 0, 0, 0];
    let texts = [0; 116];
    let id_and_kind = [1, 2, 3, 1];
    let stored = [&list[..], &texts, &id_and_kind, &7u64.to_be_bytes()].concat();
    let counter = CounterDefinition {
        id: 0x010203,
        kind: CounterKind::Float,
        initial: 7,
        category: b"",
        name: b"",
        description: b"",
    };
    check(FrameType::COUNTER_DEFINE, &stored, Body::CounterDefine(vec![counter]));
}

#[test]
fn every_frame_type_reads_back_as_written() {
    let stack = [context::KERNEL, 7, context::USER, 9];
    let text = &b"text"[..];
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
    assert_eq!(capture.header().end, 18);
    assert_eq!(capture.counts().unwrap().len(), 18);
}

#[test]
fn embedded_files_are_joined_unpacked_and_bounded() {
    let contents = vec![b'x'; 200_000];
    let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 0)).unwrap();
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
