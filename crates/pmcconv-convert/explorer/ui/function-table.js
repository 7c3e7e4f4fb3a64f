// The table of functions. Its rows are kept and filled again, so the keyboard's place outlives a change of the view.

/** @import { FunctionRow, Profile, Selection } from "../data/types.js" */
/** @import { Store, View } from "../view/types.js" */
/** @import { Part } from "./types.js" */

import { divisors, shareChange } from "../data/change.js";
import { functionCount, functionRows } from "../data/functions.js";
import { byId, changeDetector, element, setName, setText } from "./dom.js";
import { verdictText } from "./finding-text.js";
import { changeText, countChangeText, countText, shareText } from "./number-text.js";
import { createShareCell } from "./share-cell.js";

const FIRST_ROWS = 20;
const MORE_ROWS = 100;
const SORTS = /** @type {const} */ (["self", "total", "change"]);

/**
 * Returns a function's change in self, in the unit of the command's table.
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {FunctionRow} row
 */
function selfChangeText(profile, selection, { label, self, oldSelf }) {
  if (profile.meta.comparesCounts) {
    const [oldDivisor, newDivisor] = divisors(profile.meta);
    return countChangeText(self / newDivisor - oldSelf / oldDivisor);
  }
  // A verdict is on the means of the runs' shares, which can differ from the shares of their sums.
  const { basis, changes } = selection.findings;
  const points = basis === "verdicts" ? changes.get(label)?.self : null;
  return changeText(points ? points / 100 : shareChange(profile, selection, self, oldSelf));
}

/**
 * @param {Profile} profile
 * @param {(label: string) => void} onChoose
 */
function createRow(profile, onChoose) {
  const self = createShareCell();
  const total = createShareCell();
  const change = element("td", "change");
  const verdict = element("td", "change verdict");
  const name = element("button", "");
  const file = element("td", "file");
  const row = element("tr", "", self.cell, total.cell, change, verdict, element("td", "name", name), file);
  let label = "";
  row.addEventListener("click", () => onChoose(label));

  return {
    row,
    name,

    /**
     * @param {FunctionRow} shown
     * @param {Selection} selection
     */
    show(shown, selection) {
      label = shown.label;
      self.show(shown.self, selection.weight);
      total.show(shown.total, selection.weight);
      setName(name, label);
      setText(file, shown.file?.split("/").pop() ?? "");
      file.title = shown.file ?? "";
      if (selection.old !== null) {
        const { findings } = selection;
        const found = findings.changes.get(label)?.self ?? 0;
        setText(change, selfChangeText(profile, selection, shown));
        setText(verdict, verdictText(findings, label, "self"));
        const sign = findings.basis === "verdicts" ? Math.sign(found) : 0;
        for (const cell of [change, verdict]) cell.dataset.sign = String(sign);
        const oldShare = shareText(shown.oldSelf, selection.old.weight);
        change.title = `Self in old: ${countText(shown.oldSelf)} (${oldShare})`;
      }
    },
  };
}

/**
 * Lets the arrow keys, Home and End move among the rows. The whole table is one stop for the Tab key.
 * @param {HTMLElement} body
 */
function setUpArrowKeys(body) {
  body.addEventListener("keydown", (event) => {
    const row = /** @type {HTMLElement} */ (event.target).closest("tr");
    /** @type {Record<string, Element | null | undefined>} */
    const targets = {
      ArrowUp: row?.previousElementSibling,
      ArrowDown: row?.nextElementSibling,
      Home: body.firstElementChild,
      End: body.lastElementChild,
    };
    if (event.key in targets) {
      event.preventDefault();
      targets[event.key]?.querySelector("button")?.focus();
    }
  });
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @returns {Part}
 */
export function createFunctionTable(profile, store) {
  const body = byId("function-rows");
  const more = byId("more-functions");
  const hasChanged = changeDetector();
  /** @type {ReturnType<typeof createRow>[]} */
  const rows = [];
  /** @type {FunctionRow[]} */
  let shown = [];
  let limit = FIRST_ROWS;

  /** @param {string} label */
  function choose(label) {
    store.update({ chosen: label });
    byId("function-pane").scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {View} view
   * @param {Selection} selection
   * @param {View["sort"]} sort
   */
  function fill({ search }, selection, sort) {
    shown = functionRows(profile, selection, { sort, search, limit });
    for (const { row } of rows.splice(shown.length)) {
      row.remove();
    }
    while (rows.length < shown.length) {
      const added = createRow(profile, choose);
      rows.push(added);
      body.append(added.row);
    }
    shown.forEach((row, index) => rows[index].show(row, selection));

    const count = functionCount(profile, selection, search);
    const matching = search === "" ? "" : " matching the search";
    const side = selection.old === null ? "" : "; self and total are those of the new side";
    setText(byId("function-count"), `${countText(shown.length)} of ${countText(count)}${matching}${side}`);
    more.hidden = count <= limit;
    byId("no-functions").hidden = shown.length > 0 || search === "";
    byId("results").style.setProperty("--count-width", `${countText(selection.weight).length}ch`);
    byId("functions").classList.toggle("comparing", selection.old !== null);
    const { basis, changes } = selection.findings;
    byId("verdict-note").hidden = basis === "verdicts" || !shown.some(({ label }) => changes.get(label)?.self);
    for (const key of SORTS) {
      byId(`sort-${key}`).parentElement?.setAttribute("aria-sort", key === sort ? "descending" : "none");
    }
  }

  /** @param {string | null} chosen */
  function markChosen(chosen) {
    const chosenIndex = shown.findIndex(({ label }) => label === chosen);
    rows.forEach(({ row, name }, index) => {
      row.classList.toggle("chosen", index === chosenIndex);
      name.setAttribute("aria-current", String(index === chosenIndex));
      name.tabIndex = index === Math.max(chosenIndex, 0) ? 0 : -1;
    });
  }

  /** @type {Part["render"]} */
  function render(view, selection) {
    const sort = view.sort === "change" && selection.old === null ? "self" : view.sort;
    if (hasChanged(selection, sort, view.search, limit)) {
      fill(view, selection, sort);
    }
    markChosen(view.chosen);
    more.onclick = () => {
      limit += MORE_ROWS;
      render(view, selection);
    };
  }

  for (const sort of SORTS) {
    byId(`sort-${sort}`).addEventListener("click", () => store.update({ sort }));
  }
  setUpArrowKeys(body);
  return { render };
}
