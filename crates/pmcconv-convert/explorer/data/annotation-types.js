// The shapes of the hottest functions' code, which `formats/html/annotations.rs` writes.

/**
 * @typedef {object} Annotations The counts are of all the page's samples, whatever its filters.
 * @property {Annotation[]} functions The hottest come first.
 * @property {boolean} hasSource Whether the text of source lines was asked for.
 * @property {string} skid The sentence on where a sample lands.
 */

/** @typedef {{self: number[], total: number[]}} Counts Each has an entry for each of the page's events. */

/**
 * @typedef {object} Annotation
 * @property {string} name
 * @property {string} selector What chooses just this function in the command.
 * @property {string} file The program, library or module.
 * @property {Counts} counts Self includes the code that is inlined in the function.
 * @property {number[]} own The part of self that the table of functions gives to this name.
 * @property {string[]} notes
 * @property {SourceLine[]} lines
 * @property {CodeRow[]} rows They are in the order of their addresses.
 */

/**
 * @typedef {object} SourceLine
 * @property {string} file
 * @property {number} number
 * @property {string | null} text
 * @property {number[] | null} total A sample counts once, however often it recurses. Inlined lines have null.
 */

/**
 * @typedef {object} CodeRow An instruction, or only a sampled address if the file has no code.
 * @property {string} address It is in hexadecimal, since a number cannot hold a kernel's addresses.
 * @property {string | null} instruction
 * @property {number | null} jumpsTo An index into the rows, if it jumps within its symbol.
 * @property {string} symbol The machine function that holds it.
 * @property {number | null} line An index into the lines. For inlined code it is the calling line.
 * @property {{name: string, line: number | null}[]} inlined The outermost comes first.
 * @property {Counts} counts
 */
