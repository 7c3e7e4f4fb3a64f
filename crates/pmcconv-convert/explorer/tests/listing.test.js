import assert from "node:assert/strict";
import { test } from "node:test";
import { countsOf, listing } from "../data/listing.js";
import { loopColumns } from "../data/loops.js";

/** @import { Annotation, CodeRow } from "../data/annotation-types.js" */

/**
 * @param {Partial<CodeRow>[]} changes
 * @returns {Annotation}
 */
function annotation(changes) {
  const plain = { address: "0", instruction: "nop", jumpsTo: null, symbol: "f", line: 0, inlined: [] };
  return {
    name: "f",
    selector: "f",
    file: "a.out",
    counts: { self: [1000], total: [1000] },
    own: [1000],
    notes: [],
    lines: [1, 2].map((number) => ({ file: "a.c", number, text: null, total: [900] })),
    rows: changes.map((change) => ({ ...plain, counts: { self: [0], total: [0] }, ...change })),
  };
}

/** @param {number} count */
const sampled = (count) => ({ counts: { self: [count], total: [count] } });
const FOLDED = { isWhole: false, isUnfolded: () => false };

test("a cold stretch is one item, which keeps its samples", () => {
  const code = annotation([sampled(995), {}, {}, {}, {}, { line: 1, ...sampled(5) }, { line: 1 }]);
  const items = listing(code, FOLDED);
  assert.deepEqual(items.slice(-2), [
    { kind: "instruction", first: 3, end: 4, depth: 0 },
    { kind: "cold", first: 4, end: 7, depth: 0 },
  ]);
  assert.deepEqual(countsOf(code, items[items.length - 1]).self, [5]);
  assert(listing(code, { ...FOLDED, isWhole: true }).every((item) => item.kind !== "cold"));
});

test("inlined code is charged to the calling line, and unfolds into its own", () => {
  const code = annotation([sampled(100), { inlined: [{ name: "g", line: 1 }], ...sampled(200) }]);
  const unfolded = listing(code, { ...FOLDED, isUnfolded: () => true });
  assert.deepEqual(
    listing(code, FOLDED).map((item) => item.kind),
    ["line", "instruction", "inlined", "instruction"],
  );
  assert.deepEqual(
    unfolded.filter((item) => item.kind === "line").map((item) => countsOf(code, item).self),
    [[300], [200]],
  );
});

test("recursion does not raise a line's total past its samples", () => {
  const call = { counts: { self: [0], total: [800] } };
  const code = annotation([call, call]);
  assert.deepEqual(countsOf(code, listing(code, FOLDED)[0]).total, [900]);
});

test("an inner loop is drawn inside the outer one, and a forward jump is none", () => {
  const { rows } = annotation([{ jumpsTo: 4 }, {}, {}, { jumpsTo: 2 }, { jumpsTo: 1 }]);
  assert.deepEqual(loopColumns(rows), [[{ first: 1, last: 4 }], [{ first: 2, last: 3 }]]);
});
