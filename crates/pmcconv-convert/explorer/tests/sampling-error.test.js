import assert from "node:assert/strict";
import { test } from "node:test";
import { beyondSamplingError } from "../data/sampling-error.js";

test("only a share that moved by more than its error is found", () => {
  const older = { samples: [400, 5000, 0], exposure: 10_000 };
  const newer = { samples: [1100, 10_100, 9], exposure: 20_000 };
  assert.deepEqual(beyondSamplingError(older, newer, true), [0]);
});

test("a difference that passes alone does not pass among many", () => {
  /** @param {number} steadyCount */
  function foundAmong(steadyCount) {
    const steady = Array(steadyCount).fill(100);
    const older = { samples: [100, ...steady], exposure: 1 };
    return beyondSamplingError(older, { samples: [140, ...steady], exposure: 1 }, false);
  }
  assert.deepEqual(foundAmong(0), [0]);
  assert.deepEqual(foundAmong(50), []);
});

test("counts are compared for each unit of work", () => {
  const older = { samples: [1000, 1000], exposure: 1 };
  assert.deepEqual(beyondSamplingError(older, { samples: [2000, 1000], exposure: 2 }, false), [1]);
});
