// The box of details that follows the pointer over a canvas.

import { addElement } from "./canvas.js";

/** @import { Point } from "./canvas.js" */

/** @typedef {{name: string, value: string}} Fact */
/** @typedef {{title: string, subtitle?: string, facts: Fact[]}} Details */

/** The distance in pixels from the pointer, and the least from the window's edge. */
const MARGIN = 14;

/** A longer title, such as a C++ template's name, would cover the picture. */
const MAX_TITLE_LENGTH = 400;

/**
 * Returns the details as a sentence for a screen reader.
 * @param {Details} details
 */
export function spokenText({ title, facts }) {
  return [title, ...facts.map((fact) => `${fact.name} ${fact.value}`)].join(", ");
}

/** @param {Element} parent */
export function createTooltip(parent) {
  const element = addElement(parent, "div", "chart-tooltip");

  function hide() {
    element.hidden = true;
  }

  /**
   * @param {Details} details
   * @param {Point} point A place in the window.
   */
  function show({ title, subtitle, facts }, point) {
    element.replaceChildren();
    addElement(element, "strong", "", title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH)}…` : title);
    if (subtitle) addElement(element, "p", "", subtitle);
    const list = addElement(element, "dl");
    for (const fact of facts) {
      addElement(list, "dt", "", fact.name);
      addElement(list, "dd", "", fact.value);
    }
    element.hidden = false;
    const page = document.documentElement;
    element.style.left = `${placeBeside(point.x, element.offsetWidth, page.clientWidth)}px`;
    element.style.top = `${placeBeside(point.y, element.offsetHeight, page.clientHeight)}px`;
  }

  hide();
  addEventListener("scroll", hide);
  return { show, hide };
}

/**
 * Returns where a box begins so that it follows `position`, or precedes it if there is no room.
 * @param {number} position
 * @param {number} size
 * @param {number} room
 */
function placeBeside(position, size, room) {
  const fitsAfter = position + size + 2 * MARGIN <= room;
  return fitsAfter ? position + MARGIN : Math.max(0, position - MARGIN - size);
}
