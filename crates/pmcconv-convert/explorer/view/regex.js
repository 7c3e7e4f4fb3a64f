// Regular expressions in the command's syntax, which is that of Rust's `regex` crate.
//
// The two syntaxes give some texts different meanings. Each such text is either translated or refused, so that
// the page never matches other names than the command does.

const WORD_CHARACTERS = String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}`;
const WORD = `[${WORD_CHARACTERS}]`;

/** These escapes mean the same inside and outside a class. In Rust they cover all of Unicode. */
const CLASS_ESCAPES = new Map([
  ["\\d", "\\p{Nd}"],
  ["\\D", "\\P{Nd}"],
  ["\\s", "\\p{White_Space}"],
  ["\\S", "\\P{White_Space}"],
]);

const OUTSIDE_CLASS = new Map([
  ...CLASS_ESCAPES,
  ["\\w", WORD],
  ["\\W", `[^${WORD_CHARACTERS}]`],
  ["\\b", `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`],
  ["\\B", `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`],
  ["\\<", `(?<!${WORD})(?=${WORD})`],
  ["\\>", `(?<=${WORD})(?!${WORD})`],
  ["\\A", "^"],
  ["\\z", "$"],
  ["(?P<", "(?<"],
  [".", "[^\\n]"],
  ["]", "\\]"],
  ["}", "\\}"],
]);

const INSIDE_CLASS = new Map([
  ...CLASS_ESCAPES,
  ["\\w", WORD_CHARACTERS],
  ["]", "\\]"],
  ["[:alnum:]", "0-9A-Za-z"],
  ["[:alpha:]", "A-Za-z"],
  ["[:digit:]", "0-9"],
  ["[:lower:]", "a-z"],
  ["[:space:]", "\\t-\\r "],
  ["[:upper:]", "A-Z"],
  ["[:word:]", "0-9A-Za-z_"],
  ["[:xdigit:]", "0-9A-Fa-f"],
]);

const IGNORE_CASE = "(?i)";
/** This finds a class, an escape, the opening of a special group, a counted repetition, or one character. */
const TOKEN = /\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[pP]\{\w+\}|\\.|\(\?(?:P<|<?[=!])|\{\d+(?:,\d*)?\}|./gsu;
const CLASS = /^(?<opening>\[\^?)(?<members>.+)\]$/su;
const CLASS_TOKEN = /\[:\w+:\]|\\.|&&|--|~~|./gsu;
/** Rust has no look-around, no back-reference and no unclosed or empty class. */
const REFUSED_OUTSIDE_CLASS = /^(?:\(\?<?[=!]|\\[\dck]|\[\^?\]?)$/;
/** JavaScript has no nested classes, and no operations on them. */
const REFUSED_INSIDE_CLASS = /^(?:\[.*|&&|--|~~|\\[\dbc<>])$/;
/** Rust lets a backslash stand before any punctuation. */
const ESCAPED_PUNCTUATION = /^\\[ -/:-@[-\x60{-~]$/;

/**
 * @param {string} text
 * @returns {RegExp | null} This is null if the text is no expression, or one that JavaScript cannot match.
 */
export function compileRegex(text) {
  const ignoresCase = text.startsWith(IGNORE_CASE);
  const expression = ignoresCase ? text.slice(IGNORE_CASE.length) : text;
  try {
    return new RegExp(expression.replace(TOKEN, translateToken), ignoresCase ? "iu" : "u");
  } catch {
    return null;
  }
}

/**
 * Returns an expression for `text` itself, in both syntaxes.
 * @param {string} text
 * @returns {string}
 */
export function escapeRegex(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** @param {string} token */
function translateToken(token) {
  if (REFUSED_OUTSIDE_CLASS.test(token)) throw new SyntaxError(token);
  const parts = CLASS.exec(token)?.groups;
  if (parts) return `${parts.opening}${parts.members.replace(CLASS_TOKEN, translateClassToken)}]`;
  return OUTSIDE_CLASS.get(token) ?? translatePunctuation(token);
}

/** @param {string} token */
function translateClassToken(token) {
  const translation = INSIDE_CLASS.get(token);
  if (translation) return translation;
  if (REFUSED_INSIDE_CLASS.test(token)) throw new SyntaxError(token);
  return translatePunctuation(token);
}

/** @param {string} token */
function translatePunctuation(token) {
  return ESCAPED_PUNCTUATION.test(token) ? `\\x${token.charCodeAt(1).toString(16)}` : token;
}
