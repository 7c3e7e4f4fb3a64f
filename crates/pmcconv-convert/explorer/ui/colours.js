// The colours of the canvases. Those of frames are the same as in the SVG flame graphs.

import { FrameFlag } from "../data/types.js";

/** @typedef {{red: number, green: number, blue: number}} Rgb */

export const Colour = Object.freeze({
  USER: "#f29b3a",
  KERNEL: "#5fa3ee",
  INLINED_USER: "#fada94",
  INLINED_KERNEL: "#add7f8",
  GROUP: "#b9d2b4",
  NEUTRAL: "#c8c8c8",
  OTHER_FILES: "#919191",
  MATCH: "#ee6cf0",
  BURST: "#b81fd6",
  OLD_RANGE: "#12a594",
  FRAME_TEXT: "#14171c",
});

/** Dark text is legible on all of these. The first is the kernel's. */
export const FILE_COLOURS = [
  "#6eaff5", "#ffa032", "#50b95a", "#f05f5a", "#af87eb", "#f5dc32", "#5ae1d7", "#ffb4d2", "#b98c5f", "#beeb78",
];

/** Each kind of frame has its colours between these two. */
const USER_SHADES = { from: 0xe66e28, to: 0xffc84b };
const KERNEL_SHADES = { from: 0x5a96e1, to: 0x87c8ff };
const INLINED_USER_SHADES = { from: 0xf5cd82, to: 0xffe6a5 };
const INLINED_KERNEL_SHADES = { from: 0xa0cdf0, to: 0xb9e1ff };

const GREW = 0xf55050;
const SHRANK = 0x5a78f5;

/** On either background, more samples stand out more. */
const LIGHT_HEAT = [0xfff3d1, 0xfdc877, 0xf2803a, 0xc92f2b, 0x5f0a2b];
const DARK_HEAT = [0x33203f, 0x7d2a5b, 0xcf4a42, 0xf7992c, 0xfdf0a6];

/**
 * Hashes with FNV-1a, and multiplies once more so that the last character reaches the high bits.
 * @param {string} name
 */
export function stableHash(name) {
  const FNV_OFFSET_BASIS = 0x811c9dc5;
  const FNV_PRIME = 0x01000193;
  const GOLDEN_RATIO = 0x9e3779b9;
  let hash = FNV_OFFSET_BASIS;
  for (let index = 0; index < name.length; index++) {
    hash = Math.imul(hash ^ name.charCodeAt(index), FNV_PRIME);
  }
  return Math.imul(hash, GOLDEN_RATIO) >>> 0;
}

/**
 * Returns a colour that depends on a frame's label and kind alone.
 * @param {string} label
 * @param {number} flags
 */
export function modeColour(label, flags) {
  if (flags & FrameFlag.GROUP) return Colour.GROUP;
  if (flags & FrameFlag.RARE_STACKS) return Colour.NEUTRAL;
  const shades = shadesOf(flags);
  const from = channelsOf(shades.from);
  const to = channelsOf(shades.to);
  const noise = channelsOf(stableHash(label) >>> 8);
  return cssColour({
    red: from.red + (noise.red % (to.red - from.red)),
    green: from.green + (noise.green % (to.green - from.green)),
    blue: from.blue + (noise.blue % (to.blue - from.blue)),
  });
}

/**
 * Returns blue for a change of -1, pale grey for 0, and red for 1.
 * @param {number} change
 * @param {boolean} isDark
 */
export function changeColour(change, isDark) {
  const unchanged = isDark ? 0xc4c6cc : 0xe8e9ec;
  // The square root makes small changes visible.
  return blend(unchanged, change > 0 ? GREW : SHRANK, Math.sqrt(Math.min(1, Math.abs(change))));
}

/**
 * @param {number} heat From 0 to 1.
 * @param {boolean} isDark
 */
export function heatColour(heat, isDark) {
  const stops = isDark ? DARK_HEAT : LIGHT_HEAT;
  const position = heat * (stops.length - 1);
  const index = Math.min(Math.floor(position), stops.length - 2);
  return blend(stops[index], stops[index + 1], position - index);
}

/** @param {number} flags */
function shadesOf(flags) {
  if (flags & FrameFlag.INLINED) return flags & FrameFlag.KERNEL ? INLINED_KERNEL_SHADES : INLINED_USER_SHADES;
  return flags & FrameFlag.KERNEL ? KERNEL_SHADES : USER_SHADES;
}

/**
 * @param {number} first
 * @param {number} second
 * @param {number} share How much of the second there is.
 */
function blend(first, second, share) {
  const from = channelsOf(first);
  const to = channelsOf(second);
  return cssColour({
    red: from.red + (to.red - from.red) * share,
    green: from.green + (to.green - from.green) * share,
    blue: from.blue + (to.blue - from.blue) * share,
  });
}

/**
 * @param {number} packed
 * @returns {Rgb}
 */
function channelsOf(packed) {
  return { red: packed >> 16, green: (packed >> 8) & 0xff, blue: packed & 0xff };
}

/** @param {Rgb} colour */
function cssColour({ red, green, blue }) {
  return `rgb(${Math.round(red)} ${Math.round(green)} ${Math.round(blue)})`;
}
