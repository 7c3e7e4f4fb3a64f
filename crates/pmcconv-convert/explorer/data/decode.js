// Reading the profile from the page's data elements. Each is the base64 of a deflated section.

/** @import { Cells, Entries, Frames, Meta, Profile } from "./types.js" */
import { readNumbers } from "./numbers.js";
import { buildTree } from "./tree.js";
import { FrameFlag } from "./types.js";

const NUMBERS_IN_FRAME = 2;
const NUMBERS_IN_CELL = 2;

/**
 * @param {Pick<Document, "getElementById">} page
 * @returns {Promise<Profile>}
 */
export async function loadProfile(page) {
  /** @param {string} name */
  const text = async (name) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(await readSection(page, name));
  /** @param {string} name */
  const numbers = async (name) => readNumbers(await readSection(page, name));

  /** @type {Meta} */
  const meta = JSON.parse(await text("meta"));
  const frames = decodeFrames(await numbers("frames"), await text("labels"), await text("names"));
  const codedTree = { pops: await numbers("tree-pops"), frames: await numbers("tree-frames") };
  const cells = decodeCells(await numbers("cells"), meta.time?.binCount ?? 1);
  const samples = await numbers("entry-counts");
  const weights = await numbers("entry-weights");
  /** @type {Entries} */
  const entries = {
    stack: decodeEntryStacks(await numbers("entry-stacks"), cells),
    samples,
    weight: weights.length > 0 ? weights : samples,
  };
  sumCells(cells, entries);
  const stackNodes = new Uint32Array(await numbers("stacks"));
  const tree = buildTree(codedTree, frames, meta.maxDepth);
  const annotations = page.getElementById("data-annotations") ? JSON.parse(await text("annotations")) : null;
  return { meta, frames, tree, stackNodes, cells, entries, annotations };
}

/**
 * @param {Pick<Document, "getElementById">} page
 * @param {string} name
 */
async function readSection(page, name) {
  const element = page.getElementById(`data-${name}`);
  if (!element) throw new Error(`the section “${name}” is missing`);
  const binary = atob(element.textContent ?? "");
  const deflated = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) deflated[at] = binary.charCodeAt(at);
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

/**
 * @param {ArrayLike<number>} numbers Each frame's flags, and then 0 or one more than the index of its file.
 * @param {string} labelLines
 * @param {string} nameLines A line is empty or missing if the name is the label.
 * @returns {Frames}
 */
function decodeFrames(numbers, labelLines, nameLines) {
  const count = numbers.length / NUMBERS_IN_FRAME;
  const labels = labelLines.split("\n", count);
  const ownNames = nameLines.split("\n");
  const names = nameLines === "" ? labels : labels.map((label, frame) => ownNames[frame] || label);
  const flags = new Uint8Array(count);
  const files = new Int32Array(count);
  const functions = new Int32Array(count);
  // A process may have the name of a function, and is not that function.
  /** @type {Map<string, number>} */
  const firstOfGroup = new Map();
  /** @type {Map<string, number>} */
  const firstOfFunction = new Map();
  for (let frame = 0; frame < count; frame++) {
    flags[frame] = numbers[frame * NUMBERS_IN_FRAME];
    files[frame] = numbers[frame * NUMBERS_IN_FRAME + 1] - 1;
    const firsts = flags[frame] & FrameFlag.GROUP ? firstOfGroup : firstOfFunction;
    const first = firsts.get(labels[frame]);
    if (first === undefined) firsts.set(labels[frame], frame);
    functions[frame] = first ?? frame;
  }
  return { labels, names, flags, files, functions };
}

/**
 * @param {ArrayLike<number>} numbers Each bin's number of cells, and then each cell's gap in tracks and its size.
 * @param {number} binCount
 * @returns {Cells} Their samples are not summed yet.
 */
function decodeCells(numbers, binCount) {
  const count = (numbers.length - binCount) / NUMBERS_IN_CELL;
  const firstOfBin = new Uint32Array(binCount + 1);
  const track = new Uint32Array(count);
  const firstEntry = new Uint32Array(count + 1);
  let at = 0;
  for (let bin = 0; bin < binCount; bin++) {
    firstOfBin[bin + 1] = firstOfBin[bin] + numbers[at++];
    let lastTrack = 0;
    for (let cell = firstOfBin[bin]; cell < firstOfBin[bin + 1]; cell++) {
      lastTrack += numbers[at++];
      track[cell] = lastTrack;
      firstEntry[cell + 1] = firstEntry[cell] + numbers[at++];
    }
  }
  return { firstOfBin, track, firstEntry, samples: new Float64Array(count) };
}

/**
 * @param {ArrayLike<number>} gaps Each entry's distance from the stack before it in its cell.
 * @param {Cells} cells
 */
function decodeEntryStacks(gaps, { track, firstEntry }) {
  const stacks = new Uint32Array(gaps.length);
  for (let cell = 0; cell < track.length; cell++) {
    let stack = 0;
    for (let entry = firstEntry[cell]; entry < firstEntry[cell + 1]; entry++) {
      stack += gaps[entry];
      stacks[entry] = stack;
    }
  }
  return stacks;
}

/**
 * @param {Cells} cells
 * @param {Entries} entries
 */
function sumCells({ firstEntry, samples }, entries) {
  for (let cell = 0; cell < samples.length; cell++) {
    for (let entry = firstEntry[cell]; entry < firstEntry[cell + 1]; entry++) samples[cell] += entries.samples[entry];
  }
}
