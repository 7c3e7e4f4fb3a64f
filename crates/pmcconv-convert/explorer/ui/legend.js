// The key to a canvas's colours.

import { addElement } from "./canvas.js";

/** @typedef {{name: string, fill: string}} LegendEntry The fill is a CSS background. */

/**
 * @param {Element} legend
 * @param {LegendEntry[]} entries
 */
export function showLegend(legend, entries) {
  legend.replaceChildren();
  for (const { name, fill } of entries) {
    const entry = addElement(legend, "span", "chart-key");
    addElement(entry, "span", "chart-swatch").style.background = fill;
    entry.append(name);
  }
}
