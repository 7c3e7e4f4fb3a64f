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
 * Returns those of `cpus` that lack data at some time in a range.
 * @param {Map<number, TimeRange[]>} gaps
 * @param {number[]} cpus
 * @param {TimeRange} range
 */
export function cpusWithoutData(gaps, cpus, range) {
  return cpus.filter((cpu) => gaps.get(cpu)?.some((gap) => gap.start < range.end && gap.end > range.start));
}
