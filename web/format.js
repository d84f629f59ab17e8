// Figures as people read them.

export const UNKNOWN = "–";

/** Trailing zeros are dropped. @param {number} value @param {number} digits */
export const rounded = (value, digits = 3) =>
  String(value >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));

/**
 * @param {number} value in the first unit
 * @param {number} step @param {string[]} units @param {number} digits
 */
function scaled(value, step, units, digits) {
  if (units.length > 1 && Number(rounded(value, digits)) >= step)
    return scaled(value / step, step, units.slice(1), digits);
  return `${rounded(value, digits)} ${units[0]}`;
}

/** @param {Figure} value */
export const seconds = (value, digits = 3) =>
  value === null ? UNKNOWN : scaled(value * 1e9, 1000, ["ns", "µs", "ms", "s"], digits);

/** @param {Figure} value */
export const bytes = (value, digits = 3) =>
  value === null ? UNKNOWN : scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], digits);

/** @param {Figure} value GFLOP/s, GB/s or seconds @param {RateKind} kind */
export function rate(value, kind, digits = 3) {
  if (kind === "time" || value === null) return seconds(value, digits);
  const unit = kind === "flops" ? "FLOP/s" : "B/s";
  const units = ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit);
  return scaled(value * 1e9, 1000, units, digits);
}

/** @param {Omit<Speed, "flags">} speed @param {RateKind} kind */
export const rateOf = (speed, kind) =>
  ({ flops: speed.gflops, bytes: speed.gbps, time: speed.seconds })[kind];

/** @param {Result} result @returns {Speed} */
export const speedOf = (result) => ({ ...result, seconds: result.seconds?.median ?? null });

/** Such a rate is the cache's, and must not pass for the memory's. @param {Speed} speed @param {RateKind} kind */
export const isCacheRate = (speed, kind) =>
  kind === "bytes" && speed.flags.includes("cache_resident");

/** @param {Speed} speed @param {RateKind} kind */
export const speedText = (speed, kind) =>
  rate(rateOf(speed, kind), kind) + (isCacheRate(speed, kind) ? " in cache" : "");

/** @param {Result} result */
export const peakFractionOf = (result) =>
  result.unit === "memory" && result.flags.includes("cache_resident") ? null : result.peak_fraction;

/** Whether a rate in FLOP/s is held against the memory's peak. @param {Result} result @param {RateKind} kind */
export const hasBandwidthPeak = (result, kind) =>
  kind === "flops" && result.unit === "memory" && peakFractionOf(result) !== null;

/** @param {number} value */
export const count = (value) => value.toLocaleString("en-US");

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {Figure} fraction */
export function percent(fraction) {
  if (fraction === null) return UNKNOWN;
  return fraction > 0 && fraction < 1e-4 ? "<0.01%" : `${rounded(fraction * 100, 2)}%`;
}

/** How far a figure is from another, such as "−3.1%". @param {Figure} value @param {Figure} from */
export function change(value, from) {
  if (value === null || !from) return UNKNOWN;
  const tenths = Math.round((value / from - 1) * 1000);
  return `${["−", "", "+"][Math.sign(tenths) + 1]}${(Math.abs(tenths) / 10).toFixed(1)}%`;
}

/** @param {Figure | undefined} ratio */
export const times = (ratio) => (typeof ratio === "number" ? `${rounded(ratio)}×` : UNKNOWN);

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string | number} at */
export const moment = (at) => dateAndTime.format(new Date(at));

/** @param {number} elapsed in seconds */
export function age(elapsed) {
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const unit = units.find(([, length]) => elapsed >= length);
  return unit ? `${counted(Math.floor(elapsed / unit[1]), unit[0])} ago` : "just now";
}

/** @param {(string | null | undefined | false)[]} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {Fact} value */
export function fact(value) {
  if (Array.isArray(value)) return value.map(words).join(", ") || "none";
  return typeof value === "number" ? rounded(value, 4) : (value ?? UNKNOWN);
}

/** The flags to show beside a figure; `speedText` tells of the cache. @param {{flags: string[]}} result */
export const doubts = ({ flags }) => flags.filter((flag) => flag !== "cache_resident");

/** @type {Record<string, string>} */
const UNIT_NAMES = {
  f32: "FP32",
  f64: "FP64",
  tensor_f64: "Tensor FP64",
  tensor_tf32: "Tensor TF32",
  tensor_16: "Tensor 16-bit",
  tensor_16_third: "Emulated FP32",
  memory: "Memory",
  pcie: "PCIe",
  pcie_duplex: "PCIe both ways",
};

/** A part of the GPU that has a peak. @param {string} unit */
export const unitName = (unit) => UNIT_NAMES[unit] ?? unit;
