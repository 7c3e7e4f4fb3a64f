import assert from "node:assert/strict";
import { test } from "node:test";
import { isUnreadable, matcher } from "../view/pattern.js";
import { exactPattern } from "../view/state.js";

const CASES = [
  { pattern: "put", matches: "ip_output", misses: "ip_forward" },
  { pattern: "[idle]", matches: "[idle]", misses: "idle" },
  { pattern: "g++", matches: "clang++", misses: "grep" },
  { pattern: "f(int)", matches: "f(int)", misses: "f(long)" },
  { pattern: "u8: 8", matches: "f<[u8; 8]>", misses: "f<[u8, 8]>" },
  { pattern: "(?i)^TCP", matches: "tcp_input", misses: "sctp_tcp" },
  { pattern: String.raw`a\-b\z`, matches: "a-b", misses: "a-bc" },
  { pattern: "^cpu[[:digit:]]{2}$", matches: "cpu12", misses: "cpu1" },
  { pattern: String.raw`^\w+$`, matches: "größe", misses: "a b" },
  { pattern: String.raw`\bread\b`, matches: "std::read", misses: "thread" },
];

for (const { pattern, matches, misses } of CASES) {
  test(`${pattern} matches ${matches} and not ${misses}`, () => {
    assert.equal(isUnreadable(pattern), false);
    assert.equal(matcher(pattern)(matches), true);
    assert.equal(matcher(pattern)(misses), false);
  });
}

test("what the command refuses or reads differently is unreadable", () => {
  for (const pattern of ["(", "operator[]", "a(?=b)", String.raw`(a)\1`, "x[a-z&&b]", "x[a[b]]"]) {
    assert.equal(isUnreadable(pattern), true, pattern);
  }
});

test("an exact pattern matches its name alone", () => {
  for (const name of ["g++", "[idle]", "operator[]", "a.b|c", "{lambda()#1}", "a\\b", "$x^", "a-b && c"]) {
    const matches = matcher(exactPattern(name));
    assert.deepEqual([name, `${name}x`, `x${name}`].map(matches), [true, false, false], name);
  }
});
