// Converts between times and runs of bins.

import { clamp } from "../canvas.js";

/** @import { TimeAxis } from "../../data/types.js" */
/** @import { TimeRange } from "../../view/types.js" */

/** @typedef {{first: number, end: number}} BinRun Indexes of bins. The end is left out. */

/**
 * @param {TimeAxis} axis
 * @param {BinRun} run
 * @returns {TimeRange}
 */
export function rangeOfRun(axis, run) {
  return { start: (axis.firstBin + run.first) * axis.step, end: (axis.firstBin + run.end) * axis.step };
}

/**
 * Returns the recording's bins that a range touches.
 * @param {TimeAxis} axis
 * @param {TimeRange} range
 * @returns {BinRun}
 */
export function runOfRange(axis, range) {
  return {
    first: clamp(Math.floor(range.start / axis.step) - axis.firstBin, 0, axis.binCount),
    end: clamp(Math.ceil(range.end / axis.step) - axis.firstBin, 0, axis.binCount),
  };
}

/**
 * @param {Float64Array} samples By bin.
 * @param {BinRun} run
 */
export function sumOver(samples, run) {
  let sum = 0;
  for (let bin = run.first; bin < run.end; bin++) sum += samples[bin];
  return sum;
}

/**
 * Cuts the recording into slices of equally many bins, which begin at multiples of their length.
 * The first and the last slice may be shorter.
 * @param {TimeAxis} axis
 * @param {number} binsPerSlice
 * @returns {BinRun[]}
 */
export function sliceBins(axis, binsPerSlice) {
  const slices = [];
  const origin = Math.floor(axis.firstBin / binsPerSlice) * binsPerSlice - axis.firstBin;
  for (let first = origin; first < axis.binCount; first += binsPerSlice) {
    slices.push({ first: Math.max(0, first), end: Math.min(axis.binCount, first + binsPerSlice) });
  }
  return slices;
}

/**
 * Returns the slice that holds a bin, or else the nearest one.
 * @param {BinRun[]} slices
 * @param {number} bin
 */
export function sliceHolding(slices, bin) {
  return slices.find((slice) => bin < slice.end) ?? slices[slices.length - 1];
}
