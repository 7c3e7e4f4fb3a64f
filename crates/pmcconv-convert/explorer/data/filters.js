// Which tracks and stacks pass a view's filters. The rules are those of `Filter` in pmcconv-model.

/** @import { Meta, Profile, Tree } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { matcher, nameFilter } from "../view/pattern.js";
import { cacheLast } from "./cache.js";
import { FrameFlag, NONE, TrackFlag } from "./types.js";

/** @typedef {Pick<View, "process" | "thread" | "cpu" | "mode" | "noIdle"> & {event: number}} TrackFilter */
/** @typedef {Pick<View, "focus" | "ignore">} StackFilter */

/**
 * @typedef {object} KeptStacks
 * @property {Uint8Array | null} isKept This has 1 for each stack that passes. It is null if there is no filter.
 * @property {string[]} unmatched The patterns that match no function.
 */

const FOCUSED = 1;
const IGNORED = 2;
/** These frames are not functions, so function filters pass over them. */
const NO_FUNCTION = FrameFlag.GROUP | FrameFlag.RARE_STACKS;

/**
 * @param {View} view
 * @param {number} event
 * @returns {TrackFilter}
 */
export function trackFilter({ process, thread, cpu, mode, noIdle }, event) {
  return { event, process, thread, cpu, mode, noIdle };
}

/**
 * @param {View} view
 * @returns {StackFilter}
 */
export function stackFilter({ focus, ignore }) {
  return { focus, ignore };
}

/**
 * @param {Meta} meta
 * @param {TrackFilter} filter
 * @returns {Uint8Array} It has 1 for each track that passes.
 */
export function keptTracks({ tracks, processes, threads }, filter) {
  const isProcessKept = processes.map(nameFilter(filter.process));
  const isThreadKept = threads.map(nameFilter(filter.thread));
  const cpus = new Set(filter.cpu);
  const isKept = new Uint8Array(tracks.event.length);
  for (let track = 0; track < isKept.length; track++) {
    const mode = tracks.flags[track] & TrackFlag.KERNEL ? "kernel" : "user";
    const passes =
      tracks.event[track] === filter.event &&
      isProcessKept[tracks.process[track]] &&
      isThreadKept[tracks.thread[track]] &&
      (cpus.size === 0 || cpus.has(tracks.cpu[track])) &&
      (filter.mode === "all" || filter.mode === mode) &&
      !(filter.noIdle && tracks.flags[track] & TrackFlag.IDLE);
    if (passes) isKept[track] = 1;
  }
  return isKept;
}

/** Applies focus and ignore. They see whole stacks, also under a maximum depth. */
export const keptStacks = cacheLast(findKeptStacks);

/** Returns 1 for each frame whose label the search matches, or null if there is no search. */
export const searchedFrames = cacheLast(findSearchedFrames);

/**
 * @param {Profile} profile
 * @param {StackFilter} filter
 * @returns {KeptStacks}
 */
function findKeptStacks({ frames, tree, stackNodes }, { focus, ignore }) {
  if (focus.length === 0 && ignore.length === 0) return { isKept: null, unmatched: [] };
  const frameMarks = new Uint8Array(frames.names.length);
  /** @type {string[]} */
  const unmatched = [];

  /**
   * @param {string} pattern
   * @param {number} mark
   */
  function markMatches(pattern, mark) {
    const matches = matcher(pattern);
    let hasMatch = false;
    for (let frame = 0; frame < frameMarks.length; frame++) {
      if (frames.flags[frame] & NO_FUNCTION || !matches(frames.names[frame])) continue;
      frameMarks[frame] |= mark;
      hasMatch = true;
    }
    if (!hasMatch) unmatched.push(pattern);
  }

  for (const pattern of focus) markMatches(pattern, FOCUSED);
  for (const pattern of ignore) markMatches(pattern, IGNORED);
  const nodeMarks = inheritMarks(tree, frameMarks);
  const wanted = focus.length > 0 ? FOCUSED : 0;
  const isKept = new Uint8Array(stackNodes.length);
  for (let stack = 0; stack < isKept.length; stack++) isKept[stack] = Number(nodeMarks[stackNodes[stack]] === wanted);
  return { isKept, unmatched };
}

/**
 * @param {Profile} profile
 * @param {string} search
 * @returns {Uint8Array | null}
 */
function findSearchedFrames({ frames }, search) {
  if (search === "") return null;
  const matches = matcher(search);
  const isMatch = new Uint8Array(frames.labels.length);
  for (let frame = 0; frame < isMatch.length; frame++) isMatch[frame] = Number(matches(frames.labels[frame]));
  return isMatch;
}

/**
 * Gives each node the bits of its own frame and of its ancestors' frames.
 * @param {Tree} tree
 * @param {Uint8Array} frameMarks
 * @returns {Uint8Array}
 */
export function inheritMarks({ frame, parent }, frameMarks) {
  const marks = new Uint8Array(frame.length);
  for (let node = 0; node < marks.length; node++) {
    marks[node] = frameMarks[frame[node]] | (parent[node] === NONE ? 0 : marks[parent[node]]);
  }
  return marks;
}
