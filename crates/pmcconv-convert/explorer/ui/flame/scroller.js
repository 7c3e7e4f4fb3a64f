// Scrolls a graph of any depth past a canvas that is no taller than the window.

import { addElement, clamp } from "../canvas.js";
import { ROW_HEIGHT } from "./draw.js";

/** @import { Viewport } from "./draw.js" */

const MAX_SHARE_OF_WINDOW = 0.5;
const MIN_ROWS = 6;

/** @param {Element} parent */
export function createScroller(parent) {
  const element = addElement(parent, "div", "flame-scroller");
  // The canvas inside takes the focus, and its arrow keys scroll.
  element.tabIndex = -1;
  const content = addElement(element, "div");
  const stage = addElement(content, "div", "flame-stage");
  let inverted = true;
  let height = 0;
  let overflow = 0;

  function scrolled() {
    return inverted ? element.scrollTop : overflow - element.scrollTop;
  }

  /** @param {number} distance How many pixels of the roots' end to put out of view. */
  function scrollTo(distance) {
    element.scrollTop = inverted ? distance : overflow - distance;
  }

  return {
    element,
    /** The canvas belongs in this element, which stays in view. */
    stage,

    overflows: () => overflow > 0,

    /**
     * Makes room for a graph, and keeps the distance from its roots.
     * @param {number} rows
     * @param {boolean} hasRootsAtTop
     */
    resize(rows, hasRootsAtTop) {
      const distance = scrolled();
      const maxRows = Math.floor((innerHeight * MAX_SHARE_OF_WINDOW) / ROW_HEIGHT);
      inverted = hasRootsAtTop;
      height = clamp(rows, MIN_ROWS, maxRows) * ROW_HEIGHT;
      overflow = Math.max(0, rows * ROW_HEIGHT - height);
      element.style.height = `${height}px`;
      content.style.height = `${height + overflow}px`;
      scrollTo(distance);
    },

    /**
     * Scrolls as little as brings some rows into view. If they are too many, the first is shown.
     * @param {number} firstDepth
     * @param {number} lastDepth
     */
    reveal(firstDepth, lastDepth) {
      const showingLast = Math.max(scrolled(), (lastDepth + 1) * ROW_HEIGHT - height);
      scrollTo(Math.min(showingLast, firstDepth * ROW_HEIGHT));
    },

    /** @returns {Viewport} */
    viewport() {
      return { width: element.clientWidth, height, scrolled: scrolled(), inverted };
    },
  };
}
