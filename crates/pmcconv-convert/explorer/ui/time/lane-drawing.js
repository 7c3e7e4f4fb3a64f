// Paints the lanes: their samples, their labels and the marks above them.

import { fillSharp, fitText, outline } from "../canvas.js";
import { Colour } from "../colours.js";
import { AXIS_FONT_SIZE } from "./axis.js";
import { rangeOfRun, sumOver } from "./bins.js";
import { LABELLED_HEIGHT, MARK_HEIGHT } from "./lane-grid.js";

/** @import { Mark } from "../../data/types.js" */
/** @import { Rectangle, Theme } from "../canvas.js" */
/** @import { LaneGrid } from "./lane-grid.js" */

/** @typedef {{kernel: number, user: number}} Load Shares of a full lane. */

/** A lower lane shows its load by opacity, as a bar would have too few heights. */
const MIN_BAR_HEIGHT = 8;
const MIN_OPACITY = 0.15;
const LABEL_MARGIN = 6;
const LEFT_OUT_OPACITY = 0.7;

/**
 * Paints the busy samples. All lanes share one scale, on which the fullest slice, idle samples included, is full.
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {LaneGrid} grid
 */
export function drawLoads(context, theme, grid) {
  const { axis, lanes, slices, plot } = grid;
  let full = 0;
  const counts = lanes.map((lane) => slices.map((slice) => {
    const kernel = sumOver(lane.kernel, slice);
    const user = sumOver(lane.user, slice);
    full = Math.max(full, kernel + user + sumOver(lane.idle, slice));
    return { kernel, user };
  }));
  const hasBars = grid.laneHeight >= MIN_BAR_HEIGHT;
  const drawLoad = hasBars ? drawBar : drawShade;
  const ranges = slices.map((slice) => rangeOfRun(axis, slice));
  counts.forEach((countsBySlice, laneIndex) => {
    countsBySlice.forEach(({ kernel, user }, slice) => {
      if (kernel + user === 0) return;
      drawLoad(context, grid.rectangleOf(laneIndex, ranges[slice]), { kernel: kernel / full, user: user / full });
    });
    context.globalAlpha = 1;
    if (hasBars) {
      context.fillStyle = theme.border;
      fillSharp(context, { ...plot, y: plot.y + (laneIndex + 1) * grid.laneHeight - 1, height: 1 });
    }
  });
  if (!hasBars) {
    context.fillStyle = theme.border;
    outline(context, { x: plot.x - 1, y: plot.y - 1, width: plot.width + 2, height: plot.height + 2 }, 1);
  }
}

/**
 * Labels as many lanes as there is room for, and veils those that the filter leaves out.
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {LaneGrid} grid
 * @param {boolean[]} isChosen By lane. It is empty if there is no filter.
 */
export function drawLabels(context, theme, grid, isChosen) {
  const interval = Math.ceil(LABELLED_HEIGHT / grid.laneHeight);
  context.textAlign = "right";
  grid.lanes.forEach((lane, index) => {
    const row = grid.rectangleOf(index, grid.span);
    if (isChosen[index] === false) {
      context.globalAlpha = LEFT_OUT_OPACITY;
      context.fillStyle = theme.panel;
      fillSharp(context, row);
      context.globalAlpha = 1;
    }
    if (index % interval !== 0) return;
    context.font = `${isChosen[index] ? "bold " : ""}${AXIS_FONT_SIZE}px ${theme.font}`;
    context.fillStyle = isChosen[index] ? theme.accent : theme.muted;
    context.fillText(fitText(context, lane.label, row.x - LABEL_MARGIN), row.x - LABEL_MARGIN, row.y + row.height / 2);
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {LaneGrid} grid
 * @param {Mark[]} marks
 */
export function drawMarks(context, theme, grid, marks) {
  context.fillStyle = theme.text;
  for (const { time, duration } of marks) {
    const x = grid.xOf(time);
    fillSharp(context, { x, y: 0, width: 1, height: MARK_HEIGHT - 1 });
    if (duration > 0) fillSharp(context, { x, y: 0, width: grid.xOf(time + duration) - x, height: 2 });
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Rectangle} rectangle
 * @param {Load} load
 */
function drawBar(context, rectangle, { kernel, user }) {
  if (user > 0) {
    context.fillStyle = Colour.USER;
    fillSharp(context, barOf(rectangle, kernel + user));
  }
  if (kernel > 0) {
    context.fillStyle = Colour.KERNEL;
    fillSharp(context, barOf(rectangle, kernel));
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Rectangle} rectangle
 * @param {Load} load
 */
function drawShade(context, rectangle, { kernel, user }) {
  context.globalAlpha = Math.max(MIN_OPACITY, kernel + user);
  const userHeight = Math.round((rectangle.height * user) / (kernel + user));
  if (userHeight > 0) {
    context.fillStyle = Colour.USER;
    fillSharp(context, { ...rectangle, height: userHeight });
  }
  if (userHeight < rectangle.height) {
    context.fillStyle = Colour.KERNEL;
    fillSharp(context, { ...rectangle, y: rectangle.y + userHeight, height: rectangle.height - userHeight });
  }
}

/**
 * Returns the lowest part of a lane's rectangle. It stands on the lane's base line, and is always seen.
 * @param {Rectangle} rectangle
 * @param {number} share
 * @returns {Rectangle}
 */
function barOf(rectangle, share) {
  const height = Math.max(1, share * (rectangle.height - 2));
  return { ...rectangle, y: rectangle.y + rectangle.height - 1 - height, height };
}
