// The view as a URL's fragment, such as `time=2s..5s&cpu=0&no-idle`. Its keys are the command's flags.

/** @import { Meta } from "../data/types.js" */
/** @import { TimeRange, View } from "./types.js" */
import { formatCpus, parseCpus } from "./cpus.js";
import { findEventName } from "./events.js";
import { defaultView, snapRange } from "./state.js";
import { formatRange, parseRange } from "./time.js";

/** These keys are repeated for each entry of a list. */
const LIST_KEYS = /** @type {const} */ (["process", "thread", "focus", "ignore", "zoom"]);

/** @type {Map<string, Partial<View>>} These keys have no value. */
const SWITCHES = new Map([
  ["kernel-only", { mode: "kernel" }],
  ["user-only", { mode: "user" }],
  ["no-idle", { noIdle: true }],
  ["reverse", { reverse: true }],
  ["inverted", { inverted: true }],
  ["no-inverted", { inverted: false }],
]);

/**
 * Reads a fragment. A part that cannot be read is left out, and becomes a problem.
 * @param {string} text It may begin with `#`.
 * @param {Meta} meta
 * @returns {{view: View, problems: string[]}}
 */
export function parseFragment(text, meta) {
  const view = defaultView();
  /** @type {string[]} */
  const problems = [];
  for (const part of text.replace(/^#/, "").split("&")) {
    if (part === "") continue;
    try {
      Object.assign(view, parsePart(part, { meta, view, problems }));
    } catch (error) {
      problems.push(`“${part}” in the address is ignored: ${/** @type {Error} */ (error).message}.`);
    }
  }
  return { view, problems };
}

/**
 * Returns the fragment, without `#`. It leaves out what is as in the default view.
 * @param {View} view
 * @returns {string}
 */
export function formatFragment(view) {
  const defaults = defaultView();
  const parts = [];
  if (view.event !== null) parts.push(formatPart("event", view.event));
  if (view.time) parts.push(formatPart("time", formatRange(view.time)));
  if (view.oldTime) parts.push(formatPart("old-time", formatRange(view.oldTime)));
  if (view.cpu.length > 0) parts.push(formatPart("cpu", formatCpus(view.cpu)));
  if (view.mode !== "all") parts.push(`${view.mode}-only`);
  if (view.noIdle) parts.push("no-idle");
  for (const key of LIST_KEYS) {
    for (const value of view[key]) parts.push(formatPart(key, value));
  }
  if (view.reverse) parts.push("reverse");
  if (!view.inverted) parts.push("no-inverted");
  if (view.chosen !== null) parts.push(formatPart("chosen", view.chosen));
  for (const key of /** @type {const} */ (["search", "palette", "sort", "lanes"])) {
    if (view[key] !== defaults[key]) parts.push(formatPart(key, view[key]));
  }
  return parts.join("&");
}

/**
 * Commas and colons are left as they are, because a fragment allows them and they are easier to read.
 * @param {string} key
 * @param {string} value
 */
function formatPart(key, value) {
  return `${key}=${encodeURIComponent(value).replace(/%2C|%3A/g, decodeURIComponent)}`;
}

/** @typedef {{meta: Meta, view: View, problems: string[]}} Reading What the parts before this one gave. */

/**
 * Throws an error that says what is wrong with the part. `URLSearchParams` would read `g++` as `g` and two spaces.
 * @param {string} part
 * @param {Reading} reading
 * @returns {Partial<View>}
 */
function parsePart(part, reading) {
  const equals = part.indexOf("=");
  if (equals < 0) return SWITCHES.get(part) ?? refuse("it is no known key, or it lacks a value");
  const key = part.slice(0, equals);
  const value = decodeURIComponent(part.slice(equals + 1));
  const listKey = LIST_KEYS.find((known) => known === key);
  if (listKey) return { [listKey]: [...reading.view[listKey], value] };
  switch (key) {
    case "event":
      return { event: findEventName(reading.meta, value) ?? refuse("no event has this name") };
    case "time":
      return { time: parseSnappedRange(value, reading) };
    case "old-time":
      return { oldTime: parseSnappedRange(value, reading) };
    case "cpu": {
      if (!reading.meta.holds.cpus) refuse("this profile has no CPUs");
      const cpus = parseCpus(value) ?? refuse("give a list of CPUs, such as 0-3,8");
      return { cpu: [...new Set([...reading.view.cpu, ...cpus])] };
    }
    case "search":
      return { search: value };
    case "chosen":
      return { chosen: value };
    case "palette":
      return { palette: parseChoice(value, ["modes", "files"]) };
    case "sort":
      return { sort: parseChoice(value, ["self", "total", "change"]) };
    case "lanes":
      return { lanes: parseChoice(value, ["cpu", "thread"]) };
    default:
      return refuse(SWITCHES.has(key) ? "this key takes no value" : "it is no known key");
  }
}

/**
 * @param {string} text
 * @param {Reading} reading
 * @returns {TimeRange}
 */
function parseSnappedRange(text, { meta, problems }) {
  const range = parseRange(text) ?? refuse("give a range such as 2s..5s, 500ms.. or ..1m");
  const snapped = snapRange(meta, range.start, range.end) ?? refuse("this profile has no times");
  if (snapped.start < range.start || snapped.end > range.end) {
    problems.push(`The range ${text} is widened to ${formatRange(snapped)}, the edges of this page's bins.`);
  }
  return snapped;
}

/**
 * @template {string} Choice
 * @param {string} text
 * @param {Choice[]} choices
 * @returns {Choice}
 */
function parseChoice(text, choices) {
  return choices.find((choice) => choice === text) ?? refuse(`give ${choices.join(" or ")}`);
}

/**
 * @param {string} reason
 * @returns {never}
 */
function refuse(reason) {
  throw new Error(reason);
}
