// One series over time.
import {
  count,
  doubts,
  fact,
  isCacheRate,
  moment,
  rate,
  rateOf,
  speedText,
  words,
} from "../format.js";
import { lookOf, rateKindOf } from "../machine.js";
import {
  horizontalAxis,
  levelMark,
  linearAxis,
  MARK_STRIP,
  setTicks,
  verticalMarks,
} from "./axes.js";

/** @typedef {import("./figure.js").Plot} Plot */
/** @typedef {import("./figure.js").Ink} Ink */

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const STEPS = [
  ...[1, 5, 15, 30].map((step) => step * 1000),
  ...[1, 2, 5, 15, 30, 60, 180, 360, 720].map((step) => step * MINUTE),
  ...[1, 2, 7, 14, 30, 61, 91, 183, 365].map((step) => step * DAY),
];

/** @param {number} span in milliseconds @returns {Intl.DateTimeFormatOptions} */
function tickStyle(span) {
  if (span < 10 * MINUTE) return { timeStyle: "medium" };
  if (span < DAY) return { timeStyle: "short" };
  if (span < 7 * DAY) return { weekday: "short", hour: "numeric" };
  return span < 300 * DAY ? { month: "short", day: "numeric" } : { dateStyle: "medium" };
}

/** Chart.js's own time axis needs a date library. @param {Ink} ink @param {number} first @param {number} last */
function timeAxis(ink, first, last) {
  const margin = Math.max((last - first) * 0.02, 2000);
  const [min, max] = [first - margin, last + margin];
  const step = STEPS.find((each) => (max - min) / each <= 7) ?? 365 * DAY;
  const zone = new Date(last).getTimezoneOffset() * MINUTE;
  /** @type {number[]} */
  const ticks = [];
  for (let at = Math.ceil((min - zone) / step) * step + zone; at <= max; at += step) ticks.push(at);
  const { format } = new Intl.DateTimeFormat(undefined, tickStyle(max - min));
  return {
    ...horizontalAxis(ink, "", (at) => format(at)),
    min,
    max,
    afterBuildTicks: (/** @type {ChartScale} */ scale) => setTicks(scale, ticks),
  };
}

/** @param {SeriesHistory["marks"][number]} mark */
function markOf({ at, changes: [change] }) {
  return { x: Date.parse(at), label: `${words(change.name)} ${fact(change.to).slice(0, 24)}` };
}

/** @param {SeriesHistory} history @param {RateKind} kind */
function notesOn({ points, thinned, count: total, marks, baseline }, kind) {
  return [
    thinned &&
      `${count(points.length)} points stand for ${count(total)} results; the slowest and the fastest of each stretch are kept.`,
    baseline !== null && "The level line is the baseline that health checks are judged against.",
    marks.length > 0 && "Dashed lines mark a change of driver or library.",
    points.some((point) => point.status !== "ok") &&
      "Crosses are wrong results and errors, which have no speed.",
    points.some((point) => isCacheRate(point, kind)) && "A rate in cache is not memory bandwidth.",
    points.some(isDoubtful) && "Hollow points are flagged.",
  ].filter((note) => note !== false);
}

/** @param {Point} point */
const isDoubtful = (point) => doubts(point).length > 0;

/** @param {SeriesHistory} history with at least one point @param {string} subject @returns {Plot} */
export function historyPlot(history, subject) {
  const { series, points } = history;
  const kind = rateKindOf(series);
  const { color } = lookOf(series.variant);
  const measured = points.filter((point) => point.status === "ok");
  const values = measured.map((point) => Number(rateOf(point, kind)));
  const baseline = history.baseline && rateOf(history.baseline, kind);
  if (baseline) values.push(baseline);
  const [floor, ceiling] = values.length
    ? [Math.min(...values) * 0.95, Math.max(...values) * 1.03]
    : [0, 1];
  const instants = points.map((point) => Date.parse(point.at));
  /** @param {Point} point */
  const datum = (point) => ({
    x: Date.parse(point.at),
    y: rateOf(point, kind) ?? 0,
    result: point.result,
    get tip() {
      const speed = point.status === "ok" ? speedText(point, kind) : point.status;
      return [speed, moment(point.at), ...point.flags.map(words)];
    },
  });
  const crowded = points.length > 150;
  return {
    title: kind === "time" ? "Time per run" : "Rate",
    subject,
    notes: notesOn(history, kind),
    draw: (ink) => ({
      type: "line",
      datasets: [
        {
          data: measured.map(datum),
          borderColor: color,
          borderWidth: crowded ? 1 : 2,
          pointRadius: crowded ? 0 : 4,
          pointBackgroundColor: color,
        },
        {
          data: points.filter((point) => point.status !== "ok").map(datum),
          showLine: false,
          yAxisID: "failures",
          borderColor: ink.alarm,
          borderWidth: 2,
          pointStyle: "crossRot",
          pointRadius: 6,
          clip: false,
        },
        // Apart from the line, since Chart.js is slow to give each point options of its own.
        {
          data: measured.filter(isDoubtful).map(datum),
          showLine: false,
          order: -1,
          borderColor: color,
          borderWidth: crowded ? 1 : 2,
          pointRadius: crowded ? 2.5 : 4,
          pointBackgroundColor: ink.paper,
        },
      ],
      plugins: [
        verticalMarks(
          ink,
          history.marks.map(markOf).sort((a, b) => a.x - b.x),
        ),
        ...(baseline ? [levelMark(ink, baseline, `baseline ${rate(baseline, kind)}`)] : []),
      ],
      scales: {
        x: timeAxis(ink, Math.min(...instants), Math.max(...instants)),
        y: {
          ...linearAxis(ink, "", (value) => rate(value, kind, 4)),
          suggestedMin: floor,
          suggestedMax: ceiling,
        },
        failures: { axis: "y", display: false, min: 0, max: 1 },
        strip: MARK_STRIP,
      },
    }),
  };
}
