// One series over time.
import { get, saveCsv } from "../api.js";
import { ChartFrame } from "../charts/figure.js";
import { historyPlot } from "../charts/history.js";
import { box, fill, link } from "../dom.js";
import {
  change,
  count,
  fact,
  joined,
  moment,
  rate,
  rateOf,
  seconds,
  speedText,
  words,
} from "../format.js";
import { deviceName, problemName, rateKindOf, variantName } from "../machine.js";
import {
  action,
  badge,
  card,
  flagBadges,
  heading,
  jobLink,
  notice,
  picker,
  tile,
} from "../parts.js";
import { Table } from "../table.js";

/** @type {Record<string, number>} */
const RANGE_DAYS = { all: 0, year: 365, month: 30, week: 7, day: 1 };

/** @param {{result: number, at: string}} point */
const resultLink = ({ result, at }) => box("nowrap", link(`#/results/${result}`, moment(at)));

/** Thinning keeps the extremes, so these hold for every result in the range. @param {SeriesHistory} history */
function tiles({ series, points, baseline, count: total }) {
  const kind = rateKindOf(series);
  const measured = points.filter((point) => point.status === "ok");
  measured.sort((a, b) => Number(a.seconds) - Number(b.seconds));
  /** @param {Point} point */
  const againstBaseline = (point) =>
    baseline &&
    point.status === "ok" &&
    `${change(rateOf(point, kind), rateOf(baseline, kind))} from the baseline`;
  /** @param {string} label @param {Point | undefined} point */
  const pointTile = (label, point) =>
    point &&
    tile(
      label,
      point.status === "ok" ? speedText(point, kind) : point.status,
      againstBaseline(point),
      resultLink(point),
    );
  return box(
    "tiles",
    pointTile("Latest", points.at(-1)),
    baseline &&
      tile(
        "Baseline",
        rate(rateOf(baseline, kind), kind),
        `The median of ${baseline.runs} clean runs`,
        `fixed ${moment(baseline.fixed_at)}`,
      ),
    pointTile("Fastest", measured[0]),
    pointTile("Slowest", measured.at(-1)),
    tile("Results", count(total), `since ${moment(points[0].at)}`),
  );
}

/** @param {SeriesHistory} history */
function markTable({ marks }) {
  const changes = marks.flatMap((mark) => mark.changes.map((each) => ({ ...mark, ...each })));
  /** @type {import("../table.js").Column<(typeof changes)[number]>[]} */
  const columns = [
    { title: "First result", cell: resultLink },
    { title: "What", cell: (row) => words(row.name) },
    { title: "From", titled: true, cell: (row) => fact(row.from) },
    { title: "To", titled: true, cell: (row) => fact(row.to) },
  ];
  return card("Driver and library changes", new Table("Changes", columns).show(changes.reverse()));
}

/** @param {SeriesHistory} history */
function pointTable({ series, points }) {
  const kind = rateKindOf(series);
  /** @type {import("../table.js").Column<Point>[]} */
  const columns = [
    { title: "Measured", key: (point) => point.result, cell: resultLink },
    { title: "Job", cell: (point) => jobLink(point.job) },
    {
      title: "Time",
      figure: true,
      key: (point) => point.seconds,
      cell: (point) => seconds(point.seconds, 4),
    },
    { title: "Rate", figure: true, cell: (point) => speedText(point, kind) },
    { title: "Flags", cell: (point) => box("badges", flagBadges(point.flags)) },
  ];
  const shown = columns.filter(({ title }) => kind !== "time" || title !== "Rate");
  const table = new Table("Points", shown, (point) => point.status !== "ok" && badge(point.status));
  return card("The chart's points", table.show(points.toReversed()));
}

/** @param {View} view */
export async function showView({ root, id, query, signal }) {
  const ranges = Object.keys(RANGE_DAYS);
  const chosen = Math.max(0, ranges.indexOf(query.get("range") ?? ""));
  const days = RANGE_DAYS[ranges[chosen]];
  const since = days ? `since=${new Date(Date.now() - days * 86_400_000).toISOString()}` : "";
  /** @type {SeriesHistory} */
  const history = await get(`v1/series/${id}/history?${since}`, signal);
  const { series, points, marks } = history;
  const title = `${variantName(series)}: ${problemName(series)}`;
  const actions = [
    picker(
      "Range",
      ranges,
      chosen,
      (index) => (location.hash = `#/history/${id}?range=${ranges[index]}`),
    ),
    action("↓ CSV", () => saveCsv(`series=${id}&${since}`, `series-${id}`, signal)),
  ];
  fill(
    root,
    heading(title, deviceName(series), actions),
    points.length === 0
      ? notice("plain", "Nothing was measured in this range.")
      : [
          tiles(history),
          new ChartFrame().show(historyPlot(history, joined(title, deviceName(series)))),
          marks.length > 0 && markTable(history),
          pointTable(history),
        ],
  );
}
