// Checks that the page counts as `pmcconv fold` does, in views that links, drags and keys have made.

import assert from "node:assert/strict";
import { join } from "node:path";
import { assertNoFaults, newTab, open, withChromium } from "./chromium.js";
import { dragRange, enterFilter, followLink, readStatus, readView, saveStacks, stepInHistory } from "./controls.js";
import { asFlags, asFragment, choicesOf, chooseFilters } from "./filters.js";
import { runJob } from "./job.js";
import { foldShownCommand, readMeta, run, sampleCount, sortedLines } from "./pmcconv.js";
import { Random } from "./random.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { Filter } from "./filters.js" */
/** @import { Recording } from "./pmcconv.js" */

/**
 * @typedef {object} Job
 * @property {string} binary
 * @property {string} folder An empty folder for the pages.
 * @property {Recording[]} recordings
 * @property {number} combinations
 */

const SEED = 20_240_229;
const CHANCE_OF_GESTURE = 0.3;

/** The state of the whole check. */
class Check {
  random = new Random(SEED);
  tally = { views: 0, withSamples: 0, drags: 0, fields: 0 };

  /** @param {Job} job */
  constructor(job) {
    this.job = job;
  }

  /**
   * @param {Browser} browser
   * @param {Recording} recording
   * @param {number} viewCount
   */
  async checkRecording(browser, recording, viewCount) {
    const { binary, folder } = this.job;
    const path = join(folder, "page.html");
    await run(binary, "html", recording, ["-o", path]);
    const { time } = readMeta(path);
    assert(time, `the page of ${recording.log} has no times`);
    const choices = await choicesOf(binary, recording, time);
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const event of choices.events) {
      totals.set(event, sampleCount(await run(binary, "fold", recording, ["--event", event])));
    }

    const tab = await newTab(browser);
    await open(tab, path);
    for (let view = 0; view < viewCount; view++) {
      const filters = chooseFilters(choices, this.random);
      const event = filters.find((filter) => filter.name === "event")?.value ?? choices.events[0];
      try {
        await this.checkView(tab.page, recording, filters);
        assert.equal((await readStatus(tab.page)).totalSamples, totals.get(event), "the total is wrong");
        assertNoFaults(tab);
      } catch (cause) {
        throw new Error(`${recording.log} ${asFlags(filters).join(" ")}, shown as ${tab.page.url()}`, { cause });
      }
    }
    await tab.page.close();
  }

  /**
   * Sets some filters by a link and the others by hand, compares the view, and tries Back and Forward.
   * @param {Page} page
   * @param {Recording} recording
   * @param {Filter[]} filters
   */
  async checkView(page, recording, filters) {
    const byHand = filters.filter(() => this.random.chance(CHANCE_OF_GESTURE));
    const applied = filters.filter((filter) => !byHand.includes(filter));
    const history = [await readView(page)];
    await followLink(page, asFragment(applied));
    history.push(await readView(page));
    for (const filter of byHand) {
      applied.push(await this.applyByHand(page, filter));
      history.push(await readView(page));
    }

    await this.compareWithFold(page, recording, applied);

    // A step that changes nothing, such as choosing the event that is shown, leaves nothing to go back from.
    const current = history[history.length - 1];
    const before = history.findLast((view) => view.fragment !== current.fragment);
    if (before) {
      await stepInHistory(page, "back");
      assert.deepEqual(await readView(page), before, "Back does not restore the view before");
      await stepInHistory(page, "forward");
      assert.deepEqual(await readView(page), current, "Forward does not restore the view");
    }
  }

  /**
   * @param {Page} page
   * @param {Filter} filter
   * @returns {Promise<Filter>} The filter that is then in force. A drag makes a range of its own.
   */
  async applyByHand(page, filter) {
    if (filter.name === "time") {
      this.tally.drags++;
      return { name: "time", value: await dragRange(page, this.random) };
    }
    this.tally.fields++;
    await enterFilter(page, filter);
    return filter;
  }

  /**
   * @param {Page} page
   * @param {Recording} recording
   * @param {Filter[]} filters
   */
  async compareWithFold(page, recording, filters) {
    const { binary } = this.job;
    const { command } = await readView(page);
    const [expected, ofCommand, saved] = await Promise.all([
      run(binary, "fold", recording, asFlags(filters)),
      foldShownCommand(binary, command),
      saveStacks(page),
    ]);
    const { samples } = await readStatus(page);
    assert.equal(samples, sampleCount(expected), "the status line differs from fold");
    assert.deepEqual(sortedLines(saved), sortedLines(expected), "the saved stacks differ from fold's");
    assert.deepEqual(sortedLines(ofCommand), sortedLines(expected), `other stacks come from ${command}`);
    this.tally.views++;
    if (samples > 0) this.tally.withSamples++;
  }
}

/** @param {Job} job */
async function checkCounts(job) {
  const check = new Check(job);
  await withChromium(async (browser) => {
    for (const [index, recording] of job.recordings.entries()) {
      const viewsLeft = job.combinations - check.tally.views;
      await check.checkRecording(browser, recording, Math.ceil(viewsLeft / (job.recordings.length - index)));
    }
  });
  assert(check.tally.withSamples > job.combinations / 2, "most views are empty, which proves little");
  return check.tally;
}

await runJob(checkCounts);
