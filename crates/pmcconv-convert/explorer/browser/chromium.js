// Starting Chromium, and opening a page in it under watch.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, Page } from "playwright-core" */

/**
 * @typedef {object} Tab
 * @property {Page} page
 * @property {string[]} faults Each request, dialog, error and warning of the page so far.
 */

export const VIEWPORT = { width: 1280, height: 1000 };

/**
 * Lends a browser to `work`. It is the one that the variable CHROMIUM names, or else `chromium` on the PATH.
 * @template T
 * @param {(browser: Browser) => Promise<T>} work
 * @param {string[]} [flags]
 * @returns {Promise<T>}
 */
export async function withChromium(work, flags = []) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: flags });
  try {
    return await work(browser);
  } finally {
    await browser.close();
  }
}

/**
 * A tab that will be given one file. The network is off, so a request is noted but goes nowhere.
 * @param {Browser} browser
 * @returns {Promise<Tab>}
 */
export async function newTab(browser) {
  const page = await browser.newPage({ viewport: VIEWPORT, offline: true });
  /** @type {string[]} */
  const faults = [];
  page.on("request", (request) => {
    const isThePage = request.isNavigationRequest() && page.url() === "about:blank";
    if (!isThePage) faults.push(`a request for ${request.url()}`);
  });
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(`the message ${message.text()}`);
  });
  page.on("pageerror", (error) => faults.push(`the error ${error.stack}`));
  page.on("dialog", (dialog) => {
    faults.push(`the dialog ${dialog.message()}`);
    return dialog.dismiss();
  });
  return { page, faults };
}

/**
 * Opens a file of `pmcconv html`, and waits for its first picture.
 * @param {Tab} tab
 * @param {string} path
 * @param {string} [fragment]
 */
export async function open(tab, path, fragment = "") {
  await tab.page.goto(`${pathToFileURL(path)}#${fragment}`);
  try {
    await tab.page.locator("body[data-ready]").waitFor();
  } finally {
    // A page that never gets ready has usually logged why, and that says more than a timeout.
    assertNoFaults(tab);
  }
}

/** @param {Tab} tab */
export function assertNoFaults(tab) {
  assert.deepEqual(tab.faults, [], "the page made a request or logged an error");
}
