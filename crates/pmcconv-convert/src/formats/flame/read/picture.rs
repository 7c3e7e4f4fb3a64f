//! What an SVG shows, before its frames are joined into a tree.

use super::banner::BannerText;
use crate::input::damage::Damage;

#[derive(Default)]
pub(super) struct Picture {
    /// The frames, in the order of the file. None has a count of zero.
    pub frames: Vec<DrawnFrame>,
    /// What the tooltips count, if they say.
    pub stated_unit: String,
    pub title: String,
    pub subtitle: String,
    pub banner: BannerText,
    /// Whether the innermost frames stand on the root. Only our own pictures say so.
    pub is_reversed: bool,
    /// Whether the tooltips have changes from another profile.
    pub is_differential: bool,
    /// Whether places are in percent, in which inferno rounds a frame's width and not its right edge.
    pub is_in_percent: bool,
    pub damage: Damage,
}

impl Picture {
    pub fn unit(&self) -> &str {
        if self.stated_unit.is_empty() { "samples" } else { &self.stated_unit }
    }
}

/// A box with a tooltip. Its horizontal measures are in pixels, percent or samples, as the file has them.
pub(super) struct DrawnFrame {
    pub name: Box<str>,
    /// It includes the counts of the callees.
    pub count: u64,
    pub has_share_of_root: bool,
    pub left: Coordinate,
    pub width: f64,
    /// Where its label starts. That is a fixed distance from `left`, and flamegraph.pl rounds it less.
    pub label_left: Option<Coordinate>,
    pub y: f64,
    pub height: f64,
}

impl DrawnFrame {
    pub fn right(&self) -> f64 {
        self.left.value + self.width
    }
}

/// A number that was rounded when it was written.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub value: f64,
    /// The worth of its last digit.
    pub step: f64,
}

impl Coordinate {
    pub fn parse(text: &str) -> Option<Self> {
        /// Further digits may be the noise of floating point.
        const MOST_DECIMALS: usize = 9;
        let number = text.trim().trim_end_matches('%');
        let value = number.parse().ok().filter(|value: &f64| value.is_finite())?;
        let decimals = number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Some(Self { value, step: 0.1f64.powi(decimals.min(MOST_DECIMALS) as i32) })
    }
}
