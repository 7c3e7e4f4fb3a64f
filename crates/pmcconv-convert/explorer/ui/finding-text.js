// The words for what a comparison found.

/** @import { Findings } from "../data/types.js" */

const SAMPLING_WORDS = { rise: "higher", fall: "lower", noise: "within sampling error" };
const VERDICT_WORDS = { rise: "grew", fall: "shrank", noise: "unclear" };

const CAVEATS = {
  verdicts: "",
  "few runs": "Colour means only beyond sampling error; repeat the runs, three or more a side, for verdicts.",
  filtered: "Under a filter, colour means only beyond sampling error; the command below gives the verdicts.",
};

/** @param {Findings} findings */
export function findingWords({ basis }) {
  return basis === "verdicts" ? VERDICT_WORDS : SAMPLING_WORDS;
}

/**
 * Returns what a reader must know before trusting the colours, if anything.
 * @param {Findings} findings
 */
export function caveatText({ basis }) {
  return CAVEATS[basis];
}

/**
 * Returns the verdict on a function's self or total.
 * @param {Findings} findings
 * @param {string} label
 * @param {"self" | "total"} scope
 */
export function verdictText({ basis, changes }, label, scope) {
  const change = changes.get(label)?.[scope];
  if (!change) return VERDICT_WORDS.noise;
  if (basis !== "verdicts") return `${VERDICT_WORDS.noise}*`;
  return change > 0 ? VERDICT_WORDS.rise : VERDICT_WORDS.fall;
}
