// A table cell that shows a weight and its share, over a bar of that length.

import { share } from "../data/change.js";
import { element, setText } from "./dom.js";
import { countText, shareText } from "./number-text.js";

/** @returns {{cell: HTMLElement, show: (weight: number, whole: number) => void}} */
export function createShareCell() {
  const count = element("span", "count");
  const percentage = element("span", "percentage");
  const bar = element("div", "bar", count, percentage);
  return {
    cell: element("td", "share", bar),
    show(weight, whole) {
      setText(count, countText(weight));
      setText(percentage, shareText(weight, whole));
      bar.classList.toggle("zero", weight === 0);
      bar.style.setProperty("--share", `${share(weight, whole) * 100}%`);
    },
  };
}
