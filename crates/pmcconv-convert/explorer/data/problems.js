// Sentences on the parts of a view that may not do what the reader meant.

/** @import { Profile } from "./types.js" */
/** @import { View } from "../view/types.js" */
import { isUnreadable, matcher } from "../view/pattern.js";
import { keptStacks, stackFilter } from "./filters.js";
import { FrameFlag } from "./types.js";

/**
 * @param {Profile} profile
 * @param {View} view
 * @returns {string[]}
 */
export function viewProblems(profile, view) {
  const { meta, frames } = profile;
  const unreadable = [...view.process, ...view.thread, ...view.focus, ...view.ignore].filter(isUnreadable);
  const stacks = keptStacks(profile, stackFilter(view));
  const problems = [
    ...unreadable.map((text) => `The page cannot read “${text}” as a regular expression, and takes it as plain text.`),
    ...unmatched(view.process, meta.processes).map((text) => `No process matches “${text}”.`),
    ...unmatched(view.thread, meta.threads).map((text) => `No thread matches “${text}”.`),
    ...stacks.unmatched.map((text) => `No function matches “${text}”.`),
  ];
  if (stacks.isKept && frames.flags.some((flags) => flags & FrameFlag.RARE_STACKS)) {
    problems.push(
      "Focus and ignore cannot see the functions inside [rare stacks], so the command may count other samples.",
    );
  }
  return problems;
}

/**
 * @param {string[]} patterns
 * @param {string[]} names
 */
function unmatched(patterns, names) {
  return patterns.filter((pattern) => !names.some(matcher(pattern)));
}
