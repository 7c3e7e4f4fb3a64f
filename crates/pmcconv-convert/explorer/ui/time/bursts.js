// Marks and selects the bursts, which were found when the page was written.
// A saturated CPU has the same count of samples whatever it runs, so only these marks show a hiccup there.

import { shownEvents } from "../../view/events.js";
import { contains, fillSharp, outline } from "../canvas.js";
import { Colour } from "../colours.js";
import { shareText } from "../number-text.js";
import { rangeText } from "./axis.js";
import { rangeOfRun, runOfRange } from "./bins.js";
import { MARK_HEIGHT } from "./lane-grid.js";

/** @import { Burst, Meta, TimeAxis } from "../../data/types.js" */
/** @import { View } from "../../view/types.js" */
/** @import { Point, Rectangle } from "../canvas.js" */
/** @import { Details } from "../tooltip.js" */
/** @import { LaneGrid } from "./lane-grid.js" */

/** @typedef {{burst: Burst, rectangle: Rectangle}} BurstMark */

export const BURST_KEY = { name: "burst", fill: Colour.BURST };

/** A narrower mark would be hard to see and to click. */
const MIN_BURST_WIDTH = 4;
const BURST_FLAG_HEIGHT = 5;

/** The load shows through a mark in a lane. */
const BURST_OPACITY = 0.35;
/** A wider mark in a lane is seen by its outline. A fill would only hide the colours of the load. */
const MAX_FILLED_WIDTH = 32;

/**
 * Returns the bursts of the event that a view shows, strongest first.
 * @param {Meta} meta
 * @param {View} view
 */
export function shownBursts(meta, view) {
  const { event } = shownEvents(meta, view);
  return meta.bursts.filter((burst) => burst.event === event);
}

/**
 * Returns the change that selects a burst: the bins that it touches, and its CPUs.
 * @param {TimeAxis} axis
 * @param {Burst} burst
 * @returns {Pick<View, "time" | "cpu">}
 */
export function selectBurst(axis, burst) {
  return { time: rangeOfRun(axis, runOfRange(axis, burst)), cpu: burst.cpus };
}

/**
 * Gives each burst a mark above the lanes, and one in the lane of each of its CPUs.
 * @param {LaneGrid} grid
 * @param {Burst[]} bursts
 * @returns {BurstMark[]}
 */
export function layOutBursts(grid, bursts) {
  return bursts.flatMap((burst) => {
    const exact = grid.rectangleOf(0, burst);
    const width = Math.max(MIN_BURST_WIDTH, exact.width);
    const x = exact.x - (width - exact.width) / 2;
    const rectangles = [{ x, y: MARK_HEIGHT - BURST_FLAG_HEIGHT - 1, width, height: BURST_FLAG_HEIGHT }];
    grid.lanes.forEach((lane, index) => {
      if (lane.cpu === null || !burst.cpus.includes(lane.cpu)) return;
      rectangles.push({ ...grid.rectangleOf(index, burst), x, width, height: grid.laneHeight - 1 });
    });
    return rectangles.map((rectangle) => ({ burst, rectangle }));
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {BurstMark[]} marks
 */
export function drawBursts(context, marks) {
  context.fillStyle = Colour.BURST;
  for (const { rectangle } of marks) {
    const isFlag = rectangle.y < MARK_HEIGHT;
    context.globalAlpha = isFlag ? 1 : BURST_OPACITY;
    if (isFlag || rectangle.width <= MAX_FILLED_WIDTH) fillSharp(context, rectangle);
    context.globalAlpha = 1;
    outline(context, rectangle, 1);
  }
}

/**
 * Returns the strongest burst that is marked at a point.
 * @param {BurstMark[]} marks
 * @param {Point} point
 */
export function burstAt(marks, point) {
  return marks.find(({ rectangle }) => contains(rectangle, point))?.burst;
}

/**
 * @param {Burst} burst
 * @returns {Details}
 */
export function burstDetails(burst) {
  const facts = [
    { name: "Own share here", value: shareText(burst.share, 1) },
    { name: "Usually", value: shareText(burst.usualShare, 1) },
  ];
  if (burst.cpus.length > 0) facts.push({ name: "CPUs", value: burst.cpus.join(", ") });
  return { title: `Burst of ${burst.label}`, subtitle: `${rangeText(burst)}. Click to select it.`, facts };
}
