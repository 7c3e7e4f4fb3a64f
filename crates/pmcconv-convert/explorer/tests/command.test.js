import assert from "node:assert/strict";
import { test } from "node:test";
import { commandFor } from "../view/command.js";
import { parseFragment } from "../view/fragment.js";
import { exampleMeta } from "./meta.js";

/**
 * @param {string} fragment
 * @param {string[]} filters Those with which the page was written.
 */
function command(fragment, filters = []) {
  const meta = exampleMeta({ command: { inputs: ["log.pmc"], flags: [], filters } });
  return commandFor(meta, parseFragment(fragment, meta).view);
}

test("names stay text in a shell, and are never flags", () => {
  assert.equal(
    command("focus=it's $HOME&ignore=-x").text,
    String.raw`pmcconv flame log.pmc --focus 'it'\''s $HOME' --ignore=-x`,
  );
});

test("the view narrows the filters with which the page was written", () => {
  const written = ["--process", "^s", "--cpu", "0-3", "--time", "2.01s..", "--no-idle"];
  assert.deepEqual(command("time=1s..3s&cpu=2-5&process=h$&no-idle", written), {
    text: "pmcconv flame log.pmc --process '^sh$' --cpu 2-3 --time 2.01s..3s --no-idle",
    caveat: null,
  });
});

test("a focus within a focus has a caveat", () => {
  const { text, caveat } = command("focus=b", ["--focus", "a"]);
  assert.equal(text, "pmcconv flame log.pmc --focus b");
  assert.match(caveat ?? "", /--focus a/);
});

test("a focus on a page that lacks frames has a caveat", () => {
  assert.match(command("focus=b", ["--hide", "a"]).caveat ?? "", /--hide took out/);
  assert.equal(command("cpu=0", ["--hide", "a"]).caveat, null);
});

test("two ranges give one diff, within the time of the page", () => {
  assert.equal(command("old-time=0s..1s&time=1s..2s").text, "pmcconv diff log.pmc --old-time 0s..1s --new-time 1s..2s");
  assert.equal(
    command("old-time=0s..1s", ["--time", "0.5s..3s"]).text,
    "pmcconv diff log.pmc --old-time 0.5s..1s --new-time 0.5s..3s",
  );
});
