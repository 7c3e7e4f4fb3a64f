//! Adding up the costs of each function and of the calls that it makes.
//!
//! A reader takes a function's total from the calls to it. So a sample is charged only to the first
//! call of each function in its stack, which keeps recursion from being counted twice. A call that is
//! never the first is left out, because gprof2dot divides by the costs of calls.

use crate::units::file_address;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, ImageId, Profile, Stacks, View};
use std::collections::BTreeMap;

/// The index of a made-up function that calls the outermost frames. Without it, a function that is
/// outermost in one stack and called in another would have too small a total.
const ROOT: usize = 0;
const ROOT_NAME: &str = "(root)";

/// A place in a function. The line is 0 if it is unknown.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub address: u64,
    pub line: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub from: Position,
    /// The index of the function that is called.
    pub callee: usize,
}

/// Weights by an event's index in the view. It is a map because few events occur at any one position.
pub(super) type Costs = BTreeMap<usize, u64>;

#[derive(Default)]
pub(super) struct FunctionCosts<'a> {
    pub name: &'a str,
    pub image: Option<ImageId>,
    pub source_file: Option<&'a str>,
    pub own: BTreeMap<Position, Costs>,
    pub calls: BTreeMap<Call, Costs>,
}

/// What tells one function from another.
#[derive(PartialEq, Eq, Hash)]
struct FunctionKey<'a> {
    name: &'a str,
    image: Option<ImageId>,
}

/// Where a frame is: in which function, by its index, and where in that.
#[derive(Clone, Copy)]
struct FramePosition {
    function: usize,
    position: Position,
}

/// Returns every function with its costs.
pub(super) fn add_up<'a>(profile: &Profile, view: &View, stacks: &'a Stacks) -> Vec<FunctionCosts<'a>> {
    let mut functions = vec![FunctionCosts { name: ROOT_NAME, ..Default::default() }];
    let positions = place_frames(profile, &stacks.frames, &mut functions);
    let mut has_real_caller = vec![false; functions.len()];
    // The last row that each function was in tells whether a call is its first in a stack.
    let mut last_row = vec![usize::MAX; functions.len()];

    for (row_index, row) in stacks.rows.iter().enumerate() {
        let event = view.events.iter().position(|&event| event == row.event).unwrap_or(0);
        let mut caller = FramePosition { function: ROOT, position: Position::default() };
        for frame in stacks.stack(row) {
            let callee = positions[frame.index()];
            if last_row[callee.function] != row_index && row.amount.weight > 0 {
                last_row[callee.function] = row_index;
                let call = Call { from: caller.position, callee: callee.function };
                let costs = functions[caller.function].calls.entry(call).or_default();
                *costs.entry(event).or_default() += row.amount.weight;
            }
            has_real_caller[callee.function] |= caller.function != ROOT;
            caller = callee;
        }
        let leaf = caller;
        let costs = functions[leaf.function].own.entry(leaf.position).or_default();
        *costs.entry(event).or_default() += row.amount.weight;
    }
    // A function that is only ever outermost has the right total without the root.
    functions[ROOT].calls.retain(|call, _| has_real_caller[call.callee]);
    functions
}

/// Adds the frames' functions after those in `functions`, and returns the position of each frame.
fn place_frames<'a>(
    profile: &Profile,
    frames: &'a [Frame],
    functions: &mut Vec<FunctionCosts<'a>>,
) -> Vec<FramePosition> {
    let first_index = functions.len();
    let mut keys = IndexSet::<FunctionKey<'_>, RandomState>::default();
    let mut positions = Vec::with_capacity(frames.len());
    for frame in frames {
        let (key_index, is_new) = keys.insert_full(FunctionKey { name: &frame.label, image: frame.image });
        if is_new {
            functions.push(FunctionCosts { name: &frame.label, image: frame.image, ..Default::default() });
        }
        let function = first_index + key_index;
        let mut position = Position { address: file_address(profile, frame), line: 0 };
        if let Some(source) = &frame.line {
            // A function is written under one file, where a line of another file would mislead.
            let file = *functions[function].source_file.get_or_insert(&source.file);
            if file == &*source.file {
                position.line = source.line;
            }
        }
        positions.push(FramePosition { function, position });
    }
    positions
}
