// Keeping an answer while the question stays the same. Most changes of a view leave most answers as they are.

/** @import { Profile } from "./types.js" */

/**
 * Returns `compute` with a memory of its last answer. Callers must not change what it returns.
 * @template Question, Answer
 * @param {(profile: Profile, question: Question) => Answer} compute The question must be plain JSON.
 * @returns {(profile: Profile, question: Question) => Answer}
 */
export function cacheLast(compute) {
  /** @type {{profile: Profile, key: string, answer: Answer} | null} */
  let last = null;
  return (profile, question) => {
    const key = JSON.stringify(question);
    if (last?.profile !== profile || last.key !== key) last = { profile, key, answer: compute(profile, question) };
    return last.answer;
  };
}
