// Chooses the colours of a flame graph's boxes: by mode or by file.

import { FrameFlag } from "../../data/types.js";
import { Colour, FILE_COLOURS, modeColour, stableHash } from "../colours.js";

/** @import { FlameBox } from "../../data/types.js" */
/** @import { LegendEntry } from "../legend.js" */

/** @typedef {{colourOf: (box: FlameBox) => string, legend: LegendEntry[]}} Palette */

const KERNEL_NAME = "kernel";

const KIND_FLAGS = FrameFlag.KERNEL | FrameFlag.INLINED | FrameFlag.GROUP | FrameFlag.RARE_STACKS;

const KINDS = [
  { flags: 0, name: "user", fill: Colour.USER },
  { flags: FrameFlag.INLINED, name: "user, inlined", fill: Colour.INLINED_USER },
  { flags: FrameFlag.KERNEL, name: "kernel", fill: Colour.KERNEL },
  { flags: FrameFlag.KERNEL | FrameFlag.INLINED, name: "kernel, inlined", fill: Colour.INLINED_KERNEL },
  { flags: FrameFlag.GROUP, name: "process, thread or CPU", fill: Colour.GROUP },
  { flags: FrameFlag.RARE_STACKS, name: "merged rare stacks", fill: Colour.NEUTRAL },
];

/**
 * @param {FlameBox[]} boxes
 * @returns {Palette}
 */
export function modePalette(boxes) {
  const present = new Set(boxes.filter((box) => box.depth > 0).map((box) => box.flags & KIND_FLAGS));
  return {
    colourOf: (box) => (box.depth === 0 ? Colour.NEUTRAL : modeColour(box.label, box.flags)),
    legend: KINDS.filter((kind) => present.has(kind.flags)),
  };
}

/**
 * @param {FlameBox[]} boxes
 * @returns {Palette}
 */
export function filePalette(boxes) {
  const paths = pathsByArea(boxes);
  const colours = chooseFileColours(paths.slice(0, FILE_COLOURS.length));
  const legend = [...colours].map(([path, fill]) => {
    const hasNamesake = paths.some((other) => other !== path && fileName(other) === fileName(path));
    return { name: hasNamesake ? path : fileName(path), fill };
  });
  if (paths.length > colours.size) legend.push({ name: "other files", fill: Colour.OTHER_FILES });
  if (boxes.some((box) => box.depth > 0 && box.file === null && !(box.flags & FrameFlag.GROUP))) {
    legend.push({ name: "no known file", fill: Colour.NEUTRAL });
  }
  return {
    colourOf: (box) => (box.file === null ? Colour.NEUTRAL : (colours.get(box.file) ?? Colour.OTHER_FILES)),
    legend,
  };
}

/**
 * Returns the boxes' files, the one that covers most of the picture first.
 * @param {FlameBox[]} boxes
 */
function pathsByArea(boxes) {
  /** @type {Map<string, number>} */
  const areas = new Map();
  for (const { file, width } of boxes) {
    if (file !== null) areas.set(file, (areas.get(file) ?? 0) + width);
  }
  return [...areas.keys()].sort((first, second) => (areas.get(second) ?? 0) - (areas.get(first) ?? 0));
}

/**
 * Gives each file the colour that its name picks, or else the next free one, so that it tends to keep its colour.
 * @param {string[]} paths There are no more of these than colours.
 */
function chooseFileColours(paths) {
  /** @param {string} path */
  const isKernel = (path) => fileName(path) === KERNEL_NAME;
  /** @type {Map<string, string>} */
  const colours = new Map();
  const taken = new Set();
  for (const path of [...paths.filter(isKernel), ...paths.filter((other) => !isKernel(other))]) {
    let slot = isKernel(path) ? 0 : stableHash(fileName(path)) % FILE_COLOURS.length;
    while (taken.has(slot)) slot = (slot + 1) % FILE_COLOURS.length;
    taken.add(slot);
    colours.set(path, FILE_COLOURS[slot]);
  }
  return colours;
}

/** @param {string} path */
function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
