#![no_main]

use pmcconv_convert::{ImportOptions, InputFormat};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pmcconv_fuzz::read(bytes, InputFormat::FLAME, ImportOptions::default());
});
