// The fields that set the filters. A field is left out if the input has nothing for it to filter.

/** @import { Meta } from "../data/types.js" */
/** @import { Store, View } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { formatCpus, parseCpus } from "../view/cpus.js";
import { exactPattern, snapRange } from "../view/state.js";
import { formatRange, parseRange } from "../view/time.js";
import { withPattern } from "./active-filters.js";
import { byId, changeDetector, inputById, setText } from "./dom.js";
import { createSwitch } from "./switch.js";

/** The most names that a field suggests. Any other name can still be typed. */
const MOST_SUGGESTIONS = 2000;

/**
 * @param {HTMLElement} control
 * @param {boolean} isShown
 */
function showField(control, isShown) {
  /** @type {HTMLElement} */ (control.parentElement).hidden = !isShown;
}

/**
 * Says what is wrong with a field's text. An empty problem takes the message away.
 * @param {HTMLInputElement} input
 * @param {string} problem
 */
function showProblem(input, problem) {
  input.setAttribute("aria-invalid", String(problem !== ""));
  setText(byId("field-problem"), problem);
}

/**
 * Sets up a field that adds its text to a list of patterns.
 * @param {Store} store
 * @param {"process" | "thread" | "focus" | "ignore"} key
 * @param {string[]} names The names to suggest. Each of them stands for itself alone, and is no pattern.
 */
function setUpPatternField(store, key, names) {
  const input = inputById(key);
  const suggestions = [...new Set(names)].filter((name) => name !== "").sort();
  input.list?.append(...suggestions.slice(0, MOST_SUGGESTIONS).map((name) => new Option(name)));
  input.addEventListener("change", () => {
    const text = input.value;
    input.value = "";
    if (text.trim() !== "") {
      store.update(withPattern(store.get(), key, names.includes(text) ? exactPattern(text) : text.trim()));
    }
  });
}

/**
 * Sets up a field whose text stands for one filter.
 * @param {Store} store
 * @param {object} field
 * @param {string} field.id
 * @param {string} field.advice What to say if the text cannot be read.
 * @param {(text: string) => Partial<View> | null} field.parse
 * @param {(view: View) => string} field.format
 * @returns {(view: View) => void} A function that shows a view's filter in the field.
 */
function setUpValueField(store, { id, advice, parse, format }) {
  const input = inputById(id);
  const hasChanged = changeDetector();
  input.addEventListener("change", () => {
    const change = parse(input.value.trim());
    showProblem(input, change === null ? advice : "");
    if (change !== null) {
      store.update(change);
      input.value = format(store.get());
    }
  });
  return (view) => {
    const text = format(view);
    if (hasChanged(text)) {
      input.value = text;
      showProblem(input, "");
    }
  };
}

/**
 * @param {Meta} meta
 * @param {Store} store
 */
function setUpTimeField(meta, store) {
  return setUpValueField(store, {
    id: "time",
    advice: "Give the time as a range, such as 2s..5s, 500ms.. or ..1m.",
    parse(text) {
      if (text === "") {
        return { time: null };
      }
      const range = parseRange(text);
      return range === null ? null : { time: snapRange(meta, range.start, range.end) };
    },
    format: (view) => (view.time === null ? "" : formatRange(view.time)),
  });
}

/** @param {Store} store */
function setUpCpuField(store) {
  return setUpValueField(store, {
    id: "cpu",
    advice: "Give the CPUs as numbers and ranges, such as 0-3,8.",
    parse(text) {
      const cpu = text === "" ? [] : parseCpus(text);
      return cpu === null ? null : { cpu };
    },
    format: (view) => formatCpus(view.cpu),
  });
}

/**
 * Returns the names of the events to choose from. A diff shows the pair that it was written for.
 * @param {Meta} meta
 */
function choosableEvents(meta) {
  return meta.comparedEvent === null ? meta.events.map(({ name }) => name) : [];
}

/**
 * @param {Meta} meta
 * @param {Store} store
 * @returns {Part}
 */
export function createFilterBar(meta, store) {
  const event = /** @type {HTMLSelectElement} */ (byId("event"));
  const eventNames = choosableEvents(meta);
  event.append(...eventNames.map((name) => new Option(name, name)));
  event.addEventListener("change", () => store.update({ event: event.value }));

  const showTime = setUpTimeField(meta, store);
  const showCpus = setUpCpuField(store);
  setUpPatternField(store, "process", meta.processes);
  setUpPatternField(store, "thread", meta.threads);
  setUpPatternField(store, "focus", []);
  setUpPatternField(store, "ignore", []);

  /** @type {Record<string, View["mode"]>} */
  const modes = { "mode-all": "all", "mode-kernel": "kernel", "mode-user": "user" };
  const modeSwitch = createSwitch(modes, (mode) => store.update({ mode }));

  const noIdle = inputById("no-idle");
  noIdle.addEventListener("change", () => store.update({ noIdle: noIdle.checked }));

  showField(event, eventNames.length > 1);
  showField(byId("time"), meta.time !== null);
  showField(byId("cpu"), meta.holds.cpus);
  showField(byId("process"), meta.holds.processes);
  showField(byId("thread"), meta.holds.processes);

  return {
    render(view, selection) {
      event.value = meta.events[selection.event].name;
      showTime(view);
      showCpus(view);
      modeSwitch.show(view.mode);
      noIdle.checked = view.noIdle;
    },
  };
}
