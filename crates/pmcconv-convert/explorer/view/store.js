// The current view, kept in step with the URL's fragment and the browser's history.

/** @import { Profile } from "../data/types.js" */
/** @import { Store, View } from "./types.js" */
import { formatFragment, parseFragment } from "./fragment.js";

/** Browsers drop or refuse changes of the address that come as fast as those of a drag. */
const MILLISECONDS_BETWEEN_REPLACEMENTS = 150;

/**
 * @param {Profile} profile
 * @returns {Store}
 */
export function createStore(profile) {
  let current = parseFragment(window.location.hash, profile.meta);
  /** @type {((view: View) => void)[]} */
  const listeners = [];
  const address = createAddress();
  const notify = () => listeners.forEach((listener) => listener(current.view));

  window.addEventListener("popstate", () => {
    address.dropWaiting();
    current = parseFragment(window.location.hash, profile.meta);
    notify();
  });

  return {
    get: () => current.view,
    problems: () => current.problems,
    subscribe: (listener) => void listeners.push(listener),
    update(change, { replace = false } = {}) {
      const view = { ...current.view, ...change };
      const fragment = formatFragment(view);
      if (fragment === formatFragment(current.view) && current.problems.length === 0) return;
      current = { view, problems: [] };
      if (replace) address.replace(fragment);
      else address.push(fragment);
      notify();
    },
  };
}

/** Returns a writer of the fragment that holds back all but the last of a burst of replacements. */
function createAddress() {
  /** @type {string | null} */
  let waiting = null;
  let isPaused = false;

  function writeWaiting() {
    if (waiting === null) return;
    window.history.replaceState(null, "", `#${waiting}`);
    waiting = null;
  }

  function writeAndPause() {
    isPaused = waiting !== null;
    if (isPaused) window.setTimeout(writeAndPause, MILLISECONDS_BETWEEN_REPLACEMENTS);
    writeWaiting();
  }

  return {
    /** @param {string} fragment */
    push(fragment) {
      writeWaiting();
      window.history.pushState(null, "", `#${fragment}`);
    },
    /** @param {string} fragment */
    replace(fragment) {
      waiting = fragment;
      if (!isPaused) writeAndPause();
    },
    dropWaiting() {
      waiting = null;
    },
  };
}
