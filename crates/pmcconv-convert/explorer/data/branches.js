// Walking the merged stacks a level at a time, from the roots or from the leaves.
//
// A branch is all the stacks that begin, or from the leaves end, with the same labels. Only the branches that are
// asked for are made, so the tree from the leaves is never built as a whole.

/** @import { Profile, Selection } from "./types.js" */
import { NONE } from "./types.js";

/**
 * @typedef {object} Branch
 * @property {number} frame The frame that gives it its label, flags and file, or `NONE` for the root.
 * @property {number} total
 * @property {number} oldTotal
 * @property {Int32Array} nodes Where its stacks have got to in the call tree.
 * @property {Int32Array} sources The node that has the weight of each: itself, or from the leaves its leaf.
 */

/**
 * @typedef {object} Fork What lies one level beyond a branch.
 * @property {Branch[]} branches Those that were wanted, in the order of their labels.
 * @property {number} self The weight that goes no further.
 * @property {number} oldSelf
 */

/** @typedef {(frame: number, total: number, oldTotal: number) => boolean} BranchTest */

export class BranchWalker {
  /**
   * @param {Profile} profile
   * @param {Selection} selection
   * @param {boolean} fromLeaves
   */
  constructor({ tree, frames }, selection, fromLeaves) {
    this.tree = tree;
    this.labels = frames.labels;
    this.fromLeaves = fromLeaves;
    this.weights = fromLeaves ? selection.self : selection.total;
    this.oldWeights = (fromLeaves ? selection.old?.self : selection.old?.total) ?? null;
    /** @type {Branch} */
    this.root = {
      frame: NONE,
      total: selection.weight,
      oldTotal: selection.old?.weight ?? 0,
      nodes: new Int32Array(0),
      sources: new Int32Array(0),
    };
    // Every fork uses these buffers. The first holds its steps, and the second their sums by function.
    this.steps = { count: 0, nodes: new Int32Array(tree.frame.length), sources: new Int32Array(tree.frame.length) };
    this.sums = {
      total: new Float64Array(frames.labels.length),
      oldTotal: new Float64Array(frames.labels.length),
      steps: new Int32Array(frames.labels.length),
      branch: new Int32Array(frames.labels.length),
    };
  }

  /**
   * @param {Branch} branch
   * @param {BranchTest} isWanted
   * @returns {Fork}
   */
  fork(branch, isWanted) {
    this.steps.count = 0;
    if (this.fromLeaves) this.stepToCallers(branch);
    else this.stepToCallees(branch);

    const { sums } = this;
    const functions = this.sumSteps();
    /** @type {Fork} */
    const fork = { branches: [], self: branch.total, oldSelf: branch.oldTotal };
    for (const frame of functions) {
      const total = sums.total[frame];
      const oldTotal = sums.oldTotal[frame];
      fork.self -= total;
      fork.oldSelf -= oldTotal;
      sums.branch[frame] = NONE;
      if (isWanted(frame, total, oldTotal)) {
        sums.branch[frame] = fork.branches.length;
        const nodes = new Int32Array(sums.steps[frame]);
        const sources = this.fromLeaves ? new Int32Array(nodes.length) : nodes;
        fork.branches.push({ frame, total, oldTotal, nodes, sources });
      }
    }
    this.dealSteps(fork.branches);
    for (const frame of functions) {
      sums.total[frame] = 0;
      sums.oldTotal[frame] = 0;
      sums.steps[frame] = 0;
    }
    fork.branches.sort((a, b) => compareLabels(this.labels[a.frame], this.labels[b.frame]));
    return fork;
  }

  /**
   * @private
   * @param {Branch} branch
   */
  stepToCallees(branch) {
    const { end } = this.tree;
    if (branch === this.root) {
      for (let node = 0; node < end.length; node = end[node]) this.addStep(node, node);
    }
    for (const parent of branch.nodes) {
      for (let node = parent + 1; node < end[parent]; node = end[node]) this.addStep(node, node);
    }
  }

  /**
   * @private
   * @param {Branch} branch
   */
  stepToCallers(branch) {
    const { parent } = this.tree;
    if (branch === this.root) {
      for (let node = 0; node < parent.length; node++) this.addStep(node, node);
    }
    for (let index = 0; index < branch.nodes.length; index++) {
      const caller = parent[branch.nodes[index]];
      if (caller !== NONE) this.addStep(caller, branch.sources[index]);
    }
  }

  /**
   * Notes a step, unless it has no weight.
   * @private
   * @param {number} node
   * @param {number} source
   */
  addStep(node, source) {
    if (this.weights[source] === 0 && !this.oldWeights?.[source]) return;
    const { steps } = this;
    steps.nodes[steps.count] = node;
    steps.sources[steps.count] = source;
    steps.count++;
  }

  /**
   * @private
   * @returns {number[]} The functions that the steps lead to.
   */
  sumSteps() {
    const { steps, sums, weights, oldWeights } = this;
    const functions = [];
    for (let step = 0; step < steps.count; step++) {
      const reached = this.tree.function[steps.nodes[step]];
      if (sums.steps[reached]++ === 0) functions.push(reached);
      sums.total[reached] += weights[steps.sources[step]];
      if (oldWeights) sums.oldTotal[reached] += oldWeights[steps.sources[step]];
    }
    return functions;
  }

  /**
   * Puts each step into the branch of its function, if that is wanted.
   * @private
   * @param {Branch[]} branches
   */
  dealSteps(branches) {
    const { steps, sums, tree } = this;
    for (let step = steps.count - 1; step >= 0; step--) {
      const reached = tree.function[steps.nodes[step]];
      if (sums.branch[reached] === NONE) continue;
      const branch = branches[sums.branch[reached]];
      const index = --sums.steps[reached];
      branch.nodes[index] = steps.nodes[step];
      branch.sources[index] = steps.sources[step];
    }
    // Frames of one label can be in different files, so a branch takes a frame that is really in it.
    for (const branch of branches) branch.frame = tree.frame[branch.nodes[0]];
  }
}

/**
 * Orders labels without regard to the reader's language, so that a link shows everybody the same picture.
 * @param {string} a
 * @param {string} b
 * @returns {number}
 */
export function compareLabels(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
