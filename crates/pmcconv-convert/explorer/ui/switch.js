// A row of buttons of which one is pressed.

import { byId } from "./dom.js";

/**
 * @template Value
 * @param {Record<string, Value>} values The value of each button, by the button's id.
 * @param {(value: Value) => void} onChoose
 * @returns {{show: (value: Value) => void}}
 */
export function createSwitch(values, onChoose) {
  const choices = Object.entries(values).map(([id, value]) => ({ button: byId(id), value }));
  for (const { button, value } of choices) {
    button.addEventListener("click", () => onChoose(value));
  }
  return {
    show(chosen) {
      for (const { button, value } of choices) {
        button.setAttribute("aria-pressed", String(value === chosen));
      }
    },
  };
}
