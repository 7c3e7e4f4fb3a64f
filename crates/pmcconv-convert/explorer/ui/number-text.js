// Numbers, as the page shows them.

import { share } from "../data/change.js";

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SIGNED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4, signDisplay: "exceptZero" });

/** The least share that one decimal of a percentage shows. */
const LEAST_SHOWN_SHARE = 0.0005;

/** @param {number} count */
export function countText(count) {
  return GROUPED.format(count);
}

/**
 * Returns a percentage. Only nothing reads as 0%, and only everything as 100%.
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  const fraction = share(part, whole);
  if (fraction > 0 && fraction < LEAST_SHOWN_SHARE) {
    return "<0.1%";
  }
  if (fraction < 1 && fraction >= 1 - LEAST_SHOWN_SHARE) {
    return ">99.9%";
  }
  return `${(fraction * 100).toFixed(1)}%`;
}

/**
 * Returns a difference of two shares, with its sign.
 * @param {number} change
 */
export function changeText(change) {
  if (Math.abs(change) < LEAST_SHOWN_SHARE) {
    return "0.0%";
  }
  const sign = change > 0 ? "+" : "−";
  return `${sign}${Math.abs(change * 100).toFixed(1)}%`;
}

/**
 * Returns a difference of two counts, or of two costs of a unit of work, with its sign.
 * @param {number} change
 */
export function countChangeText(change) {
  return SIGNED.format(change).replace("-", "−");
}

/**
 * Returns a count with a noun whose plural ends in "s".
 * @param {number} count
 * @param {string} noun
 */
export function quantityText(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
export function durationText(nanoseconds) {
  const seconds = nanoseconds / 1e9;
  if (seconds < 1) {
    return `${Number((seconds * 1000).toPrecision(3))} ms`;
  }
  if (seconds < 120) {
    return `${Number(seconds.toFixed(2))} s`;
  }
  const wholeSeconds = Math.round(seconds);
  return `${Math.floor(wholeSeconds / 60)} min ${wholeSeconds % 60} s`;
}
