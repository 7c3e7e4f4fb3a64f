// The command that gives the same view, with a button to copy it.

/** @import { Meta } from "../data/types.js" */
/** @import { Part } from "./types.js" */

import { commandFor } from "../view/command.js";
import { byId, setText } from "./dom.js";

const CONFIRMATION_MILLISECONDS = 2000;

/**
 * @param {Meta} meta
 * @returns {Part}
 */
export function createCommandPanel(meta) {
  const command = byId("command");
  const copy = byId("copy");

  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      setText(copy, "Copied");
    } catch {
      // A browser keeps the clipboard from a page that is served over plain HTTP.
      getSelection()?.selectAllChildren(command);
      setText(copy, "Press Ctrl+C");
    }
    setTimeout(() => setText(copy, "Copy"), CONFIRMATION_MILLISECONDS);
  });

  return {
    render(view) {
      const { text, caveat } = commandFor(meta, view);
      setText(command, text);
      setText(byId("command-caveat"), caveat ?? "");
    },
  };
}
