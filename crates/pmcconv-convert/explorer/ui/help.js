// The help panel. It leaves out what this file's profile cannot do.

/** @import { Meta } from "../data/types.js" */

import { byId } from "./dom.js";
import { canCompareRanges } from "./time-toolbar.js";

/** @param {Meta} meta */
export function setUpHelp(meta) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  help.classList.toggle("has-time", meta.time !== null);
  help.classList.toggle("has-ranges", canCompareRanges(meta));
  byId("open-help").addEventListener("click", () => help.showModal());
  byId("close-help").addEventListener("click", () => help.close());
  help.addEventListener("click", (event) => {
    // The panel's content covers it, so only a click on the backdrop has the panel itself as its target.
    if (event.target === help) {
      help.close();
    }
  });
}
