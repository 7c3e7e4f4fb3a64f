// Samples over time, for the heat map and the lanes.

/** @import { StackFilter, TrackFilter } from "./filters.js" */
/** @import { Activity, Lane, Profile } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { shownEvents } from "../view/events.js";
import { cacheLast } from "./cache.js";
import { inheritMarks, keptStacks, keptTracks, searchedFrames, stackFilter, trackFilter } from "./filters.js";
import { TrackFlag } from "./types.js";

const MOST_THREAD_LANES = 64;

/** @typedef {{tracks: TrackFilter, stacks: StackFilter}} Filters */

const cachedCellSamples = cacheLast(cellSamples);
const cachedTotals = cacheLast(totals);
const cachedMatches = cacheLast(matches);
const cachedLanes = cacheLast(lanes);
const cachedActivity = cacheLast(wholeActivity);

/**
 * Returns the same object for as long as the view changes only in ways that do not bear on it, as in time.
 * @param {Profile} profile
 * @param {View} view
 * @returns {Activity}
 */
export function activity(profile, view) {
  const filters = { tracks: trackFilter(view, shownEvents(profile.meta, view).event), stacks: stackFilter(view) };
  return cachedActivity(profile, { filters, search: view.search, kind: view.lanes });
}

/**
 * @param {Profile} profile
 * @param {{filters: Filters, search: string, kind: View["lanes"]}} question
 * @returns {Activity}
 */
function wholeActivity(profile, { filters, search, kind }) {
  // Lanes are where CPUs and threads are chosen, so those that are not chosen must stay in sight.
  const byCpu = kind === "cpu" && profile.meta.holds.cpus;
  const tracks = byCpu ? { ...filters.tracks, cpu: [] } : { ...filters.tracks, thread: [] };
  return {
    ...cachedTotals(profile, filters),
    matched: cachedMatches(profile, { filters, search }),
    ...cachedLanes(profile, { filters: { ...filters, tracks }, byCpu }),
  };
}

/**
 * @param {Profile} profile
 * @param {Filters} filters
 */
function totals(profile, filters) {
  const samples = cachedCellSamples(profile, filters.stacks);
  const bins = sumByBin(profile, samples, filters.tracks);
  const busy = filters.tracks.noIdle ? bins : sumByBin(profile, samples, { ...filters.tracks, noIdle: true });
  return { bins, busy };
}

/**
 * @param {Profile} profile
 * @param {{filters: Filters, search: string}} question
 */
function matches(profile, { filters, search }) {
  const { tree, stackNodes } = profile;
  const isFrameMatch = searchedFrames(profile, search);
  if (!isFrameMatch) return null;
  const isNodeMatch = inheritMarks(tree, isFrameMatch);
  const { isKept } = keptStacks(profile, filters.stacks);
  const isCounted = new Uint8Array(stackNodes.length);
  for (let stack = 0; stack < isCounted.length; stack++) {
    const node = stackNodes[stack];
    if (!isKept || isKept[stack]) isCounted[stack] = isNodeMatch[tree.shownAs ? tree.shownAs[node] : node];
  }
  return sumByBin(profile, sumByCell(profile, isCounted), filters.tracks);
}

/**
 * @param {Profile} profile
 * @param {{filters: Filters, byCpu: boolean}} question
 */
function lanes(profile, { filters, byCpu }) {
  const { meta, cells } = profile;
  const binCount = cells.firstOfBin.length - 1;
  const samples = cachedCellSamples(profile, filters.stacks);
  const isTrackKept = keptTracks(meta, filters.tracks);
  const owners = byCpu ? meta.cpus : threadsByWork(profile, samples, isTrackKept);
  const shownOwners = byCpu ? owners : owners.slice(0, MOST_THREAD_LANES);

  /** @type {Map<number, Lane>} */
  const laneOfOwner = new Map();
  for (const owner of shownOwners) {
    laneOfOwner.set(owner, {
      label: byCpu ? `CPU ${owner}` : meta.threads[owner],
      cpu: byCpu ? owner : null,
      thread: byCpu ? null : meta.threads[owner],
      user: new Float64Array(binCount),
      kernel: new Float64Array(binCount),
      idle: new Float64Array(binCount),
    });
  }
  const binsOfTrack = (byCpu ? meta.tracks.cpu : meta.tracks.thread).map((owner, track) => {
    const lane = laneOfOwner.get(owner);
    if (!lane || !isTrackKept[track]) return null;
    if (meta.tracks.flags[track] & TrackFlag.IDLE) return lane.idle;
    return meta.tracks.flags[track] & TrackFlag.KERNEL ? lane.kernel : lane.user;
  });
  for (let bin = 0; bin < binCount; bin++) {
    for (let cell = cells.firstOfBin[bin]; cell < cells.firstOfBin[bin + 1]; cell++) {
      const bins = binsOfTrack[cells.track[cell]];
      if (bins) bins[bin] += samples[cell];
    }
  }
  return { lanes: [...laneOfOwner.values()], omittedLanes: owners.length - shownOwners.length };
}

/**
 * Returns the threads that have samples, the busiest first. Idle samples are no work, so idle threads come last.
 * @param {Profile} profile
 * @param {Float64Array} samples By cell.
 * @param {Uint8Array} isTrackKept
 */
function threadsByWork({ meta, cells }, samples, isTrackKept) {
  const all = new Float64Array(meta.threads.length);
  const busy = new Float64Array(meta.threads.length);
  for (let cell = 0; cell < samples.length; cell++) {
    const track = cells.track[cell];
    if (!isTrackKept[track]) continue;
    const thread = meta.tracks.thread[track];
    all[thread] += samples[cell];
    if (!(meta.tracks.flags[track] & TrackFlag.IDLE)) busy[thread] += samples[cell];
  }
  return [...all.keys()].filter((thread) => all[thread] > 0).sort((a, b) => busy[b] - busy[a]);
}

/**
 * Returns each cell's samples that pass focus and ignore.
 * @param {Profile} profile
 * @param {StackFilter} filter
 */
function cellSamples(profile, filter) {
  const { isKept } = keptStacks(profile, filter);
  return isKept ? sumByCell(profile, isKept) : profile.cells.samples;
}

/**
 * @param {Profile} profile
 * @param {Uint8Array} isCounted It has 1 or 0 for each stack.
 * @returns {Float64Array}
 */
function sumByCell({ cells, entries }, isCounted) {
  const { firstEntry } = cells;
  const { stack, samples } = entries;
  const sums = new Float64Array(cells.track.length);
  for (let cell = 0; cell < sums.length; cell++) {
    let sum = 0;
    for (let entry = firstEntry[cell]; entry < firstEntry[cell + 1]; entry++) {
      sum += samples[entry] * isCounted[stack[entry]];
    }
    sums[cell] = sum;
  }
  return sums;
}

/**
 * @param {Profile} profile
 * @param {Float64Array} samples By cell.
 * @param {TrackFilter} filter
 * @returns {Float64Array}
 */
function sumByBin({ meta, cells }, samples, filter) {
  const { firstOfBin, track } = cells;
  const isTrackKept = keptTracks(meta, filter);
  const sums = new Float64Array(firstOfBin.length - 1);
  for (let bin = 0; bin < sums.length; bin++) {
    let sum = 0;
    for (let cell = firstOfBin[bin]; cell < firstOfBin[bin + 1]; cell++) sum += samples[cell] * isTrackKept[track[cell]];
    sums[bin] = sum;
  }
  return sums;
}
