// The shapes of what the reader asks of a profile.

/** @typedef {{start: number, end: number}} TimeRange Nanoseconds, on the edges of bins. The end is left out. */

/**
 * @typedef {object} View A sample must pass every filter, and any one entry of a list.
 * @property {string | null} event The event's name, or null for the file's default.
 * @property {TimeRange | null} time
 * @property {string[]} process Patterns, as the flag takes them.
 * @property {string[]} thread Patterns.
 * @property {string[]} focus Patterns.
 * @property {string[]} ignore Patterns.
 * @property {number[]} cpu
 * @property {"all" | "kernel" | "user"} mode
 * @property {boolean} noIdle
 * @property {TimeRange | null} oldTime A range to compare, as the old side, with `time`.
 * @property {boolean} reverse Whether stacks are merged from their leaves.
 * @property {boolean} inverted Whether the roots are at the top.
 * @property {"modes" | "files"} palette
 * @property {string} search A pattern, or nothing.
 * @property {string[]} zoom The labels from the root to the zoomed frame.
 * @property {string | null} chosen The label of the function whose callers and callees are shown.
 * @property {"self" | "total" | "change"} sort
 * @property {"cpu" | "thread"} lanes
 */

/**
 * @typedef {object} Store The view, kept in step with the URL's fragment.
 * @property {() => View} get
 * @property {(change: Partial<View>, options?: {replace?: boolean}) => void} update
 *   With `replace`, the change is no new step for the Back button.
 * @property {(listener: (view: View) => void) => void} subscribe
 * @property {() => string[]} problems What was wrong with the fragment that gave this view.
 */
