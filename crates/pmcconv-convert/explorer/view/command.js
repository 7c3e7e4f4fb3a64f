// The command that shows the same samples as the page.

/** @import { Meta } from "../data/types.js" */
/** @import { View } from "./types.js" */
import { shownEvents } from "./events.js";
import { filterFlags, flagWords } from "./flags.js";

const PLAIN_WORD = /^[\p{L}\p{N}_\-.,:/+=@%]+$/u;
const FRAME_FILTER = /^--(show-from|hide)(=|$)/;

/**
 * Returns the command, quoted for a POSIX shell. Two ranges give two lines, the old one first.
 * @param {Meta} meta
 * @param {View} view
 * @returns {{text: string, caveat: string | null}} The caveat says how the command differs from the page.
 */
export function commandFor(meta, view) {
  const isDiff = meta.comparedEvent !== null;
  const comparesRanges = view.oldTime !== null && !isDiff;
  const sides = comparesRanges
    ? [
        { view: { ...view, time: view.oldTime }, output: ["-o", "old.svg"] },
        { view, output: ["-o", "new.svg"] },
      ]
    : [{ view, output: [] }];
  const lines = [];
  /** @type {Set<string>} */
  const caveats = new Set();
  for (const side of sides) {
    const filters = filterFlags(meta, side.view);
    const words = [
      "pmcconv",
      isDiff ? "diff" : "flame",
      ...meta.command.inputs,
      ...meta.command.flags,
      ...eventWords(meta, view),
      ...filters.words,
      ...(view.reverse ? ["--reverse"] : []),
      ...side.output,
    ];
    lines.push(shellLine(words));
    if (filters.leftOut.length > 0) {
      caveats.add(
        `This page was written with ${shellLine(filters.leftOut)}, which one command cannot join with this ` +
          "view's filters. The command leaves that out, so it may count more samples.",
      );
    }
  }
  if (view.focus.length + view.ignore.length > 0 && meta.command.filters.some((word) => FRAME_FILTER.test(word))) {
    caveats.add(
      "This page lacks the frames that --show-from or --hide took out, but the command's --focus and --ignore " +
        "see them, so it may count other samples.",
    );
  }
  if (isDiff && view.oldTime) caveats.add("The command takes one range for both inputs, so it uses the new side's.");
  return { text: lines.join("\n"), caveat: caveats.size > 0 ? [...caveats].join(" ") : null };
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
