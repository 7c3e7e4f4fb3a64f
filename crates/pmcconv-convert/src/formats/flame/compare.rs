//! Flame graphs of two events: a run against another, or one counter over another.

use super::draw::{Heading, Look, draw};
use super::labels::Labels;
use super::tree::{Node, Value};
use super::{FlameOptions, colour};
use crate::formats::export::Sink;
use crate::report::Comparison;
use crate::units::percent;
use pmcconv_model::{Detail, Error, Profile, Row, View, tally};

/// A ratio this many doublings from the overall one gets the strongest colour.
const DOUBLINGS: f64 = 3.0;

/// `view` has the two events.
pub(crate) fn write(
    profile: &Profile,
    view: &View,
    comparison: Comparison,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let stacks = tally(profile, view, Detail::Kind)?;
    let events = [view.events[0], view.events[1]];
    let totals = events.map(|event| stacks.account.kept[event.index()].weight);
    // Scaling the smaller side up keeps each of its stacks at least one wide.
    let larger = totals[0].max(totals[1]);
    let scales =
        totals.map(
            |total| if comparison == Comparison::Shares { larger as f64 / total.max(1) as f64 } else { 1.0 },
        );
    let value = |row: &Row| {
        let (side, mut value) = (usize::from(row.event == events[1]), Value::default());
        value.sides[side] = row.amount.weight;
        let is_drawn = comparison != Comparison::Ratio || side == 0;
        value.width = if is_drawn { (row.amount.weight as f64 * scales[side]).round() as u64 } else { 0 };
        value
    };
    let mut labels = Labels::default();
    let tree = labels.tree(&stacks, value, options.reverse, options.least_share());
    if tree.total.width == 0 {
        return Err(Error::Unavailable("there are no samples to compare".into()));
    }

    let change =
        |node: &Node| node.value.sides[1] as f64 * scales[1] - node.value.sides[0] as f64 * scales[0];
    let greatest = tree.nodes.iter().map(|node| change(node).abs()).fold(larger as f64 / 20.0, f64::max);
    let overall = totals[0] as f64 / totals[1] as f64;
    let look = |node: &Node| {
        let ((label, kind), [a, b]) = (labels.describe(&stacks.frames, node.label), node.value.sides);
        let (figures, strength) = match comparison {
            Comparison::Shares => (
                format!("{:.2}% → {:.2}%", percent(a, totals[0]), percent(b, totals[1])),
                change(node) / greatest,
            ),
            Comparison::Counts => (format!("{a} → {b}"), change(node) / greatest),
            Comparison::Ratio if b == 0 => (format!("{a} / 0"), 1.0),
            Comparison::Ratio => {
                let ratio = a as f64 / b as f64;
                (format!("{ratio:.3}"), (ratio / overall).log2() / DOUBLINGS)
            }
        };
        let label = format!("{} [{figures}]", crate::units::cut(label, 900));
        Look { label, kind, colour: Some(colour::by_change(strength)) }
    };
    let [a, b] = events.map(|event| &profile.events[event.index()]);
    let [a_samples, b_samples] = events.map(|event| stacks.account.kept[event.index()].samples);
    let unit = view.weight.unit(a);
    let heading = match comparison {
        Comparison::Ratio => Heading {
            title: "Ratio Flame Graph",
            subtitle: format!(
                "{} ({a_samples} samples) per {} ({b_samples}): {overall:.3}. Red is higher",
                a.name, b.name
            ),
            unit: unit.into(),
        },
        _ => Heading {
            title: "Differential Flame Graph",
            subtitle: format!(
                "{} ({a_samples} samples) → {} ({b_samples}). Red grew, blue shrank",
                a.name, b.name
            ),
            unit: format!(
                "{}{unit} of both runs",
                if comparison == Comparison::Shares { "scaled " } else { "" }
            ),
        },
    };
    draw(tree, look, &heading, options, sink)
}
