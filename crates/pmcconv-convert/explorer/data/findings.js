// The changes of a comparison that can be told from noise.

/** @import { Findings, Profile, Side } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { hasFilters } from "../view/state.js";
import { divisors, shareChange } from "./change.js";
import { functionWeights } from "./functions.js";
import { beyondSamplingError } from "./sampling-error.js";

/**
 * A page has the findings of the command's table for all of its samples. It does not keep the runs apart, so of
 * a part of them, or of two ranges, it can say only what is beyond sampling error.
 * @param {Profile} profile
 * @param {Side & {old: Side | null}} selection
 * @param {View} view
 * @returns {Findings}
 */
export function findChanges(profile, selection, view) {
  const { runs } = profile.meta;
  if (runs && !hasFilters(view)) {
    const changes = new Map(runs.changes.map((change) => [change.label, change]));
    return { basis: runs.hasVerdicts ? "verdicts" : "few runs", changes };
  }
  return { basis: runs?.hasVerdicts ? "filtered" : "few runs", changes: testFunctions(profile, selection) };
}

/**
 * @param {Profile} profile
 * @param {Side & {old: Side | null}} selection
 */
function testFunctions(profile, selection) {
  const { meta, frames } = profile;
  const { old } = selection;
  /** @type {Findings["changes"]} */
  const changes = new Map();
  if (!old || old.weight === 0 || selection.weight === 0) return changes;

  for (const scope of /** @type {const} */ (["self", "total"])) {
    const weights = [old, selection].map((side) => functionWeights(profile, side)[scope]);
    const [older, newer] = [old, selection].map((side, index) => {
      const samplesPerWeight = side.samples / side.weight;
      const whole = meta.comparesCounts ? divisors(meta)[index] : side.weight;
      return { samples: weights[index].map((weight) => weight * samplesPerWeight), exposure: whole * samplesPerWeight };
    });
    for (const frame of beyondSamplingError(older, newer, !meta.comparesCounts)) {
      const label = frames.labels[frame];
      const change = shareChange(profile, selection, weights[1][frame], weights[0][frame]);
      changes.set(label, { self: null, total: null, ...changes.get(label), [scope]: change });
    }
  }
  return changes;
}
