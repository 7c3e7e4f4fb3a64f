// Keeps the picture of the lanes' samples, which is slow to make and stays the same while a range is dragged.

import { beginDrawing } from "../canvas.js";
import { drawLoads } from "./lane-drawing.js";
import { createLaneGrid } from "./lane-grid.js";
import { findSurges } from "./surges.js";

/** @import { Lane, Profile, TimeAxis } from "../../data/types.js" */
/** @import { View } from "../../view/types.js" */
/** @import { Theme } from "../canvas.js" */
/** @import { LaneGrid } from "./lane-grid.js" */
/** @import { Surges } from "./surges.js" */

/** @typedef {{grid: LaneGrid, surges: Surges[], image: HTMLCanvasElement}} Backdrop */

/** With more entries than this, the search for surges would hold up the picture, so it waits for a pause. */
const MAX_PROMPT_ENTRIES = 200_000;
const PAUSE_MILLISECONDS = 300;

/**
 * @param {Profile} profile
 * @param {TimeAxis} axis
 * @param {() => void} onChange Is called when the last backdrop has gained its surges.
 * @returns {(view: View, lanes: Lane[], width: number, theme: Theme) => Backdrop}
 */
export function cacheBackdrop(profile, axis, onChange) {
  const image = document.createElement("canvas");
  /** @type {Backdrop | undefined} */
  let cached;
  let cachedAppearance = "";
  let timer = 0;

  return (view, lanes, width, theme) => {
    const appearance = JSON.stringify([width, theme, devicePixelRatio]);
    if (cached?.grid.lanes === lanes && cachedAppearance === appearance) return cached;
    const grid = createLaneGrid(axis, lanes, width);
    /** @type {Backdrop} */
    const backdrop = { grid, surges: [], image };
    cached = backdrop;
    cachedAppearance = appearance;

    function paint() {
      drawLoads(beginDrawing(image, width, grid.plot.y + grid.plot.height + 1), theme, grid, backdrop.surges);
    }

    function paintWithSurges() {
      backdrop.surges = findSurges(profile, view, lanes, grid.slices);
      paint();
    }

    if (profile.entries.stack.length <= MAX_PROMPT_ENTRIES) {
      paintWithSurges();
    } else {
      paint();
      window.clearTimeout(timer);
      timer = window.setTimeout(() => {
        paintWithSurges();
        onChange();
      }, PAUSE_MILLISECONDS);
    }
    return backdrop;
  };
}
