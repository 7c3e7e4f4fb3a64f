// Finds the moments at which a lane ran a function far more than it usually does.
// A saturated CPU has the same count of samples whatever it runs, so only the mix can show a hiccup there.

import { keptStacks, keptTracks, stackFilter, trackFilter } from "../../data/filters.js";
import { shownEvents } from "../../view/events.js";

/** @import { Lane, Profile } from "../../data/types.js" */
/** @import { View } from "../../view/types.js" */
/** @import { BinRun } from "./bins.js" */

/**
 * @typedef {object} Surge A function's own samples in one slice of a lane.
 * @property {string} label
 * @property {number} share Its share of the slice's busy samples.
 * @property {number} usualShare Its share of the whole lane's.
 */

/** @typedef {Map<number, Surge>} Surges A lane's surges, by the index of their slice. */

/** A surge takes at least this share of its slice, and this many times its usual share. */
const MIN_SHARE = 0.25;
const MIN_RISE = 5;

/** Chance gives a log-likelihood ratio above this less than once in a million slices. */
const MIN_SURPRISE = 14;

/**
 * @param {Profile} profile
 * @param {View} view
 * @param {Lane[]} lanes
 * @param {BinRun[]} slices
 * @returns {Surges[]} One for each lane.
 */
export function findSurges(profile, view, lanes, slices) {
  const { cells, entries, frames, tree } = profile;
  const { isKept } = keptStacks(profile, stackFilter(view));
  const leafOfStack = profile.stackNodes.map((node) => tree.function[tree.shownAs ? tree.shownAs[node] : node]);
  const usual = new Float64Array(frames.labels.length);
  const present = new Float64Array(frames.labels.length);

  /**
   * Adds the samples of some cells to their leaf functions' counts.
   * @param {number[]} someCells
   * @param {Float64Array} counts
   */
  function tally(someCells, counts) {
    const leaves = [];
    let total = 0;
    for (const cell of someCells) {
      for (let entry = cells.firstEntry[cell]; entry < cells.firstEntry[cell + 1]; entry++) {
        const stack = entries.stack[entry];
        if (isKept && !isKept[stack]) continue;
        const leaf = leafOfStack[stack];
        if (counts[leaf] === 0) leaves.push(leaf);
        counts[leaf] += entries.samples[entry];
        total += entries.samples[entry];
      }
    }
    return { leaves, total };
  }

  return busyCells(profile, view, lanes, slices).map((cellsBySlice) => {
    /** @type {Surges} */
    const surges = new Map();
    usual.fill(0);
    const laneTotal = cellsBySlice.reduce((sum, someCells) => sum + tally(someCells, usual).total, 0);
    cellsBySlice.forEach((someCells, slice) => {
      const { leaves, total } = tally(someCells, present);
      for (const leaf of leaves) {
        const share = present[leaf] / total;
        const usualShare = usual[leaf] / laneTotal;
        if (isSurge(present[leaf], share, usualShare) && share > (surges.get(slice)?.share ?? 0)) {
          surges.set(slice, { label: frames.labels[leaf], share, usualShare });
        }
        present[leaf] = 0;
      }
    });
    return surges;
  });
}

/**
 * @param {number} samples
 * @param {number} share
 * @param {number} usualShare
 */
function isSurge(samples, share, usualShare) {
  const rise = share / usualShare;
  if (share < MIN_SHARE || rise < MIN_RISE) return false;
  // This is the log-likelihood ratio of a Poisson count against its expected value.
  return samples * (Math.log(rise) - 1 + 1 / rise) >= MIN_SURPRISE;
}

/**
 * Returns the cells of busy samples that the lanes show, by lane and then by slice.
 * @param {Profile} profile
 * @param {View} view
 * @param {Lane[]} lanes
 * @param {BinRun[]} slices
 */
function busyCells({ meta, cells }, view, lanes, slices) {
  const byCpu = lanes.some((lane) => lane.cpu !== null);
  const filter = { ...trackFilter(view, shownEvents(meta, view).event), noIdle: true };
  const isTrackKept = keptTracks(meta, byCpu ? { ...filter, cpu: [] } : { ...filter, thread: [] });
  const lists = lanes.map(() => slices.map(() => /** @type {number[]} */ ([])));
  const listsOfOwner = new Map(lanes.map((lane, index) => [lane.cpu ?? lane.thread, lists[index]]));
  const listsOfTrack = meta.tracks.cpu.map((cpu, track) => {
    const owner = byCpu ? cpu : meta.threads[meta.tracks.thread[track]];
    return isTrackKept[track] ? listsOfOwner.get(owner) : undefined;
  });
  slices.forEach(({ first, end }, slice) => {
    for (let cell = cells.firstOfBin[first]; cell < cells.firstOfBin[end]; cell++) {
      listsOfTrack[cells.track[cell]]?.[slice].push(cell);
    }
  });
  return lists;
}
