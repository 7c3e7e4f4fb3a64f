// Laying out the flame graph.

/** @import { Branch, Fork } from "./branches.js" */
/** @import { Flame, FlameBox, Profile, Selection } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { BranchWalker } from "./branches.js";
import { share } from "./change.js";
import { searchedFrames } from "./filters.js";
import { NONE } from "./types.js";

const ROOT_LABEL = "all";

/**
 * @typedef {object} Place Where a branch is drawn.
 * @property {Branch} branch
 * @property {Place | null} parent
 * @property {number} depth
 * @property {number} start
 * @property {number} width
 */

/**
 * Returns the boxes that are at least `minShare` wide. The narrower ones leave their room at the right of their
 * siblings. In a comparison, a box is as wide as its shares of both sides together.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {View} view
 * @param {number} minShare
 * @returns {Flame}
 */
export function flameBoxes(profile, selection, view, minShare) {
  const walker = new BranchWalker(profile, selection, view.reverse);
  const isMatch = searchedFrames(profile, view.search);
  const whole = selection.weight;
  const oldWhole = selection.old?.weight ?? 0;
  /** @type {(total: number, oldTotal: number) => number} */
  const size = (total, oldTotal) => share(total, whole) + share(oldTotal, oldWhole);
  /** @type {FlameBox[]} */
  const boxes = [];

  /** @type {Place} */
  let zoomed = { branch: walker.root, parent: null, depth: 0, start: 0, width: 1 };
  for (const label of view.zoom) {
    const fork = walker.fork(zoomed.branch, (frame) => profile.frames.labels[frame] === label);
    if (fork.branches.length === 0) break;
    boxes.push(makeBox(profile, zoomed, fork, isMatch));
    zoomed = { branch: fork.branches[0], parent: zoomed, depth: zoomed.depth + 1, start: 0, width: 1 };
  }

  const zoomedSize = size(zoomed.branch.total, zoomed.branch.oldTotal);
  const waiting = [zoomed];
  let depth = 0;
  for (let place = waiting.pop(); place; place = waiting.pop()) {
    const fork = walker.fork(place.branch, (_, total, oldTotal) => size(total, oldTotal) >= minShare * zoomedSize);
    boxes.push(makeBox(profile, place, fork, isMatch));
    depth = Math.max(depth, place.depth);
    const children = [];
    let start = place.start;
    for (const branch of fork.branches) {
      const width = size(branch.total, branch.oldTotal) / zoomedSize;
      children.push({ branch, parent: place, depth: place.depth + 1, start, width });
      start += width;
    }
    for (const child of children.reverse()) waiting.push(child);
  }
  const matchedWeight = isMatch ? weightThrough(profile, selection, isMatch) : 0;
  return { boxes, depth, zoomDepth: zoomed.depth, whole, oldWhole, matchedWeight };
}

/**
 * @param {Profile} profile
 * @param {Place} place
 * @param {Fork} fork
 * @param {Uint8Array | null} isMatch
 * @returns {FlameBox}
 */
function makeBox({ meta, frames }, place, fork, isMatch) {
  const { frame, total, oldTotal } = place.branch;
  const isRoot = frame === NONE;
  return {
    depth: place.depth,
    start: place.start,
    width: place.width,
    label: isRoot ? ROOT_LABEL : frames.labels[frame],
    flags: isRoot ? 0 : frames.flags[frame],
    file: isRoot || frames.files[frame] === NONE ? null : meta.files[frames.files[frame]],
    total,
    self: fork.self,
    oldTotal,
    oldSelf: fork.oldSelf,
    isMatch: !isRoot && isMatch?.[frame] === 1,
    path() {
      const labels = [];
      for (let at = place; at.parent; at = at.parent) labels.push(frames.labels[at.branch.frame]);
      return labels.reverse();
    },
  };
}

/**
 * Returns the weight of the stacks that have a matching frame. Each stack counts once.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Uint8Array} isMatch
 */
function weightThrough({ tree }, { total }, isMatch) {
  let weight = 0;
  let node = 0;
  while (node < total.length) {
    if (isMatch[tree.frame[node]]) {
      weight += total[node];
      node = tree.end[node];
    } else {
      node++;
    }
  }
  return weight;
}
