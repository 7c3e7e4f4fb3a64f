// Building the call tree from its coded form.

/** @import { Frames, Tree } from "./types.js" */
import { FrameFlag, NONE } from "./types.js";

/**
 * @typedef {object} CodedTree The nodes in preorder.
 * @property {ArrayLike<number>} pops How many levels are left before each node.
 * @property {ArrayLike<number>} frames
 */

/**
 * @param {CodedTree} coded
 * @param {Frames} frames
 * @param {number | null} maxDepth
 * @returns {Tree}
 */
export function buildTree(coded, frames, maxDepth) {
  const count = coded.pops.length;
  const parent = new Int32Array(count);
  const depth = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  for (let node = 0; node < count; node++) {
    let above = node === 0 ? NONE : node - 1;
    for (let pops = coded.pops[node]; pops > 0 && above !== NONE; pops--) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
    depth[node] = above === NONE ? 0 : depth[above] + 1;
  }

  /** @type {Tree} */
  const tree = {
    frame: new Int32Array(coded.frames),
    parent,
    depth,
    end,
    function: new Int32Array(count),
    isOutermostCall: new Uint8Array(count),
    shownAs: null,
  };
  markCalls(tree, frames);
  if (maxDepth !== null) tree.shownAs = cutAtDepth(tree, frames, maxDepth);
  return tree;
}

/**
 * Fills in each node's function, and whether it is the outermost call of it.
 * @param {Tree} tree
 * @param {Frames} frames
 */
function markCalls(tree, frames) {
  const endOfOutermostCall = new Int32Array(frames.labels.length);
  for (let node = 0; node < tree.frame.length; node++) {
    const called = frames.functions[tree.frame[node]];
    tree.function[node] = called;
    if (node >= endOfOutermostCall[called] && !(frames.flags[called] & FrameFlag.GROUP)) {
      tree.isOutermostCall[node] = 1;
      endOfOutermostCall[called] = tree.end[node];
    }
  }
}

/**
 * @param {Tree} tree
 * @param {Frames} frames
 * @param {number} maxDepth
 */
function cutAtDepth(tree, frames, maxDepth) {
  const shownAs = new Int32Array(tree.frame.length);
  let groupLevels = 0;
  for (let node = 0; node < shownAs.length; node++) {
    if (frames.flags[tree.frame[node]] & FrameFlag.GROUP) groupLevels = tree.depth[node] + 1;
    else if (tree.parent[node] === NONE) groupLevels = 0;
    shownAs[node] = tree.depth[node] < groupLevels + maxDepth ? node : shownAs[tree.parent[node]];
  }
  return shownAs;
}
