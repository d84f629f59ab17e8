// Lists of jobs.
import { get, nextPoll } from "../api.js";
import { box, element, link, muted, update } from "../dom.js";
import { moment } from "../format.js";
import {
  badge,
  card,
  heading,
  jobLink,
  jobName,
  linkButton,
  meter,
  picker,
  troubleBadges,
} from "../parts.js";
import { Table } from "../table.js";

const STATES = ["all", "queued", "running", "done", "failed", "cancelled"];

/** @param {JobItem} job */
const outcome = ({ state, progress, error, summary_text: summary }) =>
  state === "running"
    ? meter(progress.done / progress.total, "Progress")
    : box("clamped", muted(error?.detail ?? summary));

/** @type {import("../table.js").Column<JobItem>[]} */
const COLUMNS = [
  { title: "Job", cell: (job) => [jobLink(job.id), box("muted nowrap", moment(job.submitted_at))] },
  {
    title: "Work",
    cell: (job) => [
      link(`#/jobs/${job.id}`, element("strong", {}, jobName(job))),
      job.suite && [" ", muted(job.workloads.join(", "))],
      job.note && box("note clamped", job.note),
    ],
  },
  { title: "State", cell: (job) => box("badges", badge(job.state), troubleBadges(job)) },
  { title: "Outcome", cell: outcome },
];

/** @param {string} label @param {JobItem[]} jobs */
export const jobTable = (label, jobs) => box("jobs", new Table(label, COLUMNS).show(jobs));

/** @param {View} view */
export async function showView({ root, query, signal }) {
  const state = query.get("state") ?? "all";
  const choose = (/** @type {number} */ index) => {
    location.hash = index ? `#/jobs?state=${STATES[index]}` : "#/jobs";
  };
  query.set("limit", "50");
  for (; ; await nextPoll(2000, signal)) {
    /** @type {Page<JobItem>} */
    const page = await get(`v1/jobs?${query}`, signal);

    const older = page.next && linkButton(`#/jobs?${page.next.split("?")[1]}`, "Older jobs");
    update(
      root,
      heading("Jobs", "Newest first", picker("State", STATES, STATES.indexOf(state), choose)),
      card(null, jobTable("Jobs", page.items), box("more", older)),
    );
  }
}
