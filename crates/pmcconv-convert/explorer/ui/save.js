// The button that saves the selection as folded stacks.

/** @import { Profile, Selection } from "../data/types.js" */

import { foldedLines } from "../data/folded.js";
import { byId, element } from "./dom.js";

/** Lines are joined in batches, as a large profile's text is longer than a string may be. */
const LINES_IN_BATCH = 10000;

/** How long the browser has to start the download before its data is freed. */
const DOWNLOAD_MILLISECONDS = 60000;

/** @param {Iterable<string>} lines */
function textFile(lines) {
  const batches = [];
  let batch = [];
  for (const line of lines) {
    batch.push(`${line}\n`);
    if (batch.length === LINES_IN_BATCH) {
      batches.push(new Blob([batch.join("")]));
      batch = [];
    }
  }
  return new Blob([...batches, batch.join("")], { type: "application/octet-stream" });
}

/**
 * @param {Profile} profile
 * @param {() => Selection} currentSelection
 */
export function setUpSaving(profile, currentSelection) {
  byId("save").addEventListener("click", () => {
    const selection = currentSelection();
    const input = profile.meta.inputs[profile.meta.events[selection.event].input] ?? "profile";
    const stem = input.replace(/^.*\//, "").replace(/\.\w+$/, "");
    const link = element("a", "");
    link.download = `${stem}.folded`;
    link.href = URL.createObjectURL(textFile(foldedLines(profile, selection)));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MILLISECONDS);
  });
}
