//! The settings of a flame graph.

use pmcconv_model::CallTreeOptions;

/// A frame that is narrower than this percentage needs a hundredfold zoom to be a pixel wide.
const DEFAULT_MIN_WIDTH: f64 = 0.001;

/// The name of the palette that tells kernel from user code.
const MODES: &str = "modes";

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

/// The colours. The default, `modes`, tells kernel from user code. The other names are inferno's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Palette(Option<inferno::flamegraph::Palette>);

impl Palette {
    /// The names that can be parsed.
    pub const NAMES: &[&str] = &[
        MODES, "hot", "mem", "io", "red", "green", "blue", "aqua", "yellow", "purple", "orange", "java",
        "rust",
    ];

    /// Returns the palette by which inferno is to colour the frames, unless pmcconv colours them.
    pub(super) fn of_inferno(self) -> Option<inferno::flamegraph::Palette> {
        self.0
    }
}

impl std::str::FromStr for Palette {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name == MODES { Ok(Self(None)) } else { Ok(Self(Some(name.parse()?))) }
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

    pub(super) fn call_tree_options(&self) -> CallTreeOptions {
        let mut options = CallTreeOptions::default();
        options.reverse = self.reverse;
        options.min_share = self.min_width.unwrap_or(DEFAULT_MIN_WIDTH) / 100.0;
        options
    }
}
