// Checks that hostile names stay text, and that no kind of page makes a request or logs an error.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertNoFaults, newTab, open, withChromium } from "./chromium.js";
import { boxInView, enterFilter, followLink, readStatus, readView, saveStacks } from "./controls.js";
import { asFlags, asFragment, exactPattern } from "./filters.js";
import { runJob } from "./job.js";
import { foldShownCommand, print, run, sampleCount, sortedLines } from "./pmcconv.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { Tab } from "./chromium.js" */
/** @import { Recording } from "./pmcconv.js" */

/**
 * @typedef {object} Job
 * @property {string} binary
 * @property {string} folder A folder for the pages.
 * @property {Recording} recording Each name is that of a function, a process, a thread, an event and a file in it.
 * @property {string[]} names
 * @property {string} callGraph An input without times.
 */

const MADE_BY_NAMES = "x-made, img, [onload]";
const FORMAT_CHARACTER = /\p{Cf}/u;
const VIEWS = ["reverse", "palette=files", "lanes=thread", "old-time=..1s&time=1s..", ""];
const HOVERED_SHARES = [0.05, 0.3, 0.7];

/** This runs in the page before its own script, and keeps all that is written on its canvases. */
function recordCanvasText() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, maxWidth) {
    this.canvas.dataset.written += `\n${text}`;
    fillText.call(this, text, x, y, maxWidth);
  };
}

/**
 * A format character may be shown as an escape or be left out, so only the text around it is required.
 * @param {string | null} shown
 * @param {string} name
 * @param {string} place
 */
function assertShows(shown, name, place) {
  for (const part of name.split(FORMAT_CHARACTER)) {
    assert(shown?.includes(part), `${place} does not show ${JSON.stringify(name)}, but ${JSON.stringify(shown)}`);
  }
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string} name
 */
async function assertElementShows(page, selector, name) {
  assertShows(await page.textContent(selector), name, selector);
}

/** @param {Tab} tab */
async function assertHarmless(tab) {
  assert.equal(await tab.page.locator(MADE_BY_NAMES).count(), 0, `a name made an element in ${tab.page.url()}`);
  assert.deepEqual(await tab.page.evaluate(() => Object.keys(Object.prototype)), [], "a name changed every object");
  assertNoFaults(tab);
}

/**
 * Opens a page, and visits each of its views with the tooltips of its canvases.
 * @param {Browser} browser
 * @param {string} path
 */
async function openAndTour(browser, path) {
  const tab = await newTab(browser);
  const { page } = tab;
  await page.addInitScript(recordCanvasText);
  await open(tab, path);
  for (const view of VIEWS) {
    await followLink(page, view);
    for (const selector of ["#heat-map", "#lanes", "#flame"]) {
      if (!(await page.isVisible(selector))) continue;
      const box = await boxInView(page, selector);
      for (const share of HOVERED_SHARES) {
        await page.mouse.move(box.x + share * box.width, box.y + share * box.height);
      }
    }
    await assertHarmless(tab);
  }
  assert.equal(await page.getByRole("status").count(), 1);
  return tab;
}

/**
 * @param {Browser} browser
 * @param {Job} job
 */
async function checkLog(browser, job) {
  const { binary, recording, names } = job;
  const path = join(job.folder, "log.html");
  const title = names.join(" ");
  await run(binary, "html", recording, ["--title", title, "--source", "-o", path]);
  const tab = await openAndTour(browser, path);
  const { page } = tab;
  assertShows(await page.title(), title, "the window's title");
  await assertElementShows(page, "#title", title);

  for (const name of names) {
    await followLink(page, "lanes=thread");
    await assertElementShows(page, "#event", name);
    await assertElementShows(page, "#functions", name);
    assertShows(await page.getAttribute("#lanes", "data-written"), name, "the lanes");
    await checkAsFilter(page, job, name);
    await assertHarmless(tab);

    const keys = ["event", "time", "cpu", "focus", "search", "zoom", "chosen", "palette", "sort", encodeURIComponent(name)];
    await followLink(page, asFragment(keys.map((key) => ({ name: key, value: name }))));
    await assertElementShows(page, "#problems", encodeURIComponent(name));
    await assertElementShows(page, "#chips", name);
    await assertHarmless(tab);
  }
  await page.close();
}

/**
 * Selects by a name, which must then work as it does for the command, and be shown in each part of the page.
 * @param {Page} page
 * @param {Job} job
 * @param {string} name
 */
async function checkAsFilter(page, { binary, recording }, name) {
  const pattern = FORMAT_CHARACTER.test(name) ? name.split(FORMAT_CHARACTER)[0] : exactPattern(name);
  const linked = ["process", "thread"].map((key) => ({ name: key, value: pattern }));
  const typed = { name: "focus", value: pattern };
  await followLink(page, asFragment(linked));
  await enterFilter(page, typed);

  const expected = await run(binary, "fold", recording, asFlags([...linked, typed]));
  assert(sampleCount(expected) > 0, `fold finds no samples of ${name}`);
  assert.equal((await readStatus(page)).samples, sampleCount(expected), `the count of ${name} is wrong`);
  assert.deepEqual(sortedLines(await saveStacks(page)), sortedLines(expected));
  const { command } = await readView(page);
  assert.equal(await foldShownCommand(binary, command), expected, `other stacks come from ${command}`);

  // The function of that name is the leaf, so it is the table's first row.
  await page.locator("#function-rows tr").first().click();
  await assertElementShows(page, "#chosen-name", name);
  assertShows(await page.getAttribute("#flame", "data-written"), name, "the flame graph");

  // The function calls itself, and its one line of source is its name.
  await page.click("#code-whole");
  await assertElementShows(page, "#listings tr.line", name);
  await assertElementShows(page, "#listings tr.instruction", name);
  await assertElementShows(page, "#code-unfiltered", "do not follow its filters");
}

/**
 * Checks a page that has no times.
 * @param {Browser} browser
 * @param {Job} job
 * @param {object} expected
 * @param {string[]} expected.words The subcommand and its inputs.
 * @param {string} expected.counted The input whose samples the status line begins with.
 * @param {string[]} expected.names
 */
async function checkWithoutTimes(browser, job, { words, counted, names }) {
  const path = join(job.folder, "without-times.html");
  await print(job.binary, [...words, "-o", path]);
  const tab = await openAndTour(browser, path);
  const samples = sampleCount(await print(job.binary, ["fold", counted]));
  assert.deepEqual(await readStatus(tab.page), { samples, totalSamples: samples });
  assert(!(await tab.page.isVisible("#heat-map")), `${words.join(" ")} shows a heat map`);
  for (const name of names) await assertElementShows(tab.page, "#functions", name);
  await tab.page.close();
}

/** @param {Job} job */
async function checkSafety(job) {
  const { binary, recording, names, callGraph } = job;
  const oldStacks = `${recording.log}.old.folded`;
  const newStacks = `${recording.log}.new.folded`;
  writeFileSync(oldStacks, await run(binary, "fold", recording, ["--cpu=0"]));
  writeFileSync(newStacks, await run(binary, "fold", recording, []));
  const withoutTimes = [
    { words: ["html", newStacks], counted: newStacks, names },
    { words: ["diff", oldStacks, newStacks], counted: newStacks, names },
    { words: ["html", callGraph], counted: callGraph, names: [] },
  ];
  await withChromium(async (browser) => {
    await checkLog(browser, job);
    for (const expected of withoutTimes) await checkWithoutTimes(browser, job, expected);
  });
  return { pages: 1 + withoutTimes.length };
}

await runJob(checkSafety);
