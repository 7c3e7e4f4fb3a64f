//! The flame graph of one event divided by another.

use super::appearance::Appearance;
use super::colour;
use super::context::Context;
use super::draw::{Heading, draw};
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use pmcconv_model::{CallNode, CallTree, CallValue, Detail, Error, Profile, Row, View, tally};

/// A ratio that is this many doublings away from the overall one gets the strongest colour.
const DOUBLINGS_FOR_FULL_COLOUR: f64 = 3.0;

/// Draws the first event of `view`, coloured by its ratio to the second.
pub(crate) fn write_ratio(
    profile: &Profile,
    view: &View,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let stacks = tally(profile, view, Detail::Kind)?;
    let events = [view.events[0], view.events[1]];
    let value = |row: &Row| {
        let is_divisor = row.event == events[1];
        // The graph has the shape of the first event alone.
        let mut value = CallValue::of_width(if is_divisor { 0 } else { row.amount.weight });
        value.compared[usize::from(is_divisor)] = row.amount.weight;
        value
    };
    let tree = CallTree::with_values(&stacks, options.flame.call_tree_options(), value);
    if tree.total().width == 0 {
        return Err(Error::Unavailable("there are no samples to compare".into()));
    }

    let [first, second] = events.map(|event| stacks.account.kept[event.index()]);
    let overall_ratio = first.weight as f64 / second.weight as f64;
    let appearance = |tree: &CallTree, node: &CallNode| {
        let plain = Appearance::new(tree.label(node), &stacks.frames);
        match node.value.compared {
            [weight, 0] => plain.with_figures(&format!("{weight} / 0"), colour::by_change(1.0)),
            [weight, divisor] => {
                let ratio = weight as f64 / divisor as f64;
                let strength = (ratio / overall_ratio).log2() / DOUBLINGS_FOR_FULL_COLOUR;
                plain.with_figures(&format!("{ratio:.3}"), colour::by_change(strength))
            }
        }
    };
    let [first_event, second_event] = events.map(|event| &profile.events[event.index()]);
    let heading = Heading {
        title: "Ratio Flame Graph",
        subtitle: format!(
            "{} ({} samples) per {} ({}): {overall_ratio:.3}. Red is higher",
            first_event.name, first.samples, second_event.name, second.samples
        ),
        unit: view.weight.unit(first_event).into(),
    };
    let context = Context::of_comparison(profile, &stacks.account, options);
    let appearances = |tree: &CallTree| tree.nodes().iter().map(|node| appearance(tree, node)).collect();
    draw(tree, appearances, &heading, &context, &options.flame, sink)
}
