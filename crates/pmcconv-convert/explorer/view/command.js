// The command that shows the same samples as the page.

/** @import { Meta } from "../data/types.js" */
/** @import { FilterFlags } from "./flags.js" */
/** @import { View } from "./types.js" */
import { shownEvents } from "./events.js";
import { filterFlags, flagWords, rangeFlags } from "./flags.js";
import { exactPattern } from "./state.js";

const PLAIN_WORD = /^[\p{L}\p{N}_\-.,:/+=@%]+$/u;
const FRAME_FILTER = /^--(show-from|hide)(=|$)/;

/** @typedef {{text: string, caveat: string | null}} Command The caveat says how the command differs from the page. */

/**
 * Returns the command for the view's picture, quoted for a POSIX shell.
 * @param {Meta} meta
 * @param {View} view
 * @returns {Command}
 */
export function commandFor(meta, view) {
  const isDiff = meta.comparedEvent !== null;
  const comparesRanges = view.oldTime !== null && !isDiff;
  const filters = comparesRanges ? rangeFlags(meta, view) : filterFlags(meta, view);
  const words = [
    "pmcconv",
    isDiff || comparesRanges ? "diff" : "flame",
    ...sampleWords(meta, view, filters),
    ...(view.reverse ? ["--reverse"] : []),
  ];
  const caveats = filterCaveats(meta, view, filters);
  if (isDiff && view.oldTime) caveats.push("The command takes one range for both inputs, so it uses the new side's.");
  if (comparesRanges && meta.command.inputs.length > 1) {
    caveats.push("This page joins several inputs, but diff compares ranges of one. Convert them to one file first.");
  }
  return { text: shellLine(words), caveat: caveats.join(" ") || null };
}

/**
 * Returns the command that annotates a function with the view's samples.
 * @param {Meta} meta
 * @param {View} view
 * @param {string} name The function's name, as filters match it.
 * @returns {Command}
 */
export function annotateCommandFor(meta, view, name) {
  const filters = filterFlags(meta, view);
  // A name that begins with a dash would be taken for a flag.
  const selector = name.startsWith("-") ? exactPattern(name) : name;
  const words = ["pmcconv", "annotate", selector, ...sampleWords(meta, view, filters)];
  return { text: shellLine(words), caveat: filterCaveats(meta, view, filters).join(" ") || null };
}

/**
 * @param {Meta} meta
 * @param {View} view
 * @param {FilterFlags} filters
 */
function sampleWords(meta, view, filters) {
  return [...meta.command.inputs, ...meta.command.flags, ...eventWords(meta, view), ...filters.words];
}

/**
 * @param {Meta} meta
 * @param {View} view
 * @param {FilterFlags} filters
 */
function filterCaveats(meta, view, filters) {
  const caveats = [];
  if (filters.leftOut.length > 0) {
    caveats.push(
      `This page was written with ${shellLine(filters.leftOut)}, which one command cannot join with this ` +
        "view's filters. The command leaves that out, so it may count more samples.",
    );
  }
  if (view.focus.length + view.ignore.length > 0 && meta.command.filters.some((word) => FRAME_FILTER.test(word))) {
    caveats.push(
      "This page lacks the frames that --show-from or --hide took out, but the command's --focus and --ignore " +
        "see them, so it may count other samples.",
    );
  }
  return caveats;
}

/**
 * A page with no choice of events has the flag among those that wrote it, if it needs one.
 * @param {Meta} meta
 * @param {View} view
 */
function eventWords(meta, view) {
  if (meta.comparedEvent !== null || meta.events.length <= 1) return [];
  return flagWords("--event", [meta.events[shownEvents(meta, view).event].name]);
}

/** @param {string[]} words */
function shellLine(words) {
  return words.map((word) => (PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
