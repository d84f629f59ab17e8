// The series that have a history.
import { get } from "../api.js";
import { box, element, fill, link } from "../dom.js";
import { count, moment, speedText } from "../format.js";
import { machine, problemName, rateKindOf, variantName } from "../machine.js";
import {
  action,
  badge,
  card,
  flagBadges,
  heading,
  matches,
  picker,
  remember,
  searchBox,
  variantLabel,
} from "../parts.js";
import { Table } from "../table.js";

/** @param {Series} series */
const latestText = ({ latest, ...series }) =>
  latest && (latest.status === "ok" ? speedText(latest, rateKindOf(series)) : badge(latest.status));

/** @type {import("../table.js").Column<Series>[]} */
const COLUMNS = [
  {
    title: "Problem",
    key: problemName,
    cell: (series) => element("span", { class: "nowrap" }, problemName(series)),
  },
  {
    title: "Variant",
    key: variantName,
    cell: (series) => link(`#/history/${series.id}`, variantLabel(series)),
  },
  { title: "Latest", figure: true, cell: latestText },
  {
    title: "Results",
    figure: true,
    key: (series) => series.count,
    cell: (series) => count(series.count),
  },
  {
    title: "Measured",
    figure: true,
    key: (series) => series.latest?.at,
    cell: ({ latest }) => latest && moment(latest.at),
  },
  { title: "Flags", cell: (series) => box("badges", flagBadges(series.latest?.flags ?? [])) },
];

/** @param {View} view */
export async function showView(view) {
  const { root, query, signal } = view;
  const workload = query.get("workload");
  const names = ["all", ...machine.catalog.workloads.map(({ name }) => name)];
  const [table, more] = [new Table("Series", COLUMNS), box("more")];
  /** @type {Series[]} */
  const loaded = [];
  const show = () =>
    table.show(
      loaded.filter((series) =>
        matches(`${problemName(series)} ${variantName(series)}`, search.value),
      ),
    );
  const search = searchBox("Filter the series", query.get("filter") ?? "", show);
  search.onchange = () => remember(view, { filter: search.value });

  /** @param {string} path */
  async function load(path) {
    /** @type {Page<Series>} */
    const { items, next } = await get(path, signal);
    loaded.push(...items);
    show();
    fill(more, next && action("Load older series", () => load(`v1/series?${next.split("?")[1]}`)));
  }
  await load(`v1/series?${new URLSearchParams({ limit: "1000", ...(workload && { workload }) })}`);

  const workloads = picker("Workload", names, names.indexOf(workload ?? "all"), (index) => {
    location.hash = index ? `#/history?workload=${names[index]}` : "#/history";
  });
  fill(
    root,
    heading(
      "History",
      "A series is one variant on one problem and device. Choose one to see it over time.",
    ),
    card(null, box("card-top", workloads, search), table.element, more),
  );
}
