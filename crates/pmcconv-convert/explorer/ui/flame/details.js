// What the flame graph says of a box, and of a search.

import { verdictText } from "../finding-text.js";
import { countText, shareText } from "../number-text.js";

/** @import { Flame, FlameBox, Profile, Selection } from "../../data/types.js" */
/** @import { Details } from "../tooltip.js" */

/**
 * @param {FlameBox} box
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {boolean} isFromLeaves
 * @returns {Details}
 */
export function boxDetails(box, profile, selection, isFromLeaves) {
  const unit = profile.meta.events[selection.event].weightUnit;
  /** @type {(weight: number, whole: number) => string} */
  const amount = (weight, whole) => `${shareText(weight, whole)} · ${countText(weight)} ${unit}`;
  const total = amount(box.total, selection.weight);
  const heading = { title: box.label, subtitle: box.file ?? undefined };
  if (selection.old) {
    const oldTotal = amount(box.oldTotal, selection.old.weight);
    const sides = [{ name: "Old", value: oldTotal }, { name: "New", value: total }];
    const { findings } = selection;
    if (findings.basis === "verdicts" && box.depth > 0) {
      const selfVerdict = verdictText(findings, box.label, "self");
      const totalVerdict = verdictText(findings, box.label, "total");
      sides.push({ name: "Function", value: `self ${selfVerdict}, total ${totalVerdict}` });
    }
    return { ...heading, facts: sides };
  }
  const facts = [{ name: "Total", value: total }];
  if (!isFromLeaves) {
    facts.push({ name: "Self", value: amount(box.self, selection.weight) });
  } else if (box.self > 0) {
    // From the leaves, what no further box has is the stacks that begin here, and not the function's own work.
    facts.push({ name: "No caller", value: amount(box.self, selection.weight) });
  }
  return { ...heading, facts };
}

/**
 * @param {Flame} flame
 * @param {boolean} isComparison
 */
export function matchText(flame, isComparison) {
  const side = isComparison ? "the new side" : "the selection";
  return `matched: ${shareText(flame.matchedWeight, flame.whole)} of ${side}`;
}
