// A list of the callers or of the callees of one function.

/** @import { Neighbour } from "../data/types.js" */

import { button, element } from "./dom.js";
import { countText } from "./number-text.js";
import { createShareCell } from "./share-cell.js";

const FIRST_ROWS = 8;
const MORE_ROWS = 100;

/**
 * @param {object} list
 * @param {string} list.heading
 * @param {Neighbour[]} list.neighbours
 * @param {number} list.whole The weight that the shares are of.
 * @param {string} list.whenEmpty
 * @param {(label: string) => void} list.onChoose
 * @returns {HTMLElement}
 */
export function neighbourList({ heading, neighbours, whole, whenEmpty, onChoose }) {
  const title = element("h3", "", heading);
  const section = element("section", "", title);
  if (neighbours.length === 0) {
    section.append(element("p", "none", whenEmpty));
    return section;
  }

  title.append(element("span", "", ", as shares of its total"));
  const body = element("tbody", "");
  const more = button("link more", "", () => addRows(MORE_ROWS));

  /** @param {number} count */
  function addRows(count) {
    const first = body.rows.length;
    for (const { label, weight } of neighbours.slice(first, first + count)) {
      const share = createShareCell();
      share.show(weight, whole);
      const name = element("button", "", label);
      name.title = label;
      const row = element("tr", "", share.cell, element("td", "name", name));
      row.addEventListener("click", () => onChoose(label));
      body.append(row);
    }
    const rest = neighbours.length - body.rows.length;
    more.textContent = `${countText(rest)} more`;
    more.hidden = rest === 0;
  }

  addRows(FIRST_ROWS);
  const table = element("table", "", body);
  table.setAttribute("aria-label", heading);
  section.append(table, more);
  return section;
}
