#![no_main]

use pmclog::{Entry, Error, Parser, Records};

fn outline(entry: Result<Entry<'_>, Error>) -> (u64, u64, bool) {
    match entry {
        Ok(entry) => (entry.offset, std::hint::black_box((entry.record(), entry.bytes.len() as u64)).1, true),
        Err(error) => (error.offset, error.skipped, false),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut parser, mut pushed) = (Parser::new(), Vec::new());
    for piece in bytes.chunks(1 + bytes.len() % 997).map(Some).chain([None]) {
        match piece {
            Some(piece) => parser.feed(piece),
            None => parser.finish(),
        }
        while let Some(entry) = parser.next_entry() {
            pushed.push(outline(entry));
        }
    }
    assert_eq!(pushed, Records::new(bytes).map(outline).collect::<Vec<_>>());
    pmcconv_fuzz::read(bytes, "pmclog", Default::default());
});
