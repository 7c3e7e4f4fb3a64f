// Times speedscope from being given folded stacks to showing their name, which it does once they are loaded.

import { statSync } from "node:fs";
import { basename } from "node:path";
import { errors } from "playwright-core";
import { VIEWPORT, withChromium } from "./chromium.js";
import { runJob } from "./job.js";

const SPEEDSCOPE = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
// speedscope draws with WebGL, which Chromium emulates only on request when there is no GPU.
const SOFTWARE_WEBGL = "--enable-unsafe-swiftshader";

/** @param {{folded: string, patience: number}} job The patience is in seconds. */
function timeSpeedscope(job) {
  return withChromium(
    async (browser) => {
      const page = await browser.newPage({ viewport: VIEWPORT, offline: true });
      let hasCrashed = false;
      page.on("crash", () => (hasCrashed = true));
      await page.goto(SPEEDSCOPE.href);
      const chooser = page.locator("input[type=file]");
      await chooser.waitFor({ state: "attached" });
      page.setDefaultTimeout(job.patience * 1000);

      const input = `${(statSync(job.folded).size / 1e6).toFixed(1)} MB of folded stacks`;
      const start = performance.now();
      try {
        await chooser.setInputFiles(job.folded);
        await page.waitForFunction((name) => document.title.includes(name), basename(job.folded));
      } catch (error) {
        if (hasCrashed) return { failure: `crashed on ${input}` };
        if (error instanceof errors.TimeoutError) return { failure: `had not opened ${input} after ${job.patience} s` };
        throw error;
      }
      return { seconds: (performance.now() - start) / 1000 };
    },
    [SOFTWARE_WEBGL],
  );
}

await runJob(timeSpeedscope);
