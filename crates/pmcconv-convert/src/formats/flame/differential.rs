//! The flame graph of old runs against new ones.

use super::appearance::Appearance;
use super::change_colours::{ChangeColours, FrameChange, Role, roles_bottom_up, roles_top_down};
use super::compared_runs::{ComparedRuns, FoundChange};
use super::context::{Context, Statement};
use super::draw::{Heading, draw};
use super::run_scales::RunScales;
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use foldhash::HashSet;
use pmcconv_model::{
    Account, CallLabel, CallNode, CallTree, CallTreeOptions, CallValue, Error, EventId, Frame, Profile,
    Stacks, View, folded_name,
};

const TOO_FEW_RUNS: &str = "only beyond sampling error; repeat the runs, three or more a side, for verdicts";
const ENOUGH_RUNS: &str = "the verdict on each function, where the frame moved the same way";

/// Draws the runs that are the events of `view`. `stacks` is its tally, whose labels are folded names.
pub(crate) fn write_comparison(
    profile: &Profile,
    view: &View,
    stacks: &Stacks,
    runs: &ComparedRuns,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    // Each run is scaled up to the heaviest, and the tree adds them all.
    let heaviest_run = stacks.account.kept.iter().map(|kept| kept.weight).max().unwrap_or(0);
    let limit = u64::MAX / (2 * view.events.len() as u64);
    if heaviest_run > limit {
        return Err(Error::Limit { what: "samples of one run in a graph of these runs", limit });
    }
    let scales = RunScales::new(runs, view, &stacks.account);
    let tree_options = options.flame.call_tree_options();
    let tree = merge_sides(stacks, runs.sides(view), &scales, tree_options);
    if tree.total().width == 0 {
        return Err(Error::Unavailable("there are no samples to compare".into()));
    }

    let palette = ChangeColours::new(runs);
    let appearances = |tree: &CallTree| {
        let change = |node: &CallNode| FrameChange {
            depth: node.depth,
            total: scales.change(node.value),
            found: found_in(tree.label(node), &stacks.frames, runs),
        };
        let changes: Vec<_> = tree.nodes().iter().map(change).collect();
        let roles = if tree_options.reverse { roles_bottom_up(&changes) } else { roles_top_down(&changes) };
        let appearance = |(node, role): (&CallNode, Role)| {
            let figures = figures(node.value, role, &scales, &palette);
            Appearance::new(tree.label(node), &stacks.frames).with_figures(&figures, palette.colour(role))
        };
        tree.nodes().iter().zip(roles).map(appearance).collect()
    };

    let mut context = Context::of_comparison(profile, &stacks.account, options);
    let meaning = if runs.has_verdicts { ENOUGH_RUNS } else { TOO_FEW_RUNS };
    context.origin.push(Statement { label: "Colour", text: meaning.into() });
    context.legend = palette.legend();
    let heading = heading(profile, view, runs, &scales, &stacks.account);
    draw(tree, appearances, &heading, &context, &options.flame, sink)
}

fn found_in(label: CallLabel<'_>, frames: &[Frame], runs: &ComparedRuns) -> FoundChange {
    let CallLabel::Frame(id) = label else {
        return FoundChange::default();
    };
    runs.changes.get(&*folded_name(&frames[id.index()].label)).copied().unwrap_or_default()
}

/// The figures are those of the frame's total, so a colour that they do not explain gets a word too.
fn figures(value: CallValue, role: Role, scales: &RunScales, palette: &ChangeColours) -> String {
    let totals = scales.figures(value);
    match role {
        Role::Cause(own) if own * scales.change(value) <= 0.0 => {
            let [rise, fall] = palette.directions();
            format!("{totals}, self {}", if own > 0.0 { rise } else { fall })
        }
        _ => totals,
    }
}

/// Merges the stacks of both sides. Two runs need not record the same of a frame, so their frames
/// match by name. The kernel's stay apart from user code's only where both sides can tell which is which.
fn merge_sides(
    stacks: &Stacks,
    sides: [&[EventId]; 2],
    scales: &RunScales,
    options: CallTreeOptions,
) -> CallTree {
    let both_mark_kernel = sides.iter().all(|events| has_kernel_frames(stacks, events));
    // Folded text gives a frame one mark, so it does not say whether inlined code is the kernel's.
    let inlined = stacks.frames.iter().filter(|frame| frame.is_inlined);
    let inlined_labels: HashSet<_> = inlined.map(|frame| &frame.label).collect();
    let is_kernel =
        |frame: &Frame| both_mark_kernel && frame.is_kernel && !inlined_labels.contains(&frame.label);
    CallTree::with_frames_joined(stacks, options, is_kernel, |row| scales.value(row))
}

fn has_kernel_frames(stacks: &Stacks, events: &[EventId]) -> bool {
    let rows = stacks.rows.iter().filter(|row| events.contains(&row.event));
    rows.flat_map(|row| stacks.stack(row)).any(|id| stacks.frames[id.index()].is_kernel)
}

fn heading(
    profile: &Profile,
    view: &View,
    runs: &ComparedRuns,
    scales: &RunScales,
    account: &Account,
) -> Heading {
    let describe = |events: &[EventId]| {
        let name = &profile.events[events[0].index()].name;
        let samples: u128 = events.iter().map(|event| u128::from(account.kept[event.index()].samples)).sum();
        match events.len() {
            1 => format!("{name} ({samples} samples)"),
            count => format!("{name} ({samples} samples, {count} runs)"),
        }
    };
    let [old, new] = runs.sides(view).map(describe);
    let per_work = if runs.work.is_some_and(|work| work != [1.0; 2]) { ", per unit of work" } else { "" };
    let scaled = if scales.is_scaled() { "scaled " } else { "" };
    let unit = view.weight.unit(&profile.events[view.events[0].index()]);
    Heading {
        title: "Differential Flame Graph",
        subtitle: format!("{old} → {new}{per_work}"),
        unit: format!("{scaled}{unit} of both {}", if view.events.len() == 2 { "runs" } else { "sides" }),
    }
}
