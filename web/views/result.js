// One result, with everything that was recorded about it.
import { get } from "../api.js";
import { ChartFrame } from "../charts/figure.js";
import { distributionPlot, orderPlot } from "../charts/samples.js";
import { box, fill, muted } from "../dom.js";
import {
  count,
  fact,
  joined,
  moment,
  peakFractionOf,
  percent,
  seconds,
  speedOf,
  speedText,
  times,
  unitName,
  UNKNOWN,
  words,
} from "../format.js";
import { deviceName, problemName, rateKindOf, variantName } from "../machine.js";
import {
  badge,
  card,
  facts,
  FLAG_MEANINGS,
  heading,
  jobLink,
  linkButton,
  meter,
  notice,
  tile,
} from "../parts.js";

const CLOCKS = {
  graph: "a CUDA graph between events",
  events: "CUDA events",
  host: "the host's clock",
};

/** A fact's name ends in its unit. @type {Record<string, string>} */
const UNITS = { mhz: "MHz", watts: "W", celsius: "°C" };

/** @param {Record<string, Fact>} recorded @returns {[string, string][]} */
const factRows = (recorded) =>
  Object.entries(recorded).map(([name, value]) => {
    const parts = name.split("_");
    const unit = UNITS[parts.at(-1) ?? ""];
    if (!unit) return [words(name), fact(value)];
    return [parts.slice(0, -1).join(" "), value === null ? UNKNOWN : `${fact(value)} ${unit}`];
  });

/** @param {Result} result */
function tiles(result) {
  const { speedup, phases } = result;
  const kind = rateKindOf(result);
  const peak = peakFractionOf(result);
  const interval = result.seconds?.ci95?.map((bound) => seconds(bound, 4)).join(" to ");
  const onGpu = result.device !== "cpu";
  const runs = Number(result.params.repeat ?? 1);
  return box(
    "tiles",
    tile(
      "Time per run",
      seconds(speedOf(result).seconds, 4),
      interval ? `95% interval: ${interval}` : "Too few samples for an interval",
    ),
    kind !== "time" &&
      tile(
        "Rate",
        speedText(speedOf(result), kind),
        peak !== null && [
          meter(peak, "Share of the peak"),
          `${percent(peak)} of the ${unitName(result.unit ?? "")} peak`,
        ],
      ),
    phases.end_to_end !== null &&
      tile(
        "End to end",
        seconds(phases.end_to_end),
        `${runs === 1 ? "One run" : `${count(runs)} runs`}${onGpu ? ", with the copies" : ""}`,
      ),
    speedup &&
      speedup.result !== result.id &&
      tile(
        `Speed-up over ${speedup.over}`,
        times(speedup.compute),
        onGpu && `${times(speedup.end_to_end)} with the copies`,
      ),
  );
}

/** @param {Result} result @returns {[string, string][]} */
function timingRows({ seconds: spread, timing, phases, ...result }) {
  if (!spread) return [];
  const { setup, first_run: first, upload, download } = phases;
  return [
    ["timed by", timing ? CLOCKS[timing] : UNKNOWN],
    ["samples", count(spread.count)],
    ["runs per sample", fact(result.runs_per_sample)],
    ["fastest", seconds(spread.min, 4)],
    ["slowest", seconds(spread.max, 4)],
    ["by the host's clock", seconds(result.host_seconds, 4)],
    ["set-up", seconds(setup)],
    ["first run", seconds(first)],
    ["upload", seconds(upload)],
    ["download", seconds(download)],
  ];
}

/** @param {Result} result @returns {[string, string][]} */
function checkRows({ check }) {
  if (!check) return [];
  return [
    ["relative error", check.error === 0 ? "0" : (check.error?.toExponential(1) ?? UNKNOWN)],
    ["worst residual", check.worst === null ? UNKNOWN : `${percent(check.worst)} of its bound`],
  ];
}

/** @param {Result} result */
function details(result) {
  /** @type {Record<string, [string, string][]>} */
  const groups = {
    Timing: timingRows(result),
    "The GPU under load": factRows(result.telemetry),
    Parameters: Object.entries(result.params).map(([name, value]) => [name, String(value)]),
    Verification: checkRows(result),
    Environment: [...factRows(result.environment), ["device", result.device ?? UNKNOWN]],
  };
  return box(
    "columns",
    Object.entries(groups).map(([title, rows]) => rows.length > 0 && card(title, facts(rows))),
  );
}

/** @param {View} view */
export async function showView({ root, id, signal }) {
  /** @type {Result} */
  const result = await get(`v1/results/${id}`, signal);
  const { status, samples = [] } = result;
  const title = `${variantName(result)}: ${problemName(result)}`;
  const subject = joined(title, deviceName(result));
  const verified = status === "ok" && result.check && badge("ok", "verified");
  fill(
    root,
    heading(
      title,
      box(
        "badges",
        verified,
        jobLink(result.job),
        muted(joined(deviceName(result), moment(result.at))),
      ),
      linkButton(`#/history/${result.series}`, "History of this series"),
    ),
    status !== "ok" &&
      notice(status === "skipped" ? "plain" : "bad", badge(status), " ", result.reason),
    result.flags.length > 0 &&
      notice(
        "plain",
        result.flags.map((flag) => box("", badge(flag), " ", FLAG_MEANINGS[flag])),
      ),
    status === "ok" && tiles(result),
    samples.length > 0 &&
      box(
        "pair",
        [orderPlot, distributionPlot].map((plot) =>
          new ChartFrame().show(plot(result, samples, subject)),
        ),
      ),
    details(result),
  );
}
