// The flame graph: it ties the canvas to the view, the pointer and the keys.

import { flameBoxes } from "../../data/flame.js";
import { FrameFlag } from "../../data/types.js";
import { addAnnouncer, addCanvas, addElement, beginDrawing, pointOf, readTheme, watchAppearance } from "../canvas.js";
import { Colour } from "../colours.js";
import { caveatText } from "../finding-text.js";
import { showLegend } from "../legend.js";
import { createTooltip, spokenText } from "../tooltip.js";
import { changePalette } from "./change-palette.js";
import { boxDetails, matchText } from "./details.js";
import { depthAt, drawBoxes, rectangleOf } from "./draw.js";
import { boxAt, boxBeside, parentOf, sameBox, widestChildOf } from "./navigation.js";
import { filePalette, modePalette } from "./palette.js";
import { createScroller } from "./scroller.js";

/** @import { Flame, FlameBox, Profile, Selection } from "../../data/types.js" */
/** @import { Store, View } from "../../view/types.js" */
/** @import { Point, Theme } from "../canvas.js" */
/** @import { Palette } from "./palette.js" */

/** @typedef {{view: View, selection: Selection, flame: Flame, palette: Palette, theme: Theme}} Picture */

/** A box that is narrower than this many pixels is left out. */
const MIN_BOX_WIDTH = 0.5;

/** A zoom brings this many rows beyond the zoomed frame into view. */
const ROWS_AFTER_ZOOM = 8;

const DESCRIPTION = "Flame graph. The arrow keys move among frames, Enter zooms, and Escape resets the zoom.";

/**
 * @param {HTMLElement} container
 * @param {Profile} profile
 * @param {Store} store
 * @returns {{render: (view: View, selection: Selection) => void}}
 */
export function createFlameGraph(container, profile, store) {
  const legend = addElement(container, "div", "chart-legend flame-legend");
  const scroller = createScroller(container);
  const canvas = addCanvas(scroller.stage, "flame", DESCRIPTION);
  const cursor = addElement(scroller.stage, "div", "flame-cursor");
  const announcer = addAnnouncer(container);
  const tooltip = createTooltip(container);
  /** @type {Picture | undefined} */
  let picture;
  /** @type {FlameBox | undefined} The box that the keys act on. */
  let focused;

  /**
   * @param {View} view
   * @param {Selection} selection
   */
  function render(view, selection) {
    const previousView = picture?.view;
    const theme = readTheme(container);
    const flame = flameBoxes(profile, selection, view, MIN_BOX_WIDTH / Math.max(1, container.clientWidth));
    const plainPalette = view.palette === "files" ? filePalette : modePalette;
    const palette = selection.old
      ? changePalette(flame.boxes, { profile, selection, isFromLeaves: view.reverse, isDark: theme.isDark })
      : plainPalette(flame.boxes);
    picture = { view, selection, flame, palette, theme };
    focused = focused && sameBox(flame.boxes, focused);

    const matches = view.search ? [{ name: matchText(flame, selection.old !== null), fill: Colour.MATCH }] : [];
    showLegend(legend, [...matches, ...palette.legend]);
    const caveat = selection.old && caveatText(selection.findings);
    if (caveat) addElement(legend, "span", "flame-caveat", caveat);
    scroller.resize(flame.depth + 1, view.inverted);
    if (scroller.overflows()) addElement(legend, "span", "flame-depth", `${flame.depth} frames deep: scroll for more`);
    if (previousView?.reverse !== view.reverse || previousView.zoom.join("\n") !== view.zoom.join("\n")) {
      scroller.reveal(flame.zoomDepth, flame.zoomDepth + ROWS_AFTER_ZOOM);
    }
    paint();
  }

  function paint() {
    if (!picture) return;
    const viewport = scroller.viewport();
    drawBoxes(beginDrawing(canvas, viewport.width, viewport.height), picture, viewport);
    point(canvas.matches(":focus-visible") ? focused : undefined);
  }

  /**
   * Outlines a box and shows its details, or hides both.
   * @param {FlameBox | undefined} box
   * @param {Point} [pointer] Where the pointer is in the window. Without it the details go by the box.
   */
  function point(box, pointer) {
    cursor.hidden = !box;
    canvas.style.cursor = box ? "pointer" : "";
    if (!box || !picture) {
      tooltip.hide();
      return;
    }
    const { x, y, width, height } = rectangleOf(box, scroller.viewport());
    Object.assign(cursor.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    const bounds = canvas.getBoundingClientRect();
    const details = boxDetails(box, profile, picture.selection, picture.view.reverse);
    tooltip.show(details, pointer ?? { x: bounds.left + x, y: bounds.top + y + height / 2 });
  }

  /** @param {MouseEvent} event */
  function boxUnder(event) {
    const { x, y } = pointOf(canvas, event);
    const viewport = scroller.viewport();
    return picture && boxAt(picture.flame.boxes, depthAt(y, viewport), x / viewport.width);
  }

  /** @param {FlameBox} box */
  function zoomTo(box) {
    const isFunction = box.depth > 0 && !(box.flags & FrameFlag.GROUP);
    store.update({ zoom: box.path(), chosen: isFunction ? box.label : null });
  }

  /** @param {FlameBox | undefined} box */
  function focus(box) {
    if (!box || !picture) return;
    focused = box;
    scroller.reveal(box.depth, box.depth);
    announcer.textContent = spokenText(boxDetails(box, profile, picture.selection, picture.view.reverse));
    point(box);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!picture || event.altKey || event.ctrlKey || event.metaKey) return;
    const { flame, view } = picture;
    const box = focused ?? flame.boxes.find((other) => other.depth === flame.zoomDepth);
    if (!box) return;
    const towardsRoot = view.inverted ? "ArrowUp" : "ArrowDown";
    const towardsLeaves = view.inverted ? "ArrowDown" : "ArrowUp";
    if (event.key === "ArrowLeft") focus(boxBeside(flame.boxes, box, -1) ?? box);
    else if (event.key === "ArrowRight") focus(boxBeside(flame.boxes, box, 1) ?? box);
    else if (event.key === towardsRoot) focus(parentOf(flame.boxes, box) ?? box);
    else if (event.key === towardsLeaves) focus(widestChildOf(flame.boxes, box));
    else if (event.key === "Enter") zoomTo(box);
    else if (event.key === "Escape" && view.zoom.length > 0) resetZoom();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function resetZoom() {
    focused = undefined;
    store.update({ zoom: [], chosen: null });
  }

  canvas.addEventListener("pointermove", (event) => point(boxUnder(event), { x: event.clientX, y: event.clientY }));
  canvas.addEventListener("pointerleave", () => point(undefined));
  canvas.addEventListener("blur", () => point(undefined));
  canvas.addEventListener("keydown", onKey);
  canvas.addEventListener("click", (event) => {
    focused = boxUnder(event);
    if (focused) zoomTo(focused);
  });
  scroller.element.addEventListener("scroll", paint);
  watchAppearance(container, () => picture && render(picture.view, picture.selection));
  return { render };
}
