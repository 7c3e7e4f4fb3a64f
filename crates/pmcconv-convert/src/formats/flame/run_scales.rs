//! Putting the runs of a comparison on one scale, so that a frame's figures are those of the table.

use super::compared_runs::ComparedRuns;
use foldhash::HashMap;
use pmcconv_model::{Account, CallValue, EventId, Row, View};

/// A tree adds whole numbers, so a side's mean share is counted in this many parts.
const PARTS_OF_WHOLE: f64 = 1e15;
const PARTS_OF_PERCENT: f64 = PARTS_OF_WHOLE / 100.0;

/// However much the sides' work differs, scaling makes neither wider than this.
const MAX_SCALED_WIDTH: f64 = 1e15;

/// A figure that is no whole number shows at least this many digits that are not leading zeros.
const SIGNIFICANT_DIGITS: f64 = 4.0;

/// What the weights of one run are multiplied by.
struct RunScale {
    side: usize,
    width: f64,
    /// Without this, the weights are compared as they are.
    parts: Option<f64>,
}

pub(super) struct RunScales {
    by_event: HashMap<EventId, RunScale>,
    /// The work of all runs of each side, unless shares are compared.
    divisors: Option<[f64; 2]>,
}

impl RunScales {
    /// The lighter side is scaled up, and not the heavier down, which keeps every stack at least one wide.
    pub fn new(runs: &ComparedRuns, view: &View, account: &Account) -> Self {
        let run_counts = runs.runs_with_samples.map(|count| count.max(1) as f64);
        let divisors = runs.work.map(|work| [0, 1].map(|side| work[side] * run_counts[side]));
        let weight_of = |event: &EventId| account.kept[event.index()].weight.max(1) as f64;
        let heaviest_run = view.events.iter().map(weight_of).fold(0.0, f64::max);
        let heaviest_side = heaviest_run * run_counts[0].max(run_counts[1]);
        let scale = |event: &EventId| {
            let side = runs.side_of(view, *event);
            let Some(divisors) = divisors else {
                // Each run counts alike in the mean of its side's shares.
                let whole = weight_of(event) * run_counts[side];
                return RunScale { side, width: heaviest_side / whole, parts: Some(PARTS_OF_WHOLE / whole) };
            };
            let greatest_scale = (divisors[0] / divisors[1]).max(divisors[1] / divisors[0]);
            let greatest_allowed = greatest_scale.min((MAX_SCALED_WIDTH / heaviest_side).max(1.0));
            let width = greatest_allowed * divisors[0].min(divisors[1]) / divisors[side];
            RunScale { side, width, parts: None }
        };
        Self { by_event: view.events.iter().map(|event| (*event, scale(event))).collect(), divisors }
    }

    /// Returns whether widths differ from weights.
    pub fn is_scaled(&self) -> bool {
        self.divisors.is_none_or(|[old, new]| old != new)
    }

    pub fn value(&self, row: &Row) -> CallValue {
        let scale = &self.by_event[&row.event];
        let times = |factor: f64| (row.amount.weight as f64 * factor).round() as u64;
        let mut value = CallValue::of_width(times(scale.width));
        value.compared[scale.side] = scale.parts.map_or(row.amount.weight, times);
        value
    }

    /// Returns a frame's old and new figure, as a percentage or as a weight.
    fn sides(&self, value: CallValue) -> [f64; 2] {
        let divisors = self.divisors.unwrap_or([PARTS_OF_PERCENT; 2]);
        [0, 1].map(|side| value.compared[side] as f64 / divisors[side])
    }

    pub fn change(&self, value: CallValue) -> f64 {
        let [old, new] = self.sides(value);
        new - old
    }

    /// Returns the text that follows a frame's name.
    pub fn figures(&self, value: CallValue) -> String {
        let [old, new] = self.sides(value);
        if self.divisors.is_none() {
            format!("{old:.2}% → {new:.2}%")
        } else {
            format!("{} → {}", weight_text(old), weight_text(new))
        }
    }
}

fn weight_text(weight: f64) -> String {
    if weight.fract() == 0.0 {
        return weight.to_string();
    }
    let whole_digits = weight.log10().floor() + 1.0;
    let decimals = (SIGNIFICANT_DIGITS - whole_digits).max(0.0) as usize;
    format!("{weight:.decimals$}")
}
