// The table of a job's results.
import { box, element, fill, link, muted } from "../dom.js";
import {
  count,
  hasBandwidthPeak,
  peakFractionOf,
  percent,
  rateOf,
  seconds,
  speedOf,
  speedText,
  times,
  UNKNOWN,
} from "../format.js";
import { problemName, rateKindOf, variantName } from "../machine.js";
import { badge, card, flagBadges, matches, searchBox, variantLabel } from "../parts.js";
import { Table } from "../table.js";

/** @param {Result} result */
const hasRate = (result) => rateKindOf(result) !== "time";

/** @param {Result} result */
const speedupWithCopies = (result) => (result.device === "cpu" ? null : result.speedup?.end_to_end);

/** @type {import("../table.js").Column<Result>[]} */
const COLUMNS = [
  {
    title: "Problem",
    key: problemName,
    cell: (result) => element("span", { class: "nowrap" }, problemName(result)),
  },
  {
    title: "Variant",
    key: variantName,
    cell: (result) => link(`#/results/${result.id}`, variantLabel(result)),
  },
  {
    title: "Time",
    figure: true,
    key: (result) => result.seconds?.median,
    cell: (result) => seconds(speedOf(result).seconds),
  },
  {
    title: "Rate",
    figure: true,
    key: (result) => (hasRate(result) ? rateOf(speedOf(result), rateKindOf(result)) : null),
    cell: (result) => (hasRate(result) ? speedText(speedOf(result), rateKindOf(result)) : UNKNOWN),
  },
  {
    title: "Of peak",
    figure: true,
    optional: true,
    key: peakFractionOf,
    cell: (result) => [
      percent(peakFractionOf(result)),
      hasBandwidthPeak(result, rateKindOf(result)) && box("muted small", "of bandwidth"),
    ],
  },
  {
    title: "End to end",
    figure: true,
    optional: true,
    key: (result) => result.phases.end_to_end,
    cell: (result) => seconds(result.phases.end_to_end),
  },
  {
    title: "Speed-up",
    figure: true,
    optional: true,
    key: (result) => result.speedup?.compute,
    cell: ({ id, speedup }) =>
      speedup?.result === id
        ? muted("baseline")
        : [times(speedup?.compute), speedup && box("muted small", `over ${speedup.over}`)],
  },
  {
    title: "With copies",
    figure: true,
    optional: true,
    key: speedupWithCopies,
    cell: (result) => times(speedupWithCopies(result)),
  },
  {
    title: "Flags",
    key: (result) => result.flags.join() || null,
    cell: (result) => box("badges", flagBadges(result.flags)),
  },
];

/** @param {Result} result */
const excuse = (result) =>
  result.status !== "ok" && [badge(result.status), " ", muted(result.reason)];

/** @param {Result} result */
const searchText = (result) =>
  [problemName(result), variantName(result), result.status, ...result.flags].join(" ");

/** @param {Result} result */
const isFailure = (result) => result.status === "wrong" || result.status === "error";

export function resultTable() {
  const table = new Table("Results", COLUMNS, excuse);
  const title = element("h2");
  /** @type {Result[]} */
  let all = [];
  /** Failures come first, where "Show more" cannot hide them. @param {Result[]} results */
  const show = (results) => {
    all = results;
    const wanted = results.filter((result) => matches(searchText(result), search.value));
    fill(title, "Results ", muted(count(wanted.length)));
    table.show(wanted.sort((a, b) => Number(isFailure(b)) - Number(isFailure(a))));
  };
  const search = searchBox("Filter the results", "", () => show(all));
  return { element: card(null, box("card-top", title, search), table.element), show };
}
