//! The settings of a flame graph.

use pmcconv_model::{CallTreeOptions, Detail};

/// A frame that is narrower than this percentage needs a hundredfold zoom to be a pixel wide.
const DEFAULT_MIN_WIDTH: f64 = 0.001;

/// A browser stalls on an SVG with more frames than this.
const MAX_FRAMES: usize = 15_000;

/// The name of the palette that tells kernel from user code.
const MODES: &str = "modes";

/// The name of the palette that tells programs, libraries and kernel modules apart.
const FILES: &str = "files";

/// The order of frames from left to right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlameOrder {
    /// By name.
    #[default]
    Name,
    /// Widest first.
    Width,
    /// By time, as a flame chart.
    Time,
}

/// The colours. The default, `modes`, tells kernel from user code, and `files` gives each program, library
/// and kernel module a colour. The other names are inferno's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Palette(pub(super) Colouring);

/// What decides the colour of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Colouring {
    #[default]
    Modes,
    Files,
    Inferno(inferno::flamegraph::Palette),
}

impl Palette {
    /// The names that can be parsed.
    pub const NAMES: &[&str] = &[
        MODES, FILES, "hot", "mem", "io", "red", "green", "blue", "aqua", "yellow", "purple", "orange",
        "java", "rust",
    ];
}

impl std::str::FromStr for Palette {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(Self(match name {
            MODES => Colouring::Modes,
            FILES => Colouring::Files,
            _ => Colouring::Inferno(name.parse()?),
        }))
    }
}

/// How a flame graph is to look.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FlameOptions {
    /// The title, in place of one such as `Flame Graph`.
    pub title: Option<String>,
    /// The width in pixels. By default the graph fills the window.
    pub width: Option<u32>,
    /// The colours.
    pub palette: Palette,
    /// The narrowest frame to draw, in percent. The default keeps the graph quick to open.
    pub min_width: Option<f64>,
    /// Whether stacks are merged from their innermost frames.
    pub reverse: bool,
    /// Whether the graph is drawn from the top down.
    pub inverted: bool,
    /// The order of frames.
    pub order: FlameOrder,
}

impl FlameOptions {
    /// A smaller [`Self::width`] is raised to this.
    pub const LEAST_WIDTH: u32 = 100;

    /// Returns how much of a frame the palette needs to know.
    pub(super) fn detail(&self) -> Detail {
        if self.palette.0 == Colouring::Files { Detail::Function } else { Detail::Kind }
    }

    /// Returns how many of the widest frames are drawn, unless a width decides that.
    pub(super) fn max_frames(&self) -> Option<usize> {
        self.min_width.is_none().then_some(MAX_FRAMES)
    }

    pub(super) fn call_tree_options(&self) -> CallTreeOptions {
        let mut options = CallTreeOptions::default();
        options.reverse = self.reverse;
        options.min_share = self.min_width.unwrap_or(DEFAULT_MIN_WIDTH) / 100.0;
        options.max_nodes = self.max_frames();
        options
    }
}
