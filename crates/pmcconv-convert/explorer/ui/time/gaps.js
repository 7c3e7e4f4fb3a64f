// Finds the spans in which there is no data, which must not pass for idle time.

import { rangeOfRun } from "./bins.js";

/** @import { Meta, TimeAxis } from "../../data/types.js" */
/** @import { TimeRange } from "../../view/types.js" */

/**
 * Returns each CPU's spans without data. A CPU that has a counter and no samples at all has none at any time.
 * @param {Meta} meta
 * @param {TimeAxis} axis
 * @returns {Map<number, TimeRange[]>}
 */
export function gapsByCpu(meta, axis) {
  const sampled = new Set(meta.tracks.cpu);
  const always = rangeOfRun(axis, { first: 0, end: axis.binCount });
  // The filters that wrote the file may be what left a CPU without samples.
  const isFiltered = meta.command.filters.length > 0;
  /** @param {number} cpu */
  const gapsOf = (cpu) => (sampled.has(cpu) || isFiltered ? meta.gaps.filter((gap) => gap.cpu === cpu) : [always]);
  return new Map(meta.cpus.map((cpu) => [cpu, gapsOf(cpu)]));
}

/**
 * Returns the spans before and after the window of a comparison's new side. No CPU or thread has data in them.
 * @param {Meta} meta
 * @param {TimeAxis} axis
 * @returns {TimeRange[]}
 */
export function spansOutsideWindow({ newTime }, axis) {
  if (newTime === null) return [];
  const always = rangeOfRun(axis, { first: 0, end: axis.binCount });
  const before = { start: always.start, end: Math.min(newTime.start, always.end) };
  const after = { start: Math.max(newTime.end, always.start), end: always.end };
  return [before, after].filter((span) => span.start < span.end);
}

/**
 * @param {TimeRange[]} spans
 * @param {TimeRange} range
 */
export function overlapsAny(spans, range) {
  return spans.some((span) => span.start < range.end && span.end > range.start);
}

/**
 * Returns those of `cpus` that lack data at some time in a range.
 * @param {Map<number, TimeRange[]>} gaps
 * @param {number[]} cpus
 * @param {TimeRange} range
 */
export function cpusWithoutData(gaps, cpus, range) {
  return cpus.filter((cpu) => overlapsAny(gaps.get(cpu) ?? [], range));
}
