// A view's filters as a list for people, and the changes that add or remove one.

/** @import { View } from "../view/types.js" */

import { formatCpus } from "../view/cpus.js";
import { formatRange } from "../view/time.js";

/**
 * @typedef {object} ActiveFilter
 * @property {string} kind
 * @property {string} value This is empty if the kind says it all.
 * @property {Partial<View>} removal The change that takes this filter away.
 */

const PATTERN_KEYS = /** @type {const} */ (["process", "thread", "focus", "ignore"]);

/** @type {Partial<View>} */
export const NO_FILTERS = {
  time: null,
  oldTime: null,
  cpu: [],
  process: [],
  thread: [],
  focus: [],
  ignore: [],
  mode: "all",
  noIdle: false,
};

/**
 * Returns the change that adds a pattern to a filter.
 * @param {View} view
 * @param {typeof PATTERN_KEYS[number]} key
 * @param {string} pattern
 * @returns {Partial<View>}
 */
export function withPattern(view, key, pattern) {
  return { [key]: [...new Set([...view[key], pattern])] };
}

/**
 * @param {View} view
 * @returns {ActiveFilter[]}
 */
export function activeFilters(view) {
  /** @type {ActiveFilter[]} */
  const filters = [];
  if (view.oldTime !== null) {
    filters.push({ kind: "old", value: formatRange(view.oldTime), removal: { oldTime: null } });
  }
  if (view.time !== null) {
    const kind = view.oldTime === null ? "time" : "new";
    filters.push({ kind, value: formatRange(view.time), removal: { time: null } });
  }
  if (view.cpu.length > 0) {
    filters.push({ kind: "CPU", value: formatCpus(view.cpu), removal: { cpu: [] } });
  }
  for (const key of PATTERN_KEYS) {
    for (const pattern of view[key]) {
      filters.push({ kind: key, value: pattern, removal: { [key]: view[key].filter((other) => other !== pattern) } });
    }
  }
  if (view.mode !== "all") {
    filters.push({ kind: `${view.mode} only`, value: "", removal: { mode: "all" } });
  }
  if (view.noIdle) {
    filters.push({ kind: "no idle", value: "", removal: { noIdle: false } });
  }
  return filters;
}

/** @param {ActiveFilter} filter */
export function filterText(filter) {
  return `${filter.kind} ${filter.value}`.trim();
}
