//! The colours of a differential flame graph. `explorer/ui/flame/change-palette.js` keeps to the same rule.
//!
//! A frame has a colour only if the table found a change in its function, and the frame moved the same
//! way. A change in self makes the frame a cause. A change in the total alone makes it a caller.

use super::colour::{NOISE, by_change};
use super::compared_runs::{ComparedRuns, FoundChange};
use super::context::LegendEntry;
use inferno::flamegraph::color::Color;

/// Arguments for [`by_change`].
struct Strengths {
    least_cause: f64,
    greatest_cause: f64,
    caller: f64,
}

const WITH_VERDICTS: Strengths = Strengths { least_cause: 0.12, greatest_cause: 1.0, caller: 0.04 };
/// Identical runs often differ by more than sampling error, so that gets only pale colours.
const WITHOUT_VERDICTS: Strengths = Strengths { least_cause: 0.03, greatest_cause: 0.18, caller: 0.015 };

/// A frame's change and the sum of its callees' changes can differ by this share through rounding alone.
const ROUNDING_ERROR: f64 = 1e-9;

/// What decides the role of one frame.
pub(super) struct FrameChange {
    pub depth: u32,
    /// The change in the frame's total.
    pub total: f64,
    /// What the table found in the frame's function.
    pub found: FoundChange,
}

/// What a frame has to do with a change. The number is the table's change in the frame's function.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Cause(f64),
    Caller(f64),
    Noise,
}

impl FrameChange {
    fn as_cause(&self, own: f64) -> Option<Role> {
        self.found.own.filter(|found| found * own > 0.0).map(Role::Cause)
    }

    fn as_caller(&self) -> Option<Role> {
        self.found.total.filter(|found| found * self.total > 0.0).map(Role::Caller)
    }
}

/// Returns the roles in a tree that leads from callers to callees. The frames are in preorder.
pub(super) fn roles_top_down(frames: &[FrameChange]) -> Vec<Role> {
    let levels = frames.iter().map(|frame| frame.depth as usize + 1).max().unwrap_or(0);
    let mut sibling_totals = vec![0.0; levels + 1];
    let mut roles = vec![Role::Noise; frames.len()];
    // Backwards, each frame comes right after its descendants.
    for (frame, role) in frames.iter().zip(&mut roles).rev() {
        let depth = frame.depth as usize;
        let of_callees = std::mem::take(&mut sibling_totals[depth + 1]);
        sibling_totals[depth] += frame.total;
        let own = frame.total - of_callees;
        let has_own_change = own.abs() > frame.total.abs() * ROUNDING_ERROR;
        let cause = if has_own_change { frame.as_cause(own) } else { None };
        *role = cause.or(frame.as_caller()).unwrap_or(Role::Noise);
    }
    roles
}

/// Returns the roles in a tree that leads from the innermost functions to their callers. Only its roots
/// have their functions' own samples.
pub(super) fn roles_bottom_up(frames: &[FrameChange]) -> Vec<Role> {
    let mut root = None;
    let role = |frame: &FrameChange| {
        if frame.depth == 0 {
            root = frame.as_cause(frame.total);
            return root;
        }
        match root {
            Some(Role::Cause(change)) if change * frame.total > 0.0 => frame.as_caller(),
            _ => None,
        }
    };
    frames.iter().map(role).map(|role| role.unwrap_or(Role::Noise)).collect()
}

pub(super) struct ChangeColours {
    has_verdicts: bool,
    strengths: Strengths,
    greatest_change: f64,
}

impl ChangeColours {
    pub fn new(runs: &ComparedRuns) -> Self {
        let own_changes = runs.changes.values().filter_map(|found| found.own);
        Self {
            has_verdicts: runs.has_verdicts,
            strengths: if runs.has_verdicts { WITH_VERDICTS } else { WITHOUT_VERDICTS },
            greatest_change: own_changes.map(f64::abs).fold(0.0, f64::max),
        }
    }

    pub fn colour(&self, role: Role) -> Color {
        let Strengths { least_cause, greatest_cause, caller } = self.strengths;
        match role {
            Role::Cause(change) => {
                let size = change.abs() / self.greatest_change;
                by_change((least_cause + (greatest_cause - least_cause) * size).copysign(change))
            }
            Role::Caller(change) => by_change(caller.copysign(change)),
            Role::Noise => NOISE,
        }
    }

    /// Returns the words for a rise and for a fall.
    pub fn directions(&self) -> [&'static str; 2] {
        if self.has_verdicts { ["grew", "shrank"] } else { ["higher", "lower"] }
    }

    pub fn legend(&self) -> Vec<LegendEntry> {
        let Strengths { greatest_cause, caller, .. } = self.strengths;
        let [rise, fall] = self.directions();
        let noise = if self.has_verdicts { "unclear" } else { "within sampling error" };
        vec![
            LegendEntry { colour: by_change(greatest_cause), name: format!("self {rise}") },
            LegendEntry { colour: by_change(caller), name: format!("total {rise}") },
            LegendEntry { colour: by_change(-greatest_cause), name: format!("self {fall}") },
            LegendEntry { colour: by_change(-caller), name: format!("total {fall}") },
            LegendEntry { colour: NOISE, name: noise.into() },
        ]
    }
}
