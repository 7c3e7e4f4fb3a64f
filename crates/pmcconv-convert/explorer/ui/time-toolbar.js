// The controls above the time views: stepping through bursts, comparing two ranges, and what the lanes stand for.

/** @import { Meta } from "../data/types.js" */
/** @import { Store, View } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { byId, setText } from "./dom.js";
import { durationText } from "./number-text.js";
import { createSwitch } from "./switch.js";
import { selectBurst, shownBursts } from "./time/bursts.js";

/**
 * Tells whether the page can compare two ranges. A page that compares two inputs cannot.
 * @param {Meta} meta
 */
export function canCompareRanges(meta) {
  return meta.time !== null && meta.comparedEvent === null;
}

/** @param {View} view */
function hint({ time, oldTime }) {
  if (oldTime !== null && time === null) {
    return "The old range is pinned. Drag the new one.";
  }
  if (time === null) {
    return "Drag to select a range";
  }
  const duration = durationText(time.end - time.start);
  return oldTime === null ? `${duration} selected` : `${durationText(oldTime.end - oldTime.start)} old, ${duration} new`;
}

/**
 * Makes the button that selects each burst in turn, strongest first.
 * @param {Meta} meta
 * @param {Store} store
 * @returns {{render: (view: View) => void}}
 */
function createBurstButton(meta, store) {
  const button = byId("next-burst");

  /** @param {View} view */
  function burstsOf(view) {
    const axis = meta.time;
    const selections = axis ? shownBursts(meta, view).map((burst) => selectBurst(axis, burst)) : [];
    const selected = selections.findLastIndex(({ time, cpu }) => {
      return time?.start === view.time?.start && time?.end === view.time?.end && cpu.join() === view.cpu.join();
    });
    return { selections, selected };
  }

  button.addEventListener("click", () => {
    const { selections, selected } = burstsOf(store.get());
    store.update(selections[(selected + 1) % selections.length]);
  });

  return {
    render(view) {
      const { selections, selected } = burstsOf(view);
      const count = selections.length;
      button.hidden = count === 0;
      if (selected >= 0) setText(button, `Burst ${selected + 1} of ${count}`);
      else setText(button, count === 1 ? "1 burst" : `${count} bursts`);
    },
  };
}

/**
 * @param {Meta} meta
 * @param {Store} store
 * @returns {Part}
 */
export function createTimeToolbar(meta, store) {
  const compare = /** @type {HTMLButtonElement} */ (byId("compare"));
  compare.hidden = !canCompareRanges(meta);
  compare.addEventListener("click", () => {
    const { time, oldTime } = store.get();
    if (oldTime === null) {
      store.update({ oldTime: time, time: null, sort: "change" });
    } else {
      store.update({ oldTime: null, time: time ?? oldTime });
    }
  });

  const burstButton = createBurstButton(meta, store);

  const swap = byId("swap");
  swap.addEventListener("click", () => {
    const { time, oldTime } = store.get();
    store.update({ oldTime: time, time: oldTime });
  });

  /** @type {Record<string, View["lanes"]>} */
  const kinds = { "lanes-cpu": "cpu", "lanes-thread": "thread" };
  const laneSwitch = createSwitch(kinds, (lanes) => store.update({ lanes }));
  byId("lane-switch").hidden = !(meta.holds.cpus && meta.holds.processes);

  return {
    render(view) {
      const isComparing = view.oldTime !== null;
      setText(compare, isComparing ? "Stop comparing" : "Compare");
      compare.title = isComparing ? "" : "Pin the selected range as old, and then drag a new one (c)";
      compare.disabled = !canCompareRanges(meta) || (!isComparing && view.time === null);
      swap.hidden = !isComparing || view.time === null;
      setText(byId("time-hint"), hint(view));
      byId("time-hint").classList.toggle("prompt", isComparing && view.time === null);
      laneSwitch.show(view.lanes);
      burstButton.render(view);
    },
  };
}
