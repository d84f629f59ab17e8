// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {string | number | boolean | null | undefined | ((event: Event) => void)} Attribute */

/** @param {Child[]} children @returns {(Node | string)[]} */
function nodes(children) {
  return children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child || []));
}

/**
 * An attribute named "on…" is a listener, and one named "--…" a CSS variable.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  node.append(...nodes(children));
  return node;
}

/** @param {string} className @param {Child[]} children */
export const box = (className, ...children) => element("div", { class: className }, children);

/** @param {Child[]} children */
export const muted = (...children) => element("span", { class: "muted" }, children);

/** @param {string} href @param {Child[]} children */
export const link = (href, ...children) => element("a", { href }, children);

/** @param {string} label @param {() => void} onclick @param {string} [className] */
export const button = (label, onclick, className) =>
  element("button", { type: "button", class: className, onclick }, label);

/** An element of index.html. @param {string} selector */
export const fixed = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {Element} control */
const identity = (control) => control.getAttribute("href") ?? control.textContent;

/**
 * Replaces an element's content. The keyboard's focus stays on the same link or button.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const within = focused && focused !== parent && parent.contains(focused);
  parent.replaceChildren(...nodes(children));
  if (!within) return;
  const controls = /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(focused.tagName)]);
  controls
    .find((control) => identity(control) === identity(focused))
    ?.focus({ preventScroll: true });
}

/** A node without its content, or what the reader has opened. @param {Node} node */
function shell(node) {
  const copy = node.cloneNode();
  if (copy instanceof HTMLDetailsElement) copy.open = false;
  return copy;
}

/**
 * Like `fill`, but leaves alone what looks the same, so that a click or a selection survives a
 * poll. A part that is kept keeps its listeners, and the report of a failed action stays.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function update(parent, ...children) {
  const old = [...parent.childNodes].filter(
    (node) => !(node instanceof Element && node.role === "alert"),
  );
  const fresh = [...box("", children).childNodes];
  if (old.length !== fresh.length) {
    fill(parent, fresh);
    return;
  }
  old.forEach((node, at) => {
    if (!shell(node).isEqualNode(shell(fresh[at]))) node.replaceWith(fresh[at]);
    else if (node instanceof HTMLElement) update(node, [...fresh[at].childNodes]);
  });
}

/** @param {Blob} blob @param {string} name */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
