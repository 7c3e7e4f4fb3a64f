// The page's entry point: it reads the profile, and draws every part after each change of the view.

/** @import { Profile } from "./data/types.js" */
/** @import { View } from "./view/types.js" */

import { activity } from "./data/activity.js";
import { loadProfile } from "./data/decode.js";
import { select } from "./data/select.js";
import { createChips } from "./ui/chips.js";
import { createCodePanel } from "./ui/code/panel.js";
import { createCommandPanel } from "./ui/command-panel.js";
import { byId } from "./ui/dom.js";
import { createEmptyMessage } from "./ui/empty-message.js";
import { createFilterBar } from "./ui/filter-bar.js";
import { createFlameToolbar } from "./ui/flame-toolbar.js";
import { createFlameGraph } from "./ui/flame/graph.js";
import { createFunctionPane } from "./ui/function-pane.js";
import { createFunctionTable } from "./ui/function-table.js";
import { createHeading } from "./ui/heading.js";
import { setUpHelp } from "./ui/help.js";
import { createProblems } from "./ui/problems.js";
import { setUpSaving } from "./ui/save.js";
import { setUpShortcuts } from "./ui/shortcuts.js";
import { createStatusLine } from "./ui/status-line.js";
import { createTimeToolbar } from "./ui/time-toolbar.js";
import { createTimeViews } from "./ui/time/views.js";
import { showWarnings } from "./ui/warnings.js";
import { createStore } from "./view/store.js";

/**
 * Returns text that is the same for two views if they select the same samples.
 * @param {View} view
 */
function selectionKey(view) {
  const { event, time, oldTime, process, thread, cpu, mode, noIdle, focus, ignore } = view;
  return JSON.stringify({ event, time, oldTime, process, thread, cpu, mode, noIdle, focus, ignore });
}

/** @param {Profile} profile */
function explore(profile) {
  const { meta } = profile;
  const store = createStore(profile);

  // The canvases measure their containers, so the page is shown before they are made.
  byId("page").hidden = false;
  byId("time-panel").hidden = meta.time === null;
  showWarnings(meta);

  const timeViews = meta.time === null ? null : createTimeViews(byId("time-views"), profile, store);
  const parts = [
    createHeading(meta),
    createFilterBar(meta, store),
    createTimeToolbar(meta, store),
    createStatusLine(meta),
    createChips(store),
    createProblems(store),
    createEmptyMessage(store),
    createFlameToolbar(meta, store),
    createFlameGraph(byId("flame-graph"), profile, store),
    createFunctionTable(profile, store),
    createFunctionPane(profile, store),
    createCodePanel(profile),
    createCommandPanel(meta),
  ];

  let selection = select(profile, store.get());
  let selectedKey = selectionKey(store.get());

  /** @param {View} view */
  function render(view) {
    const key = selectionKey(view);
    if (key !== selectedKey) {
      selection = select(profile, view);
      selectedKey = key;
    }
    timeViews?.render(view, activity(profile, view));
    for (const part of parts) {
      part.render(view, selection);
    }
  }

  setUpSaving(profile, () => selection);
  setUpHelp(meta);
  setUpShortcuts(store);
  store.subscribe(render);
  render(store.get());
  document.body.dataset.ready = "true";
}

/** @param {string} text */
function showFailure(text) {
  const message = byId("page-message");
  message.textContent = text;
  message.hidden = false;
}

if (typeof DecompressionStream === "undefined") {
  showFailure("This browser is too old to unpack the profile. Open the file in a current Firefox, Chrome or Safari.");
} else {
  loadProfile(document).then(explore, (error) => {
    showFailure(`The profile cannot be read, as this file is cut off or damaged. Copy or write it again. (${error})`);
  });
}
