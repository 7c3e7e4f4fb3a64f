//! The flame graph of two events: an old run against a new one, or one counter divided by another.

use super::appearance::{Appearance, MAX_NAME_LEN};
use super::colour;
use super::comparison::Comparison;
use super::context::Context;
use super::draw::{Heading, draw, keep_widest_frames};
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use crate::units::{cut, percent};
use foldhash::HashSet;
use pmcconv_model::{
    Account, CallLabel, CallTree, CallTreeOptions, CallValue, Detail, Error, EventId, Frame, Profile, Row,
    Stacks, View, tally,
};

/// A ratio that is this many doublings away from the overall one gets the strongest colour.
const DOUBLINGS_FOR_FULL_COLOUR: f64 = 3.0;

/// The greatest change gets the strongest colour only if it is at least one part in this many of the
/// whole. Otherwise the noise between two equal runs would look like a change.
const PARTS_FOR_FULL_COLOUR: f64 = 20.0;

/// Draws the two events of `view`.
pub(crate) fn write_comparison(
    profile: &Profile,
    view: &View,
    comparison: Comparison,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let stacks = tally(profile, view, Detail::Kind)?;
    let pair = EventPair::new([view.events[0], view.events[1]], comparison, &stacks.account);
    let mut tree = pair.tree(&stacks, options.flame.call_tree_options());
    if tree.total().width == 0 {
        return Err(Error::Unavailable("there are no samples to compare".into()));
    }

    let full_colour_change = pair.full_colour_change(&tree);
    keep_widest_frames(&mut tree, &options.flame);
    let appearance = |label: CallLabel<'_>, value: CallValue| {
        let plain = Appearance::new(label, &stacks.frames);
        Appearance {
            text: format!("{} [{}]", cut(&plain.text, MAX_NAME_LEN), pair.figures(value)),
            kind: plain.kind,
            colour: Some(colour::by_change(pair.colour_strength(value, full_colour_change))),
        }
    };
    let heading = pair.heading(profile, view, &stacks.account);
    let context = Context::of_comparison(profile, &stacks.account, options);
    draw(tree, appearance, &heading, &context, &options.flame, sink)
}

fn has_kernel_frames(stacks: &Stacks, event: EventId) -> bool {
    let rows = stacks.rows.iter().filter(|row| row.event == event);
    rows.flat_map(|row| stacks.stack(row)).any(|id| stacks.frames[id.index()].is_kernel)
}

/// The two events that are compared. Each array has the first event's entry and then the second's.
struct EventPair {
    comparison: Comparison,
    events: [EventId; 2],
    total_weights: [u64; 2],
    /// What a weight is multiplied by to give a width.
    scales: [f64; 2],
}

impl EventPair {
    fn new(events: [EventId; 2], comparison: Comparison, account: &Account) -> Self {
        let total_weights = events.map(|event| account.kept[event.index()].weight);
        let mut pair = Self { comparison, events, total_weights, scales: [1.0; 2] };
        if comparison == Comparison::Shares {
            // Scaling the smaller event up, and not the larger down, keeps every stack at least one wide.
            pair.scales = total_weights.map(|total| pair.larger_total() / total.max(1) as f64);
        }
        pair
    }

    /// Merges the stacks of both events. Two runs need not record the same of a frame, so their frames
    /// match by name. The kernel's stay apart from user code's only where both runs can tell which is which.
    fn tree(&self, stacks: &Stacks, options: CallTreeOptions) -> CallTree {
        if self.comparison == Comparison::Ratio {
            return CallTree::with_values(stacks, options, |row| self.value(row));
        }
        let both_mark_kernel = self.events.iter().all(|&event| has_kernel_frames(stacks, event));
        // Folded text gives a frame one mark, so it does not say whether inlined code is the kernel's.
        let inlined = stacks.frames.iter().filter(|frame| frame.is_inlined);
        let inlined_labels: HashSet<_> = inlined.map(|frame| &frame.label).collect();
        let is_kernel =
            |frame: &Frame| both_mark_kernel && frame.is_kernel && !inlined_labels.contains(&frame.label);
        CallTree::with_frames_joined(stacks, options, is_kernel, |row| self.value(row))
    }

    fn larger_total(&self) -> f64 {
        let [first, second] = self.total_weights;
        first.max(second) as f64
    }

    fn overall_ratio(&self) -> f64 {
        let [first, second] = self.total_weights;
        first as f64 / second as f64
    }

    fn value(&self, row: &Row) -> CallValue {
        let is_second = row.event == self.events[1];
        let side = usize::from(is_second);
        let mut value = CallValue::default();
        value.compared[side] = row.amount.weight;
        // A graph of ratios has the shape of its first event alone.
        let is_divisor = self.comparison == Comparison::Ratio && is_second;
        if !is_divisor {
            value.width = (row.amount.weight as f64 * self.scales[side]).round() as u64;
        }
        value
    }

    /// Returns how much wider a frame is in the second event than in the first.
    fn change(&self, value: CallValue) -> f64 {
        let [first, second] = value.compared;
        let [first_scale, second_scale] = self.scales;
        second as f64 * second_scale - first as f64 * first_scale
    }

    /// Returns the size of change that gets the strongest colour.
    fn full_colour_change(&self, tree: &CallTree) -> f64 {
        let changes = tree.nodes().iter().map(|node| self.change(node.value).abs());
        changes.fold(self.larger_total() / PARTS_FOR_FULL_COLOUR, f64::max)
    }

    /// Returns the argument for [`colour::by_change`].
    fn colour_strength(&self, value: CallValue, full_colour_change: f64) -> f64 {
        let [first, second] = value.compared;
        match self.comparison {
            Comparison::Shares | Comparison::Counts => self.change(value) / full_colour_change,
            Comparison::Ratio if second == 0 => 1.0,
            Comparison::Ratio => {
                let ratio = first as f64 / second as f64;
                (ratio / self.overall_ratio()).log2() / DOUBLINGS_FOR_FULL_COLOUR
            }
        }
    }

    /// Returns the text that follows a frame's name.
    fn figures(&self, value: CallValue) -> String {
        let [first, second] = value.compared;
        let [first_total, second_total] = self.total_weights;
        match self.comparison {
            Comparison::Shares => {
                format!("{:.2}% → {:.2}%", percent(first, first_total), percent(second, second_total))
            }
            Comparison::Counts => format!("{first} → {second}"),
            Comparison::Ratio if second == 0 => format!("{first} / 0"),
            Comparison::Ratio => format!("{:.3}", first as f64 / second as f64),
        }
    }

    fn heading(&self, profile: &Profile, view: &View, account: &Account) -> Heading {
        let [first_event, second_event] = self.events.map(|event| &profile.events[event.index()]);
        let [first_samples, second_samples] = self.events.map(|event| account.kept[event.index()].samples);
        let first = format!("{} ({first_samples} samples)", first_event.name);
        let second = format!("{} ({second_samples})", second_event.name);
        let unit = view.weight.unit(first_event);
        if self.comparison == Comparison::Ratio {
            return Heading {
                title: "Ratio Flame Graph",
                subtitle: format!("{first} per {second}: {:.3}. Red is higher", self.overall_ratio()),
                unit: unit.into(),
            };
        }
        let scaled = if self.comparison == Comparison::Shares { "scaled " } else { "" };
        Heading {
            title: "Differential Flame Graph",
            subtitle: format!("{first} → {second}. Red grew, blue shrank"),
            unit: format!("{scaled}{unit} of both runs"),
        }
    }
}
