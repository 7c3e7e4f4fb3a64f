// The heat map: time runs down each column and on across them, and a cell's colour tells its samples.

import { formatCpus } from "../../view/cpus.js";
import {
  addAnnouncer, addCanvas, addElement, beginDrawing, contains, fillSharp, outline, pointOf, readTheme,
} from "../canvas.js";
import { heatColour } from "../colours.js";
import { showLegend } from "../legend.js";
import { countText } from "../number-text.js";
import { createTooltip } from "../tooltip.js";
import {
  AXIS_FONT_SIZE, AXIS_HEIGHT, TICK_LENGTH, drawTimeAxis, exactDurationText, rangeText, roundMultiple,
} from "./axis.js";
import { rangeOfRun, sumOver } from "./bins.js";
import { cpusWithoutData, gapsByCpu, overlapsAny, spansOutsideWindow } from "./gaps.js";
import { MEDIAN_HEAT, createHeatGrid, heatOf, heatScale } from "./heat-grid.js";
import { listenForRanges } from "./range-input.js";
import { NO_DATA_KEY, drawNoData, drawRanges, rangeKeys } from "./shading.js";

/** @import { Activity, Profile, TimeAxis } from "../../data/types.js" */
/** @import { Store, TimeRange, View } from "../../view/types.js" */
/** @import { Theme } from "../canvas.js" */
/** @import { Details } from "../tooltip.js" */
/** @import { BinRun } from "./bins.js" */
/** @import { HeatGrid, HeatScale } from "./heat-grid.js" */

const GUTTER_WIDTH = 60;
const TOP_MARGIN = 8;
const PLOT_HEIGHT = 150;

/** In a narrower window the lanes lie below the heat map, which is lower to keep the flame graph in sight. */
const MIN_WIDE_WINDOW = 1000;
const NARROW_PLOT_HEIGHT = 100;

const MAX_ROW_LABELS = 5;
const RAMP_STOPS = [0, 0.25, 0.5, 0.75, 1];

const DESCRIPTION = "Heat map of samples over time. The arrow keys move the range, with Shift they extend it, "
  + "and Escape clears it.";

/**
 * @param {HTMLElement} figure
 * @param {Profile} profile
 * @param {TimeAxis} axis
 * @param {Store} store
 */
export function createHeatMap(figure, profile, axis, store) {
  const caption = addElement(figure, "div", "chart-caption");
  const title = addElement(caption, "span", "chart-title");
  const ramp = addElement(caption, "span", "chart-legend heat-scale");
  const legend = addElement(caption, "span", "chart-legend");
  const canvas = addCanvas(figure, "heat-map", DESCRIPTION);
  const tooltip = createTooltip(figure);
  const gaps = gapsByCpu(profile.meta, axis);
  const outside = spansOutsideWindow(profile.meta, axis);
  let grid = layOut();
  /** @type {Activity | undefined} */
  let shown;

  function layOut() {
    const width = Math.max(1, figure.clientWidth - GUTTER_WIDTH - 1);
    const height = innerWidth < MIN_WIDE_WINDOW ? NARROW_PLOT_HEIGHT : PLOT_HEIGHT;
    return createHeatGrid(axis, { x: GUTTER_WIDTH, y: TOP_MARGIN, width, height });
  }

  function chosenCpus() {
    const { cpu } = store.get();
    return profile.meta.cpus.filter((number) => cpu.length === 0 || cpu.includes(number));
  }

  /**
   * @param {number[]} cpus
   * @param {TimeRange} range
   */
  function lacksData(cpus, range) {
    if (overlapsAny(outside, range)) return true;
    return cpus.length > 0 && cpusWithoutData(gaps, cpus, range).length === cpus.length;
  }

  /**
   * @param {View} view
   * @param {Activity} activity
   */
  function render(view, activity) {
    shown = activity;
    grid = layOut();
    const theme = readTheme(figure);
    const context = beginDrawing(canvas, figure.clientWidth, TOP_MARGIN + grid.plot.height + AXIS_HEIGHT);
    const counts = grid.cells.map((cell) => sumOver(activity.matched ?? activity.busy, cell));
    const scale = heatScale(counts);
    const cpus = chosenCpus();
    let hasGaps = false;
    grid.cells.forEach((cell, index) => {
      if (counts[index] > 0) {
        context.fillStyle = heatColour(heatOf(scale, counts[index]), theme.isDark);
        fillSharp(context, grid.rectangleOf(cell));
      } else if (lacksData(cpus, rangeOfRun(axis, cell))) {
        drawNoData(context, theme, grid.rectangleOf(cell));
        hasGaps = true;
      }
    });
    drawAxes(context, theme, grid);
    drawRanges(context, { view, theme, axis, plot: grid.plot }, grid.cornersOf);

    const kind = activity.matched ? "Matching" : "Busy";
    title.textContent = `${kind} samples per ${exactDurationText(grid.binsPerCell * axis.step)}`;
    if (counts.some((count) => count > 0)) showScale(ramp, scale, theme);
    else ramp.textContent = "none";
    showLegend(legend, [...(hasGaps ? [NO_DATA_KEY] : []), ...rangeKeys(view)]);
  }

  /**
   * @param {BinRun} cell
   * @param {Activity} activity
   * @returns {Details}
   */
  function cellDetails(cell, activity) {
    const range = rangeOfRun(axis, cell);
    const samples = sumOver(activity.bins, cell);
    const busy = sumOver(activity.busy, cell);
    const missing = cpusWithoutData(gaps, chosenCpus(), range);
    const facts = [{ name: "Samples", value: countText(samples) }];
    if (busy !== samples) facts.push({ name: "Busy", value: countText(busy) });
    if (activity.matched) facts.push({ name: "Matching", value: countText(sumOver(activity.matched, cell)) });
    if (missing.length > 0) facts.push({ name: "No data", value: `CPU ${formatCpus(missing)}` });
    if (overlapsAny(outside, range)) facts.push({ name: "No data", value: "outside the new side's window" });
    return { title: rangeText(range), facts };
  }

  /** @param {string} key */
  function binsForKey(key) {
    /** @type {Record<string, number>} */
    const distances = {
      ArrowUp: -grid.binsPerCell,
      ArrowDown: grid.binsPerCell,
      ArrowLeft: -grid.binsPerColumn,
      ArrowRight: grid.binsPerColumn,
    };
    return distances[key] ?? 0;
  }

  listenForRanges({
    canvas,
    announcer: addAnnouncer(figure),
    isInPlot: (point) => contains(grid.plot, point),
    runAt: (point) => grid.cellAt(point),
    binsForKey,
  }, axis, store);
  canvas.addEventListener("pointerleave", tooltip.hide);
  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(canvas, event);
    const cell = grid.cellAt(point);
    if (shown && contains(grid.rectangleOf(cell), point)) {
      tooltip.show(cellDetails(cell, shown), { x: event.clientX, y: event.clientY });
    } else {
      tooltip.hide();
    }
  });
  return { render };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {HeatGrid} grid
 */
function drawAxes(context, theme, { plot, span, columnDuration, binsPerColumn }) {
  context.fillStyle = theme.border;
  outline(context, { x: plot.x - 1, y: plot.y - 1, width: plot.width + 2, height: plot.height + 2 }, 1);
  drawTimeAxis(context, theme, plot, { ...span, unit: columnDuration });
  context.font = `${AXIS_FONT_SIZE}px ${theme.font}`;
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  const labelEnd = plot.x - 2 * TICK_LENGTH;
  const interval = roundMultiple(columnDuration / MAX_ROW_LABELS, columnDuration / binsPerColumn);
  for (let offset = 0; offset < columnDuration; offset += interval) {
    const y = plot.y + (offset / columnDuration) * plot.height;
    fillSharp(context, { x: plot.x - TICK_LENGTH, y, width: TICK_LENGTH, height: 1 });
    context.fillText(offset === 0 ? "+0" : `+${exactDurationText(offset)}`, labelEnd, y, labelEnd);
  }
}

/**
 * Shows the colours from the least count by way of the median to the greatest.
 * @param {HTMLElement} element
 * @param {HeatScale} scale
 * @param {Theme} theme
 */
function showScale(element, scale, theme) {
  /** @type {(from: number, to: number) => void} */
  const addRamp = (from, to) => {
    const colours = RAMP_STOPS.map((stop) => heatColour(from + stop * (to - from), theme.isDark));
    addElement(element, "span", "heat-ramp").style.background = `linear-gradient(to right, ${colours.join(", ")})`;
  };
  element.replaceChildren();
  if (scale.least < scale.median) {
    element.append(countText(scale.least));
    addRamp(0, MEDIAN_HEAT);
  }
  element.append(countText(scale.median));
  addRamp(MEDIAN_HEAT, 1);
  element.append(countText(scale.most));
}
