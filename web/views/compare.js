// Two jobs side by side. The ratios, intervals and verdicts are the daemon's.
import { get } from "../api.js";
import { box, element, fill, link, muted } from "../dom.js";
import { doubts, fact, joined, moment, speedText, words } from "../format.js";
import { problemName, rateKindOf, variantName } from "../machine.js";
import {
  badge,
  card,
  dropdown,
  failure,
  field,
  finding,
  flagBadges,
  heading,
  jobLink,
  jobName,
  linkButton,
  notice,
  remember,
  variantLabel,
} from "../parts.js";
import { Table } from "../table.js";

/** @template Row @typedef {import("../table.js").Column<Row>} Column */

/** @type {Column<Subject & {series: number}>[]} */
const SUBJECT_COLUMNS = [
  {
    title: "Problem",
    key: problemName,
    cell: (row) => element("span", { class: "nowrap" }, problemName(row)),
  },
  {
    title: "Variant",
    key: variantName,
    cell: (row) => link(`#/history/${row.series}`, variantLabel(row)),
  },
];

/** @param {number} ratio */
const ratioText = (ratio) =>
  ratio >= 100 ? ratio.toFixed(0) : ratio.toPrecision(ratio < 1 ? 3 : 4);

/** An end of an interval, which few rounds can make as good as endless. @param {number} bound */
function boundText(bound) {
  if (bound < 0.01) return "<0.01";
  return bound > 1000 ? ">1000" : ratioText(bound);
}

/** A dot and its interval on a log scale, with 1 in the middle. @param {ComparedSeries} row @param {number} reach */
function whisker({ ratio, ci95, verdict }, reach) {
  /** @param {number} value */
  const place = (value) => `${50 + 50 * Math.max(-1, Math.min(1, Math.log(value) / reach))}%`;
  const [low, high] = ci95 ?? [ratio, ratio];
  return element("div", {
    class: `whisker ${verdict}`,
    "--low": place(low),
    "--at": place(ratio),
    "--high": place(high),
  });
}

/** @param {"a" | "b"} side @param {Comparison} comparison @returns {Column<ComparedSeries>} */
const sideColumn = (side, comparison) => ({
  title: `Job ${comparison[side]}`,
  figure: true,
  cell: (row) => [
    link(`#/results/${row[side].result}`, speedText(row[side], rateKindOf(row))),
    box("", flagBadges(doubts(row[side]))),
  ],
});

/** @param {Comparison} comparison */
function ratioTable(comparison) {
  const { series } = comparison;
  const reach = 1.2 * Math.max(0.05, ...series.map(({ ratio }) => Math.abs(Math.log(ratio))));
  const reasons = [...new Set(series.flatMap((row) => row.reason ?? []))];
  /** @param {ComparedSeries} row */
  const interval = ({ ci95, noise }) =>
    ci95 && `${ci95.map(boundText).join(" to ")}${noise ? "" : " *"}`;
  /** @type {Column<ComparedSeries>[]} */
  const columns = [
    ...SUBJECT_COLUMNS,
    sideColumn("a", comparison),
    sideColumn("b", comparison),
    {
      title: "Speed ratio",
      figure: true,
      key: (row) => row.ratio,
      cell: (row) => [`${ratioText(row.ratio)}×`, box("muted small", interval(row))],
    },
    { title: "slower ← → faster", cell: (row) => whisker(row, reach) },
    {
      title: "Verdict",
      key: (row) => row.verdict,
      cell: (row) => [
        badge(row.verdict),
        row.reason && element("sup", { title: row.reason }, ` ${reasons.indexOf(row.reason) + 1}`),
      ],
    },
  ];
  /** @param {ComparedSeries} row */
  const rank = (row) => ["slower", "faster", "inconclusive", "same"].indexOf(row.verdict);
  return card(
    ["Speed of ", jobLink(comparison.b), " over ", jobLink(comparison.a)],
    box("ratios", new Table("Ratios", columns).show(series.toSorted((a, b) => rank(a) - rank(b)))),
    box(
      "footnotes",
      box("", "Under each ratio is its 95% interval."),
      series.some((row) => row.ci95 && !row.noise) &&
        box(
          "",
          "* Of the samples alone: the noise between runs is not known, and is usually larger.",
        ),
      reasons.map((reason, index) => box("", element("sup", {}, String(index + 1)), " ", reason)),
    ),
  );
}

/** @param {Comparison} comparison */
function unmatchedTable({ a, b, unmatched }) {
  /** @type {Column<UnmatchedSeries>[]} */
  const columns = [
    ...SUBJECT_COLUMNS,
    { title: `Job ${a}`, titled: true, key: (row) => row.a, cell: (row) => badge(row.a) },
    { title: `Job ${b}`, titled: true, key: (row) => row.b, cell: (row) => badge(row.b) },
    { title: "Why", cell: (row) => box("prose", muted(row.reason)) },
  ];
  return card("Not compared", new Table("Not compared", columns).show(unmatched));
}

/** @param {Comparison} comparison */
function environmentTable({ a, b, environment }) {
  /** @type {Column<Comparison["environment"][number]>[]} */
  const columns = [
    { title: "What", cell: (row) => words(row.name) },
    { title: `Job ${a}`, titled: true, cell: (row) => fact(row.a) },
    { title: `Job ${b}`, titled: true, cell: (row) => fact(row.b) },
    { title: "For", titled: true, cell: (row) => row.variants.join(", ") },
  ];
  return card(
    "What differs in the environment",
    new Table("Environment", columns).show(environment),
  );
}

/** @param {Comparison} comparison */
const report = (comparison) => [
  element("section", { class: "card summary" }, finding(comparison.text)),
  comparison.environment.length > 0 && environmentTable(comparison),
  comparison.series.length > 0 && ratioTable(comparison),
  comparison.unmatched.length > 0 && unmatchedTable(comparison),
];

/** The latest job before `id` that did the same work, or else the one before it. @param {JobItem[]} jobs @param {string} id */
function counterpart(jobs, id) {
  const job = jobs.find((each) => String(each.id) === id);
  const earlier = jobs.filter((each) => each.id < Number(id));
  return earlier.find((each) => job && jobName(each) === jobName(job)) ?? earlier[0];
}

/** @param {JobItem[]} jobs @param {Record<"a" | "b", string>} pair */
function chooser(jobs, pair) {
  /** @param {"a" | "b"} side @param {string} label */
  const choice = (side, label) => {
    /** @type {Map<string, string>} */
    const options = new Map(
      jobs.map((job) => [
        String(job.id),
        joined(`Job ${job.id}`, jobName(job), job.note?.slice(0, 40), moment(job.submitted_at)),
      ]),
    );
    if (!options.has(pair[side]))
      options.set(pair[side], pair[side] ? `Job ${pair[side]}` : "Choose a job");
    const choose = (/** @type {string} */ id) =>
      (location.hash = `#/compare?${new URLSearchParams({ ...pair, [side]: id })}`);
    return field(label, dropdown(label, [...options], pair[side], choose));
  };
  const swap = linkButton(`#/compare?${new URLSearchParams({ a: pair.b, b: pair.a })}`, "⇄ Swap");
  return box("chooser", choice("a", "Before"), swap, choice("b", "After"));
}

/** @param {View} view */
export async function showView(view) {
  const { root, query, signal } = view;
  /** @type {Page<JobItem>} */
  const page = await get("v1/jobs?limit=200", signal);
  const jobs = page.items.filter((job) => job.ended_at);
  const b = query.get("b") || String(jobs[0]?.id ?? "");
  const a = query.get("a") || String(counterpart(jobs, b)?.id ?? "");
  remember(view, { a, b });
  const body = box("view");
  fill(
    root,
    heading("Compare", "A difference counts only past the noise between runs."),
    chooser(jobs, { a, b }),
    body,
  );
  if (!a || !b) {
    fill(body, notice("plain", "This needs two jobs that have ended. ", link("#/run", "Run one")));
    return;
  }
  try {
    fill(body, report(await get(`v1/compare?${new URLSearchParams({ a, b })}`, signal)));
  } catch (error) {
    fill(body, failure(error));
  }
}
