// Rate and time against size. The daemon's summary decides which points form a line.
import {
  bytes,
  count,
  doubts,
  isCacheRate,
  rate,
  rateOf,
  seconds,
  speedText,
  words,
} from "../format.js";
import { lookOf } from "../machine.js";
import { logAxis, MARK_STRIP, sizeAxis, verticalMarks } from "./axes.js";

/** @typedef {import("./figure.js").Plot} Plot */
/** @typedef {import("./figure.js").Ink} Ink */
/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {RateKind} kind
 * @property {"compute" | "end_to_end"} race which crossover belongs to it
 * @property {(point: SweepPoint) => Figure} value
 */

const DASHES = [
  { name: "Solid", pattern: [] },
  { name: "Dashed", pattern: [7, 4] },
  { name: "Dotted", pattern: [2, 3] },
  { name: "Dash-dotted", pattern: [10, 3, 2, 3] },
];
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** @param {Sweep} sweep @param {number} size */
export function sizeText(sweep, size) {
  if (sweep.axis_type === "bytes") return bytes(size);
  const power = Math.log2(size);
  if (power < 14 || !Number.isInteger(power)) return count(size);
  return `2${[...String(power)].map((digit) => SUPERSCRIPTS[Number(digit)]).join("")}`;
}

/** @param {SweepPoint} point @param {RateKind} kind */
const hollowFlags = (point, kind) => (isCacheRate(point, kind) ? point.flags : doubts(point));

/** What tells a line from others of its variant, such as "pinned memory". @param {SweepLine} line */
const settingOf = ({ label, variant }) => label.replace(variant, "").replace(/[()]/g, "").trim();

/** @param {Sweep} sweep */
const settingsOf = (sweep) => [...new Set(sweep.lines.map(settingOf))].filter(Boolean);

/** @param {Sweep} sweep @param {string} setting */
const dashOf = (sweep, setting) =>
  DASHES[Math.max(0, settingsOf(sweep).indexOf(setting)) % DASHES.length];

/** @param {Sweep} sweep */
function dashNotes(sweep) {
  const settings = settingsOf(sweep);
  if (settings.length < 2) return [];
  return settings.map((setting) => `${dashOf(sweep, setting).name}: ${setting}.`);
}

/** @param {Sweep} sweep @param {SweepLine} line @param {Measure} measure @param {Ink} ink */
function dataset(sweep, line, measure, ink) {
  const { color, marker } = lookOf(line.variant);

  const points = line.points.filter((point) => measure.value(point));
  const radius = points.length > 40 ? 2 : 4;
  const data = points.map((point) => {
    const y = measure.value(point);
    const figure = measure.kind === "time" ? seconds(y) : speedText(point, measure.kind);
    const tip = [
      `${line.label} at ${sizeText(sweep, point.size)}: ${figure}`,
      ...point.flags.map(words),
    ];
    return { x: point.size, y, result: point.result, tip };
  });
  return {
    label: line.variant,
    data,
    borderColor: color,
    backgroundColor: color,
    borderWidth: 2,
    borderDash: dashOf(sweep, settingOf(line)).pattern,
    pointStyle: marker,
    pointRadius: radius,
    pointHoverRadius: radius + 2,
    pointBorderWidth: 1.5,
    pointBackgroundColor: points.map((point) =>
      hollowFlags(point, measure.kind).length ? ink.paper : color,
    ),
  };
}

/** The leading crossover, as a mark and in words. @param {Sweep} sweep @param {Measure} measure */
function crossover(sweep, measure) {
  const [first] = sweep.crossovers;
  const { outcome, size } = first?.[measure.race] ?? { outcome: "unknown" };
  if (outcome === "unknown") return { marks: [], notes: [] };
  const from = size ? sizeText(sweep, size) : "";
  const verdict = {
    always: "at every size compared",
    from: `from ${from} up`,
    never: "at none of these sizes",
    mixed: "at some sizes, but not at the largest",
  }[outcome];
  return {
    marks: outcome === "from" && size ? [{ x: size, label: `${first.variant} wins from ${from}` }] : [],
    notes: [`${first.label} beats ${first.against.join(" and ")} ${verdict}.`],
  };
}

/** @param {SweepPoint[]} points @param {RateKind} kind */
function hollowNotes(points, kind) {
  const flags = new Set(points.flatMap((point) => hollowFlags(point, kind)));
  return [
    flags.size > 0 && `Hollow points are flagged: ${[...flags].map(words).join(", ")}.`,
    flags.has("cache_resident") && "A rate in cache is not memory bandwidth.",
  ].filter((note) => note !== false);
}

/** @param {Sweep} sweep @param {Measure} measure @param {string} subject @returns {Plot} */
export function sweepPlot(sweep, measure, subject) {
  const points = sweep.lines.flatMap((line) => line.points).filter(measure.value);
  const values = points.map((point) => Number(measure.value(point)));
  const { marks, notes } = crossover(sweep, measure);
  const across = sweep.axis_type === "shape" ? "elements" : sweep.tied.join(" = ");
  return {
    title: measure.title,
    subject,
    notes: [...notes, ...dashNotes(sweep), ...hollowNotes(points, measure.kind)],
    draw: (ink) => ({
      type: "line",
      legend: true,
      datasets: sweep.lines
        .map((line) => dataset(sweep, line, measure, ink))
        .filter(({ data }) => data.length),
      plugins: [verticalMarks(ink, marks)],
      scales: {
        x: sizeAxis(ink, across, (size) => sizeText(sweep, size), sweep.sizes),
        y: logAxis(ink, "", (value) => rate(value, measure.kind), values),
        strip: MARK_STRIP,
      },
    }),
  };
}

/** @param {Sweep} sweep @returns {Measure} */
export const rateMeasure = (sweep) => ({
  title: sweep.crossovers.length ? "Rate, compute alone" : "Rate",
  kind: sweep.rate,
  race: "compute",
  value: (point) => rateOf(point, sweep.rate),
});

/** @type {Measure} */
export const TIME_ALONE = {
  title: "Time per run",
  kind: "time",
  race: "compute",
  value: (point) => point.seconds,
};

/** @type {Measure} */
export const TIME_WITH_COPIES = {
  title: "Time, end to end",
  kind: "time",
  race: "end_to_end",
  value: (point) => point.end_to_end,
};
