// The verdicts, the devices, the queue and the latest jobs, kept up to date.
import { get, nextPoll, submit } from "../api.js";
import { box, element, link, update } from "../dom.js";
import { bytes, counted, doubts, joined, moment, percent, rate, unitName } from "../format.js";
import { machine, problemName } from "../machine.js";
import { action, card, flagBadges, heading, linkButton, meter, notice, tile } from "../parts.js";
import { healthCard } from "./health.js";
import { jobTable } from "./jobs.js";

const FIRST_SUITE = "tour";
const JOBS_SHOWN = 8;

/** @param {Headline} headline */
function headlineTile(headline) {
  const { peak, peak_fraction: fraction, rate_kind: kind } = headline;
  const share = fraction !== null && `${percent(fraction)} of the ${rate(peak, kind)} peak`;
  return element(
    "a",
    { href: `#/history/${headline.series}`, class: "tile-link" },
    tile(
      joined(unitName(headline.label), headline.sustained && "sustained"),
      rate(headline.rate, kind),
      share && [meter(fraction, "Share of the peak"), element("strong", {}, share)],
      joined(headline.variant, problemName(headline)),
      [moment(headline.at), " ", flagBadges(doubts(headline))],
    ),
  );
}

/** @param {Device} device @param {Status} status */
function deviceCard(device, status) {
  const gpu = device.kind === "gpu";
  const details = joined(
    device.threads !== undefined && counted(device.threads, "thread"),
    device.multiprocessors !== undefined && counted(device.multiprocessors, "SM"),
    device.memory_bytes !== null && bytes(device.memory_bytes),
    device.capability && `compute capability ${device.capability}`,
    gpu && device.present && status.driver_version && `driver ${status.driver_version}`,
  );
  const lastSeen = device.seen_at && ` It was last seen on ${moment(device.seen_at)}.`;
  return card(
    [element("span", { class: "kind" }, gpu ? `GPU ${device.index}` : "CPU"), " ", device.name],
    element("p", { class: "muted" }, details),
    !device.present && notice("bad", "This GPU is missing.", lastSeen),
    device.headlines.length > 0
      ? box("tiles", device.headlines.map(headlineTile))
      : element("p", { class: "muted" }, "No headline figure yet."),
  );
}

/** @param {AbortSignal} signal */
const welcome = (signal) =>
  element(
    "section",
    { class: "card welcome" },
    element("h2", {}, "How fast is this machine?"),
    element("p", {}, machine.catalog.suites.find(({ name }) => name === FIRST_SUITE)?.description),
    box(
      "actions",
      action("Run the tour", () => submit({ suite: FIRST_SUITE }, signal), "primary"),
    ),
  );

/** @param {Status["queue"]} queue */
const queueText = ({ running, queued }) =>
  joined(running !== null && `Job ${running} is running`, queued > 0 && `${queued} waiting`) ||
  "The queue is empty";

/** @param {string} query @param {AbortSignal} signal */
async function jobsWith(query, signal) {
  /** @type {Page<JobItem>} */
  const page = await get(`v1/jobs?limit=${JOBS_SHOWN}&${query}`, signal);
  return page.items;
}

/** @param {AbortSignal} signal */
async function loadHolds(signal) {
  /** @type {{items: Hold[]}} */
  const { items } = await get("v1/holds", signal);
  return items;
}

/** @param {Status} status @param {AbortSignal} signal */
async function loadWork({ queue, health }, signal) {
  const [latest, running, queued, holds] = await Promise.all([
    jobsWith("", signal),
    queue.running === null ? [] : jobsWith("state=running", signal),
    queue.queued === 0 ? [] : jobsWith("state=queued&after=0", signal),
    health.gpus.some((gpu) => gpu.held) ? loadHolds(signal) : [],
  ]);
  return {
    holds,
    any: latest.length > 0,
    queue: [...running, ...queued],
    ended: latest.filter((job) => job.ended_at),
  };
}

/** @param {Status} status @param {Awaited<ReturnType<typeof loadWork>>} work @param {AbortSignal} signal */
const overview = (status, { any, queue, ended, holds }, signal) => [
  heading(
    status.host,
    queueText(status.queue),
    any && linkButton("#/run", "Run a benchmark", "primary"),
  ),
  healthCard(status.health, holds, signal),
  status.database.full && notice("bad", "The disk is full, so new jobs are refused."),
  status.gpu_trouble &&
    !status.health.reason?.includes(status.gpu_trouble.detail) &&
    notice("warn", `No GPU can be used: ${status.gpu_trouble.detail}`),
  !any && welcome(signal),
  queue.length > 0 && card("Queue", jobTable("Queue", queue)),
  status.devices.map((device) => deviceCard(device, status)),
  ended.length > 0 &&
    card("Recent jobs", jobTable("Recent jobs", ended), box("more", link("#/jobs", "All jobs"))),
];

/** @param {View} view */
export async function showView({ root, signal }) {
  for (;;) {
    const { status } = machine;
    const work = await loadWork(status, signal);
    update(root, overview(status, work, signal));
    await nextPoll(work.queue.length > 0 ? 700 : 2500, signal);
    machine.status = await get("v1/status", signal);
  }
}
