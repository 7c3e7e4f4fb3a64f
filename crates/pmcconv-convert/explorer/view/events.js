// Which of a profile's events a view shows.

/** @import { Meta } from "../data/types.js" */
/** @import { View } from "./types.js" */

/**
 * @typedef {object} ShownEvents Indexes into the events.
 * @property {number} event The only event, or the new side's.
 * @property {number | null} oldEvent The old side's event, in a diff.
 */

/**
 * A diff holds one event of each input, so the view has no choice there.
 * @param {Meta} meta
 * @param {View} view
 * @returns {ShownEvents}
 */
export function shownEvents(meta, view) {
  if (meta.comparedEvent !== null) return { event: meta.comparedEvent, oldEvent: meta.defaultEvent };
  const named = meta.events.findIndex((event) => event.name === view.event);
  return { event: named < 0 ? meta.defaultEvent : named, oldEvent: null };
}

/**
 * Finds an event by its exact name, or else without regard to case or to perf's modifiers.
 * @param {Meta} meta
 * @param {string} wanted
 * @returns {string | null} Its exact name.
 */
export function findEventName(meta, wanted) {
  const names = [...new Set(meta.events.map((event) => event.name))];
  if (names.includes(wanted)) return wanted;
  /** @param {string} name */
  const isAlike = (name) => name.toLowerCase() === wanted.toLowerCase();
  const alike = names.filter((name) => isAlike(name) || isAlike(name.split(":")[0]));
  return alike.length === 1 ? alike[0] : null;
}
