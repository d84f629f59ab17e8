// What the daemon offers and runs on, and the names and looks that follow from it.
import { get } from "./api.js";
import { bytes } from "./format.js";

/**
 * Petroff's ten colours for colour-blind readers (arXiv:2107.02270), warm for the CPU and cool for
 * the GPU. Each has a marker of its own too, for print.
 * @typedef {{color: string, marker: string}} Look
 */
const WARM = ["#e76300", "#ffa90e", "#bd1f01", "#a96b59", "#b9ac70"];
const COOL = ["#3f90da", "#832db6", "#717581", "#92dadd", "#94a4a2"];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "rectRounded"];

/** @param {string[]} colors @returns {Look[]} */
const looksOf = (colors) => colors.map((color, index) => ({ color, marker: MARKERS[index] }));
const CPU_LOOKS = looksOf(WARM);
const GPU_LOOKS = looksOf(COOL);

export const machine = {
  /** @type {Catalog} */
  catalog: { workloads: [], suites: [] },
  status: /** @type {Status} */ ({}),
  /** @type {Map<string, Look>} */
  looks: new Map(),
};

/**
 * A name has one look in every workload, which no other variant of those workloads shares while
 * looks last. Tuned variants choose first.
 * @param {Workload[]} workloads
 */
function assignLooks(workloads) {
  /** @type {Map<string, Look>} */
  const looks = new Map();
  const rank = (/** @type {Variant} */ { tuned, site, only_when_named: rare }) =>
    rare ? -1 : 2 * Number(tuned) + Number(site !== "python");
  const variants = workloads.flatMap((workload) => workload.variants);
  for (const { name, site } of variants.sort((a, b) => rank(b) - rank(a))) {
    if (looks.has(name)) continue;
    const taken = workloads
      .filter((workload) => workload.variants.some((variant) => variant.name === name))
      .flatMap((workload) => workload.variants.map((variant) => looks.get(variant.name)));
    const choices = site === "gpu" ? [...GPU_LOOKS, ...CPU_LOOKS] : [...CPU_LOOKS, ...GPU_LOOKS];
    looks.set(
      name,
      choices.find((look) => !taken.includes(look)) ?? choices[looks.size % choices.length],
    );
  }
  return looks;
}

/** @param {AbortSignal} signal */
export async function loadMachine(signal) {
  [machine.catalog, machine.status] = await Promise.all([
    /** @type {Promise<Catalog>} */ (get("v1/catalog", signal)),
    /** @type {Promise<Status>} */ (get("v1/status", signal)),
  ]);
  machine.looks = assignLooks(machine.catalog.workloads);
}

/** @param {string} variant */
export const lookOf = (variant) => machine.looks.get(variant) ?? GPU_LOOKS[4];

/** @param {string | null} name */
export const workloadNamed = (name) =>
  machine.catalog.workloads.find((workload) => workload.name === name);

/** @param {{workload: string}} subject */
export const rateKindOf = (subject) => workloadNamed(subject.workload)?.rate ?? "time";

/**
 * A GPU is its UUID, but "cpu" may once have been another processor: only a result says which.
 * @param {{device: string | null, environment?: Result["environment"]}} subject
 */
export function deviceName({ device: id, environment }) {
  if (id === "cpu") return String(environment?.cpu ?? "CPU");
  return machine.status.devices.find((device) => device.id === id)?.name ?? id ?? "No GPU";
}

/** @param {Pick<Subject, "workload" | "params">} subject @param {Param["role"]} role */
const paramsOf = (subject, role) =>
  (workloadNamed(subject.workload)?.params ?? []).filter(
    (param) => param.role === role && param.name in subject.params,
  );

/** A size with a unit only where that is exact. @param {Param} param @param {Params} params */
function paramText(param, params) {
  const value = params[param.name];
  if (param.type === "choice" || param.type === "shape") return String(value);
  if (param.type !== "bytes") return `${param.name}=${value}`;
  return bytes(Number(value), 15).includes(".") ? `${value} B` : bytes(Number(value), 15);
}

/** Such as "m=n=k=1024 f32", without what goes without saying. @param {Pick<Subject, "workload" | "params">} subject */
export function problemText(subject) {
  const { params } = subject;
  const sizes = paramsOf(subject, "size").filter((param) => params[param.name] !== param.default);
  const tied =
    sizes.length > 1 && sizes.every(({ name }) => params[name] === params[sizes[0].name]);
  const sizeTexts = tied
    ? [`${sizes.map(({ name }) => name).join("=")}=${params[sizes[0].name]}`]
    : sizes.map((param) => paramText(param, params));
  const kinds = paramsOf(subject, "problem").filter(
    (param, index) => index === 0 || params[param.name] !== param.default,
  );
  return [...sizeTexts, ...kinds.map((param) => paramText(param, params))].join(" ");
}

/** @param {Pick<Subject, "workload" | "params">} subject */
export const problemName = (subject) => `${subject.workload} ${problemText(subject)}`.trim();

/** The count that ran where that is known, and otherwise its limit. @param {Subject} subject */
function formatThreads({ params, environment }) {
  const threads = environment?.threads;
  return threads || params.threads === 1
    ? `threads=${threads ?? 1}`
    : `threads≤${params.threads}`;
}

/** How a variant went about a problem, and on which GPU if there are several. @param {Subject} subject */
export function settingsText(subject) {
  const texts = paramsOf(subject, "setting")
    .filter((param) => param.name === "memory" || subject.params[param.name] !== param.default)
    .map((param) =>
      param.name === "threads" ? formatThreads(subject) : paramText(param, subject.params),
    );
  if (subject.environment?.dtype) texts.push(`computed in ${subject.environment.dtype}`);
  const gpus = machine.status.devices.filter((device) => device.kind === "gpu");
  const gpu = gpus.find((device) => device.id === subject.device);
  if (gpu && gpus.length > 1) texts.push(gpu.present ? `GPU ${gpu.index}` : gpu.id.slice(0, 12));
  return texts.join(" ");
}

/** @param {Subject} subject */
export const variantName = (subject) => `${subject.variant} ${settingsText(subject)}`.trim();
