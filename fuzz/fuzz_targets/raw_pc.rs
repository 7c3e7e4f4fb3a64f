#![no_main]

use pmcconv_convert::{ByteOrder, ImportOptions, InputFormat, WordSize};
use pmcconv_fuzz::Choices;

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/14-amd64/root/usr/local/bin/wl-pie");
/// Loaded here, the program runs past the last address.
const HIGH_ADDRESS: u64 = u64::MAX - 0x3000;

// The first byte chooses the options.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&first, bytes)) = bytes.split_first() else { return };
    let mut choices = Choices(first.into());
    let mut options = ImportOptions::default();
    options.word_size = Some(if choices.choose() { WordSize::Four } else { WordSize::Eight });
    options.raw_pc.byte_order = choices.choose().then_some(ByteOrder::Big);
    options.raw_pc.has_pcinfo = choices.choose();
    options.raw_pc.drop_repeats = choices.choose();
    options.raw_pc.range = choices.choose().then_some(0x1000..1 << 31);
    if choices.choose() {
        options.raw_pc.images.push((PROGRAM.into(), choices.choose().then_some(HIGH_ADDRESS)));
    }
    pmcconv_fuzz::read(bytes, InputFormat::RAW_PC, options);
});
