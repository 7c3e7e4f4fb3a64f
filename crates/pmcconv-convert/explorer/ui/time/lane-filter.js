// Turns lanes into the filters for their CPUs or threads, and back.

import { nameFilter } from "../../view/pattern.js";
import { exactPattern } from "../../view/state.js";

/** @import { Lane } from "../../data/types.js" */
/** @import { View } from "../../view/types.js" */

/**
 * @param {Lane} lane
 * @returns {Partial<View>}
 */
export function onlyLane(lane) {
  return lane.cpu === null ? { thread: [exactPattern(lane.thread ?? "")] } : { cpu: [lane.cpu] };
}

/**
 * Returns the change that chooses a lane, or that takes it back if it is the choice already.
 * @param {View} view
 * @param {Lane} lane
 * @param {boolean} keepsOthers
 * @returns {Partial<View>}
 */
export function toggleLane(view, lane, keepsOthers) {
  if (lane.cpu === null) return { thread: toggle(view.thread, exactPattern(lane.thread ?? ""), keepsOthers) };
  return { cpu: toggle(view.cpu, lane.cpu, keepsOthers).sort((first, second) => first - second) };
}

/**
 * Returns whether each lane passes its own filter, or nothing if there is no such filter.
 * @param {View} view
 * @param {Lane[]} lanes
 * @returns {boolean[]}
 */
export function chosenLanes(view, lanes) {
  const byCpu = lanes.some((lane) => lane.cpu !== null);
  if ((byCpu ? view.cpu : view.thread).length === 0) return [];
  const isThreadChosen = nameFilter(view.thread);
  return lanes.map((lane) => (lane.cpu === null ? isThreadChosen(lane.thread ?? "") : view.cpu.includes(lane.cpu)));
}

/**
 * @template Item
 * @param {Item[]} list
 * @param {Item} item
 * @param {boolean} keepsOthers
 */
function toggle(list, item, keepsOthers) {
  const others = list.filter((other) => other !== item);
  if (keepsOthers) return list.includes(item) ? others : [...others, item];
  return list.includes(item) && others.length === 0 ? [] : [item];
}
