// The controls above the flame graph: search, zoom, direction and colours.

/** @import { Meta } from "../data/types.js" */
/** @import { Store, View } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { byId, inputById } from "./dom.js";
import { createSwitch } from "./switch.js";

/**
 * @param {Meta} meta
 * @param {Store} store
 * @returns {Part}
 */
export function createFlameToolbar(meta, store) {
  const search = inputById("search");
  search.addEventListener("input", () => {
    // A whole search is one step for the Back button, however many keys it takes.
    const isRefinement = store.get().search !== "" && search.value !== "";
    store.update({ search: search.value }, { replace: isRefinement });
  });

  const resetZoom = byId("reset-zoom");
  resetZoom.addEventListener("click", () => store.update({ zoom: [] }));

  // A zoom is a path from one end of the stacks, so it means nothing from the other end.
  const directionSwitch = createSwitch({ "top-down": false, "from-leaves": true }, (reverse) => {
    if (reverse !== store.get().reverse) {
      store.update({ reverse, zoom: [] });
    }
  });

  /** @type {Record<string, View["palette"]>} */
  const palettes = { "palette-modes": "modes", "palette-files": "files" };
  const paletteSwitch = createSwitch(palettes, (palette) => store.update({ palette }));

  return {
    render(view, selection) {
      if (search.value !== view.search) {
        search.value = view.search;
      }
      resetZoom.hidden = view.zoom.length === 0;
      directionSwitch.show(view.reverse);
      paletteSwitch.show(view.palette);
      // A comparison is coloured by its changes.
      byId("palette-switch").hidden = selection.old !== null || meta.files.length === 0;
    },
  };
}
