// The time views: the heat map beside the lanes.

import { addElement, watchAppearance } from "../canvas.js";
import { createHeatMap } from "./heat-map.js";
import { createLanes } from "./lanes.js";

/** @import { Activity, Profile } from "../../data/types.js" */
/** @import { Store, View } from "../../view/types.js" */

/**
 * A profile without times gets nothing, and one without CPUs and threads gets no lanes.
 * @param {HTMLElement} container
 * @param {Profile} profile
 * @param {Store} store
 * @returns {{render: (view: View, activity: Activity) => void}}
 */
export function createTimeViews(container, profile, store) {
  const { time, holds } = profile.meta;
  if (!time || time.binCount === 0) return { render() {} };
  const row = addElement(container, "div", "time-views");
  const parts = [createHeatMap(addElement(row, "div", "time-heat"), profile, time, store)];
  if (holds.cpus || holds.processes) {
    parts.push(createLanes(addElement(row, "div", "time-lanes"), profile, time, store));
  }
  /** @type {{view: View, activity: Activity} | undefined} */
  let shown;

  /**
   * @param {View} view
   * @param {Activity} activity
   */
  function render(view, activity) {
    shown = { view, activity };
    for (const part of parts) part.render(view, activity);
  }

  watchAppearance(container, () => shown && render(shown.view, shown.activity));
  return { render };
}
