// The heading: what was recorded, where, and for how long.

/** @import { Meta, Selection } from "../data/types.js" */
/** @import { Part } from "./types.js" */

import { byId, changeDetector, element, setName } from "./dom.js";
import { durationText } from "./number-text.js";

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
 * @param {Selection} selection
 */
function facts(meta, selection) {
  const list = [];
  if (meta.comparedEvent !== null) {
    list.push(fact("old", meta.inputs[0]), fact("new", meta.inputs[meta.inputs.length - 1]));
  } else if (meta.inputs.length > 0 && meta.inputs.join(", ") !== meta.title) {
    list.push(fact("input", meta.inputs.join(", ")));
  }

  const event = meta.events[selection.event].name;
  const oldEvent = selection.old === null ? event : meta.events[selection.old.event].name;
  list.push(fact("event", oldEvent === event ? event : `${oldEvent} → ${event}`));

  if (meta.time !== null) {
    list.push(fact("duration", durationText(meta.time.end - meta.time.start)));
  }
  list.push(...meta.facts.map(([key, value]) => fact(key, value)));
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
  return {
    render(_view, selection) {
      if (hasChanged(selection.event, selection.old?.event)) {
        byId("facts").replaceChildren(...facts(meta, selection));
      }
    },
  };
}
