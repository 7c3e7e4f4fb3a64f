// The selection as folded stacks.

/** @import { Profile, Side } from "./types.js" */
import { compareLabels } from "./branches.js";
import { FrameFlag } from "./types.js";

/** @typedef {{text: string, nodes: number[]}} Stack The nodes whose labels from the root spell one text. */

/**
 * Yields the lines that `pmcconv fold` prints, without their line ends.
 * @param {Profile} profile
 * @param {Side} selection
 * @returns {Iterable<string>}
 */
export function* foldedLines(profile, selection) {
  const { end } = profile.tree;
  /** @type {Stack[]} */
  const waiting = [];

  /**
   * @param {string} prefix
   * @param {{first: number, end: number}[]} spans The runs of siblings that follow the prefix.
   */
  function queueLongerStacks(prefix, spans) {
    /** @type {Map<string, Stack>} */
    const stacks = new Map();
    for (const span of spans) {
      for (let node = span.first; node < span.end; node = end[node]) {
        if (selection.total[node] === 0) continue;
        const label = foldedLabel(profile, profile.tree.frame[node]);
        const stack = stacks.get(label) ?? { text: prefix + label, nodes: [] };
        stack.nodes.push(node);
        stacks.set(label, stack);
      }
    }
    for (const [, stack] of [...stacks].sort(([a], [b]) => compareLabels(b, a))) waiting.push(stack);
  }

  queueLongerStacks("", [{ first: 0, end: end.length }]);
  for (let stack = waiting.pop(); stack; stack = waiting.pop()) {
    const weight = stack.nodes.reduce((sum, node) => sum + selection.self[node], 0);
    if (weight > 0) yield `${stack.text} ${weight}`;
    const children = stack.nodes.map((node) => ({ first: node + 1, end: end[node] }));
    queueLongerStacks(`${stack.text};`, children);
  }
}

/**
 * @param {Profile} profile
 * @param {number} frame
 */
function foldedLabel({ meta, frames }, frame) {
  const label = frames.labels[frame];
  if (!meta.annotate) return label;
  if (frames.flags[frame] & FrameFlag.INLINED) return `${label}_[i]`;
  return frames.flags[frame] & FrameFlag.KERNEL ? `${label}_[k]` : label;
}
