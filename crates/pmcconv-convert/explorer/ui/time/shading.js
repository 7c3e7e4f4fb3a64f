// What both time views paint over their samples: the chosen ranges, and the spans that have no data.

import { fillSharp } from "../canvas.js";
import { Colour } from "../colours.js";
import { AXIS_FONT_SIZE } from "./axis.js";
import { runOfRange } from "./bins.js";

/** @import { TimeAxis } from "../../data/types.js" */
/** @import { View } from "../../view/types.js" */
/** @import { Point, Rectangle, Theme } from "../canvas.js" */
/** @import { LegendEntry } from "../legend.js" */
/** @import { BinRun } from "./bins.js" */

export const NO_DATA = "no data";

/** @type {LegendEntry} */
export const NO_DATA_KEY = {
  name: NO_DATA,
  fill: "repeating-linear-gradient(135deg, var(--muted) 0 1px, transparent 1px 4px)",
};

const VEIL_OPACITY = 0.55;
const OUTLINE_WIDTH = 2;
const HATCH_SPACING = 6;
const HATCH_OPACITY = 0.6;
const LABEL_PADDING = 4;

/**
 * @param {View} view
 * @returns {LegendEntry[]}
 */
export function rangeKeys(view) {
  if (!view.oldTime) return [];
  return [{ name: "old", fill: Colour.OLD_RANGE }, { name: "new", fill: "var(--accent)" }];
}

/**
 * Veils what lies outside the view's ranges, and outlines them.
 * @param {CanvasRenderingContext2D} context
 * @param {{view: View, theme: Theme, axis: TimeAxis, plot: Rectangle}} scene
 * @param {(run: BinRun) => Point[]} cornersOf Gives the polygon that some bins cover.
 */
export function drawRanges(context, { view, theme, axis, plot }, cornersOf) {
  const ranges = [{ range: view.oldTime, colour: Colour.OLD_RANGE }, { range: view.time, colour: theme.accent }];
  const shapes = ranges.flatMap(({ range, colour }) => {
    if (!range) return [];
    const run = runOfRange(axis, range);
    return run.end > run.first ? [{ path: polygon(cornersOf(run)), colour }] : [];
  });
  if (view.time) {
    context.save();
    for (const { path } of shapes) {
      const outside = new Path2D(path);
      outside.rect(plot.x, plot.y, plot.width, plot.height);
      context.clip(outside, "evenodd");
    }
    context.globalAlpha = VEIL_OPACITY;
    context.fillStyle = theme.panel;
    fillSharp(context, plot);
    context.restore();
  }
  context.lineWidth = OUTLINE_WIDTH;
  for (const { path, colour } of shapes) {
    context.strokeStyle = colour;
    context.stroke(path);
  }
}

/**
 * Hatches a rectangle, and names it where there is room.
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {Rectangle} rectangle
 */
export function drawNoData(context, theme, { x, y, width, height }) {
  context.save();
  context.beginPath();
  context.rect(x, y, Math.max(1, width), height);
  context.clip();
  context.beginPath();
  // The lines lie on one grid, so that they run on through neighbouring rectangles.
  for (let top = x - ((x + y) % HATCH_SPACING); top < x + width + height; top += HATCH_SPACING) {
    context.moveTo(top, y);
    context.lineTo(top - height, y + height);
  }
  context.globalAlpha = HATCH_OPACITY;
  context.strokeStyle = theme.muted;
  context.lineWidth = 1;
  context.stroke();
  context.globalAlpha = 1;
  context.font = `${AXIS_FONT_SIZE}px ${theme.font}`;
  const labelWidth = context.measureText(NO_DATA).width + 2 * LABEL_PADDING;
  if (height >= AXIS_FONT_SIZE && width >= labelWidth) {
    context.fillStyle = theme.panel;
    context.fillRect(x + (width - labelWidth) / 2, y + (height - AXIS_FONT_SIZE) / 2, labelWidth, AXIS_FONT_SIZE);
    context.fillStyle = theme.muted;
    context.textAlign = "center";
    context.fillText(NO_DATA, x + width / 2, y + height / 2);
  }
  context.restore();
}

/** @param {Point[]} corners */
function polygon(corners) {
  const path = new Path2D();
  for (const { x, y } of corners) path.lineTo(Math.round(x), Math.round(y));
  path.closePath();
  return path;
}
