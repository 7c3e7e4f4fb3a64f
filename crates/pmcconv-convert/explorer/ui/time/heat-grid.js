// Lays the bins out in the heat map's columns and rows, and scales their colours.

import { clamp } from "../canvas.js";
import { ROUND_DURATIONS, SECOND } from "./axis.js";
import { sliceBins, sliceHolding } from "./bins.js";

/** @import { TimeAxis } from "../../data/types.js" */
/** @import { Point, Rectangle } from "../canvas.js" */
/** @import { BinRun } from "./bins.js" */

/** @typedef {ReturnType<typeof createHeatGrid>} HeatGrid */
/** @typedef {{least: number, median: number, most: number}} HeatScale */

const MAX_ROWS = 50;
const MIN_COLUMN_WIDTH = 3;

/** A column is one second if that gives at least this many columns and rows. */
const MIN_CELLS_ACROSS = 8;

/** Otherwise the grid aims at this many columns for each row, up to `MAX_AIMED_COLUMNS`. */
const COLUMNS_PER_ROW = 3;
const MAX_AIMED_COLUMNS = 100;

/** The median is this far along the colours, which leaves more of them for peaks than for dips. */
export const MEDIAN_HEAT = 0.35;

/** The scale reaches at least this share of the median to either side, so that a steady load looks steady. */
const MIN_SPREAD = 0.1;

/**
 * @param {TimeAxis} axis
 * @param {Rectangle} plot
 */
export function createHeatGrid(axis, plot) {
  const binsPerColumn = chooseBinsPerColumn(axis, plot.width / MIN_COLUMN_WIDTH);
  let binsPerCell = Math.ceil(binsPerColumn / MAX_ROWS);
  while (binsPerColumn % binsPerCell !== 0) binsPerCell++;
  const firstColumn = Math.floor(axis.firstBin / binsPerColumn);
  const binsBeforeFirst = axis.firstBin - firstColumn * binsPerColumn;
  const columns = Math.ceil((binsBeforeFirst + axis.binCount) / binsPerColumn);
  const columnWidth = plot.width / columns;
  const binHeight = plot.height / binsPerColumn;
  const columnDuration = binsPerColumn * axis.step;
  const cells = sliceBins(axis, binsPerCell);

  /**
   * @param {BinRun} run These bins lie in one column.
   * @returns {Rectangle}
   */
  function rectangleOf(run) {
    const place = binsBeforeFirst + run.first;
    return {
      x: plot.x + Math.floor(place / binsPerColumn) * columnWidth,
      y: plot.y + (place % binsPerColumn) * binHeight,
      width: columnWidth,
      height: (run.end - run.first) * binHeight,
    };
  }

  return {
    plot,
    cells,
    binsPerCell,
    binsPerColumn,
    columnDuration,
    span: { start: firstColumn * columnDuration, end: (firstColumn + columns) * columnDuration },
    rectangleOf,

    /**
     * Returns the cell at a point, or the nearest one.
     * @param {Point} point
     */
    cellAt(point) {
      const column = clamp(Math.floor((point.x - plot.x) / columnWidth), 0, columns - 1);
      const row = clamp(Math.floor((point.y - plot.y) / binHeight), 0, binsPerColumn - 1);
      return sliceHolding(cells, column * binsPerColumn + row - binsBeforeFirst);
    },

    /**
     * Returns the outline of some bins, which run down one column and on from the top of the next.
     * @param {BinRun} run
     * @returns {Point[]}
     */
    cornersOf(run) {
      const first = rectangleOf({ first: run.first, end: run.first + 1 });
      const last = rectangleOf({ first: run.end - 1, end: run.end });
      const right = last.x + columnWidth;
      const end = last.y + last.height;
      const bottom = plot.y + plot.height;
      if (first.x === last.x) {
        return [first, { x: right, y: first.y }, { x: right, y: end }, { x: first.x, y: end }];
      }
      return [
        first,
        { x: first.x + columnWidth, y: first.y },
        { x: first.x + columnWidth, y: plot.y },
        { x: right, y: plot.y },
        { x: right, y: end },
        { x: last.x, y: end },
        { x: last.x, y: bottom },
        { x: first.x, y: bottom },
      ];
    },
  };
}

/**
 * Returns a scale that spans the counts and not zero, so that a small departure from a steady load shows.
 * @param {number[]} counts The samples of each cell.
 * @returns {HeatScale}
 */
export function heatScale(counts) {
  // The recording covers only a part of the first and the last cell.
  const wholeCells = counts.length > 2 ? counts.slice(1, -1) : counts;
  const sorted = Float64Array.from(wholeCells.filter((count) => count > 0)).sort();
  const median = sorted[Math.floor(sorted.length / 2)] ?? 1;
  return {
    least: Math.min(sorted[0] ?? 1, Math.ceil(median * (1 - MIN_SPREAD))),
    median,
    most: Math.max(sorted.at(-1) ?? 1, Math.ceil(median * (1 + MIN_SPREAD))),
  };
}

/**
 * Returns a number from 0 to 1.
 * @param {HeatScale} scale
 * @param {number} count
 */
export function heatOf({ least, median, most }, count) {
  if (count < median) return count <= least ? 0 : (MEDIAN_HEAT * (count - least)) / (median - least);
  return Math.min(1, MEDIAN_HEAT + ((1 - MEDIAN_HEAT) * (count - median)) / (most - median));
}

/**
 * @param {TimeAxis} axis
 * @param {number} maxColumns
 */
function chooseBinsPerColumn(axis, maxColumns) {
  const binsPerSecond = SECOND / axis.step;
  const seconds = axis.binCount / binsPerSecond;
  const secondsSuit = Math.min(seconds, binsPerSecond) >= MIN_CELLS_ACROSS && seconds <= maxColumns;
  if (Number.isInteger(binsPerSecond) && secondsSuit) return binsPerSecond;

  const aimedColumns = Math.min(Math.sqrt(axis.binCount * COLUMNS_PER_ROW), MAX_AIMED_COLUMNS);
  /** @param {number} bins */
  const misfit = (bins) => Math.abs(Math.log(axis.binCount / bins / aimedColumns));
  const roundLengths = ROUND_DURATIONS.map((duration) => duration / axis.step).filter(Number.isInteger);
  // No round length is a multiple of a bin such as 3 s, so a round number of bins has to do.
  const choices = roundLengths.length > 0 ? roundLengths : ROUND_DURATIONS;
  return choices.reduce((best, bins) => (misfit(bins) < misfit(best) ? bins : best));
}
