// What the lanes say of the place under the pointer.

import { countText } from "../number-text.js";
import { exactDurationText, rangeText, secondsText } from "./axis.js";
import { rangeOfRun, sumOver } from "./bins.js";
import { cpusWithoutData, overlapsAny } from "./gaps.js";
import { NO_DATA } from "./shading.js";

/** @import { Mark } from "../../data/types.js" */
/** @import { TimeRange } from "../../view/types.js" */
/** @import { Point } from "../canvas.js" */
/** @import { Details } from "../tooltip.js" */
/** @import { LaneGrid } from "./lane-grid.js" */

/** A mark is this many pixels wide to either side for the pointer. */
const MARK_REACH = 4;

/**
 * @param {Point} point
 * @param {{grid: LaneGrid, gaps: Map<number, TimeRange[]>, outside: TimeRange[], marks: Mark[]}} picture
 * @returns {Details | undefined}
 */
export function laneDetails(point, { grid, gaps, outside, marks }) {
  if (point.y < grid.plot.y) return markDetails(point, grid, marks);
  const laneIndex = grid.laneIndexAt(point);
  const lane = grid.lanes[laneIndex];
  if (!lane) return undefined;
  if (point.x < grid.plot.x) {
    return { title: lane.label, subtitle: "Click to filter, or Ctrl-click to add to the filter.", facts: [] };
  }

  const slice = grid.sliceAt(point);
  const range = rangeOfRun(grid.axis, slice);
  const facts = Object.entries({ Kernel: lane.kernel, User: lane.user, Idle: lane.idle })
    .filter(([, samples]) => sumOver(samples, slice) > 0)
    .map(([name, samples]) => ({ name, value: countText(sumOver(samples, slice)) }));
  if (overlapsAny(outside, range)) {
    facts.push({ name: "No data", value: "outside the new side's window" });
  } else if (lane.cpu !== null && cpusWithoutData(gaps, [lane.cpu], range).length > 0) {
    facts.push({ name: "Gap", value: NO_DATA });
  } else if (facts.length === 0) {
    facts.push({ name: "Samples", value: "0" });
  }
  return { title: lane.label, subtitle: rangeText(range), facts };
}

/**
 * @param {Point} point
 * @param {LaneGrid} grid
 * @param {Mark[]} marks
 * @returns {Details | undefined}
 */
function markDetails({ x }, grid, marks) {
  /** @param {Mark} mark */
  const distance = (mark) => Math.abs(grid.xOf(mark.time) - x);
  const near = marks.filter(
    (mark) => x >= grid.xOf(mark.time) - MARK_REACH && x <= grid.xOf(mark.time + mark.duration) + MARK_REACH,
  );
  if (near.length === 0) return undefined;
  const mark = near.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  const facts = [{ name: "Time", value: secondsText(mark.time) }];
  if (mark.duration > 0) facts.push({ name: "Duration", value: exactDurationText(mark.duration) });
  if (mark.process) facts.push({ name: "Process", value: mark.process });
  if (near.length > 1) facts.push({ name: "Other marks here", value: countText(near.length - 1) });
  return { title: mark.name, subtitle: mark.text, facts };
}
