#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pmcconv_fuzz::read(bytes, "callgraph", Default::default()));
