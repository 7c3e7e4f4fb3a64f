// Times a page from the start of its navigation to its first picture.

import { newTab, open, withChromium } from "./chromium.js";
import { runJob } from "./job.js";
import { medianOf } from "./median.js";

/** @import { Browser } from "playwright-core" */

/** This runs in the page before its own script, and marks the end of the frame that shows the picture. */
function markFirstPicture() {
  const mark = () => performance.mark("first-picture");
  const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(mark)));
  observer.observe(document, { subtree: true, attributeFilter: ["data-ready"] });
}

/**
 * @param {Browser} browser
 * @param {string} path
 */
async function secondsToOpen(browser, path) {
  const tab = await newTab(browser);
  await tab.page.addInitScript(markFirstPicture);
  await open(tab, path);
  const milliseconds = await tab.page.waitForFunction(
    () => performance.getEntriesByName("first-picture")[0]?.startTime,
  );
  const seconds = (await milliseconds.jsonValue()) / 1000;
  await tab.page.close();
  return seconds;
}

/** @param {{page: string, runs: number}} job */
async function timeOpening(job) {
  const seconds = await withChromium((browser) => medianOf(job.runs, () => secondsToOpen(browser, job.page)));
  return { seconds };
}

await runJob(timeOpening);
