//! Colours that depend on a frame's name and kind alone, so that they repeat from run to run.

use super::draw::Kind;
use inferno::flamegraph::color::Color;

/// Warm for user code, blue for the kernel, paler where inlined, and grey-green for groups.
pub(super) fn by_kind(label: &str, kind: Kind) -> Color {
    let hash =
        label.bytes().fold(0x811C_9DC5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let [a, b, c, _] = hash.wrapping_mul(0x9E37_79B9).to_be_bytes();
    let vary = |low: u8, span: u8, noise: u8| low + noise % span;
    let (r, g, b) = match kind {
        Kind::Group => (vary(175, 20, a), vary(200, 20, a), vary(170, 20, b)),
        Kind::User => (vary(230, 25, a), vary(110, 90, b), vary(40, 35, c)),
        Kind::Kernel => (vary(90, 45, a), vary(150, 50, b), vary(225, 30, c)),
        Kind::Inlined { is_kernel: false } => (vary(245, 10, a), vary(205, 25, b), vary(130, 35, c)),
        Kind::Inlined { is_kernel: true } => (vary(160, 25, a), vary(205, 20, b), vary(240, 15, c)),
    };
    Color { r, g, b }
}

/// From blue at -1 through nearly white to red at 1.
pub(super) fn by_change(change: f64) -> Color {
    let pale = (245.0 - 165.0 * change.abs().min(1.0).sqrt()) as u8;
    if change > 0.0 { Color { r: 245, g: pale, b: pale } } else { Color { r: pale, g: pale, b: 245 } }
}
