// The lanes, which show when each CPU or thread was busy.

import {
  addAnnouncer, addCanvas, addElement, beginDrawing, clamp, contains, outline, pointOf, readTheme,
} from "../canvas.js";
import { Colour } from "../colours.js";
import { showLegend } from "../legend.js";
import { createTooltip } from "../tooltip.js";
import { AXIS_HEIGHT, drawTimeAxis, exactDurationText } from "./axis.js";
import { BURST_KEY, burstAt, burstDetails, drawBursts, layOutBursts, selectBurst, shownBursts } from "./bursts.js";
import { gapsByCpu, spansOutsideWindow } from "./gaps.js";
import { cacheBackdrop } from "./lane-backdrop.js";
import { laneDetails } from "./lane-details.js";
import { drawLabels, drawMarks } from "./lane-drawing.js";
import { chosenLanes, onlyLane, toggleLane } from "./lane-filter.js";
import { createLaneGrid } from "./lane-grid.js";
import { listenForRanges } from "./range-input.js";
import { NO_DATA_KEY, drawNoData, drawRanges } from "./shading.js";

/** @import { Activity, Profile, TimeAxis } from "../../data/types.js" */
/** @import { Store, View } from "../../view/types.js" */
/** @import { BurstMark } from "./bursts.js" */

const DESCRIPTION = "Lanes of CPUs or threads over time. The left and right arrow keys move the range, with Shift "
  + "they extend it, and Escape clears it. The up and down keys pick a lane, and Enter filters to it.";

const MODE_KEYS = [{ name: "kernel", fill: Colour.KERNEL }, { name: "user", fill: Colour.USER }];

/**
 * @param {HTMLElement} figure
 * @param {Profile} profile
 * @param {TimeAxis} axis
 * @param {Store} store
 */
export function createLanes(figure, profile, axis, store) {
  const caption = addElement(figure, "div", "chart-caption");
  const title = addElement(caption, "span", "chart-title");
  const legend = addElement(caption, "span", "chart-legend");
  const scroller = addElement(figure, "div", "lane-scroller");
  const canvas = addCanvas(scroller, "lanes", DESCRIPTION);
  const axisCanvas = addElement(figure, "canvas", "lane-axis");
  const announcer = addAnnouncer(figure);
  const tooltip = createTooltip(figure);
  const { marks } = profile.meta;
  const gaps = gapsByCpu(profile.meta, axis);
  const outside = spansOutsideWindow(profile.meta, axis);
  const backdropFor = cacheBackdrop(axis);
  let grid = createLaneGrid(axis, [], 0);
  /** @type {BurstMark[]} */
  let burstMarks = [];
  /** @type {Activity | undefined} */
  let shown;
  /** The index of the lane that the keys act on. It is past the top until a key picks one. */
  let focused = -1;

  /**
   * @param {View} view
   * @param {Activity} activity
   */
  function render(view, activity) {
    shown = activity;
    const { lanes, omittedLanes } = activity;
    const theme = readTheme(figure);
    // The height decides whether there is a scroll bar, and so it comes before the width.
    const { plot: rows } = createLaneGrid(axis, lanes, 0);
    const height = rows.y + rows.height + 1;
    canvas.style.height = `${height}px`;
    const width = scroller.clientWidth;
    const backdrop = backdropFor(lanes, width, theme);
    grid = backdrop.grid;
    burstMarks = layOutBursts(grid, shownBursts(profile.meta, view));

    const { image } = backdrop;
    const context = beginDrawing(canvas, width, height);
    context.drawImage(image, 0, 0, image.width / devicePixelRatio, image.height / devicePixelRatio);
    const gapRectangles = lanes.flatMap((lane, index) => {
      const spans = lane.cpu === null ? [] : (gaps.get(lane.cpu) ?? []);
      return [...spans, ...outside].map((span) => grid.rectangleOf(index, span));
    });
    for (const rectangle of gapRectangles) drawNoData(context, theme, rectangle);
    drawBursts(context, burstMarks);
    drawLabels(context, theme, grid, chosenLanes(view, lanes));
    drawMarks(context, theme, grid, marks);
    drawRanges(context, { view, theme, axis, plot: grid.plot }, grid.cornersOf);
    if (lanes[focused] && document.activeElement === canvas) {
      context.fillStyle = theme.text;
      outline(context, { ...grid.rectangleOf(focused, grid.span), x: 0, width }, 1);
    }
    const axisContext = beginDrawing(axisCanvas, width, AXIS_HEIGHT);
    drawTimeAxis(axisContext, theme, { ...grid.plot, y: 0, height: 0 }, { ...grid.span, unit: 1 });

    const owner = lanes.some((lane) => lane.cpu !== null) ? "CPU" : "thread";
    title.textContent = `Each ${owner}, per ${exactDurationText(grid.sliceDuration)}`;
    if (omittedLanes > 0) title.append(` (the busiest ${lanes.length} of ${lanes.length + omittedLanes} threads)`);
    else if (scroller.scrollHeight > scroller.clientHeight) title.append(` (scroll for all ${lanes.length})`);
    showLegend(legend, [
      ...MODE_KEYS,
      ...(burstMarks.length > 0 ? [BURST_KEY] : []),
      ...(gapRectangles.length > 0 ? [NO_DATA_KEY] : []),
    ]);
  }

  function redraw() {
    if (shown) render(store.get(), shown);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (grid.lanes.length === 0) return;
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      focused = clamp(focused + (event.key === "ArrowUp" ? -1 : 1), 0, grid.lanes.length - 1);
      announcer.textContent = grid.lanes[focused].label;
      scroller.scrollTop = grid.rectangleOf(focused, grid.span).y - scroller.clientHeight / 2;
      redraw();
    } else if (event.key === "Enter" && grid.lanes[focused]) {
      store.update(toggleLane(store.get(), grid.lanes[focused], event.ctrlKey || event.metaKey));
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} key */
  function binsForKey(key) {
    const binsPerSlice = grid.sliceDuration / axis.step;
    if (key === "ArrowLeft") return -binsPerSlice;
    return key === "ArrowRight" ? binsPerSlice : 0;
  }

  scroller.tabIndex = -1;
  axisCanvas.ariaHidden = "true";
  listenForRanges({
    canvas,
    announcer,
    isInPlot: (point) => contains(grid.plot, point) || burstAt(burstMarks, point) !== undefined,
    runAt: (point) => grid.sliceAt(point),
    filterAt: (point) => onlyLane(grid.lanes[grid.laneIndexAt(point)]),
    markAt(point) {
      const burst = burstAt(burstMarks, point);
      return burst && selectBurst(axis, burst);
    },
    binsForKey,
  }, axis, store);
  canvas.addEventListener("keydown", onKey);
  canvas.addEventListener("blur", redraw);
  canvas.addEventListener("pointerleave", tooltip.hide);
  canvas.addEventListener("pointerdown", (event) => {
    const point = pointOf(canvas, event);
    const lane = grid.lanes[grid.laneIndexAt(point)];
    if (event.button !== 0 || point.x >= grid.plot.x || !lane) return;
    store.update(toggleLane(store.get(), lane, event.ctrlKey || event.metaKey));
  });
  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(canvas, event);
    const burst = burstAt(burstMarks, point);
    const details = burst ? burstDetails(burst) : laneDetails(point, { grid, gaps, outside, marks });
    canvas.style.cursor = burst || point.x < grid.plot.x ? "pointer" : "";
    if (details) tooltip.show(details, { x: event.clientX, y: event.clientY });
    else tooltip.hide();
  });
  return { render };
}
