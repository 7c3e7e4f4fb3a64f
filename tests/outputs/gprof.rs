//! Reading a 64-bit, little-endian BSD gprof file by its layout in sys/gmon.h.

/// Lists the header, the buckets that have samples, and the arcs.
pub fn describe(file: &[u8]) -> String {
    let mut rest = file;
    let low = take(&mut rest, 8);
    let high = take(&mut rest, 8);
    let arcs_offset = take(&mut rest, 4) as usize;
    let version = take(&mut rest, 4);
    let rate = take(&mut rest, 4);
    let spare = [(); 3].map(|()| take(&mut rest, 4));
    let mut text = format!("{low:#x}..{high:#x}, version {version:#x}, rate {rate}, spare {spare:?}\n");

    let header_len = file.len() - rest.len();
    let buckets = (arcs_offset - header_len) as u64 / 2;
    let bucket_size = (high - low) / buckets;
    for bucket in 0..buckets {
        let samples = take(&mut rest, 2);
        if samples > 0 {
            text += &format!("bucket {:#x}+{bucket_size}: {samples}\n", low + bucket * bucket_size);
        }
    }
    while !rest.is_empty() {
        let caller = take(&mut rest, 8);
        let callee = take(&mut rest, 8);
        let count = take(&mut rest, 8);
        text += &format!("arc {caller:#x} -> {callee:#x}: {count}\n");
    }
    text
}

/// Takes a number of `len` bytes off the front.
fn take(bytes: &mut &[u8], len: usize) -> u64 {
    let mut word = [0; 8];
    word[..len].copy_from_slice(bytes.split_off(..len).unwrap());
    u64::from_le_bytes(word)
}
