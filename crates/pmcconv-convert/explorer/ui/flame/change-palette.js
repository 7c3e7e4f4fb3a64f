// The colours of a comparison, by the rule of `formats/flame/change_colours.rs`.
//
// A box has a colour only if a change was found in its function, and the box moved the same way. A change in self
// makes the box a cause. A change in the total alone makes it a caller.

import { shareChange } from "../../data/change.js";
import { FrameFlag } from "../../data/types.js";
import { changeColour } from "../colours.js";
import { findingWords } from "../finding-text.js";

/** @import { FlameBox, Profile, Selection } from "../../data/types.js" */
/** @import { Palette } from "./palette.js" */

const WITH_VERDICTS = { leastCause: 0.12, greatestCause: 1, caller: 0.04 };
/** Identical runs often differ by more than sampling error, so that gets only pale colours. */
const WITHOUT_VERDICTS = { leastCause: 0.03, greatestCause: 0.18, caller: 0.015 };

/**
 * @param {FlameBox[]} boxes In preorder.
 * @param {{profile: Profile, selection: Selection, isFromLeaves: boolean, isDark: boolean}} picture
 * @returns {Palette}
 */
export function changePalette(boxes, { profile, selection, isFromLeaves, isDark }) {
  const { findings } = selection;
  const { leastCause, greatestCause, caller } = findings.basis === "verdicts" ? WITH_VERDICTS : WITHOUT_VERDICTS;
  const greatest = [...findings.changes.values()].reduce((most, found) => Math.max(most, Math.abs(found.self ?? 0)), 0);

  /**
   * Returns the change that was found in a box's function if the weights moved the same way, or else 0.
   * @type {(box: FlameBox, scope: "self" | "total", weight: number, oldWeight: number) => number}
   */
  const agreeing = (box, scope, weight, oldWeight) => {
    const isFunction = box.depth > 0 && !(box.flags & FrameFlag.GROUP);
    const found = isFunction ? (findings.changes.get(box.label)?.[scope] ?? 0) : 0;
    return found * shareChange(profile, selection, weight, oldWeight) > 0 ? found : 0;
  };
  /** @param {number} change */
  const ofCause = (change) =>
    change && Math.sign(change) * (leastCause + ((greatestCause - leastCause) * Math.abs(change)) / greatest);
  /** @param {FlameBox} box */
  const ofCaller = (box) => Math.sign(agreeing(box, "total", box.total, box.oldTotal)) * caller;

  /** @type {Map<FlameBox, number>} */
  const strengths = new Map();
  let ofLeaf = 0;
  for (const box of boxes) {
    if (!isFromLeaves) {
      strengths.set(box, ofCause(agreeing(box, "self", box.self, box.oldSelf)) || ofCaller(box));
    } else if (box.depth === 1) {
      // From the leaves, only the first row has its functions' own samples.
      ofLeaf = ofCause(agreeing(box, "self", box.total, box.oldTotal));
      strengths.set(box, ofLeaf);
    } else if (ofCaller(box) * ofLeaf > 0) {
      strengths.set(box, ofCaller(box));
    }
  }

  const { rise, fall, noise } = findingWords(findings);
  return {
    colourOf: (box) => changeColour(strengths.get(box) ?? 0, isDark),
    legend: [
      { name: `self ${rise}`, fill: changeColour(greatestCause, isDark) },
      { name: `total ${rise}`, fill: changeColour(caller, isDark) },
      { name: `self ${fall}`, fill: changeColour(-greatestCause, isDark) },
      { name: `total ${fall}`, fill: changeColour(-caller, isDark) },
      { name: noise, fill: changeColour(0, isDark) },
    ],
  };
}
