#![no_main]

use pmcconv_convert::{ImportOptions, InputFormat};
use pmclog::{Entry, Error, Parser, Records};

/// The log is fed in chunks of up to this length. It is prime, so that lengths vary with the log's.
const MAX_CHUNK_LEN: usize = 997;

/// Where a record or a damaged stretch lies.
#[derive(Debug, PartialEq)]
struct Outline {
    offset: u64,
    len: u64,
    is_record: bool,
}

fn outline(entry: Result<Entry<'_>, Error>) -> Outline {
    match entry {
        Ok(entry) => {
            std::hint::black_box(entry.record());
            Outline { offset: entry.offset, len: entry.bytes.len() as u64, is_record: true }
        }
        Err(error) => Outline { offset: error.offset, len: error.skipped, is_record: false },
    }
}

fn drain(parser: &mut Parser, outlines: &mut Vec<Outline>) {
    while let Some(entry) = parser.next_entry() {
        outlines.push(outline(entry));
    }
}

// A log that is fed in chunks must give the same records as one that is read whole.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parser = Parser::new();
    let mut outlines = Vec::new();
    for chunk in bytes.chunks(1 + bytes.len() % MAX_CHUNK_LEN) {
        parser.feed(chunk);
        drain(&mut parser, &mut outlines);
    }
    parser.finish();
    drain(&mut parser, &mut outlines);
    assert_eq!(outlines, Records::new(bytes).map(outline).collect::<Vec<_>>());
    pmcconv_fuzz::read(bytes, InputFormat::PMCLOG, ImportOptions::default());
});
