// Which of a profile's events a view shows.

/** @import { Meta } from "../data/types.js" */
/** @import { View } from "./types.js" */

/**
 * @typedef {object} ShownEvents Indexes into the events.
 * @property {number} event The only event, or the new side's.
 * @property {number | null} oldEvent The old side's event, in a diff.
 */

/**
 * In a diff, the view names the old side's event, as `--event` does. An event that a side lacks is passed over.
 * @param {Meta} meta
 * @param {View} view
 * @returns {ShownEvents}
 */
export function shownEvents(meta, view) {
  /** @param {number} fallback */
  const namedInInputOf = (fallback) => {
    const input = meta.events[fallback]?.input;
    const index = meta.events.findIndex((event) => event.name === view.event && event.input === input);
    return index < 0 ? fallback : index;
  };
  const event = namedInInputOf(meta.defaultEvent);
  if (meta.comparedEvent === null) return { event, oldEvent: null };
  const isVersus = meta.events[meta.defaultEvent].name !== meta.events[meta.comparedEvent].name;
  return { event: isVersus ? meta.comparedEvent : namedInInputOf(meta.comparedEvent), oldEvent: event };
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
