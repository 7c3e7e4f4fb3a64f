// Finds the loops of a function by its backward jumps, and gives each a column to be drawn in.

/** @import { CodeRow } from "./annotation-types.js" */

/** @typedef {{first: number, last: number}} Loop The indexes of the row that is jumped to, and of the last jump. */

/** Deeper nests are mostly the compiler's jumps back from rare paths. */
const MAX_COLUMNS = 5;

/**
 * @param {CodeRow[]} rows
 * @returns {Loop[][]} The loops of each column, which do not overlap. The column of the shortest comes last.
 */
export function loopColumns(rows) {
  /** @type {Map<number, Loop>} */
  const byFirst = new Map();
  rows.forEach(({ jumpsTo }, index) => {
    if (jumpsTo !== null && jumpsTo <= index) {
      byFirst.set(jumpsTo, { first: jumpsTo, last: index });
    }
  });

  /** @type {Loop[][]} */
  const columns = [];
  for (const loop of [...byFirst.values()].sort((a, b) => a.last - a.first - (b.last - b.first))) {
    const free = columns.find((column) => column.every(({ first, last }) => last < loop.first || first > loop.last));
    if (free) free.push(loop);
    else if (columns.length < MAX_COLUMNS) columns.push([loop]);
  }
  return columns.reverse();
}
