// Running the binary, and reading what it writes.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { inflateRawSync } from "node:zlib";

/** @import { Meta } from "../data/types.js" */

/**
 * @typedef {object} Recording
 * @property {string} log
 * @property {string} root
 */

const execute = promisify(execFile);
const OUTPUT_LIMIT = { maxBuffer: 2 ** 28 };

/**
 * What a subcommand prints for a recording.
 * @param {string} binary
 * @param {string} subcommand
 * @param {Recording} recording
 * @param {string[]} flags
 */
export async function run(binary, subcommand, recording, flags) {
  return print(binary, [subcommand, recording.log, "--root", recording.root, ...flags]);
}

/**
 * @param {string} program
 * @param {string[]} words
 */
export async function print(program, words) {
  const { stdout } = await execute(program, words, OUTPUT_LIMIT);
  return stdout;
}

/**
 * Gives a command that the page shows to a shell, with `fold` in place of its subcommand.
 * @param {string} binary
 * @param {string} command
 */
export async function foldShownCommand(binary, command) {
  return print("sh", ["-c", `pmcconv() { shift; "$0" fold "$@"; }\n${command}`, binary]);
}

/**
 * The lines of folded stacks, in an order that does not depend on who wrote them.
 * @param {string} folded
 */
export function sortedLines(folded) {
  const lines = folded.split("\n").filter((line) => line !== "");
  return lines.sort();
}

/** @param {string} folded */
export function sampleCount(folded) {
  return sortedLines(folded).reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
}

/**
 * The frames of each stack, outermost first.
 * @param {string} folded
 */
export function stacksOf(folded) {
  return sortedLines(folded).map((line) => line.slice(0, line.lastIndexOf(" ")).split(";"));
}

/**
 * The description of the profile that a page holds.
 * @param {string} path
 * @returns {Meta}
 */
export function readMeta(path) {
  const base64 = /id="data-meta">([^<]*)/.exec(readFileSync(path, "utf8"))?.[1] ?? "";
  return JSON.parse(inflateRawSync(Buffer.from(base64, "base64")).toString());
}
