// The message that takes the place of the graph and the table when no sample passes the filters.

/** @import { Store, View } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { NO_FILTERS, activeFilters, filterText } from "./active-filters.js";
import { button, byId, changeDetector, setText } from "./dom.js";

/**
 * @param {Store} store
 * @returns {Part}
 */
export function createEmptyMessage(store) {
  const hasChanged = changeDetector();

  /**
   * @param {string} text
   * @param {Partial<View>} change
   */
  function wayOut(text, change) {
    return button("", text, () => {
      store.update(change);
      byId("selection").focus({ preventScroll: true });
    });
  }

  /** @param {View} view */
  function explain(view) {
    const filters = activeFilters(view);
    const actions = filters.map((filter) => wayOut(`Remove “${filterText(filter)}”`, filter.removal));
    if (filters.length > 1) {
      actions.push(wayOut("Remove all filters", NO_FILTERS));
    }
    byId("empty-actions").replaceChildren(...actions);

    if (filters.length === 0) {
      setText(byId("empty-heading"), "This file holds no samples of this event");
      setText(byId("empty-advice"), "None were recorded, or the command that wrote the file left them out.");
    } else {
      setText(byId("empty-heading"), "No samples pass these filters");
      setText(byId("empty-advice"), "Remove a filter, or press the browser's Back button.");
    }
  }

  return {
    render(view, selection) {
      if (!hasChanged(selection)) {
        return;
      }
      const isEmpty = selection.samples === 0 && (selection.old === null || selection.old.samples === 0);
      byId("empty").hidden = !isEmpty;
      byId("results").hidden = isEmpty;
      if (isEmpty) {
        explain(view);
      }
    },
  };
}
