//! Flame graphs, drawn by inferno.

mod chart;
mod colour;
pub(crate) mod compare;
mod draw;
mod labels;
mod tree;

use crate::formats::export::{Job, Sink};
use crate::units;
use draw::{Heading, Look};
use labels::Labels;
use pmcconv_model::{Account, Detail, Error, Row, tally};
use tree::{Node, Value};

/// In percent. Narrower frames need a hundredfold zoom to be a pixel wide.
const DEFAULT_MIN_WIDTH: f64 = 0.001;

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
        "modes", "hot", "mem", "io", "red", "green", "blue", "aqua", "yellow", "purple", "orange", "java",
        "rust",
    ];
}

impl std::str::FromStr for Palette {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        (name != "modes").then(|| name.parse()).transpose().map(Self)
    }
}

/// How a flame graph is to look.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FlameOptions {
    /// In place of `Flame Graph`.
    pub title: Option<String>,
    /// In pixels. By default the graph fills the window.
    pub width: Option<u32>,
    /// The colours.
    pub palette: Palette,
    /// The narrowest frame to draw, in percent. By default, whatever keeps the graph quick to open.
    pub min_width: Option<f64>,
    /// Merge stacks from their leaves.
    pub reverse: bool,
    /// Draw from the top down.
    pub inverted: bool,
    /// The order of frames.
    pub order: FlameOrder,
}

impl FlameOptions {
    /// A smaller [`Self::width`] is raised to this.
    pub const LEAST_WIDTH: u32 = 100;

    fn least_share(&self) -> f64 {
        self.min_width.unwrap_or(DEFAULT_MIN_WIDTH) / 100.0
    }
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let (profile, options, mut labels) = (job.profile, &job.options.flame, Labels::default());
    let (tree, frames, account) = match options.order {
        FlameOrder::Time => chart::tree(job, &mut labels, options.least_share())?,
        _ => {
            let mut stacks = tally(profile, job.view, Detail::Kind)?;
            let value = |row: &Row| Value { width: row.amount.weight, ..Value::default() };
            let tree = labels.tree(&stacks, value, options.reverse, options.least_share());
            (tree, std::mem::take(&mut stacks.frames), stacks.into_account())
        }
    };
    let (Some(event), 1..) = (job.event(), tree.total.width) else {
        return Err(nothing_to_draw(job, &account));
    };
    let (kept, unit) = (account.kept[job.view.events[0].index()], job.view.weight.unit(event));
    let mut subtitle = match kept.samples == event.samples {
        true => format!("{}: {}", event.name, kept.samples),
        false => format!("{}: {} of {}", event.name, kept.samples, event.samples),
    };
    subtitle += &format!(" {}", if event.is_sized { "samples" } else { &event.unit });
    let time = job.view.filter.time.as_ref().unwrap_or(&profile.span);
    let covered = time.end.min(profile.span.end).saturating_sub(time.start.max(profile.span.start));
    subtitle +=
        &units::duration(profile, covered).map_or(String::new(), |duration| format!(" in {duration}"));
    if unit != event.unit || event.is_sized {
        subtitle += &format!(", weighing {} {unit}", kept.weight);
    }
    let title = if options.order == FlameOrder::Time { "Flame Chart" } else { "Flame Graph" };
    let look = |node: &Node| {
        let (label, kind) = labels.describe(&frames, node.label);
        let colour = options.palette.0.is_none().then(|| colour::by_kind(label, kind));
        Look { label: label.into(), kind, colour }
    };
    draw::draw(tree, look, &Heading { title, subtitle, unit: unit.into() }, options, sink)?;
    rayon::spawn(|| drop(frames));
    Ok(account)
}

fn nothing_to_draw(job: &Job<'_>, account: &Account) -> Error {
    let mut why = match (job.event().map_or(0, |event| event.samples), &job.profile.why_empty) {
        (0, Some(why)) => format!("there are no samples to draw: {why}"),
        (0, None) => "there are no samples to draw".into(),
        (_, _) if account.kept.iter().any(|kept| kept.samples > 0) => {
            "the samples that were kept weigh nothing".into()
        }
        (samples, _) => format!("the filters kept 0 of {samples} samples, so there is nothing to draw"),
    };
    account.diagnostics.iter().for_each(|diagnostic| why += &format!("; {}", diagnostic.message));
    Error::Unavailable(why)
}
