// The pane for the chosen function: its weight, its callers and its callees.

/** @import { Profile, Selection } from "../data/types.js" */
/** @import { Store } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { findFunction, neighbours } from "../data/functions.js";
import { NONE } from "../data/types.js";
import { exactPattern } from "../view/state.js";
import { withPattern } from "./active-filters.js";
import { byId, changeDetector, setName, setText } from "./dom.js";
import { neighbourList } from "./neighbour-list.js";
import { countText, shareText } from "./number-text.js";

/**
 * @param {number} weight
 * @param {Selection} selection
 */
function weightText(weight, selection) {
  return `${countText(weight)} (${shareText(weight, selection.weight)})`;
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @returns {Part}
 */
export function createFunctionPane(profile, store) {
  const { frames, meta } = profile;
  const heading = byId("chosen-name");
  const summary = byId("chosen-summary");
  const lists = byId("neighbours");
  const hasChanged = changeDetector();
  let frame = NONE;

  /** @param {string | null} label */
  function choose(label) {
    store.update({ chosen: label });
    // The pressed button is gone, so the keyboard goes on from the pane's heading.
    heading.focus({ preventScroll: true });
  }

  /**
   * @param {string} label
   * @param {Selection} selection
   */
  function showFunction(label, selection) {
    const { callers, callees, self, total } = neighbours(profile, selection, label);
    const place = selection.old === null ? "the selection" : "the new side";
    if (total === 0) {
      setText(summary, `No sample of ${place} passes through this function.`);
      return;
    }
    const facts = [`Self ${weightText(self, selection)}`, `Total ${weightText(total, selection)}`];
    if (selection.old !== null) {
      facts.push("in new");
    }
    if (frames.files[frame] !== NONE) {
      facts.push(meta.files[frames.files[frame]]);
    }
    setText(summary, facts.join(" · "));

    const shared = { whole: total, onChoose: choose };
    lists.append(
      neighbourList({ heading: "Callers", neighbours: callers, whenEmpty: "No stack shows a caller.", ...shared }),
      neighbourList({ heading: "Callees", neighbours: callees, whenEmpty: "No stack shows a callee.", ...shared }),
    );
  }

  for (const key of /** @type {const} */ (["focus", "ignore"])) {
    byId(`${key}-chosen`).addEventListener("click", () => {
      store.update(withPattern(store.get(), key, exactPattern(frames.names[frame])));
    });
  }
  byId("close-chosen").addEventListener("click", () => choose(null));

  return {
    render({ chosen }, selection) {
      if (!hasChanged(chosen, selection)) {
        return;
      }
      frame = chosen === null ? NONE : findFunction(profile, chosen);
      const label = frame === NONE ? null : chosen;
      byId("function-pane").classList.toggle("vacant", label === null);
      byId("chosen-actions").hidden = label === null;
      setName(heading, label ?? "Callers and callees");
      lists.replaceChildren();
      if (label === null) {
        setText(summary, "Choose a function in the table or in the graph, to see what calls it and what it calls.");
      } else {
        showFunction(label, selection);
      }
    },
  };
}
