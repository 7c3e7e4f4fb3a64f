// Patterns, by the rules of `Pattern` in pmcconv-model.

import { compileRegex, escapeRegex } from "./regex.js";

/**
 * Returns a test of names. A pattern may match anywhere in a name, and it also matches the name that it spells.
 * One that is no regular expression is taken as plain text.
 * @param {string} pattern
 * @returns {(name: string) => boolean}
 */
export function matcher(pattern) {
  const regex = isLiteral(pattern) ? null : compileRegex(pattern);
  /** @type {(name: string) => boolean} */
  const matches = regex ? (name) => name === pattern || regex.test(name) : (name) => name.includes(pattern);
  return (name) => matches(name) || (name.includes(";") && matches(name.replaceAll(";", ":")));
}

/**
 * Returns a test that passes the names that any of the patterns matches, or all names if there is none.
 * @param {string[]} patterns
 * @returns {(name: string) => boolean}
 */
export function nameFilter(patterns) {
  const matchers = patterns.map(matcher);
  return (name) => matchers.length === 0 || matchers.some((matches) => matches(name));
}

/**
 * Tells whether the pattern is taken as plain text only because it could not be read.
 * @param {string} pattern
 * @returns {boolean}
 */
export function isUnreadable(pattern) {
  return !isLiteral(pattern) && compileRegex(pattern) === null;
}

/**
 * Returns the pattern that makes the command match what the page does.
 * @param {string} pattern
 * @returns {string}
 */
export function patternForCommand(pattern) {
  return isUnreadable(pattern) ? escapeRegex(pattern) : pattern;
}

/**
 * As expressions, `[idle]` and `g++` would match nearly every name.
 * @param {string} pattern
 */
function isLiteral(pattern) {
  const isBracketed = pattern.startsWith("[") && pattern.indexOf("]") === pattern.length - 1;
  return isBracketed || pattern.includes("++");
}
