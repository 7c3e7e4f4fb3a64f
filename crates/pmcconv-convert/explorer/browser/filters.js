// Seeded combinations of filters for a recording. Nothing here comes from the page's own code.

import { run, stacksOf } from "./pmcconv.js";

/** @import { Meta } from "../data/types.js" */
/** @import { Recording } from "./pmcconv.js" */
/** @import { Random } from "./random.js" */

/**
 * A flag of the command, which is also a key of the fragment.
 * @typedef {object} Filter
 * @property {string} name
 * @property {string} [value]
 */

/**
 * What a recording offers to filter by.
 * @typedef {object} Choices
 * @property {string[]} events
 * @property {number[]} cpus
 * @property {string[][]} stacks Each is a process, a thread and then the functions.
 * @property {NonNullable<Meta["time"]>} time
 */

// With these chances a view has about three filters, and most views keep some samples.
const CHANCE_OF_RANGE = 0.6;
const CHANCE_OF_FILTER = 0.28;
const PREFIX_LENGTH = 4;

/**
 * @param {string} binary
 * @param {Recording} recording
 * @param {Choices["time"]} time The page's bins.
 * @returns {Promise<Choices>}
 */
export async function choicesOf(binary, recording, time) {
  /** @type {{events: {name: string}[], cpus: {cpu: number}[]}} */
  const info = JSON.parse(await run(binary, "info", recording, ["--json"]));
  return {
    events: info.events.map((event) => event.name),
    cpus: info.cpus.map((entry) => entry.cpu),
    stacks: stacksOf(await run(binary, "fold", recording, ["--group-by=process,thread"])),
    time,
  };
}

/**
 * @param {Choices} choices
 * @param {Random} random
 * @returns {Filter[]}
 */
export function chooseFilters(choices, random) {
  // Names from one stack go together, so that they seldom leave nothing.
  const [process, thread, ...functions] = random.pick(choices.stacks);
  const otherFunction = () => random.pick(random.pick(choices.stacks).slice(2));
  const candidates = [
    { name: "event", value: random.pick(choices.events) },
    { name: "process", value: patternFor(process, random) },
    { name: "thread", value: patternFor(thread, random) },
    { name: "cpu", value: String(random.pick(choices.cpus)) },
    { name: random.pick(["kernel-only", "user-only"]) },
    { name: "no-idle" },
    { name: "focus", value: `${patternFor(random.pick(functions), random)}|${patternFor(otherFunction(), random)}` },
    { name: "ignore", value: patternFor(otherFunction(), random) },
  ];
  const filters = candidates.filter(() => random.chance(CHANCE_OF_FILTER));
  if (random.chance(CHANCE_OF_RANGE)) filters.push({ name: "time", value: chooseRange(choices.time, random) });
  return filters;
}

/**
 * A pattern for the whole name, or for any name that begins like it.
 * @param {string} name
 * @param {Random} random
 */
function patternFor(name, random) {
  return random.chance(0.5) ? exactPattern(name) : escaped(name.slice(0, PREFIX_LENGTH).trim());
}

/** @param {string} name */
export function exactPattern(name) {
  return `^${escaped(name)}$`;
}

/** @param {string} text */
function escaped(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * A range between two edges of bins, which the page must therefore keep as it is. One end may be open.
 * @param {Choices["time"]} time
 * @param {Random} random
 */
function chooseRange(time, random) {
  const binsAfterStart = time.firstBin + time.binCount;
  const first = random.below(binsAfterStart);
  const last = first + random.below(binsAfterStart - first);
  const start = `${first * time.step}ns`;
  const end = `${(last + 1) * time.step}ns`;
  return random.pick([`${start}..${end}`, `${start}..${end}`, `${start}..`, `..${end}`]);
}

/** @param {Filter[]} filters */
export function asFlags(filters) {
  return filters.map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`));
}

/** @param {Filter[]} filters */
export function asFragment(filters) {
  const pairs = filters.map(({ name, value }) => (value === undefined ? name : `${name}=${encodeURIComponent(value)}`));
  return pairs.join("&");
}
