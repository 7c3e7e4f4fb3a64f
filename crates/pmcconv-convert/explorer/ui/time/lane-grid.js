// Lays out the lanes, and the slices of time that are drawn along them.

import { clamp } from "../canvas.js";
import { roundMultiple } from "./axis.js";
import { rangeOfRun, sliceBins, sliceHolding } from "./bins.js";

/** @import { Lane, TimeAxis } from "../../data/types.js" */
/** @import { TimeRange } from "../../view/types.js" */
/** @import { Point, Rectangle } from "../canvas.js" */
/** @import { BinRun } from "./bins.js" */

/** @typedef {ReturnType<typeof createLaneGrid>} LaneGrid */

/** Marks are drawn in this many pixels above the lanes. */
export const MARK_HEIGHT = 8;

/** A lower lane has no room for its label. */
export const LABELLED_HEIGHT = 12;

const AIMED_HEIGHT = 150;
const MAX_LANE_HEIGHT = 60;
const MIN_CPU_HEIGHT = 3;
const CPU_GUTTER = 54;
const THREAD_GUTTER = 130;
const MIN_SLICE_WIDTH = 1.5;

/**
 * @param {TimeAxis} axis
 * @param {Lane[]} lanes
 * @param {number} width
 */
export function createLaneGrid(axis, lanes, width) {
  // The number of a CPU can be told from its neighbours', but each thread needs its own label.
  const byCpu = lanes.every((lane) => lane.cpu !== null);
  const gutter = byCpu ? CPU_GUTTER : THREAD_GUTTER;
  const fittingHeight = Math.floor(AIMED_HEIGHT / Math.max(1, lanes.length));
  const laneHeight = clamp(fittingHeight, byCpu ? MIN_CPU_HEIGHT : LABELLED_HEIGHT, MAX_LANE_HEIGHT);
  const plot = { x: gutter, y: MARK_HEIGHT, width: Math.max(1, width - gutter - 1), height: laneHeight * lanes.length };
  const span = rangeOfRun(axis, { first: 0, end: axis.binCount });
  const timePerPixel = (span.end - span.start) / plot.width;
  const sliceDuration = Math.max(axis.step, roundMultiple(MIN_SLICE_WIDTH * timePerPixel, axis.step));
  const slices = sliceBins(axis, sliceDuration / axis.step);

  /** @param {number} time */
  function xOf(time) {
    return plot.x + clamp((time - span.start) / timePerPixel, 0, plot.width);
  }

  /**
   * @param {number} laneIndex
   * @param {TimeRange} range
   * @returns {Rectangle}
   */
  function rectangleOf(laneIndex, { start, end }) {
    return { x: xOf(start), y: plot.y + laneIndex * laneHeight, width: xOf(end) - xOf(start), height: laneHeight };
  }

  return {
    axis,
    lanes,
    plot,
    span,
    laneHeight,
    slices,
    sliceDuration,
    xOf,
    rectangleOf,

    /** @param {Point} point */
    laneIndexAt: (point) => Math.floor((point.y - plot.y) / laneHeight),

    /** @param {Point} point */
    sliceAt: (point) => sliceHolding(slices, ((point.x - plot.x) * timePerPixel) / axis.step),

    /**
     * @param {BinRun} run
     * @returns {Point[]}
     */
    cornersOf(run) {
      const { x, y, width: runWidth } = rectangleOf(0, rangeOfRun(axis, run));
      const bottom = y + plot.height;
      return [{ x, y }, { x: x + runWidth, y }, { x: x + runWidth, y: bottom }, { x, y: bottom }];
    },
  };
}
