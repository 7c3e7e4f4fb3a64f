// The panel with the chosen function's code, or with the command that shows it.

/** @import { Annotation, Annotations } from "../../data/annotation-types.js" */
/** @import { Item } from "../../data/listing.js" */
/** @import { Meta, Profile } from "../../data/types.js" */
/** @import { Part } from "../types.js" */

import { FrameFlag } from "../../data/types.js";
import { annotateCommandFor } from "../../view/command.js";
import { hasFilters } from "../../view/state.js";
import { byId, changeDetector, element, inputById, setName, setText } from "../dom.js";
import { countText } from "../number-text.js";
import { createSwitch } from "../switch.js";
import { callKey, codeTable } from "./table.js";

/** These frames stand for no function's code. */
const NO_CODE = FrameFlag.GROUP | FrameFlag.RARE_STACKS | FrameFlag.PLACEHOLDER;

const UNFILTERED =
  "These counts are of all the samples in this page, and do not follow its filters. The command below does.";
const NOT_HELD = "This page holds the code of only its hottest functions. This command shows that of any:";
const NO_SOURCE = "The page has no source text. To put it in, write the page with --source, and --source-dir if needed.";

/**
 * @param {Profile} profile
 * @returns {Part}
 */
export function createCodePanel({ meta, frames, annotations }) {
  const panel = byId("code-panel");
  const showButton = byId("show-code");
  const unfoldAll = inputById("unfold-inlined");
  const hasChanged = changeDetector();
  /** @type {Annotation[]} */
  let shown = [];
  let isWhole = false;
  /** @type {Set<string>} The inlined calls that the reader has folded or unfolded, against the checkbox for all. */
  const toggled = new Set();

  const extent = createSwitch({ "code-hot": false, "code-whole": true }, setWhole);
  unfoldAll.addEventListener("change", () => {
    toggled.clear();
    drawListings();
  });
  showButton.addEventListener("click", () => {
    panel.scrollIntoView();
    byId("code-heading").focus({ preventScroll: true });
  });

  /** @param {boolean} value */
  function setWhole(value) {
    isWhole = value;
    drawListings();
  }

  function drawListings() {
    extent.show(isWhole);
    byId("listings").replaceChildren(...shown.map(listingOf));
  }

  /**
   * @param {Annotation} annotation
   * @param {number} index
   */
  function listingOf(annotation, index) {
    const scroller = element("div", "code-scroller");
    const events = meta.events.map((event) => event.name);
    /** @param {Item} call */
    const keyOf = (call) => `${index}-${callKey(call)}`;

    function drawTable() {
      /** @param {Item} call */
      const isUnfolded = (call) => unfoldAll.checked !== toggled.has(keyOf(call));
      const controls = { isWhole, isUnfolded, onFold, onShowWhole: () => setWhole(true) };
      scroller.replaceChildren(codeTable(annotation, events, controls));
    }

    /** @param {Item} call */
    function onFold(call) {
      if (!toggled.delete(keyOf(call))) toggled.add(keyOf(call));
      drawTable();
      // The pressed button is gone, so the keyboard goes on from the one that took its place.
      const successor = scroller.querySelector(`[data-call="${callKey(call)}"]`);
      if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
    }

    drawTable();
    const notes = annotation.notes.map((note) => element("p", "code-note caution", note));
    return element("section", "", element("p", "code-note", summaryOf(annotation, meta)), ...notes, scroller);
  }

  /**
   * @param {Annotations} held
   * @param {number} frame
   */
  function showFunction(held, frame) {
    shown = held.functions.filter(({ name }) => name === frames.labels[frame] || name === frames.names[frame]);
    toggled.clear();
    setName(byId("code-name"), frames.labels[frame]);
    byId("code-controls").hidden = shown.length === 0;
    byId("unfold-label").hidden = !shown.some(({ rows }) => rows.some((row) => row.inlined.length > 0));
    setText(byId("code-help"), shown.length === 0 ? NOT_HELD : helpText(held, shown));
    drawListings();
  }

  return {
    render(view) {
      const frame = frames.labels.findIndex((label, at) => label === view.chosen && !(frames.flags[at] & NO_CODE));
      const hasCode = annotations !== null && frame >= 0;
      panel.hidden = !hasCode;
      showButton.hidden = !hasCode;
      if (!hasCode) return;
      if (hasChanged(frame)) showFunction(annotations, frame);
      setText(byId("code-unfiltered"), shown.length > 0 && hasFilters(view) ? UNFILTERED : "");
      const { text, caveat } = annotateCommandFor(meta, view, shown[0]?.selector ?? frames.names[frame]);
      setText(byId("code-command"), text);
      setText(byId("code-caveat"), caveat ?? "");
    },
  };
}

/**
 * @param {Annotation} annotation
 * @param {Meta} meta
 */
function summaryOf({ file, counts, own }, meta) {
  const ofEvents = meta.events.map(({ name, weightUnit }, event) => {
    const elsewhere = counts.self[event] - own[event];
    const aside = elsewhere > 0 ? ` (${countText(elsewhere)} in inlined or split-off code)` : "";
    const total = `${countText(counts.total[event])} ${weightUnit}`;
    return `${name}: self ${countText(counts.self[event])}${aside}, total ${total}`;
  });
  return [file, ...ofEvents].join(" · ");
}

/**
 * @param {Annotations} held
 * @param {Annotation[]} shown
 */
function helpText({ skid, hasSource }, shown) {
  const sentences = [skid, "Shares are of the function's own self and total."];
  if (shown.some(({ rows }) => rows.some((row) => row.jumpsTo !== null))) {
    sentences.push("A bracket spans a loop, from a backward jump to its target.");
  }
  if (!hasSource && shown.some(({ lines }) => lines.length > 0)) sentences.push(NO_SOURCE);
  return sentences.join(" ");
}
