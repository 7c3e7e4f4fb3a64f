// What the reader should know before trusting the picture. Warnings and inferences are open, and notes are folded.

/** @import { Meta } from "../data/types.js" */

import { byId, element } from "./dom.js";
import { quantityText } from "./number-text.js";

/** Warnings past this many are folded, so that they cannot push the profile off the screen. */
const MOST_OPEN_WARNINGS = 4;

/**
 * @param {"Warning" | "Coarsened" | "Note"} kind
 * @param {string} text
 */
function message(kind, text) {
  const className = kind === "Note" ? "message" : "message warning";
  return element("p", className, element("strong", "", kind), element("span", "", text));
}

/** @param {Meta} meta */
export function showWarnings(meta) {
  const warnings = meta.warnings.filter(({ level }) => level === "warning").map(({ text }) => message("Warning", text));
  const notes = meta.warnings.filter(({ level }) => level === "note").map(({ text }) => message("Note", text));
  const foldedWarnings = warnings.splice(MOST_OPEN_WARNINGS);

  const container = byId("warnings");
  const inferences = meta.warnings.filter(({ level }) => level === "inference");
  container.append(...warnings, ...inferences.map(({ text }) => message("Note", text)));
  container.append(...meta.coarsened.map((text) => message("Coarsened", text)));

  const folded = [];
  if (foldedWarnings.length > 0) {
    folded.push(quantityText(foldedWarnings.length, "more warning"));
  }
  if (notes.length > 0) {
    folded.push(quantityText(notes.length, "note"));
  }
  if (folded.length > 0) {
    container.append(element("details", "", element("summary", "", folded.join(" and ")), ...foldedWarnings, ...notes));
  }
}
