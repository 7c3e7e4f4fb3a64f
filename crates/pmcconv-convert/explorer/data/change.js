// How much a weight changed between the two sides of a comparison.

/** @import { Profile, Selection } from "./types.js" */

/**
 * Returns the new share less the old one. Where counts are compared, it is the difference of the weights, as a
 * share of the heavier side. It is 0 outside a comparison.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {number} newWeight
 * @param {number} oldWeight
 * @returns {number}
 */
export function shareChange(profile, selection, newWeight, oldWeight) {
  if (!selection.old) return 0;
  if (profile.meta.comparesCounts) {
    return share(newWeight - oldWeight, Math.max(selection.weight, selection.old.weight));
  }
  return share(newWeight, selection.weight) - share(oldWeight, selection.old.weight);
}

/**
 * @param {number} part
 * @param {number} whole
 * @returns {number} This is 0 if the whole is.
 */
export function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}
