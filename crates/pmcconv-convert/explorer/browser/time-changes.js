// Times each kind of change to the view, from the new fragment to the end of the frame that shows it.

import assert from "node:assert/strict";
import { assertNoFaults, newTab, open, withChromium } from "./chromium.js";
import { followLink, readStatus } from "./controls.js";
import { runJob } from "./job.js";
import { medianOf } from "./median.js";
import { readMeta } from "./pmcconv.js";

/** @import { Page } from "playwright-core" */
/** @import { Meta } from "../data/types.js" */

/**
 * Each kind of change, as a fragment for each run. They keep most samples, which costs most,
 * and differ between runs, so that no cache has the answer.
 * @param {Meta} meta
 * @returns {Record<string, (run: number) => string>}
 */
function changesFor(meta) {
  const { time, cpus } = meta;
  assert(time, "the profile has no times");
  const startOfBin = (/** @type {number} */ bin) => (time.firstBin + bin) * time.step;
  const tenth = Math.ceil(time.binCount / 10);
  return {
    range: (run) => `time=${startOfBin(tenth + run)}ns..${startOfBin(time.binCount - tenth)}ns`,
    cpu: (run) => `cpu=${cpus.toSpliced(run % cpus.length, 1).join(",")}`,
    // Both an address and a generated function's name end in a digit.
    ignore: (run) => `ignore=${encodeURIComponent(`${run % 10}$`)}`,
  };
}

/**
 * This runs in the page.
 * @param {string} fragment
 * @returns {Promise<number>}
 */
function millisecondsToShow(fragment) {
  return new Promise((resolve) => {
    const start = performance.now();
    const stop = () => resolve(performance.now() - start);
    addEventListener("hashchange", () => requestAnimationFrame(() => setTimeout(stop)), { once: true });
    location.hash = fragment;
  });
}

/**
 * @param {Page} page
 * @param {string} fragment
 */
async function timeChange(page, fragment) {
  const milliseconds = await page.evaluate(millisecondsToShow, fragment);
  const status = await readStatus(page);
  assert(status.samples < status.totalSamples, `${fragment} dropped no sample`);
  await followLink(page, "");
  return milliseconds;
}

/** @param {{page: string, runs: number}} job */
function timeChanges(job) {
  return withChromium(async (browser) => {
    const tab = await newTab(browser);
    await open(tab, job.page);
    /** @type {Record<string, number>} */
    const milliseconds = {};
    for (const [kind, fragmentFor] of Object.entries(changesFor(readMeta(job.page)))) {
      milliseconds[kind] = await medianOf(job.runs, (run) => timeChange(tab.page, fragmentFor(run)));
    }
    assertNoFaults(tab);
    return milliseconds;
  });
}

await runJob(timeChanges);
