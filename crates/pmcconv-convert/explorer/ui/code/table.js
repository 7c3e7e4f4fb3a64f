// The table of one function's source lines and instructions.

/** @import { Annotation, Counts } from "../../data/annotation-types.js" */
/** @import { Item, ListingChoices } from "../../data/listing.js" */
/** @import { Loop } from "../../data/loops.js" */

import { countsOf, lineAt, listing } from "../../data/listing.js";
import { loopColumns } from "../../data/loops.js";
import { button, element } from "../dom.js";
import { quantityText } from "../number-text.js";
import { createShareCell } from "../share-cell.js";

/**
 * @typedef {object} TableActions
 * @property {(call: Item) => void} onFold The reader folds or unfolds an inlined call.
 * @property {() => void} onShowWhole
 */

/** An instruction with this share of the function's self or total stands out. */
const MARKED_SHARE = 0.05;

/**
 * Returns text that tells an inlined call from the others of its function.
 * @param {Item} call
 */
export function callKey({ first, depth }) {
  return `${first}-${depth}`;
}

/**
 * @param {Annotation} annotation
 * @param {string[]} events The events' names.
 * @param {ListingChoices & TableActions} controls
 */
export function codeTable(annotation, events, controls) {
  const loops = loopColumns(annotation.rows);
  const body = element("tbody", "");
  for (const item of listing(annotation, controls)) {
    const counts = countsOf(annotation, item);
    const text = element("td", "code-text", ...itemContent(annotation, item, controls));
    text.style.setProperty("--depth", String(item.depth));
    const row = element("tr", item.kind, ...countCells(counts, annotation.counts), loopCell(loops, item), text);
    row.classList.toggle("marked", item.kind === "instruction" && isMarked(counts, annotation.counts));
    body.append(row);
  }
  return element("table", "code", tableHead(events), body);
}

/** @param {string[]} events */
function tableHead(events) {
  const head = element("thead", "");
  if (events.length > 1) {
    const names = events.map((name) => Object.assign(element("th", "event", name), { colSpan: 2, title: name }));
    head.append(element("tr", "", ...names));
  }
  const counts = events.flatMap(() => [element("th", "share", "Self"), element("th", "share", "Total")]);
  head.append(element("tr", "", ...counts, element("th", "loops"), element("th", "", "Code")));
  return head;
}

/**
 * @param {Counts} counts
 * @param {Counts} whole
 */
function isMarked(counts, whole) {
  return /** @type {const} */ (["self", "total"]).some((key) =>
    counts[key].some((count, event) => count > 0 && count >= MARKED_SHARE * whole[key][event]),
  );
}

/**
 * @param {Counts} counts
 * @param {Counts} whole
 */
function countCells(counts, whole) {
  return whole.self.flatMap((_, event) => [
    countCell(counts.self[event], whole.self[event]),
    countCell(counts.total[event], whole.total[event]),
  ]);
}

/**
 * @param {number} count
 * @param {number} whole
 */
function countCell(count, whole) {
  if (count === 0) return element("td", "share");
  const { cell, show } = createShareCell();
  show(count, whole);
  return cell;
}

/**
 * @param {Loop[][]} columns
 * @param {Item} item
 */
function loopCell(columns, item) {
  const pieces = columns.map((loops) => element("span", loopPiece(loops, item)));
  return element("td", "loops", element("div", "", ...pieces));
}

/**
 * Returns the class of the piece of a bracket that one column has beside an item.
 * @param {Loop[]} loops
 * @param {Item} item
 */
function loopPiece(loops, { kind, first, end }) {
  if (kind === "instruction" || kind === "cold") {
    const comesFromAbove = loops.some((loop) => loop.first < first && loop.last >= first);
    const goesOnBelow = loops.some((loop) => loop.first < end && loop.last >= end);
    if (comesFromAbove) return goesOnBelow ? "through" : "closes";
    return goesOnBelow ? "opens" : "";
  }
  // A heading lies between its first instruction and the one before.
  return loops.some((loop) => loop.first < first && loop.last >= first) ? "through" : "";
}

/**
 * @param {Annotation} annotation
 * @param {Item} item
 * @param {ListingChoices & TableActions} controls
 * @returns {(Node | string)[]}
 */
function itemContent({ rows, lines }, item, controls) {
  const row = rows[item.first];
  switch (item.kind) {
    case "symbol":
      return [`In ${row.symbol}`];
    case "line": {
      const { file, number, text } = lines[/** @type {number} */ (lineAt(row, item.depth))];
      // A compiler gives line 0 to code that belongs to no one line.
      const position = number === 0 ? ", no line" : `:${number}`;
      const place = element("span", "place", file.slice(file.lastIndexOf("/") + 1) + position);
      place.title = file + position;
      return [place, text?.trim() ?? ""];
    }
    case "inlined": {
      const fold = button("link", `inlined ${row.inlined[item.depth].name}`, () => controls.onFold(item));
      fold.setAttribute("aria-expanded", String(controls.isUnfolded(item)));
      fold.dataset.call = callKey(item);
      return [fold];
    }
    case "instruction":
      return [element("span", "address", row.address), row.instruction ?? ""];
    case "cold": {
      const size = quantityText(item.end - item.first, row.instruction === null ? "cold place" : "cold instruction");
      return [button("link", `⋯ ${size}`, controls.onShowWhole)];
    }
  }
}
