// One result's samples.
import { counted, seconds } from "../format.js";
import { lookOf } from "../machine.js";
import { horizontalAxis, linearAxis } from "./axes.js";

/** @typedef {import("./figure.js").Plot} Plot */

const HEIGHT = 260;

/** At least 1% wide, so that steady samples look steady. @param {number[]} samples */
function bounds(samples) {
  const [min, max] = [Math.min(...samples), Math.max(...samples)];
  const margin = Math.max(0, min * 0.01 - (max - min)) / 2;
  return { low: min - margin, high: max + margin };
}

/** @param {number} value */
const fine = (value) => seconds(value, 5);

/** @param {Result} result @param {number[]} samples @param {string} subject @returns {Plot} */
export function orderPlot(result, samples, subject) {
  const { color } = lookOf(result.variant);
  const { low, high } = bounds(samples);
  const data = samples.map((y, index) => ({
    x: index + 1,
    y,
    tip: `Sample ${index + 1}: ${fine(y)}`,
  }));
  const ends = [0.5, samples.length + 0.5];
  const median = ends.map((x) => ({ x, y: result.seconds?.median, tip: "The median" }));
  return {
    title: "Samples in order",
    subject,
    notes: ["Time per run. The dashed line is the median."],
    height: HEIGHT,
    draw: (ink) => {
      const x = linearAxis(ink, "sample", String);
      return {
        type: "line",
        datasets: [
          {
            data,
            borderColor: color,
            backgroundColor: color,
            borderWidth: 1,
            pointRadius: samples.length > 100 ? 1.5 : 3,
          },
          {
            data: median,
            borderColor: ink.muted,
            borderWidth: 1,
            borderDash: [4, 4],
            pointRadius: 0,
          },
        ],
        scales: {
          x: { ...x, min: ends[0], max: ends[1], ticks: { ...x.ticks, precision: 0 } },
          y: { ...linearAxis(ink, "", fine), suggestedMin: low, suggestedMax: high },
        },
      };
    },
  };
}

/** @param {Result} result @param {number[]} samples @param {string} subject @returns {Plot} */
export function distributionPlot(result, samples, subject) {
  const { low, high } = bounds(samples);
  const bins = Array(Math.min(41, 2 * Math.ceil(Math.sqrt(samples.length)) + 9)).fill(0);
  const width = (high - low) / bins.length;
  for (const sample of samples)
    bins[Math.min(bins.length - 1, Math.floor((sample - low) / width))]++;
  const data = bins.map((y, index) => {
    const start = low + index * width;
    return {
      x: start + width / 2,
      y,
      tip: `${counted(y, "sample")} from ${fine(start)} to ${fine(start + width)}`,
    };
  });
  return {
    title: "Distribution",
    subject,
    notes: [`${counted(samples.length, "sample")}, by time per run.`],
    height: HEIGHT,
    draw: (ink) => {
      const [x, y] = [horizontalAxis(ink, "", fine), linearAxis(ink, "samples", String)];
      return {
        type: "bar",
        datasets: [
          {
            data,
            backgroundColor: lookOf(result.variant).color,
            categoryPercentage: 1,
            borderRadius: 2,
          },
        ],
        scales: {
          x: {
            ...x,
            min: low,
            max: high,
            offset: false,
            grid: { display: false, drawBorder: false },
          },
          y: { ...y, ticks: { ...y.ticks, precision: 0 } },
        },
      };
    },
  };
}
