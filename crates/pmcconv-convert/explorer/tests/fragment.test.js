import assert from "node:assert/strict";
import { test } from "node:test";
import { formatFragment, parseFragment } from "../view/fragment.js";
import { defaultView } from "../view/state.js";
import { exampleMeta } from "./meta.js";

/** @param {string} text */
const parse = (text) => parseFragment(text, exampleMeta());

test("a fragment is written as it was read", () => {
  const text = "time=2s..10s&old-time=0s..0.02s&cpu=0-3,8&kernel-only&no-idle&focus=a%26b&focus=c&reverse&sort=total";
  const { view, problems } = parse(`#${text}`);
  assert.deepEqual(problems, []);
  assert.deepEqual(view.focus, ["a&b", "c"]);
  assert.equal(formatFragment(view), text);
});

test("a plus is no space", () => {
  assert.deepEqual(parse("process=g++").view.process, ["g++"]);
});

test("an open end is that of the recording", () => {
  assert.deepEqual(parse("time=500ms..").view.time, { start: 500e6, end: 10e9 });
});

test("a range is widened to bins, and the reader is told", () => {
  const { view, problems } = parse("time=30ms..41ms");
  assert.deepEqual(view.time, { start: 20e6, end: 60e6 });
  assert.match(problems[0], /0\.02s\.\.0\.06s/);
});

test("a bad part is a problem, and changes nothing", () => {
  for (const text of ["constructor=1", "time=5s..2s", "time=1x..", "cpu=3-1", "event=none", "focus=%", "reverse=0"]) {
    const { view, problems } = parse(text);
    assert.deepEqual(view, defaultView(), text);
    assert.equal(problems.length, 1, text);
  }
});
