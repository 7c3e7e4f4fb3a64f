// The table of functions, and a function's callers and callees.

/** @import { FunctionRow, Neighbour, Neighbours, Profile, Selection, Side } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { compareLabels } from "./branches.js";
import { shareChange } from "./change.js";
import { searchedFrames } from "./filters.js";
import { FrameFlag, NONE } from "./types.js";

/** @typedef {{self: Float64Array, total: Float64Array}} FunctionWeights */

/** No share changes by more than the whole. */
const GREATEST_CHANGE = 1;

/** @type {WeakMap<Float64Array, FunctionWeights>} The key is a side's `self`, which lasts while its filters do. */
const weightsOfSides = new WeakMap();

/**
 * Returns a row for each function that has samples, the greatest first. A recursive stack counts once.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {{sort?: View["sort"], limit?: number, search?: string}} [options] "change" sorts by the size of the
 *   change in self, with those first that can be told from noise.
 * @returns {FunctionRow[]}
 */
export function functionRows(profile, selection, { sort = "self", limit = Infinity, search = "" } = {}) {
  const { meta, frames } = profile;
  const { self, total } = functionWeights(profile, selection);
  const old = selection.old && functionWeights(profile, selection.old);
  /** @type {(frame: number) => number} */
  let key = (frame) => (sort === "total" ? total[frame] : self[frame]);
  if (sort === "change" && old) {
    key = (frame) => {
      const size = Math.abs(shareChange(profile, selection, self[frame], old.self[frame]));
      return selection.findings.changes.get(frames.labels[frame])?.self ? GREATEST_CHANGE + size : size;
    };
  }
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) => key(b) - key(a) || total[b] - total[a] || compareLabels(frames.labels[a], frames.labels[b]);

  return firstInOrder(sampledFunctions(profile, selection, search), limit, compare).map((frame) => ({
    label: frames.labels[frame],
    file: frames.files[frame] === NONE ? null : meta.files[frames.files[frame]],
    flags: frames.flags[frame],
    self: self[frame],
    total: total[frame],
    oldSelf: old?.self[frame] ?? 0,
    oldTotal: old?.total[frame] ?? 0,
  }));
}

/**
 * Returns how many rows there are without a limit.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {string} [search]
 * @returns {number}
 */
export function functionCount(profile, selection, search = "") {
  return sampledFunctions(profile, selection, search).length;
}

/**
 * A stack counts once for a caller or callee, however often it has that call.
 * @param {Profile} profile
 * @param {Side} selection
 * @param {string} label
 * @returns {Neighbours}
 */
export function neighbours(profile, selection, label) {
  const { tree, frames } = profile;
  const chosen = findFunction(profile, label);
  if (chosen === NONE) return { callers: [], callees: [], self: 0, total: 0 };

  /** @typedef {Map<number, Neighbour & {countedUpTo: number}>} Calls They are by the other function. */
  /** @type {Calls} */
  const callers = new Map();
  /** @type {Calls} */
  const callees = new Map();

  /**
   * @param {Calls} calls
   * @param {number} other
   * @param {number} node The node that the call leads to.
   */
  function addCall(calls, other, node) {
    const call = calls.get(other) ?? { label: frames.labels[other], weight: 0, countedUpTo: 0 };
    if (node < call.countedUpTo) return;
    call.weight += selection.total[node];
    call.countedUpTo = tree.end[node];
    calls.set(other, call);
  }

  for (let node = 0; node < tree.parent.length; node++) {
    if (selection.total[node] === 0 || tree.parent[node] === NONE) continue;
    const caller = tree.function[tree.parent[node]];
    const callee = tree.function[node];
    if (callee === chosen && !(frames.flags[caller] & FrameFlag.GROUP)) addCall(callers, caller, node);
    if (caller === chosen) addCall(callees, callee, node);
  }

  /** @param {Calls} calls */
  const heaviestFirst = (calls) =>
    Array.from(calls.values(), (call) => ({ label: call.label, weight: call.weight })).sort(
      (a, b) => b.weight - a.weight || compareLabels(a.label, b.label),
    );
  const { self, total } = functionWeights(profile, selection);
  return { callers: heaviestFirst(callers), callees: heaviestFirst(callees), self: self[chosen], total: total[chosen] };
}

/**
 * @param {Profile} profile
 * @param {string} label
 * @returns {number} The frame that stands for the function, or `NONE`.
 */
export function findFunction({ frames }, label) {
  return frames.labels.findIndex((other, frame) => other === label && !(frames.flags[frame] & FrameFlag.GROUP));
}

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {string} search
 */
function sampledFunctions(profile, selection, search) {
  const { total } = functionWeights(profile, selection);
  const oldTotal = selection.old && functionWeights(profile, selection.old).total;
  const isMatch = search === "" ? null : searchedFrames(profile, search);
  const functions = new Int32Array(total.length);
  let count = 0;
  for (let frame = 0; frame < total.length; frame++) {
    const isSampled = total[frame] > 0 || (oldTotal !== null && oldTotal[frame] > 0);
    if (isSampled && (!isMatch || isMatch[frame])) functions[count++] = frame;
  }
  return functions.subarray(0, count);
}

/**
 * @param {Profile} profile
 * @param {Side} side
 * @returns {FunctionWeights}
 */
export function functionWeights({ tree, frames }, side) {
  const known = weightsOfSides.get(side.self);
  if (known) return known;
  const self = new Float64Array(frames.labels.length);
  const total = new Float64Array(frames.labels.length);
  for (let node = 0; node < side.total.length; node++) {
    if (side.total[node] === 0) continue;
    self[tree.function[node]] += side.self[node];
    if (tree.isOutermostCall[node]) total[tree.function[node]] += side.total[node];
  }
  const weights = { self, total };
  weightsOfSides.set(side.self, weights);
  return weights;
}

/**
 * Returns the first `limit` items in order, without sorting them all.
 * @param {Int32Array} items
 * @param {number} limit
 * @param {(a: number, b: number) => number} compare
 */
function firstInOrder(items, limit, compare) {
  /** @type {number[]} */
  let best = [];
  let lastOfBest = NONE;
  for (const item of items) {
    if (lastOfBest !== NONE && compare(item, lastOfBest) > 0) continue;
    best.push(item);
    if (best.length > 2 * limit) {
      best = best.sort(compare).slice(0, limit);
      lastOfBest = best.at(-1) ?? NONE;
    }
  }
  return best.sort(compare).slice(0, limit);
}
