// A finished job's charts, one topic at a time: a sweep, or a workload's other problems.
import { hasCopies, phasesPlot, speedPlot } from "../charts/bars.js";
import { ChartFrame } from "../charts/figure.js";
import { rateMeasure, sizeText, sweepPlot, TIME_ALONE, TIME_WITH_COPIES } from "../charts/sweep.js";
import { box, fill } from "../dom.js";
import { joined } from "../format.js";
import { deviceName, problemName, problemText, workloadNamed } from "../machine.js";
import { finding, picker, remember } from "../parts.js";

/**
 * @typedef {{label: string, results: Result[]}} Problem
 * @typedef {{label: string, sweep?: Sweep, problems: Problem[]}} Topic
 */

/** @param {Result[]} results */
function middleOfEachSeries(results) {
  const rounds = [...Map.groupBy(results, (result) => result.series).values()];
  return rounds
    .filter((series) => series.every(({ status }) => status === "ok" || status === "skipped"))
    .flatMap((series) => {
      const measured = series.filter(({ status }) => status === "ok");
      measured.sort((a, b) => Number(a.seconds?.median) - Number(b.seconds?.median));
      return measured[Math.floor(measured.length / 2)] ?? [];
    });
}

/** @param {Result[]} results @param {Sweep[]} sweeps @returns {Topic[]} */
function topicsOf(results, sweeps) {
  const left = new Map(middleOfEachSeries(results).map((result) => [result.series, result]));
  /** @param {number} series */
  const take = (series) => {
    const result = left.get(series);
    left.delete(series);
    return result ?? [];
  };
  const swept = sweeps
    .filter((sweep) => sweep.lines.length > 0)
    .map((sweep) => {
      const points = sweep.lines.flatMap((line) => line.points).sort((a, b) => a.size - b.size);
      const problems = [...Map.groupBy(points, (point) => point.size)].map(([size, atSize]) => ({
        label: sizeText(sweep, size),
        results: atSize.flatMap((point) => take(point.series)),
      }));
      return {
        label: sweep.label,
        sweep,
        problems: problems.filter((each) => each.results.length),
      };
    });
  const others = [...Map.groupBy(left.values(), (result) => result.workload)].map(([name, own]) => {
    const problems = [...Map.groupBy(own, problemText)].map(([label, rivals]) => ({
      label,
      results: rivals,
    }));
    const besideSweep = swept.some(({ sweep }) => sweep.workload === name);
    return { label: besideSweep ? `${name}, other problems` : name, problems };
  });
  return [...swept, ...others];
}

/** @param {string} label @param {Result[]} results */
const subjectOf = (label, results) =>
  joined(label, ...new Set(results.map(deviceName)));

/** @param {Sweep} sweep @param {string} subject */
function sweepCharts(sweep, subject) {
  const copies = sweep.crossovers.length > 0;
  const clocks = copies ? [TIME_WITH_COPIES, TIME_ALONE] : [TIME_ALONE];
  /** @param {number} index */
  const showTime = (index) => time.show(sweepPlot(sweep, clocks[index], subject));
  const time = new ChartFrame(
    copies && picker("What is timed", ["with copies", "compute"], 0, showTime),
  );
  const rate =
    sweep.rate !== "time" && new ChartFrame().show(sweepPlot(sweep, rateMeasure(sweep), subject));
  return box("pair", rate, showTime(0));
}

/** @param {Topic} topic @param {Result[]} all @param {boolean} repeated whether a series has several results */
function problemCharts({ label, sweep, problems }, all, repeated) {
  /** @param {typeof speedPlot} plot @param {Result[]} results @param {string} name */
  const bars = (plot, results, name) => {
    const drawn = plot(results, subjectOf(name, results));
    if (repeated)
      drawn.notes?.push("Each bar is one result: the middle one of its rounds or seeds.");
    return drawn;
  };
  const copied = workloadNamed(all[0].workload)?.computes
    ? problems.filter(({ results }) => results.some(hasCopies))
    : [];
  /** @param {Problem[]} choices @param {typeof speedPlot} plot */
  const frameOf = (choices, plot) => {
    /** @param {number} index */
    const show = (index) => {
      const { results } = choices[index];
      return frame.show(bars(plot, results, problemName(results[0])));
    };
    const last = choices.length - 1;
    const frame = new ChartFrame(
      picker(
        "Problem",
        choices.map((each) => each.label),
        last,
        show,
        1,
      ),
    );
    return show(last);
  };
  const speeds = sweep
    ? frameOf(problems, speedPlot)
    : new ChartFrame().show(bars(speedPlot, all, label));
  return box("pair", speeds, copied.length > 0 && frameOf(copied, phasesPlot));
}

/** @param {Job} job @param {View} view */
export function jobCharts({ summary, results = [] }, view) {
  const topics = topicsOf(results, summary?.sweeps ?? []).filter(({ problems }) => problems.length);
  if (topics.length === 0) return null;
  const charts = box("view");
  /** @param {Topic} topic */
  const show = (topic) => {
    const { sweep, label, problems } = topic;
    const all = problems.flatMap((problem) => problem.results);
    fill(
      charts,
      sweep && sweep.text !== summary?.sentences[0] && finding(sweep.text),
      sweep && sweepCharts(sweep, subjectOf(label, all)),
      problemCharts(topic, all, new Set(results.map(({ series }) => series)).size < results.length),
    );
  };
  const labels = topics.map(({ label }) => label);
  const chosen = Math.max(0, labels.indexOf(view.query.get("charts") ?? ""));
  show(topics[chosen]);
  const choice = picker("Charts", labels, chosen, (index) => {
    remember(view, { charts: labels[index] });
    show(topics[index]);
  });
  return [choice, charts];
}
