// Paints the rows of a flame graph that are in view.

import { fillSharp, fitText } from "../canvas.js";
import { Colour } from "../colours.js";

/** @import { Flame, FlameBox } from "../../data/types.js" */
/** @import { Rectangle, Theme } from "../canvas.js" */
/** @import { Palette } from "./palette.js" */

/**
 * @typedef {object} Viewport The part of the graph that the canvas shows.
 * @property {number} width
 * @property {number} height
 * @property {number} scrolled How many pixels of the roots' end are out of view.
 * @property {boolean} inverted Whether the roots are at the top.
 */

export const ROW_HEIGHT = 18;
const FONT_SIZE = 12;
const TEXT_PADDING = 4;
const MIN_LABELLED_WIDTH = 28;

/** A narrower box would lose too much of itself to a gap. */
const MIN_SEPARATED_WIDTH = 3;

/** The zoomed frame's callers are faded, as their widths are not to scale. So is what a search does not match. */
const FADED_OPACITY = 0.5;

/**
 * @param {FlameBox} box
 * @param {Viewport} viewport
 * @returns {Rectangle}
 */
export function rectangleOf(box, viewport) {
  const fromRoot = box.depth * ROW_HEIGHT - viewport.scrolled;
  const width = box.width * viewport.width;
  return {
    x: box.start * viewport.width,
    y: viewport.inverted ? fromRoot : viewport.height - fromRoot - ROW_HEIGHT,
    width: width >= MIN_SEPARATED_WIDTH ? width - 1 : width,
    height: ROW_HEIGHT - 1,
  };
}

/**
 * @param {number} y
 * @param {Viewport} viewport
 */
export function depthAt(y, viewport) {
  const fromRoot = viewport.inverted ? y : viewport.height - y;
  return Math.floor((fromRoot + viewport.scrolled) / ROW_HEIGHT);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {{flame: Flame, palette: Palette, theme: Theme}} picture
 * @param {Viewport} viewport
 */
export function drawBoxes(context, { flame, palette, theme }, viewport) {
  context.font = `${FONT_SIZE}px ${theme.font}`;
  const hasMatches = flame.boxes.some((box) => box.isMatch);
  for (const box of flame.boxes) {
    const rectangle = rectangleOf(box, viewport);
    if (rectangle.y + ROW_HEIGHT <= 0 || rectangle.y >= viewport.height) continue;
    const isFaded = box.depth < flame.zoomDepth || (hasMatches && !box.isMatch);
    context.globalAlpha = isFaded ? FADED_OPACITY : 1;
    context.fillStyle = box.isMatch ? Colour.MATCH : palette.colourOf(box);
    fillSharp(context, rectangle);
    context.globalAlpha = 1;
    if (rectangle.width < MIN_LABELLED_WIDTH) continue;
    context.fillStyle = isFaded ? theme.text : Colour.FRAME_TEXT;
    const text = fitText(context, box.label, rectangle.width - 2 * TEXT_PADDING);
    context.fillText(text, rectangle.x + TEXT_PADDING, rectangle.y + ROW_HEIGHT / 2);
  }
}
