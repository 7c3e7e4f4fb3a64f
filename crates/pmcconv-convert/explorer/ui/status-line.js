// The line that says how many samples pass the filters. Its counts are plain digits, as the commands print them.

/** @import { Meta, Side } from "../data/types.js" */
/** @import { Part } from "./types.js" */

import { byId, changeDetector, element } from "./dom.js";
import { countText, shareText } from "./number-text.js";

/** @param {Side} side */
function samplesText(side) {
  return `${side.samples} of ${side.totalSamples} samples`;
}

/**
 * @param {Meta} meta
 * @param {Side} side
 */
function detailsText(meta, side) {
  const share = side.samples === side.totalSamples ? "" : ` (${shareText(side.samples, side.totalSamples)})`;
  if (side.weight === side.samples) {
    return share;
  }
  return `${share}, weighing ${countText(side.weight)} ${meta.events[side.event].weightUnit}`;
}

/**
 * @param {Meta} meta
 * @returns {Part}
 */
export function createStatusLine(meta) {
  const hasChanged = changeDetector();
  return {
    render(_view, selection) {
      if (hasChanged(selection)) {
        const { old } = selection;
        const rest = old === null ? detailsText(meta, selection) : ` in new, against ${samplesText(old)} in old`;
        byId("status").replaceChildren(element("strong", "", samplesText(selection)), rest);
      }
    },
  };
}
