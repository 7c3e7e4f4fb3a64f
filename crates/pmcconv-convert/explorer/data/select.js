// Summing the samples that a view selects into the call tree.

/** @import { StackFilter, TrackFilter } from "./filters.js" */
/** @import { Meta, Profile, Selection, Side, Tree } from "./types.js" */
/** @import { TimeRange, View } from "../view/types.js" */
import { shownEvents } from "../view/events.js";
import { cacheLast } from "./cache.js";
import { keptStacks, keptTracks, stackFilter, trackFilter } from "./filters.js";
import { findChanges } from "./findings.js";
import { viewProblems } from "./problems.js";
import { NONE } from "./types.js";

/** @typedef {{tracks: TrackFilter, stacks: StackFilter, time: TimeRange | null}} SideFilter */

const newSide = cacheLast(sumSide);
const oldSide = cacheLast(sumSide);

/**
 * @param {Profile} profile
 * @param {View} view
 * @returns {Selection}
 */
export function select(profile, view) {
  const { event, oldEvent } = shownEvents(profile.meta, view);
  const stacks = stackFilter(view);
  const side = newSide(profile, { tracks: trackFilter(view, event), stacks, time: view.time });
  const isComparison = oldEvent !== null || view.oldTime !== null;
  const oldFilter = { tracks: trackFilter(view, oldEvent ?? event), stacks, time: view.oldTime ?? view.time };
  const sides = { ...side, old: isComparison ? oldSide(profile, oldFilter) : null };
  return { ...sides, findings: findChanges(profile, sides, view), problems: viewProblems(profile, view) };
}

/**
 * @param {Profile} profile
 * @param {SideFilter} filter
 * @returns {Side}
 */
function sumSide(profile, filter) {
  const { meta, tree, stackNodes, entries } = profile;
  const stackWeights = sumByStack(profile, filter, entries.weight);
  const stackSamples = entries.samples === entries.weight ? stackWeights : sumByStack(profile, filter, entries.samples);
  const { isKept } = keptStacks(profile, filter.stacks);
  const self = new Float64Array(tree.frame.length);
  let samples = 0;
  let weight = 0;
  for (let stack = 0; stack < stackNodes.length; stack++) {
    if (isKept && !isKept[stack]) continue;
    samples += stackSamples[stack];
    weight += stackWeights[stack];
    if (stackWeights[stack] === 0) continue;
    const node = stackNodes[stack];
    self[tree.shownAs ? tree.shownAs[node] : node] += stackWeights[stack];
  }
  const event = filter.tracks.event;
  const totalSamples = meta.events[event]?.samples ?? 0;
  return { event, samples, totalSamples, weight, self, total: sumSubtrees(tree, self) };
}

/**
 * Sums an amount of the entries that are in the range and in a kept track.
 * @param {Profile} profile
 * @param {SideFilter} filter
 * @param {Uint32Array | Float64Array} amounts
 */
function sumByStack({ meta, cells, entries, stackNodes }, filter, amounts) {
  const isTrackKept = keptTracks(meta, filter.tracks);
  const { track, firstEntry, firstOfBin } = cells;
  const { stack } = entries;
  const firstCell = filter.time ? firstOfBin[binAt(meta, filter.time.start)] : 0;
  const endCell = filter.time ? firstOfBin[binAt(meta, filter.time.end)] : track.length;
  const sums = new Float64Array(stackNodes.length);
  for (let cell = firstCell; cell < endCell; cell++) {
    if (!isTrackKept[track[cell]]) continue;
    const endEntry = firstEntry[cell + 1];
    for (let entry = firstEntry[cell]; entry < endEntry; entry++) sums[stack[entry]] += amounts[entry];
  }
  return sums;
}

/**
 * Returns the bin that begins at `edge`, kept between the first bin and the one after the last.
 * @param {Meta} meta
 * @param {number} edge
 */
function binAt({ time }, edge) {
  if (!time) throw new Error("a profile without times has no ranges");
  return Math.min(Math.max(Math.round(edge / time.step) - time.firstBin, 0), time.binCount);
}

/**
 * A node comes after its parent, so one pass from the end sums every subtree.
 * @param {Tree} tree
 * @param {Float64Array} self
 */
function sumSubtrees({ parent }, self) {
  const total = self.slice();
  for (let node = total.length - 1; node >= 0; node--) {
    if (parent[node] !== NONE) total[parent[node]] += total[node];
  }
  return total;
}
