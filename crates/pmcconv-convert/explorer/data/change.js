// How much a weight changed between the two sides of a comparison.

/** @import { Meta, Profile, Side } from "./types.js" */

/**
 * Returns the new share less the old one. Where counts are compared, it is the difference of the weights for each
 * unit of work, as a share of the heavier side. It is 0 outside a comparison.
 * @param {Profile} profile
 * @param {Side & {old: Side | null}} selection
 * @param {number} newWeight
 * @param {number} oldWeight
 * @returns {number}
 */
export function shareChange(profile, selection, newWeight, oldWeight) {
  if (!selection.old) return 0;
  if (profile.meta.comparesCounts) {
    const [oldDivisor, newDivisor] = divisors(profile.meta);
    const heavier = Math.max(selection.weight / newDivisor, selection.old.weight / oldDivisor);
    return share(newWeight / newDivisor - oldWeight / oldDivisor, heavier);
  }
  return share(newWeight, selection.weight) - share(oldWeight, selection.old.weight);
}

/**
 * Returns the work of all old runs and that of all new ones, by which compared counts are divided.
 * @param {Meta} meta
 */
export function divisors({ runs }) {
  return runs?.work?.map((work, side) => work * Math.max(runs.counts[side], 1)) ?? [1, 1];
}

/**
 * @param {number} part
 * @param {number} whole
 * @returns {number} This is 0 if the whole is.
 */
export function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}
