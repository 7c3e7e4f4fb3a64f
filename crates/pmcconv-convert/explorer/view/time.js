// Times and ranges, spelt as `--time` takes them.

/** @import { TimeRange } from "./types.js" */

const NANOSECONDS_IN_SECOND = 1e9;
const DECIMALS_OF_NANOSECOND = 9;
const NANOSECONDS_IN_UNIT = new Map([
  ["ns", 1],
  ["us", 1e3],
  ["µs", 1e3],
  ["ms", 1e6],
  ["s", NANOSECONDS_IN_SECOND],
  ["", NANOSECONDS_IN_SECOND],
  ["m", 60 * NANOSECONDS_IN_SECOND],
  ["h", 3600 * NANOSECONDS_IN_SECOND],
]);
const TIME = /^(?<count>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?<unit>\p{L}*)$/u;

/**
 * Returns a time such as `2.5s`, without rounding it.
 * @param {number} nanoseconds
 * @returns {string}
 */
function formatTime(nanoseconds) {
  const seconds = (nanoseconds / NANOSECONDS_IN_SECOND).toFixed(DECIMALS_OF_NANOSECOND);
  return `${seconds.replace(/\.?0+$/, "")}s`;
}

/**
 * Returns a range such as `2s..5s`.
 * @param {TimeRange} range
 * @returns {string}
 */
export function formatRange(range) {
  return `${formatTime(range.start)}..${formatTime(range.end)}`;
}

/**
 * Reads `BEGIN..END`. An end that is left out is infinite.
 * @param {string} text
 * @returns {TimeRange | null} This is null if the text is no range.
 */
export function parseRange(text) {
  const dots = text.indexOf("..");
  if (dots < 0) return null;
  const startText = text.slice(0, dots);
  const endText = text.slice(dots + "..".length);
  const start = startText === "" ? -Infinity : parseTime(startText);
  const end = endText === "" ? Infinity : parseTime(endText);
  return start !== null && end !== null && start < end ? { start, end } : null;
}

/**
 * @param {string} text
 * @returns {number | null} Nanoseconds.
 */
function parseTime(text) {
  const parts = TIME.exec(text)?.groups;
  const unit = parts && NANOSECONDS_IN_UNIT.get(parts.unit);
  if (!parts || !unit) return null;
  const nanoseconds = Math.round(Number(parts.count) * unit);
  return Number.isFinite(nanoseconds) ? nanoseconds : null;
}
