// Using the page as a person does, and reading what it shows.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";

/** @import { Page } from "playwright-core" */
/** @import { Filter } from "./filters.js" */
/** @import { Random } from "./random.js" */

/** A drag keeps this share of a canvas's size from its edges, where the labels are. */
const CANVAS_MARGIN = 0.2;
/** A shorter drag, as a share of the canvas's width, could count as a click. */
const SHORTEST_DRAG = 0.05;

/**
 * What tells one view from another.
 * @param {Page} page
 */
export function readView(page) {
  return page.evaluate(() => ({
    fragment: location.hash,
    status: document.querySelector("[role=status]")?.textContent ?? "",
    command: document.querySelector("#command")?.textContent ?? "",
  }));
}

/** @param {Page} page */
export async function readStatus(page) {
  const { status } = await readView(page);
  const match = /^(\d+) of (\d+) samples/.exec(status);
  assert(match, `the status line is "${status}"`);
  return { samples: Number(match[1]), totalSamples: Number(match[2]) };
}

/**
 * @param {Page} page
 * @param {string} fragment
 */
export async function followLink(page, fragment) {
  await page.evaluate(async (fragment) => {
    const target = new URL(`#${fragment}`, location.href);
    if (target.hash === location.hash) return;
    const arrival = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    location.assign(target);
    await arrival;
  }, fragment);
}

/**
 * @param {Page} page
 * @param {"back" | "forward"} direction
 */
export async function stepInHistory(page, direction) {
  await (direction === "back" ? page.goBack() : page.goForward());
  // The page draws on `popstate`, which can come just after the navigation is reported.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
}

/**
 * Sets a filter with its own control.
 * @param {Page} page
 * @param {Filter} filter
 */
export async function enterFilter(page, { name, value = "" }) {
  if (name === "event") {
    // A page with one event offers no choice.
    if ((await page.inputValue("#event")) !== value) await page.selectOption("#event", value);
  } else if (name === "no-idle") {
    await page.press("#no-idle", "Space");
  } else if (name === "kernel-only") {
    await page.press("#mode-kernel", "Enter");
  } else if (name === "user-only") {
    await page.press("#mode-user", "Enter");
  } else {
    await page.focus(`#${name}`);
    // Each key costs a round trip to the browser, so all but the last are pasted.
    await page.keyboard.insertText(value.slice(0, -1));
    await page.keyboard.type(value.slice(-1));
    await page.keyboard.press("Enter");
  }
}

/**
 * Drags over the heat map or the lanes, in either direction.
 * @param {Page} page
 * @param {Random} random
 * @returns {Promise<string>} The range that the page then shows, as `--time` takes it.
 */
export async function dragRange(page, random) {
  const selector = random.pick(["#heat-map", "#lanes"]);
  const box = await boxInView(page, selector);
  const inner = () => CANVAS_MARGIN + random.share() * (1 - 2 * CANVAS_MARGIN);
  const from = inner();
  let to = inner();
  while (Math.abs(to - from) < SHORTEST_DRAG) to = inner();

  await page.mouse.move(box.x + from * box.width, box.y + inner() * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + inner() * box.height, { steps: 2 });
  await page.mouse.up();

  const range = await page.inputValue("#time");
  assert.notEqual(range, "", `a drag on ${selector} selected nothing`);
  // The address lags a little behind a drag.
  await page.waitForFunction((range) => new URLSearchParams(location.hash.slice(1)).get("time") === range, range);
  return range;
}

/**
 * Scrolls to an element, and gives its place in the window.
 * @param {Page} page
 * @param {string} selector
 */
export function boxInView(page, selector) {
  return page.locator(selector).evaluate((element) => {
    element.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x, y, width, height };
  });
}

/**
 * Presses the button that saves the selection, and gives the file's text.
 * @param {Page} page
 */
export async function saveStacks(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.press("#save", "Enter")]);
  return text(await download.createReadStream());
}
