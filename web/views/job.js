// One job: its progress while it runs, then its summary and charts.
import { get, nextPoll, request, saveCsv, STATE_ONLY, submit } from "../api.js";
import { curlCommand } from "../curl.js";
import { box, element, fill, update } from "../dom.js";
import { count, counted, joined, moment, seconds } from "../format.js";
import {
  action,
  badge,
  card,
  disclosure,
  finding,
  heading,
  jobName,
  linkButton,
  meter,
  notice,
  troubleBadges,
} from "../parts.js";
import { jobCharts } from "./job-charts.js";
import { resultTable } from "./job-results.js";

const PAGE_SIZE = 1000;

/** @param {Job} job @param {AbortSignal} signal */
function actions(job, signal) {
  if (!job.ended_at)
    return action("Cancel", () =>
      request(`v1/jobs/${job.id}/cancel?${STATE_ONLY}`, { method: "POST", signal }),
    );
  return [
    action("Run again", () => submit(job.request, signal)),
    linkButton(`#/compare?b=${job.id}`, "Compare"),
    action("↓ CSV", () => saveCsv(`job=${job.id}`, `job-${job.id}`, signal)),
  ];
}

/** @param {Job} job @param {AbortSignal} signal */
function top(job, signal) {
  const { started_at: start, ended_at: end } = job;
  const took = start && end && `took ${seconds((Date.parse(end) - Date.parse(start)) / 1000)}`;
  const subtitle = box(
    "badges",
    badge(job.state),
    troubleBadges(job),
    joined(moment(job.submitted_at), took),
  );
  return [
    heading(`Job ${job.id}: ${jobName(job)}`, subtitle, actions(job, signal)),
    job.note && element("p", { class: "note quoted" }, job.note),
    job.error && notice("bad", job.error.detail),
  ];
}

/** @param {Job} job */
function progress({ state, progress: { done, total } }) {
  const text =
    state === "queued" ? "Waiting for its turn" : `${count(done)} of ${counted(total, "result")}`;
  return card(text, meter(done / total, "Progress"));
}

/** That no GPU was measured comes first, and is not yet the answer. @param {Summary} summary */
function summary({ sentences, gpu }) {
  const shown = gpu.measured ? 1 : 2;
  const rest = sentences.slice(shown);
  const others = element(
    "ul",
    {},
    rest.map((sentence) => element("li", {}, finding(sentence))),
  );
  return element(
    "section",
    { class: "card summary", "aria-label": "Summary" },
    sentences.slice(0, shown).map(finding),
    rest.length > 0 && disclosure(`The rest of the summary (${rest.length})`, others),
  );
}

/** Adds the results that have come since. @param {Result[]} results @param {View} view */
async function catchUp(results, { id, signal }) {
  for (let more = true; more; ) {
    /** @type {Page<Result>} */
    const page = await get(
      `v1/results?job=${id}&limit=${PAGE_SIZE}&after=${results.at(-1)?.id ?? 0}`,
      signal,
    );
    results.push(...page.items);
    more = page.items.length === PAGE_SIZE;
  }
}

/** @param {View} view */
export async function showView(view) {
  const { root, id, signal } = view;
  /** @type {Job} */
  let job = await get(`v1/jobs/${id}`, signal);
  const [head, body, table] = [box("view"), box("view"), resultTable()];
  fill(
    root,
    head,
    body,
    table.element,
    disclosure("This job as a curl command", curlCommand(job.request)),
  );

  const results = job.results ?? [];
  while (!job.ended_at) {
    update(head, top(job, signal));
    update(body, progress(job));
    table.show(results);
    await nextPoll(400, signal);
    job = { ...job, ...(await get(`v1/jobs/${id}?${STATE_ONLY}`, signal)) };
    // Speed-ups are revised as rivals are measured, so the results are read again at the end.
    if (job.ended_at) job = await get(`v1/jobs/${id}`, signal);
    else await catchUp(results, view);
  }

  fill(head, top(job, signal));
  fill(body, job.summary?.sentences[0] && summary(job.summary), jobCharts(job, view));
  table.show(job.results ?? []);
}
