// Horizontal bars, one for each result.
import {
  doubts,
  hasBandwidthPeak,
  isCacheRate,
  percent,
  peakFractionOf,
  rate,
  rateOf,
  seconds,
  speedOf,
  speedText,
  words,
} from "../format.js";
import { lookOf, problemText, rateKindOf, variantName } from "../machine.js";
import { horizontalAxis, MARK_STRIP, startWriting, verticalMarks } from "./axes.js";

/** @typedef {import("./figure.js").Plot} Plot */
/** @typedef {import("./figure.js").Ink} Ink */

const BARS_MAX = 40;

/** A phone has room for a bar's name and figure only on a line each. */
const isNarrow = () => innerWidth < 640;
const rowHeight = () => (isNarrow() ? 62 : 44);

/** @param {Result} result */
const computeSeconds = (result) =>
  (result.seconds?.median ?? 0) * Number(result.params.repeat ?? 1);

/** @param {Result} result */
const phasesSeconds = (result) =>
  (result.phases.upload ?? 0) + computeSeconds(result) + (result.phases.download ?? 0);

/** Greens and a grey, which no variant has. @type {{label: string, color: string, value: (result: Result) => Figure}[]} */
const PHASES = [
  { label: "Upload", color: "#a6d8a8", value: (result) => result.phases.upload },
  { label: "Compute", color: "#1b7a5a", value: computeSeconds },
  { label: "Download", color: "#5fb98e", value: (result) => result.phases.download },
  {
    label: "Launches, waits and page faults",
    color: "#8c96a555",
    value: (result) => Math.max(0, (result.phases.end_to_end ?? 0) - phasesSeconds(result)),
  },
];

/**
 * A plugin that writes each bar's name and figure above it.
 * @param {Ink} ink @param {[name: string, figure: string][]} captions
 */
const barCaptions = (ink, captions) => ({
  id: "captions",
  captions,
  /** @param {Chart} chart */
  afterDatasetsDraw(chart) {
    const { ctx, chartArea: area } = chart;
    const twoLines = isNarrow();
    startWriting(chart, ink.text);
    captions.forEach(([name, figure], index) => {
      const [x, y] = [area.left + 4, chart.scales.y.getPixelForValue(index) - 16];
      const room = chart.width - x - (twoLines ? 0 : ctx.measureText(figure).width + 10);
      const indent = twoLines ? 0 : Math.min(ctx.measureText(name).width, room) + 10;
      ctx.fillStyle = ink.muted;
      ctx.fillText(name, x, twoLines ? y - 15 : y, room);
      ctx.fillStyle = ink.text;
      ctx.fillText(figure, x + indent, y, chart.width - x - indent);
    });
    ctx.restore();
  },
});

/** @param {Ink} ink @param {Result[]} results @param {RateKind} kind @param {number} [reach] */
const barLayout = (ink, results, kind, reach) => ({
  type: "bar",
  horizontal: true,

  scales: {
    x: {
      ...horizontalAxis(ink, "", (value) => (value ? rate(value, kind) : "0")),
      stacked: true,
      suggestedMax: reach,
    },
    // The captions lie above the bars, so the first needs more room than the last.
    y: {
      type: "linear",
      display: false,
      stacked: true,
      reverse: true,
      offset: false,
      min: -0.75,
      max: results.length - 0.65,
    },
    strip: MARK_STRIP,
  },
});

/** @param {Result[]} all */
const cutNotes = (all) =>
  all.length > BARS_MAX ? [`The first ${BARS_MAX} of ${all.length}; the table has them all.`] : [];

/** The speed of each result, all of one workload. @param {Result[]} all @param {string} subject @returns {Plot} */
export function speedPlot(all, subject) {
  const results = all.slice(0, BARS_MAX);
  const kind = rateKindOf(results[0]);
  const oneProblem = new Set(results.map(problemText)).size === 1;
  /** @type {[string, string][]} */
  const captions = results.map((result) => {
    const peak = peakFractionOf(result);
    const peakName = hasBandwidthPeak(result, kind) ? "peak bandwidth" : "peak";
    const flags = doubts(result).map(words);
    return [
      oneProblem ? variantName(result) : `${problemText(result)} · ${variantName(result)}`,
      [
        speedText(speedOf(result), kind),
        ...(peak ? [`${percent(peak)} of ${peakName}`] : []),
        ...flags,
      ].join(", "),
    ];
  });
  const data = results.map((result, index) => ({
    x: rateOf(speedOf(result), kind),
    y: index,
    result: result.id,
    tip: captions[index],
  }));
  const inCache = results.some((result) => isCacheRate(speedOf(result), kind));
  return {
    title: kind === "time" ? "Times side by side" : "Rates side by side",
    subject,
    notes: [...(inCache ? ["A rate in cache is not memory bandwidth."] : []), ...cutNotes(all)],
    height: 60 + rowHeight() * results.length,
    draw: (ink) => ({
      ...barLayout(ink, results, kind),
      datasets: [
        {
          data,
          barThickness: 14,
          borderRadius: 3,
          backgroundColor: results.map((result) => lookOf(result.variant).color),
        },
      ],
      plugins: [barCaptions(ink, captions)],
    }),
  };
}

/** @param {Result} result */
export const hasCopies = (result) => result.device !== "cpu" && result.phases.end_to_end !== null;

/** The fastest CPU result of each `repeat` among the GPU's. @param {Result[]} results */
function cpuRivals(results) {
  const repeats = new Set(results.filter(hasCopies).map((result) => result.params.repeat));
  return results
    .filter((result) => result.device === "cpu" && result.phases.end_to_end !== null)
    .sort((a, b) => Number(a.phases.end_to_end) - Number(b.phases.end_to_end))
    .filter((result) => repeats.delete(result.params.repeat));
}

/** Where the GPU's time goes. @param {Result[]} all of one problem @param {string} subject @returns {Plot} */
export function phasesPlot(all, subject) {
  const results = all.filter(hasCopies).slice(0, BARS_MAX);
  const longest = Math.max(...results.map((result) => Number(result.phases.end_to_end)));
  const marks = cpuRivals(all).map((result) => ({
    x: Number(result.phases.end_to_end),
    label: `${variantName(result)}: ${seconds(result.phases.end_to_end)}`,
  }));
  const reach = Math.max(longest, ...marks.map(({ x }) => x).filter((x) => x < 3 * longest));
  const datasets = PHASES.map(({ label, color, value }) => ({
    label,
    backgroundColor: color,
    barThickness: 14,
    data: results.map((result, index) => ({
      x: value(result) ?? 0,
      y: index,
      result: result.id,
      tip: `${label}: ${seconds(value(result))}`,
    })),
  }));
  return {
    title: "Upload, compute and download",
    subject,
    notes: [
      ...marks.map(({ label }) => `Fastest on the CPU, ${label}.`),
      "The parts are timed apart, so they need not add up exactly.",
      ...cutNotes(all.filter(hasCopies)),
    ],
    height: 120 + rowHeight() * results.length,
    draw: (ink) => ({
      ...barLayout(ink, results, "time", reach),
      legend: true,
      datasets,
      plugins: [
        verticalMarks(ink, marks),
        barCaptions(
          ink,
          results.map((result) => [
            variantName(result),
            [`${seconds(result.phases.end_to_end)} end to end`, ...doubts(result).map(words)].join(
              ", ",
            ),
          ]),
        ),
      ],
    }),
  };
}
