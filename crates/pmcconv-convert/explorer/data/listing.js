// Arranges a function's instructions under their source lines, and leaves out the cold stretches.

/** @import { Annotation, CodeRow, Counts } from "./annotation-types.js" */

/**
 * @typedef {object} Item One line of a listing. It stands for the rows from `first` up to `end`.
 * @property {"symbol" | "line" | "inlined" | "instruction" | "cold"} kind
 * @property {number} first
 * @property {number} end
 * @property {number} depth How many inlined calls are unfolded around it.
 */

/**
 * @typedef {object} ListingChoices
 * @property {boolean} isWhole Whether the cold stretches are shown too.
 * @property {(item: Item) => boolean} isUnfolded Whether an inlined call shows its own lines.
 */

/** An instruction is hot from this share of its function's self or total. */
const HOT_SHARE = 0.01;
/** This many instructions are shown before and after a hot one. */
const CONTEXT_ROWS = 3;

/**
 * @param {Annotation} annotation
 * @param {ListingChoices} choices
 * @returns {Item[]}
 */
export function listing(annotation, { isWhole, isUnfolded }) {
  const { rows } = annotation;
  const isShown = isWhole ? rows.map(() => true) : shownRows(annotation);
  /** @type {Item[]} */
  const items = [];

  /** @param {Omit<Item, "kind">} run */
  function addInstructions({ first, end, depth }) {
    for (let index = first; index < end; index++) {
      const last = items.at(-1);
      if (isShown[index]) items.push({ kind: "instruction", first: index, end: index + 1, depth });
      else if (last?.kind === "cold") last.end = index + 1;
      else items.push({ kind: "cold", first: index, end: index + 1, depth: 0 });
    }
  }

  /** @param {Item} heading */
  function addIfShown(heading) {
    if (isShown.slice(heading.first, heading.end).includes(true)) items.push(heading);
  }

  /** @param {Omit<Item, "kind">} code */
  function addLines(code) {
    const { depth } = code;
    for (const line of runsOf(rows, code, (row) => lineAt(row, depth))) {
      if (lineAt(rows[line.first], depth) !== null) addIfShown({ kind: "line", ...line, depth });
      for (const run of runsOf(rows, line, (row) => row.inlined[depth]?.name)) {
        /** @type {Item} */
        const call = { kind: "inlined", ...run, depth };
        const isInlined = rows[run.first].inlined.length > depth;
        if (isInlined) addIfShown(call);
        if (isInlined && isUnfolded(call)) addLines({ ...run, depth: depth + 1 });
        else addInstructions(call);
      }
    }
  }

  for (const piece of runsOf(rows, { first: 0, end: rows.length }, (row) => row.symbol)) {
    const isPlain = piece.first === 0 && rows[0].symbol === annotation.name;
    if (!isPlain) addIfShown({ kind: "symbol", ...piece, depth: 0 });
    addLines({ ...piece, depth: 0 });
  }
  return items;
}

/**
 * Returns the index of a row's line in the function itself, or in the one inlined `depth` calls below it.
 * @param {CodeRow} row
 * @param {number} depth
 */
export function lineAt(row, depth) {
  return depth === 0 ? row.line : row.inlined[depth - 1].line;
}

/**
 * Adds up an item's rows. A recursive stack can pass through several, so no total may exceed that of the
 * item's line or of the function.
 * @param {Annotation} annotation
 * @param {Item} item
 * @returns {Counts}
 */
export function countsOf({ rows, lines, counts }, { kind, first, end }) {
  const covered = rows.slice(first, end);
  /** @param {keyof Counts} key */
  const sums = (key) => counts[key].map((_, event) => covered.reduce((sum, row) => sum + row.counts[key][event], 0));
  const { line } = rows[first];
  const isWithinLine = line !== null && (kind === "line" || kind === "inlined");
  const limits = (isWithinLine ? lines[line].total : null) ?? counts.total;
  return { self: sums("self"), total: sums("total").map((sum, event) => Math.min(sum, limits[event])) };
}

/**
 * Tells for each row whether it is hot or near one that is. If the samples are spread too thin, all are shown.
 * @param {Annotation} annotation
 */
function shownRows({ rows, counts }) {
  /**
   * @param {number[]} parts
   * @param {number[]} wholes
   */
  const isHot = (parts, wholes) => parts.some((part, event) => part > 0 && part >= HOT_SHARE * wholes[event]);
  const isShown = rows.map(() => false);
  rows.forEach((row, index) => {
    if (isHot(row.counts.self, counts.self) || isHot(row.counts.total, counts.total)) {
      isShown.fill(true, Math.max(0, index - CONTEXT_ROWS), index + CONTEXT_ROWS + 1);
    }
  });
  return isShown.includes(true) ? isShown : isShown.fill(true);
}

/**
 * Cuts a range of rows wherever their key changes.
 * @param {CodeRow[]} rows
 * @param {{first: number, end: number}} range
 * @param {(row: CodeRow) => unknown} keyOf
 */
function runsOf(rows, { first, end }, keyOf) {
  const runs = [];
  let start = first;
  for (let index = first + 1; index <= end; index++) {
    if (index === end || keyOf(rows[index]) !== keyOf(rows[start])) {
      runs.push({ first: start, end: index });
      start = index;
    }
  }
  return runs;
}
