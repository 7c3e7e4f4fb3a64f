// The heading: what was recorded, where, and for how long.

/** @import { Meta, Runs, Selection } from "../data/types.js" */
/** @import { Part } from "./types.js" */

import { byId, changeDetector, element, setName, setText } from "./dom.js";
import { durationText, quantityText } from "./number-text.js";

/**
 * @param {string} key
 * @param {string} value
 */
function fact(key, value) {
  const description = element("dd", "");
  setName(description, value);
  return element("div", "", element("dt", "", key), description);
}

/**
 * @param {Meta} meta
 * @param {Runs} runs
 */
function sideFacts({ inputs }, { counts, work }) {
  const names = [inputs[0], inputs[inputs.length - 1]];
  const isPerWork = work !== null && work.some((amount) => amount !== 1);
  return ["old", "new"].map((key, side) => {
    const parts = [names[side], quantityText(counts[side], "run")];
    if (isPerWork) parts.push(`divided by ${work[side]}`);
    return fact(key, parts.filter(Boolean).join(", "));
  });
}

/**
 * The facts of a diff are those of all its runs, the old ones first. Only the start is that of one run.
 * @param {Meta} meta
 */
function factsOfBothSides({ facts }) {
  const keys = new Set(facts.map(([key]) => key));
  return [...keys].map((key) => {
    const values = facts.filter(([other]) => other === key).map(([, value]) => value);
    if (key === "started") return fact("old started", values[0]);
    return fact(values.length > 1 ? `${key}, old first` : key, values.join("; "));
  });
}

/** @param {Runs} runs */
function timeHeading({ counts: [, newRuns] }) {
  return newRuns === 1 ? "Time of the new side" : `Time of the new side, ${newRuns} runs overlaid`;
}

/**
 * @param {Meta} meta
 * @param {Selection} selection
 */
function facts(meta, selection) {
  const list = [];
  if (meta.runs !== null) {
    list.push(...sideFacts(meta, meta.runs));
  } else if (meta.inputs.length > 0 && meta.inputs.join(", ") !== meta.title) {
    list.push(fact("input", meta.inputs.join(", ")));
  }

  const event = meta.events[selection.event].name;
  const oldEvent = selection.old === null ? event : meta.events[selection.old.event].name;
  list.push(fact("event", oldEvent === event ? event : `${oldEvent} → ${event}`));

  if (meta.time !== null) {
    list.push(fact(meta.runs === null ? "duration" : "longest run", durationText(meta.time.end - meta.time.start)));
  }
  list.push(...(meta.runs === null ? meta.facts.map(([key, value]) => fact(key, value)) : factsOfBothSides(meta)));
  if (meta.command.filters.length > 0) {
    list.push(fact("written with", meta.command.filters.join(" ")));
  }
  return list;
}

/**
 * @param {Meta} meta
 * @returns {Part}
 */
export function createHeading(meta) {
  const hasChanged = changeDetector();
  setName(byId("title"), meta.title);
  if (meta.runs !== null) setText(byId("time-heading"), timeHeading(meta.runs));
  return {
    render(_view, selection) {
      if (hasChanged(selection.event, selection.old?.event)) {
        byId("facts").replaceChildren(...facts(meta, selection));
      }
    },
  };
}
