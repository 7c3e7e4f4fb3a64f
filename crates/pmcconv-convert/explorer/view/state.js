// Making and testing the values of a view.

/** @import { Meta } from "../data/types.js" */
/** @import { TimeRange, View } from "./types.js" */
import { escapeRegex } from "./regex.js";

/** @returns {View} */
export function defaultView() {
  return {
    event: null,
    time: null,
    process: [],
    thread: [],
    focus: [],
    ignore: [],
    cpu: [],
    mode: "all",
    noIdle: false,
    oldTime: null,
    reverse: false,
    inverted: true,
    palette: "modes",
    search: "",
    zoom: [],
    chosen: null,
    // Where nothing is compared, the table takes this for "self".
    sort: "change",
    lanes: "cpu",
  };
}

/**
 * Tells whether a view leaves out some of its event's samples, or compares two ranges.
 * @param {View} view
 * @returns {boolean}
 */
export function hasFilters({ time, oldTime, process, thread, cpu, mode, noIdle, focus, ignore }) {
  const hasList = [process, thread, cpu, focus, ignore].some((list) => list.length > 0);
  return hasList || time !== null || oldTime !== null || mode !== "all" || noIdle;
}

/**
 * Returns a pattern that matches the whole of this name.
 * @param {string} name
 * @returns {string}
 */
export function exactPattern(name) {
  return `^${escapeRegex(name)}$`;
}

/**
 * Widens a range to the edges of bins, and to one bin at least. An infinite end becomes that of the recording.
 * @param {Meta} meta
 * @param {number} start
 * @param {number} end
 * @returns {TimeRange | null} This is null if the profile has no times.
 */
export function snapRange(meta, start, end) {
  if (!meta.time) return null;
  const { step, firstBin, binCount } = meta.time;
  const endBin = end === Infinity ? firstBin + binCount : Math.ceil(end / step);
  const startBin = start === -Infinity ? Math.min(firstBin, endBin - 1) : Math.floor(start / step);
  return { start: startBin * step, end: Math.max(endBin, startBin + 1) * step };
}
