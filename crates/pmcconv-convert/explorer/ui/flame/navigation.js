// Finds boxes of a flame graph by place, by path, and from their neighbours.

/** @import { FlameBox } from "../../data/types.js" */

/**
 * @param {FlameBox[]} boxes
 * @param {number} depth
 * @param {number} share How far across the picture the place is.
 */
export function boxAt(boxes, depth, share) {
  return boxes.find((box) => box.depth === depth && share >= box.start && share < box.start + box.width);
}

/**
 * Returns the box that stands for the same frame as a box of an earlier picture.
 * @param {FlameBox[]} boxes
 * @param {FlameBox} earlier
 */
export function sameBox(boxes, earlier) {
  const path = earlier.path();
  const namesakes = boxes.filter((box) => box.depth === earlier.depth && box.label === earlier.label);
  return namesakes.find((box) => box.path().every((label, index) => label === path[index]));
}

/**
 * Returns the box that is `step` places to the right at the same depth.
 * @param {FlameBox[]} boxes
 * @param {FlameBox} box
 * @param {number} step
 * @returns {FlameBox | undefined}
 */
export function boxBeside(boxes, box, step) {
  const row = boxes.filter((other) => other.depth === box.depth);
  return row[row.indexOf(box) + step];
}

/**
 * @param {FlameBox[]} boxes In preorder.
 * @param {FlameBox} box
 */
export function parentOf(boxes, box) {
  const earlier = boxes.slice(0, boxes.indexOf(box)).reverse();
  return earlier.find((other) => other.depth < box.depth);
}

/**
 * @param {FlameBox[]} boxes In preorder.
 * @param {FlameBox} box
 */
export function widestChildOf(boxes, box) {
  /** @type {FlameBox | undefined} */
  let widest;
  for (const other of boxes.slice(boxes.indexOf(box) + 1)) {
    if (other.depth <= box.depth) break;
    if (other.depth === box.depth + 1 && other.width > (widest?.width ?? 0)) widest = other;
  }
  return widest;
}
