// What is wrong with the URL's fragment or with a pattern.

/** @import { Store } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { byId, changeDetector, element } from "./dom.js";

/**
 * @param {Store} store
 * @returns {Part}
 */
export function createProblems(store) {
  const hasChanged = changeDetector();
  return {
    render(_view, selection) {
      const problems = [...store.problems(), ...selection.problems];
      if (hasChanged(problems.join("\n"))) {
        byId("problems").replaceChildren(...problems.map((text) => element("p", "problem", text)));
      }
    },
  };
}
