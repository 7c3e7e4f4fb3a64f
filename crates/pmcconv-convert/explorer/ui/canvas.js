// What every canvas needs: sharp pixels, the page's colours, and text that fits.

import { element } from "./dom.js";

/** @typedef {{x: number, y: number}} Point In CSS pixels. */
/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle In CSS pixels. */

/**
 * @typedef {object} Theme The page's colours and font, which a canvas does not inherit.
 * @property {string} text
 * @property {string} muted
 * @property {string} panel
 * @property {string} border
 * @property {string} accent
 * @property {string} font
 * @property {boolean} isDark
 */

const DARK_SCHEME = "(prefers-color-scheme: dark)";

/** A name that is cut shorter than this says nothing. */
const MIN_CUT_LENGTH = 2;

/** No character is narrower than this many pixels, which bounds the text that is worth measuring. */
const MIN_CHARACTER_WIDTH = 2;

/**
 * Adds an element to the end of `parent`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {string} [className]
 * @param {string} [text]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function addElement(parent, tag, className = "", text = "") {
  const added = parent.appendChild(element(tag, className));
  added.textContent = text;
  return added;
}

/**
 * Adds a canvas that takes the keyboard's focus.
 * @param {Element} parent
 * @param {string} id
 * @param {string} description What a screen reader says of it.
 */
export function addCanvas(parent, id, description) {
  const canvas = addElement(parent, "canvas", "chart");
  canvas.id = id;
  canvas.tabIndex = 0;
  // In this role a screen reader passes the arrow keys on to the page.
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", description);
  return canvas;
}

/**
 * Adds an unseen element whose text a screen reader speaks whenever it changes.
 * @param {Element} parent
 */
export function addAnnouncer(parent) {
  const announcer = addElement(parent, "div", "chart-announcer");
  announcer.setAttribute("aria-live", "polite");
  return announcer;
}

/**
 * Sizes and clears a canvas, and returns a context that draws in CSS pixels at the screen's density.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function beginDrawing(canvas, width, height) {
  canvas.width = Math.max(1, Math.floor(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.floor(height * devicePixelRatio));
  canvas.style.width = `${canvas.width / devicePixelRatio}px`;
  canvas.style.height = `${canvas.height / devicePixelRatio}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

/**
 * Fills a rectangle up to whole pixels of the screen, and at least one, so that no edge is blurred.
 * @param {CanvasRenderingContext2D} context
 * @param {Rectangle} rectangle
 */
export function fillSharp(context, { x, y, width, height }) {
  const ratio = devicePixelRatio;
  const left = Math.round(x * ratio);
  const top = Math.round(y * ratio);
  const columns = Math.max(1, Math.round((x + width) * ratio) - left);
  const rows = Math.max(1, Math.round((y + height) * ratio) - top);
  context.fillRect(left / ratio, top / ratio, columns / ratio, rows / ratio);
}

/**
 * Draws a line just inside a rectangle, in the fill colour.
 * @param {CanvasRenderingContext2D} context
 * @param {Rectangle} rectangle
 * @param {number} thickness
 */
export function outline(context, { x, y, width, height }, thickness) {
  fillSharp(context, { x, y, width, height: thickness });
  fillSharp(context, { x, y: y + height - thickness, width, height: thickness });
  fillSharp(context, { x, y, width: thickness, height });
  fillSharp(context, { x: x + width - thickness, y, width: thickness, height });
}

/**
 * Returns `text`, or its beginning and an ellipsis, or nothing, so that it fits in `width`.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} width
 */
export function fitText(context, text, width) {
  const bounded = text.slice(0, Math.max(0, Math.ceil(width / MIN_CHARACTER_WIDTH)));
  const boundedWidth = context.measureText(bounded).width;
  if (bounded === text && boundedWidth <= width) return text;
  const estimate = Math.min(bounded.length, Math.floor((bounded.length * width) / boundedWidth));
  for (let length = estimate; length >= MIN_CUT_LENGTH; length--) {
    const cut = `${text.slice(0, length)}…`;
    if (context.measureText(cut).width <= width) return cut;
  }
  return "";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} event
 * @returns {Point}
 */
export function pointOf(canvas, event) {
  const bounds = canvas.getBoundingClientRect();
  return { x: event.clientX - bounds.left, y: event.clientY - bounds.top };
}

/**
 * @param {Rectangle} rectangle
 * @param {Point} point
 */
export function contains({ x, y, width, height }, point) {
  return point.x >= x && point.x < x + width && point.y >= y && point.y < y + height;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * @param {Element} container
 * @returns {Theme}
 */
export function readTheme(container) {
  const style = getComputedStyle(container);
  return {
    text: style.getPropertyValue("--text"),
    muted: style.getPropertyValue("--muted"),
    panel: style.getPropertyValue("--panel"),
    border: style.getPropertyValue("--border"),
    accent: style.getPropertyValue("--accent"),
    font: style.fontFamily,
    isDark: matchMedia(DARK_SCHEME).matches,
  };
}

/**
 * Calls `redraw` when the element's width, the window's size, the screen's density or the colour scheme changes.
 * @param {HTMLElement} container
 * @param {() => void} redraw
 */
export function watchAppearance(container, redraw) {
  let width = container.clientWidth;
  new ResizeObserver(() => {
    if (container.clientWidth === width) return;
    width = container.clientWidth;
    // Drawing changes the element's height, which is an error inside an observer.
    requestAnimationFrame(redraw);
  }).observe(container);
  addEventListener("resize", redraw);
  matchMedia(DARK_SCHEME).addEventListener("change", redraw);

  function watchDensity() {
    const density = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    density.addEventListener("change", redraw, { once: true });
    density.addEventListener("change", watchDensity, { once: true });
  }
  watchDensity();
}
