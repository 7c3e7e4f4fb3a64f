// The shape that the parts of the page share.

/** @import { Selection } from "../data/types.js" */
/** @import { View } from "../view/types.js" */

/**
 * @typedef {object} Part A piece of the page that follows the view.
 * @property {(view: View, selection: Selection) => void} render
 *   The selection is the same object for as long as the filters stay the same.
 */
