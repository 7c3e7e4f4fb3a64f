//! The colours of frames.

use super::appearance::FrameKind;
use inferno::flamegraph::color::Color;
use std::ops::Range;

/// The colour of a frame that the palette says nothing about.
pub(super) const GREY: Color = Color { r: 200, g: 200, b: 200 };

/// The colour of a frame whose change cannot be told from noise.
pub(super) const NOISE: Color = Color { r: 222, g: 222, b: 222 };

/// Returns a colour that depends on a frame's name and kind alone, so that it repeats from run to run.
/// User code is warm, the kernel is blue, inlined code is paler, and groups are grey-green.
pub(super) fn by_kind(name: &str, kind: FrameKind) -> Color {
    let [first, second, third, _] = stable_hash(name).to_be_bytes();
    let pick = |range: Range<u8>, noise: u8| range.start + noise % (range.end - range.start);
    let shade =
        |red, green, blue| Color { r: pick(red, first), g: pick(green, second), b: pick(blue, third) };
    match kind {
        // Red and green vary together here, which keeps the colour greyish.
        FrameKind::Group => {
            Color { r: pick(175..195, first), g: pick(200..220, first), b: pick(170..190, second) }
        }
        FrameKind::User => shade(230..255, 110..200, 40..75),
        FrameKind::Kernel => shade(90..135, 150..200, 225..255),
        FrameKind::InlinedUser => shade(245..255, 205..230, 130..165),
        FrameKind::InlinedKernel => shade(160..185, 205..225, 240..255),
    }
}

/// Hashes with FNV-1a, and multiplies once more so that the last byte reaches the high bits.
pub(super) fn stable_hash(name: &str) -> u32 {
    const FNV_OFFSET_BASIS: u32 = 0x811C_9DC5;
    const FNV_PRIME: u32 = 0x0100_0193;
    const GOLDEN_RATIO: u32 = 0x9E37_79B9;
    let hash =
        name.bytes().fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME));
    hash.wrapping_mul(GOLDEN_RATIO)
}

/// Returns blue for a change of -1, nearly white for 0, and red for 1.
pub(super) fn by_change(change: f64) -> Color {
    const BRIGHT: u8 = 245;
    const DIM: u8 = 80;
    // The square root makes small changes visible.
    let strength = change.abs().min(1.0).sqrt();
    let faded = (f64::from(BRIGHT) - f64::from(BRIGHT - DIM) * strength) as u8;
    if change > 0.0 {
        Color { r: BRIGHT, g: faded, b: faded }
    } else {
        Color { r: faded, g: faded, b: BRIGHT }
    }
}
