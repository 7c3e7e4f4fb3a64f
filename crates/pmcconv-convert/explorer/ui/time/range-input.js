// Lets the pointer and the keys choose a range of time on a canvas.

import { clamp, pointOf } from "../canvas.js";
import { rangeText } from "./axis.js";
import { rangeOfRun, runOfRange } from "./bins.js";

/** @import { TimeAxis } from "../../data/types.js" */
/** @import { Store, View } from "../../view/types.js" */
/** @import { Point } from "../canvas.js" */
/** @import { BinRun } from "./bins.js" */

/**
 * @typedef {object} RangeSurface What a time view tells of its canvas.
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} announcer
 * @property {(point: Point) => boolean} isInPlot
 * @property {(point: Point) => BinRun} runAt The bins that are drawn at a point, or nearest to it.
 * @property {(key: string) => number} binsForKey How far a key moves, which is 0 for most keys.
 * @property {(point: Point) => Partial<View>} [filterAt] What a drag with Shift selects besides time.
 * @property {(point: Point) => Partial<View> | undefined} [markAt] What a click on a mark selects.
 */

/** @typedef {{origin: Point, anchor: BinRun, filter: Partial<View>, last: BinRun | null}} Drag */

/** A pointer that moves fewer pixels than this has clicked. */
const MIN_DRAG_DISTANCE = 3;

/**
 * @param {RangeSurface} surface
 * @param {TimeAxis} axis
 * @param {Store} store
 */
export function listenForRanges(surface, axis, store) {
  listenToPointer(surface, axis, store);
  surface.canvas.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { time } = store.get();
    const distance = surface.binsForKey(event.key);
    if (event.key === "Escape" && time) {
      store.update({ time: null });
      surface.announcer.textContent = "The whole recording";
    } else if (distance !== 0) {
      const firstRun = { first: 0, end: Math.min(axis.binCount, Math.abs(distance)) };
      const change = event.shiftKey ? extended : moved;
      const range = rangeOfRun(axis, time ? change(runOfRange(axis, time), distance, axis.binCount) : firstRun);
      store.update({ time: range }, { replace: event.repeat });
      surface.announcer.textContent = rangeText(range);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });
}

/**
 * @param {RangeSurface} surface
 * @param {TimeAxis} axis
 * @param {Store} store
 */
function listenToPointer(surface, axis, store) {
  const { canvas } = surface;
  /** @type {Drag | null} */
  let drag = null;

  canvas.addEventListener("pointerdown", (event) => {
    const origin = pointOf(canvas, event);
    if (event.button !== 0 || !surface.isInPlot(origin)) return;
    const filter = event.shiftKey && surface.filterAt ? surface.filterAt(origin) : {};
    drag = { origin, anchor: surface.runAt(origin), filter, last: null };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const point = pointOf(canvas, event);
    const { origin, anchor, last } = drag;
    if (!last && Math.hypot(point.x - origin.x, point.y - origin.y) < MIN_DRAG_DISTANCE) return;
    const reached = surface.runAt(point);
    const run = { first: Math.min(anchor.first, reached.first), end: Math.max(anchor.end, reached.end) };
    if (last?.first === run.first && last.end === run.end) return;
    drag.last = run;
    // The first change is the drag's one step in the history, and the others replace it.
    store.update({ ...drag.filter, time: rangeOfRun(axis, run) }, { replace: last !== null });
  });

  canvas.addEventListener("pointerup", () => {
    if (drag && !drag.last) click(drag);
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
  });

  /**
   * A click on a mark selects it. Any other click outside the range clears it. Without a range, or with Shift,
   * a click selects what is under it.
   * @param {Drag} press
   */
  function click({ origin, anchor, filter }) {
    const { time } = store.get();
    const clicked = rangeOfRun(axis, anchor);
    const marked = surface.markAt?.(origin);
    if (marked) {
      store.update(marked);
    } else if (!time || Object.keys(filter).length > 0) {
      store.update({ ...filter, time: clicked });
    } else if (clicked.end <= time.start || clicked.start >= time.end) {
      store.update({ time: null });
    }
  }
}

/**
 * @param {BinRun} run
 * @param {number} distance
 * @param {number} binCount
 * @returns {BinRun}
 */
function moved(run, distance, binCount) {
  const length = Math.max(1, run.end - run.first);
  const first = clamp(run.first + distance, 0, binCount - length);
  return { first, end: first + length };
}

/**
 * Moves the end of a run. Where that would leave nothing, the run grows at its beginning.
 * @param {BinRun} run
 * @param {number} distance
 * @param {number} binCount
 * @returns {BinRun}
 */
function extended(run, distance, binCount) {
  const end = Math.min(binCount, run.end + distance);
  return end > run.first ? { first: run.first, end } : { first: Math.max(0, run.first + distance), end: run.end };
}
