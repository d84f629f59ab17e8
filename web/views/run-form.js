// A workload's form, built from the catalog. Text goes to the daemon as it was typed, and the daemon
// divides and checks it. What is left at its default stays out of the request.
import { box, element, muted } from "../dom.js";
import { words } from "../format.js";
import { machine } from "../machine.js";
import { disclosure, dropdown, field, notice, swatch } from "../parts.js";

/**
 * @typedef {object} Control
 * @property {string} name its key in the request
 * @property {HTMLElement} node
 * @property {() => (string | boolean)[]} values
 * @property {string[]} [variants] those to which it applies
 */

/** The names in one value of the view's URL. @param {string} text */
const splitNames = (text) => text.split(/[\s,;]+/).filter(Boolean);

/** @param {Pick<Param, "name" | "help" | "default">} param @param {string} value @returns {Control} */
function listControl({ name, help, default: preset }, value) {
  const input = element("input", {
    name,
    value,
    placeholder: preset,
    autocomplete: "off",
    spellcheck: "false",
  });
  const values = () => [input.value.trim()].filter(Boolean);
  return { name, node: field(words(name), input, muted(help)), values };
}

/**
 * @param {string} name @param {Child} help @param {string[]} checked
 * @param {{value: string, label?: Child, title?: string, disabled?: boolean}[]} options
 * @returns {Control}
 */
function chipControl(name, help, checked, options) {
  const inputs = options.map(({ value, disabled }) =>
    element("input", {
      type: "checkbox",
      name,
      value,
      disabled,
      checked: !disabled && checked.includes(value),
    }),
  );
  const chips = options.map(({ value, label, title }, index) =>
    element("label", { class: "chip", title }, inputs[index], label ?? value),
  );
  const dropped = checked.filter((value) => !inputs.some((it) => it.checked && it.value === value));
  return {
    name,
    node: element(
      "fieldset",
      { class: "field" },
      element("legend", {}, words(name)),
      box("chips", chips),
      dropped.length > 0 && notice("warn", `Left out, as no choice here: ${dropped.join(", ")}`),
      muted(help),
    ),
    values: () => inputs.filter((input) => input.checked).map((input) => input.value),
  };
}

/** @param {Param} param @param {string | null} value @returns {Control} */
function paramControl(param, value) {
  const { name, help, choices, variants } = param;
  if (!choices) return { ...listControl(param, value ?? ""), variants };
  const preset = String(param.default ?? "");
  const chips = chipControl(
    name,
    help,
    splitNames(value ?? preset),
    choices.map((choice) => ({ value: choice })),
  );
  return {
    ...chips,
    variants,
    values: () => (chips.values().join() === preset ? [] : chips.values()),
  };
}

/** @param {Workload} workload @param {string} value */
function variantControl({ variants }, value) {
  const missing = Map.groupBy(
    variants.filter(({ available }) => !available),
    ({ reason }) => reason,
  );
  const help = [
    "With none chosen, all that apply are run.",
    missing.size > 0 &&
      disclosure(
        "Why some are not available",
        [...missing].map(([reason, group]) =>
          box("", element("strong", {}, group.map(({ name }) => name).join(", ")), `: ${reason}`),
        ),
      ),
  ];
  const options = variants.map(({ name, available, help: title }) => ({
    value: name,
    label: [swatch(name), name],
    title,
    disabled: !available,
  }));
  return chipControl("variant", help, splitNames(value), options);
}

/** @param {Workload} workload @param {URLSearchParams} given @returns {Control[]} */
function jobControls({ variants }, given) {
  const note = element("input", {
    name: "note",
    value: given.get("note"),
    placeholder: "such as: new driver",
  });
  const names = variants
    .filter(({ available }) => available)
    .map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  const baseline = dropdown(
    "baseline",
    [["", "the fastest on the CPU"], ...names],
    given.get("baseline") ?? "",
  );
  const help = "Times to run the whole job, which shows the noise between runs";
  const busy = chipControl(
    "allow_busy",
    "Such results are flagged",
    splitNames(given.get("allow_busy") ?? ""),
    [{ value: "true", label: "Run on a GPU that is in use" }],
  );
  return [
    { name: "note", node: field("note", note), values: () => (note.value ? [note.value] : []) },
    listControl({ name: "rounds", help, default: 1 }, given.get("rounds") ?? ""),
    {
      name: "baseline",
      node: field("baseline", baseline, muted("The variant that speed-ups are over")),
      values: () => (baseline.value ? [baseline.value] : []),
    },
    { ...busy, values: () => busy.values().map(Boolean) },
  ];
}

/** A fresh form starts with the sizes of a suite's step, so that it runs as it stands. @param {Workload} workload */
function startingValues({ name, params }) {
  const step = machine.catalog.suites
    .flatMap(({ steps }) => steps)
    .find(({ workload }) => workload === name);
  const sizes = params.filter((param) => param.role === "size" && step?.[param.name]);
  return new URLSearchParams(
    sizes.map((param) => [param.name, [step?.[param.name]].flat().join(", ")]),
  );
}

/** @param {Workload} workload @param {URLSearchParams} query */
export function jobForm(workload, query) {
  const given = query.size > 1 ? query : startingValues(workload);
  /** @param {(param: Param) => boolean} wanted */
  const controlsOf = (wanted) =>
    workload.params.filter(wanted).map((param) => paramControl(param, given.get(param.name)));
  /** @param {Param} param */
  const isKind = (param) => param.role !== "size" && param.type === "choice";
  const sizes = controlsOf((param) => param.role === "size");
  const kinds = controlsOf(isKind);
  const variant = variantControl(workload, given.get("variant") ?? "");
  const [note, ...options] = jobControls(workload, given);
  const rare = [...controlsOf((param) => param.role !== "size" && !isKind(param)), ...options];

  /** @param {Control[]} controls */
  const grid = (controls) =>
    controls.length > 0 &&
    box(
      "fields",
      controls.map(({ node }) => node),
    );
  const more = disclosure("More settings", grid(rare));
  more.open = rare.some(({ name }) => given.has(name));

  /** The request. Controls that no chosen variant takes are hidden, and left out. */
  function read() {
    const chosen = variant.values();
    /** @type {Record<string, unknown>} */
    const job = { workload: workload.name };
    for (const { name, node, values, variants } of [...sizes, ...kinds, variant, ...rare, note]) {
      node.hidden = chosen.length > 0 && variants?.some((each) => chosen.includes(each)) === false;
      const list = node.hidden ? [] : values();
      if (list.length > 0) job[name] = list.length > 1 ? list : list[0];
    }
    return job;
  }
  return { fields: [grid(sizes), variant.node, grid(kinds), more, note.node], read };
}
