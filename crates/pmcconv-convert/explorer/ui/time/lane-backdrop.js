// Keeps the picture of the lanes' samples, which is slow to make and stays the same while a range is dragged.

import { beginDrawing } from "../canvas.js";
import { drawLoads } from "./lane-drawing.js";
import { createLaneGrid } from "./lane-grid.js";

/** @import { Lane, TimeAxis } from "../../data/types.js" */
/** @import { Theme } from "../canvas.js" */
/** @import { LaneGrid } from "./lane-grid.js" */

/** @typedef {{grid: LaneGrid, image: HTMLCanvasElement}} Backdrop */

/**
 * @param {TimeAxis} axis
 * @returns {(lanes: Lane[], width: number, theme: Theme) => Backdrop}
 */
export function cacheBackdrop(axis) {
  const image = document.createElement("canvas");
  /** @type {Backdrop | undefined} */
  let cached;
  let cachedAppearance = "";

  return (lanes, width, theme) => {
    const appearance = JSON.stringify([width, theme, devicePixelRatio]);
    if (cached?.grid.lanes === lanes && cachedAppearance === appearance) return cached;
    const grid = createLaneGrid(axis, lanes, width);
    drawLoads(beginDrawing(image, width, grid.plot.y + grid.plot.height + 1), theme, grid);
    cached = { grid, image };
    cachedAppearance = appearance;
    return cached;
  };
}
