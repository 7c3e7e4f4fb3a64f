// The active filters, each as a button that removes it.

/** @import { Store, View } from "../view/types.js" */
/** @import { ActiveFilter } from "./active-filters.js" */
/** @import { Part } from "./types.js" */

import { NO_FILTERS, activeFilters, filterText } from "./active-filters.js";
import { button, byId, changeDetector, element } from "./dom.js";

/**
 * @param {Store} store
 * @returns {Part}
 */
export function createChips(store) {
  const list = byId("chips");
  const reset = byId("reset");
  const hasChanged = changeDetector();

  /** @param {Partial<View>} removal */
  function remove(removal) {
    store.update(removal);
    // The pressed button is gone, so the keyboard goes on from a neighbour.
    (list.querySelector("button") ?? byId("selection")).focus({ preventScroll: true });
  }

  /** @param {ActiveFilter} filter */
  function chip(filter) {
    const made = button("chip", filter.kind, () => remove(filter.removal));
    if (filter.value !== "") {
      made.append(element("b", "", filter.value));
    }
    made.title = `Remove the filter: ${filterText(filter)}`;
    made.setAttribute("aria-label", made.title);
    return element("li", "", made);
  }

  reset.addEventListener("click", () => remove(NO_FILTERS));
  return {
    render(view, selection) {
      if (hasChanged(selection)) {
        const filters = activeFilters(view);
        list.replaceChildren(...filters.map(chip));
        reset.hidden = filters.length === 0;
      }
    },
  };
}
