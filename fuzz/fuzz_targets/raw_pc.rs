#![no_main]

use pmcconv_convert::{ByteOrder, ImportOptions, WordSize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choices, bytes)) = bytes.split_first() else { return };
    let (mut options, chosen) = (ImportOptions::default(), |bit: u8| choices >> bit & 1 == 1);
    options.word_size = Some(if chosen(0) { WordSize::Four } else { WordSize::Eight });
    options.raw_pc.byte_order = chosen(1).then_some(ByteOrder::Big);
    (options.raw_pc.has_pcinfo, options.raw_pc.drop_repeats) = (chosen(2), chosen(3));
    options.raw_pc.range = chosen(4).then_some(0x1000..1 << 31);
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/14-amd64/root/usr/local/bin/wl-pie");
    options.raw_pc.images.extend(chosen(5).then(|| (program.into(), chosen(6).then_some(u64::MAX - 0x3000))));
    pmcconv_fuzz::read(bytes, "raw-pc", options);
});
