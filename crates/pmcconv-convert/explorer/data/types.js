// The shapes of a profile and of the answers that are worked out from it.

/** @import { Annotations } from "./annotation-types.js" */

/** The bits of a frame's flags. */
export const FrameFlag = Object.freeze({ KERNEL: 1, INLINED: 2, PLACEHOLDER: 4, GROUP: 8, RARE_STACKS: 16 });

/** The bits of a track's flags. */
export const TrackFlag = Object.freeze({ KERNEL: 1, IDLE: 2 });

/** The index of a node, function, file or CPU that is not there. */
export const NONE = -1;

/**
 * @typedef {object} Meta All that the file says besides its stacks and samples.
 * @property {number} version
 * @property {string} title
 * @property {string[]} inputs The inputs' names. A diff has two.
 * @property {[string, string][]} facts Keys and values, such as the machine.
 * @property {{level: "note" | "inference" | "warning", text: string}[]} warnings
 * @property {string[]} coarsened Sentences on what was given up to keep the file small.
 * @property {{inputs: string[], flags: string[], filters: string[]}} command The unquoted words that wrote the file.
 * @property {ProfileEvent[]} events
 * @property {number} defaultEvent An index into `events`. In a diff it is the old side's.
 * @property {number | null} comparedEvent The new side's event, in a diff.
 * @property {boolean} comparesCounts Whether a comparison is of counts, and not of shares.
 * @property {Runs | null} runs What a diff compared, and what it found.
 * @property {{times: boolean, cpus: boolean, processes: boolean}} holds
 * @property {boolean} annotate Whether folded stacks mark kernel and inlined frames.
 * @property {number | null} maxDepth The most frames that a stack shows, group labels aside.
 * @property {TimeAxis | null} time
 * @property {{start: number, end: number} | null} newTime The window that the new side of a diff was cut to.
 * @property {number[]} cpus The CPUs that have samples or a counter.
 * @property {{cpu: number, start: number, end: number}[]} gaps The spans in which a CPU has no data.
 * @property {Mark[]} marks
 * @property {Burst[]} bursts Each event's strongest come first.
 * @property {string[]} processes
 * @property {string[]} threads
 * @property {string[]} files
 * @property {Tracks} tracks
 */

/**
 * @typedef {object} Runs The runs of a side are one event to the page. Each pair has the old side's entry first.
 * @property {[number, number]} counts The runs that have samples.
 * @property {[number, number] | null} work The work of one run. It is 1 for plain counts, and null for shares.
 * @property {boolean} hasVerdicts Without enough runs for verdicts, the changes are only beyond sampling error.
 * @property {(FoundChange & {label: string})[]} changes Those of shares are in points.
 */

/** @typedef {{self: number | null, total: number | null}} FoundChange What may be noise is null. */

/**
 * @typedef {object} Findings
 * @property {"verdicts" | "few runs" | "filtered"} basis Without verdicts, changes are only beyond sampling error.
 * @property {Map<string, FoundChange>} changes They are by label, and all in one unit.
 */

/**
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {number} input An index into the inputs.
 * @property {number} samples All the samples that the input has of it, before any filter.
 * @property {string} unit
 * @property {string} weightUnit
 */

/**
 * @typedef {object} TimeAxis Times are nanoseconds from the start of the recording.
 * @property {number} step The width of a bin.
 * @property {number} firstBin Bin `i` begins at `(firstBin + i) * step`.
 * @property {number} binCount
 * @property {number} start
 * @property {number} end
 */

/** @typedef {{time: number, duration: number, name: string, text: string, process: string}} Mark */

/**
 * @typedef {object} Burst A span in which a function took far more of some CPUs than it usually does.
 * @property {number} event
 * @property {number} start
 * @property {number} end
 * @property {number[]} cpus It is empty if the input does not name CPUs.
 * @property {string} label The function's.
 * @property {number} share The function's own share of those CPUs' samples, from 0 to 1.
 * @property {number} usualShare
 */

/**
 * @typedef {object} Tracks Parallel arrays. A track is the samples that only time and function filters tell apart.
 * @property {number[]} event
 * @property {number[]} process
 * @property {number[]} thread
 * @property {number[]} cpu The CPU's number, or `NONE`.
 * @property {number[]} flags See `TrackFlag`.
 */

/**
 * @typedef {object} Frames Parallel arrays.
 * @property {string[]} labels As folded stacks show them.
 * @property {string[]} names What function filters match.
 * @property {Uint8Array} flags See `FrameFlag`.
 * @property {Int32Array} files An index into the files, or `NONE`.
 * @property {Int32Array} functions The first frame that has the same label. It stands for the function.
 */

/**
 * @typedef {object} Tree The call tree, as parallel arrays in preorder. It has no root.
 * @property {Int32Array} frame
 * @property {Int32Array} parent This is `NONE` for an outermost node.
 * @property {Int32Array} depth This is 0 for an outermost node.
 * @property {Int32Array} end The index after the node's subtree.
 * @property {Int32Array} function The function of the node's frame.
 * @property {Uint8Array} isOutermostCall This is 1 if no ancestor has the same function. It is 0 for a group label.
 * @property {Int32Array | null} shownAs Under a maximum depth, the node itself or the ancestor at which it is cut.
 */

/**
 * @typedef {object} Cells A cell is the samples of one track in one bin. They are in the order of their bins.
 * @property {Uint32Array} firstOfBin Each bin's first cell, and then the number of cells.
 * @property {Uint32Array} track
 * @property {Uint32Array} firstEntry Each cell's first entry, and then the number of entries.
 * @property {Float64Array} samples
 */

/**
 * @typedef {object} Entries An entry is the samples of one stack in one cell.
 * @property {Uint32Array} stack
 * @property {Uint32Array | Float64Array} samples
 * @property {Uint32Array | Float64Array} weight This is `samples` itself if each sample weighs one.
 */

/**
 * @typedef {object} Profile
 * @property {Meta} meta
 * @property {Frames} frames
 * @property {Tree} tree
 * @property {Uint32Array} stackNodes The innermost node of each stack.
 * @property {Cells} cells
 * @property {Entries} entries
 * @property {Annotations | null} annotations A comparison has none, and nor has an input without addresses.
 */

/**
 * @typedef {object} Side The samples that pass the filters, on one side of a comparison or without one.
 * @property {number} event An index into the events.
 * @property {number} samples
 * @property {number} totalSamples All that the input has of the event.
 * @property {number} weight
 * @property {Float64Array} self The weight that ends in each node.
 * @property {Float64Array} total The weight of each node's subtree.
 */

/** @typedef {Side & {old: Side | null, findings: Findings, problems: string[]}} Selection */

/**
 * @typedef {object} Lane The samples of a CPU or of a thread name, by bin. The three parts do not overlap.
 * @property {string} label
 * @property {number | null} cpu
 * @property {string | null} thread The thread's name.
 * @property {Float64Array} user
 * @property {Float64Array} kernel
 * @property {Float64Array} idle
 */

/**
 * @typedef {object} Activity Samples by bin.
 * @property {Float64Array} bins Those that pass every filter but time.
 * @property {Float64Array} busy Those of `bins` that are not idle.
 * @property {Float64Array | null} matched Those of `bins` whose stacks match the search.
 * @property {Lane[]} lanes Every CPU or the busiest threads, also those that their own filter leaves out.
 * @property {number} omittedLanes How many threads with samples have no lane.
 */

/**
 * @typedef {object} FlameBox
 * @property {number} depth The root, "all", has 0.
 * @property {number} start A share of the zoomed frame's width.
 * @property {number} width A share of the zoomed frame's width.
 * @property {string} label
 * @property {number} flags See `FrameFlag`.
 * @property {string | null} file
 * @property {number} total
 * @property {number} self The part of `total` that no box beyond this one has.
 * @property {number} oldTotal This is 0 outside a comparison.
 * @property {number} oldSelf This is 0 outside a comparison.
 * @property {() => string[]} path The labels from the root, which is left out, up to this box.
 * @property {boolean} isMatch Whether the search matches it.
 */

/**
 * @typedef {object} Flame
 * @property {FlameBox[]} boxes In preorder, so each depth runs from left to right.
 * @property {number} depth The greatest depth of a box.
 * @property {number} zoomDepth The zoomed box's depth. It is short of the view's zoom if the rest has no samples.
 * @property {number} whole The weight of the selection, whatever the zoom.
 * @property {number} oldWhole The same for the old side, or 0.
 * @property {number} matchedWeight The part of `whole` whose stacks match the search.
 */

/**
 * @typedef {object} FunctionRow
 * @property {string} label
 * @property {string | null} file
 * @property {number} flags See `FrameFlag`.
 * @property {number} self
 * @property {number} total
 * @property {number} oldSelf This is 0 outside a comparison.
 * @property {number} oldTotal This is 0 outside a comparison.
 */

/** @typedef {{label: string, weight: number}} Neighbour */

/**
 * @typedef {object} Neighbours Both lists have the heaviest first.
 * @property {Neighbour[]} callers
 * @property {Neighbour[]} callees
 * @property {number} self
 * @property {number} total
 */
