// The keys that work anywhere on the page. The help panel in index.html lists them.

/** @import { Store } from "../view/types.js" */

import { byId } from "./dom.js";

/**
 * Undoes the narrowest of the zoom, the search and the range.
 * @param {Store} store
 */
function widen(store) {
  const { zoom, search, time } = store.get();
  if (zoom.length > 0) {
    store.update({ zoom: [] });
  } else if (search !== "") {
    store.update({ search: "" });
  } else if (time !== null) {
    store.update({ time: null });
  }
}

/** @param {KeyboardEvent} event */
function isForPage(event) {
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  const target = /** @type {Element} */ (event.target);
  const isTyping = target.matches("input:not([type=checkbox]), select");
  return !isTaken && !isTyping && !byId("help").hasAttribute("open");
}

/** @param {Store} store */
export function setUpShortcuts(store) {
  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => byId("search").focus(),
    "?": () => byId("open-help").click(),
    c: () => byId("compare").click(),
    f: () => byId("focus").focus(),
    i: () => byId("no-idle").click(),
    r: () => byId(store.get().reverse ? "top-down" : "from-leaves").click(),
    Escape: () => widen(store),
  };
  document.addEventListener("keydown", (event) => {
    if (event.key in actions && isForPage(event)) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}
