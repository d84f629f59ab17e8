// The verdict on each GPU, with the checks behind it.
import { submit } from "../api.js";
import { box, element, link, muted } from "../dom.js";
import { age, change, moment, percent, rate, UNKNOWN } from "../format.js";
import { action, badge } from "../parts.js";
import { Table } from "../table.js";

const SUITE = "health";
const BASELINE_RUNS = 5;

/** @param {HealthCheck} check */
const baselineText = ({ baseline, baseline_runs: runs, rate_kind: kind }) =>
  baseline === null && runs > 0
    ? muted(`${runs} of ${BASELINE_RUNS} runs`)
    : rate(baseline, kind, 4);

/** @type {import("../table.js").Column<HealthCheck>[]} */
const COLUMNS = [
  {
    title: "Check",
    cell: ({ name, series, status }) =>
      box(
        "badges",
        series === null ? name : link(`#/history/${series}`, name),
        badge(status, status === "unknown" ? "not judged" : status),
      ),
  },
  { title: "Rate", figure: true, cell: (check) => rate(check.rate, check.rate_kind, 4) },
  { title: "Baseline", figure: true, cell: baselineText },
  { title: "Change", figure: true, cell: (check) => change(check.rate, check.baseline) },
  {
    title: "Allowed loss",
    figure: true,
    cell: (check) => (check.baseline === null ? UNKNOWN : percent(check.tolerance)),
  },
  { title: "Floor", figure: true, cell: (check) => rate(check.floor, check.rate_kind) },
  // A check that a run did not settle is kept from an earlier one.
  {
    title: "Measured",
    figure: true,
    cell: ({ result, at }) => (result && at ? link(`#/results/${result}`, moment(at)) : UNKNOWN),
  },
];

const EXCUSE =
  "A loss past the allowed one is ok where the host or the default power limit can explain it. ";

/** @param {HealthCheck} check */
const isExcused = ({ status, rate: measured, baseline, tolerance }) =>
  status === "ok" && baseline !== null && Number(measured) < baseline * (1 - Number(tolerance));

/** Those that the card gave. @param {GpuHealth["readings"]} readings */
function readingsText(readings) {
  /** @param {string} name @param {(value: number) => string} say */
  const said = (name, say) => (typeof readings[name] === "number" ? say(readings[name]) : "");
  /** @param {string} label @param {string} name */
  const ofMost = (label, name) =>
    said(name, (value) => `${label} ${value}${said(`${name}_max`, (most) => ` of ${most}`)}.`);
  return [
    said("ecc_uncorrected", (errors) => `Uncorrected ECC errors: ${errors}.`),
    said("remapped_rows", (rows) => `Remapped rows: ${rows}.`),
    readings.remap_pending ? "A remapping is pending." : "",
    readings.remap_failed ? "A remapping has failed." : "",
    ofMost("PCIe generation", "pcie_generation"),
    ofMost("PCIe lanes:", "pcie_width"),
  ].join(" ");
}

/**
 * They start open if they explain a bad verdict or there is room, but never once out of date.
 * @param {GpuHealth} gpu @param {boolean} alone
 */
function checks({ index, status, measured, checks: rows, readings }, alone) {
  if (!measured) return null;
  const current = measured.status === status;
  return element(
    "details",
    { open: current && (alone || status !== "ok"), "data-status": status },
    element("summary", {}, current ? "Checks" : "Earlier checks"),
    new Table(`Checks of GPU ${index}`, COLUMNS).show(rows),
    element("p", { class: "footnotes" }, rows.some(isExcused) && EXCUSE, readingsText(readings)),
  );
}

/** @param {Hold} hold */
const holdText = ({ name, granted, expires_at: end }) =>
  box(
    "muted",
    granted ? "Held by " : "Being freed for ",
    element("span", { class: "note" }, name),
    end ? ` until ${moment(end)}` : " until it is released",
    ", so nothing is measured on it.",
  );

/** @param {GpuHealth} gpu @param {Hold[]} holds @param {boolean} alone */
function gpuVerdict(gpu, holds, alone) {
  const { measured, age_seconds: seconds } = gpu;
  return element(
    "div",
    { class: "verdict", role: "group", "aria-label": `Health of GPU ${gpu.index}` },
    box(
      "badges",
      badge(gpu.status),
      gpu.held && badge("held"),
      element("strong", {}, `GPU ${gpu.index}`),
      muted(gpu.name),
      measured && seconds !== null && link(`#/jobs/${measured.job}`, `checked ${age(seconds)}`),
    ),
    gpu.reason && box("reason", gpu.reason.replace(/^GPU \d+: /, "")),
    holds.filter(({ devices }) => devices?.includes(gpu.device) ?? true).map(holdText),
    checks(gpu, alone),
  );
}

/** @param {Health} health @param {Hold[]} holds @param {AbortSignal} signal */
export const healthCard = ({ status, reason, gpus }, holds, signal) =>
  element(
    "section",
    { class: `card health ${status}`, "aria-label": "Health" },
    box(
      "card-top actions",
      box("badges", element("h2", {}, "Health"), badge(status)),
      gpus.some((gpu) => gpu.present && !gpu.held) &&
        action("Check now", () => submit({ suite: SUITE }, signal)),
    ),
    gpus.length === 0 && box("reason", reason),
    gpus.map((gpu) => gpuVerdict(gpu, holds, gpus.length === 1)),
  );
