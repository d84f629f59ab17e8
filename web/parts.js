// Pieces that several views share.
import { box, element, muted } from "./dom.js";
import { count, words } from "./format.js";
import { lookOf, settingsText } from "./machine.js";

/** @type {Record<string, string>} */
export const FLAG_MEANINGS = {
  noisy: "The samples did not settle within 0.5% in the time allowed.",
  throttled: "The GPU lowered its clock while this ran.",
  contended: "Someone else was using the GPU.",
  cache_resident: "The data fits in cache, so this says nothing of memory bandwidth.",
  display: "This GPU also drives a display.",
  emulated:
    "Each product is built from three 16-bit ones on the tensor cores, so the rate can pass the FP32 peak. Its own peak is a third of the 16-bit one.",
  plan_limited: "Planning exceeded plan_seconds, so the library ran a slower plan.",
  untuned: "This build, setting or plan of the library is slow, so it is not a fair baseline.",
  numa_mismatch: "The pinned memory could not be placed on the GPU's NUMA node.",
};

/** @type {Record<string, string>} */
const TONES = {
  done: "good",
  ok: "good",
  faster: "good",
  running: "busy",
  failed: "bad",
  wrong: "bad",
  error: "bad",
  slower: "bad",
  missing: "bad",
  degraded: "warn",
  held: "busy",
  noisy: "warn",
  throttled: "warn",
  contended: "warn",
  plan_limited: "warn",
  untuned: "warn",
  numa_mismatch: "warn",
};

/** A state, status, verdict or flag. @param {string} name */
export const badge = (name, text = words(name)) =>
  element("span", { class: `badge ${TONES[name] ?? ""}`, title: FLAG_MEANINGS[name] }, text);

/** @param {string[]} flags */
export const flagBadges = (flags) =>
  flags.map((flag) => badge(flag, flag === "cache_resident" ? "in cache" : words(flag)));

/** @param {JobItem} job */
export const troubleBadges = (job) =>
  /** @type {const} */ (["wrong", "error", "skipped"]).map(
    (status) => job.counts[status] > 0 && badge(status, `${count(job.counts[status])} ${status}`),
  );

/** @param {JobItem} job */
export const jobName = (job) => (job.suite ? `${job.suite} suite` : job.workloads.join(", "));

/** @param {string} variant */
export const swatch = (variant) =>
  element("span", { class: "swatch", "--color": lookOf(variant).color });

/** @param {Subject} subject */
export const variantLabel = (subject) =>
  element(
    "span",
    { class: "variant" },
    swatch(subject.variant),
    subject.variant,
    " ",
    muted(settingsText(subject)),
  );

/** @param {"bad" | "warn" | "plain"} tone @param {Child[]} children */
export const notice = (tone, ...children) => box(`notice ${tone}`, children);

/** @param {unknown} error */
export const failure = (error) =>
  element(
    "p",
    { class: "notice bad", role: "alert" },
    error instanceof Error ? error.message : String(error),
  );

/** The top of a view, which names the browser's tab too. @param {string} title @param {Child} subtitle @param {Child} [actions] */
export function heading(title, subtitle, actions) {
  document.title = `${title} · gpubench`;
  return element(
    "header",
    { class: "heading" },
    box("", element("h1", {}, title), box("muted", subtitle)),
    actions && box("actions", actions),
  );
}

/** @param {Child} title @param {Child[]} children */
export const card = (title, ...children) =>
  element("section", { class: "card" }, title && element("h2", {}, title), children);

/** @param {string} href @param {string} label */
export const linkButton = (href, label, className = "") =>
  element("a", { href, class: `button ${className}` }, label);

/** @param {string} label @param {Child[]} children */
export const disclosure = (label, ...children) =>
  element("details", {}, element("summary", {}, label), children);

/** @param {string} label @param {Child[]} children its control, and any help */
export const field = (label, ...children) =>
  element("label", { class: "field" }, element("span", { class: "name" }, label), children);

/** @param {string} label @param {string} value @param {() => void} oninput */
export const searchBox = (label, value, oninput) =>
  element("input", { type: "search", placeholder: label, "aria-label": label, value, oninput });

/** Whether a text holds every word that was typed. @param {string} text @param {string} typed */
export const matches = (text, typed) =>
  typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.toLowerCase().includes(word));

/** One large figure. @param {Child} label @param {string} figure such as "51.1 TFLOP/s" @param {Child[]} details */
export function tile(label, figure, ...details) {
  const [number, ...unit] = figure.split(" ");
  return box(
    "tile",
    box("label", label),
    box("figure", number, " ", element("small", {}, unit.join(" "))),
    details.map((detail) => detail && box("detail", detail)),
  );
}

/** @param {number} fraction @param {string} label */
export const meter = (fraction, label) =>
  element("progress", { value: fraction, "aria-label": label });

/** @param {[string, Child][]} rows */
export const facts = (rows) =>
  element(
    "dl",
    {},
    rows.map(([name, value]) => box("", element("dt", {}, name), element("dd", {}, value))),
  );

/** @param {number} id */
export const jobLink = (id) => element("a", { href: `#/jobs/${id}`, class: "nowrap" }, `Job ${id}`);

/**
 * Runs `work` for a control, unless it is still at it, and shows a failure after `place`.
 * @param {HTMLElement} control @param {Element} place @param {() => Promise<unknown>} work
 */
export async function perform(control, place, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  if (place.nextElementSibling?.role === "alert") place.nextElementSibling.remove();
  try {
    await work();
  } catch (error) {
    place.after(failure(error));
  } finally {
    control.ariaBusy = null;
  }
}

/** A button whose work may take a while, or fail. @param {string} label @param {() => Promise<unknown>} work @param {string} [className] */
export function action(label, work, className) {
  const control = element("button", { type: "button", class: className }, label);
  control.onclick = () => perform(control, control.closest(".heading, .actions") ?? control, work);
  return control;
}

/**
 * @param {string} label @param {[value: string, text: string][]} options
 * @param {string} chosen @param {(value: string) => void} [choose]
 */
export function dropdown(label, options, chosen, choose) {
  const select = element(
    "select",
    { "aria-label": label, onchange: () => choose?.(select.value) },
    options.map(([value, text]) => element("option", { value, selected: value === chosen }, text)),
  );
  return select;
}

/**
 * One of a few, as buttons; one of many, as a list.
 * @param {string} label @param {string[]} options
 * @param {number} chosen @param {(index: number) => void} choose
 */
export function picker(label, options, chosen, choose, buttonsMax = 8) {
  if (options.length < 2) return null;
  if (options.length > buttonsMax) {
    const numbered = options.map(
      (text, index) => /** @type {[string, string]} */ ([String(index), text]),
    );
    return dropdown(label, numbered, String(chosen), (value) => choose(Number(value)));
  }
  /** @param {number} index */
  const press = (index) =>
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", String(at === index)));
  const buttons = options.map((text, index) => {
    const onclick = () => {
      press(index);
      choose(index);
    };
    return element("button", { type: "button", onclick }, text);
  });
  press(chosen);
  return element("div", { class: "picker", role: "group", "aria-label": label }, buttons);
}

/** Keeps choices in the view's URL, without drawing the view again. @param {View} view @param {Record<string, string>} choices */
export function remember({ query, signal }, choices) {
  // A field that is being edited reports a change as it leaves the page.
  if (signal.aborted) return;
  for (const [name, value] of Object.entries(choices)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.replaceState(null, "", `${location.hash.split("?")[0]}?${query}`);
}

/** A paragraph of the daemon's, with its first sentence to the fore. @param {string} text */
export function finding(text) {
  const [first, ...rest] = text.split(/(?<=\.) (?=[A-Z])/);
  return element("p", { class: "finding" }, element("strong", {}, first), " ", rest.join(" "));
}
