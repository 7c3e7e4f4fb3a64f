// Round lengths of time, their texts, and the axis below a time view.

import { fillSharp } from "../canvas.js";

/** @import { TimeRange } from "../../view/types.js" */
/** @import { Rectangle, Theme } from "../canvas.js" */

export const SECOND = 1e9;
const MILLISECOND = 1e6;
const MICROSECOND = 1e3;

export const AXIS_HEIGHT = 20;
export const AXIS_FONT_SIZE = 11;
export const TICK_LENGTH = 4;
const MIN_TICK_DISTANCE = 64;

/** These are 1, 2 and 5 times the powers of ten, from a nanosecond up to days. */
export const ROUND_DURATIONS = Array.from({ length: 16 }, (_, power) => 10 ** power)
  .flatMap((unit) => [unit, 2 * unit, 5 * unit]);

/** @param {number} time */
export function secondsText(time) {
  return `${time / SECOND} s`;
}

/** @param {number} duration */
export function exactDurationText(duration) {
  if (duration >= SECOND) return secondsText(duration);
  return duration >= MILLISECOND ? `${duration / MILLISECOND} ms` : `${duration / MICROSECOND} µs`;
}

/** @param {TimeRange} range */
export function rangeText({ start, end }) {
  return `${secondsText(start)} to ${secondsText(end)}`;
}

/**
 * Returns the shortest round multiple of `unit` that is at least `least`.
 * @param {number} least
 * @param {number} unit
 */
export function roundMultiple(least, unit) {
  const round = ROUND_DURATIONS.find((duration) => duration >= least && duration % unit === 0);
  return round ?? Math.ceil(least / unit) * unit;
}

/**
 * Draws ticks and times below a plot.
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {Rectangle} plot
 * @param {TimeRange & {unit: number}} span The times at the plot's edges. Ticks are at multiples of the unit.
 */
export function drawTimeAxis(context, theme, plot, span) {
  const timePerPixel = (span.end - span.start) / Math.max(1, plot.width);
  const interval = roundMultiple(MIN_TICK_DISTANCE * timePerPixel, span.unit);
  const bottom = plot.y + plot.height;
  context.font = `${AXIS_FONT_SIZE}px ${theme.font}`;
  context.fillStyle = theme.muted;
  context.textAlign = "center";
  for (let time = Math.ceil(span.start / interval) * interval; time <= span.end; time += interval) {
    const x = plot.x + (time - span.start) / timePerPixel;
    const text = secondsText(time);
    const rightmost = plot.x + plot.width - context.measureText(text).width / 2;
    fillSharp(context, { x, y: bottom, width: 1, height: TICK_LENGTH });
    context.fillText(text, Math.min(x, rightmost), bottom + (AXIS_HEIGHT + TICK_LENGTH) / 2 + 1);
  }
}
