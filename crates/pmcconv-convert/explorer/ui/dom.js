// Helpers to find and make elements. Text only ever goes in as text, so a name from a profile cannot become markup.

/**
 * Returns an element of the page's skeleton.
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (found === null) {
    throw new Error(`The page has no element "${id}".`);
  }
  return found;
}

/**
 * Returns an input element of the page's skeleton.
 * @param {string} id
 */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className !== "") {
    made.className = className;
  }
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} onClick
 */
export function button(className, text, onClick) {
  const made = element("button", className, text);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/**
 * Sets an element's text if it differs, which spares the layout and a screen reader.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) {
    target.textContent = text;
  }
}

/**
 * Sets text that may be cut short, with the whole of it as the tooltip.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setName(target, text) {
  setText(target, text);
  target.title = text;
}

/**
 * Returns a function that tells whether any of its arguments differs from the call before.
 * @returns {(...values: unknown[]) => boolean}
 */
export function changeDetector() {
  /** @type {unknown[] | null} */
  let last = null;
  return (...values) => {
    const hasChanged = values.some((value, index) => last === null || value !== last[index]);
    last = values;
    return hasChanged;
  };
}
