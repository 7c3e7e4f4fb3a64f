// The filter flags that select a view's samples from the inputs.
//
// The page holds only the samples that passed the filters with which it was written, so a sample must pass both
// those and the view's. Repeated flags are alternatives, so two filters of one kind have to be joined into one.

/** @import { Meta } from "../data/types.js" */
/** @import { View } from "./types.js" */
import { formatCpus, parseCpus } from "./cpus.js";
import { nameFilter, patternForCommand } from "./pattern.js";
import { exactPattern } from "./state.js";
import { formatRange, parseRange } from "./time.js";

/**
 * @typedef {object} FilterFlags
 * @property {string[]} words They are not quoted.
 * @property {string[]} leftOut The flags with which the page was written that cannot be joined with the view's.
 */

const SWITCHES = ["--kernel-only", "--user-only", "--no-idle"];

/**
 * @param {Meta} meta
 * @param {View} view
 * @returns {FilterFlags}
 */
export function filterFlags(meta, view) {
  const { flags, leftOut } = joinFilters(meta, view);
  return { words: spell(flags), leftOut };
}

/**
 * Returns the flags of `diff` for a view that compares two ranges. They take the place of `--time`.
 * @param {Meta} meta
 * @param {View} view
 * @returns {FilterFlags}
 */
export function rangeFlags(meta, view) {
  const old = joinFilters(meta, { ...view, time: view.oldTime });
  const { flags, leftOut } = joinFilters(meta, view);
  flags.set("--old-time", old.flags.get("--time") ?? []);
  const newTime = flags.get("--time");
  if (newTime) flags.set("--new-time", newTime);
  flags.delete("--time");
  return { words: spell(flags), leftOut: old.leftOut.length > leftOut.length ? old.leftOut : leftOut };
}

/** @param {Map<string, string[]>} flags */
function spell(flags) {
  return [...flags].flatMap(([flag, values]) => flagWords(flag, values));
}

/**
 * @param {Meta} meta
 * @param {View} view
 */
function joinFilters(meta, view) {
  const flags = readFlags(meta.command.filters);
  /** @type {string[]} */
  const leftOut = [];

  /**
   * @param {string} flag
   * @param {string[]} values The view's values.
   * @param {(written: string[]) => string[]} join It returns the values that mean both, or none if none do.
   */
  function narrow(flag, values, join) {
    if (values.length === 0) return;
    const written = flags.get(flag);
    const joined = written ? join(written) : values;
    if (written && joined.length === 0) leftOut.push(...flagWords(flag, written));
    flags.set(flag, joined.length > 0 ? joined : values);
  }

  narrow("--time", view.time ? [formatRange(view.time)] : [], ([written]) => commonTime(written, view));
  narrow("--cpu", view.cpu.length > 0 ? [formatCpus(view.cpu)] : [], (written) => commonCpus(written, view));
  narrow("--process", view.process.map(patternForCommand), (written) =>
    commonNames(meta.processes, written, view.process),
  );
  narrow("--thread", view.thread.map(patternForCommand), (written) => commonNames(meta.threads, written, view.thread));
  if (view.mode !== "all") {
    const opposite = view.mode === "kernel" ? "--user-only" : "--kernel-only";
    if (flags.delete(opposite)) leftOut.push(opposite);
    flags.set(`--${view.mode}-only`, []);
  }
  if (view.noIdle) flags.set("--no-idle", []);
  const focus = view.focus.map(patternForCommand);
  narrow("--focus", focus, (written) => commonFocus(written, focus));
  const ignore = view.ignore.map(patternForCommand);
  narrow("--ignore", ignore, (written) => [...new Set([...written, ...ignore])]);

  return { flags, leftOut };
}

/**
 * Returns the words that give a flag once for each value, or alone if it has none.
 * @param {string} flag
 * @param {string[]} values
 * @returns {string[]}
 */
export function flagWords(flag, values) {
  if (values.length === 0) return [flag];
  // As a word of its own, a value that begins with a dash would be taken for a flag.
  return values.flatMap((value) => (value.startsWith("-") ? [`${flag}=${value}`] : [flag, value]));
}

/**
 * @param {string[]} words
 * @returns {Map<string, string[]>} The values of each flag.
 */
function readFlags(words) {
  const flags = new Map();
  for (let index = 0; index < words.length; index++) {
    const [flag, ...attached] = words[index].split("=");
    const values = flags.get(flag) ?? [];
    if (attached.length > 0) values.push(attached.join("="));
    else if (!SWITCHES.includes(flag)) values.push(words[++index]);
    flags.set(flag, values);
  }
  return flags;
}

/**
 * @param {string} written
 * @param {View} view
 */
function commonTime(written, { time }) {
  const range = parseRange(written);
  if (!range || !time) return [];
  const common = { start: Math.max(range.start, time.start), end: Math.min(range.end, time.end) };
  return common.start < common.end ? [formatRange(common)] : [];
}

/**
 * @param {string[]} written
 * @param {View} view
 */
function commonCpus(written, view) {
  const writtenCpus = new Set(parseCpus(written.join(",")));
  const common = view.cpu.filter((cpu) => writtenCpus.has(cpu));
  return common.length > 0 ? [formatCpus(common)] : [];
}

/**
 * No pattern means "both of these", so the names that pass are listed. All of `names` that have samples passed
 * the written patterns, but the page may know others.
 * @param {string[]} names
 * @param {string[]} written
 * @param {string[]} patterns
 */
function commonNames(names, written, patterns) {
  return [...new Set(names)].filter(nameFilter(written)).filter(nameFilter(patterns)).map(exactPattern);
}

/**
 * A stack through one function and through another cannot be asked for, unless one list holds the other.
 * @param {string[]} written
 * @param {string[]} focus
 */
function commonFocus(written, focus) {
  if (focus.every((pattern) => written.includes(pattern))) return focus;
  return written.every((pattern) => focus.includes(pattern)) ? written : [];
}
