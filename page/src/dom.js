// Finds and makes elements. Text only ever goes in as text.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${id}`);
  return found;
}

export const element = (/** @type {string} */ id) => find(id, HTMLElement);
export const button = (/** @type {string} */ id) => find(id, HTMLButtonElement);
export const input = (/** @type {string} */ id) => find(id, HTMLInputElement);
export const canvas = (/** @type {string} */ id) => find(id, HTMLCanvasElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const help = (/** @type {string} */ text) => make("p", { className: "help" }, text);

/**
 * A line that starts with a word in the colour of a verdict.
 * @param {string} tone
 * @param {string} word
 * @param {string} text
 */
export const lead = (tone, word, text) => make("p", { className: `lead ${tone}` }, make("strong", {}, word), ` ${text}`);

/**
 * @param {(Node | string)[][]} rows
 * @param {string[]} [headings]
 */
export function table(rows, headings = []) {
  const head = make("tr", {}, ...headings.map((text) => make("th", {}, text)));
  return make("table", {}, head, ...rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell)))));
}

/** The value of the radio button that is on. */
export function chosen(/** @type {string} */ group) {
  return element(group).querySelector("input:checked")?.getAttribute("value") ?? "";
}

export function choose(/** @type {string} */ group, /** @type {string} */ value) {
  for (const radio of element(group).querySelectorAll("input")) radio.checked = radio.value === value;
}

/** A canvas's pen, on an empty canvas. */
export function cleared(/** @type {HTMLCanvasElement} */ target) {
  const pen = target.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw");
  pen.reset();
  return pen;
}

/** One of the style sheet's colours. */
export const colour = (/** @type {string} */ name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** The program's messages are parts of a sentence. */
export function sentence(/** @type {string} */ text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.\n]$/.test(text) || !text ? "" : ".");
}

export function words(/** @type {string} */ name) {
  const spaced = name.replaceAll("_", " ").replace(/([a-z])([A-Z])/g, "$1 $2");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1).replace(/ [A-Z][a-z]/g, (start) => start.toLowerCase());
}

export const percent = (/** @type {number} */ share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

let toastTimer = 0;

/** Tells of a result or a failure, until the next one. An empty text takes it away. */
export function tell(/** @type {string} */ text, tone = "good") {
  const toast = element("toast");
  Object.assign(toast, { textContent: text, className: tone, hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 4000 + 80 * text.length);
}
