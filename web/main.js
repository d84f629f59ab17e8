// Shows the view that the URL's fragment names.
import { watchConnection } from "./api.js";
import { box, button, fill, fixed, link } from "./dom.js";
import { loadMachine, machine } from "./machine.js";
import { failure, heading } from "./parts.js";
import { startTheme } from "./theme.js";

const CHARTS = ["./chart.min.js", "./charts/figure.js", "./charts/axes.js"];

/**
 * `beside` names modules that the view imports, to fetch them with it and not after it.
 * @type {{path: RegExp, tab: string, beside?: string[],
 *   load: () => Promise<{showView: (view: View) => unknown}>}[]}
 */
const ROUTES = [
  {
    path: /^\/?$/,
    tab: "#/",
    load: () => import("./views/overview.js"),
    beside: ["./views/health.js", "./views/jobs.js"],
  },
  { path: /^\/run$/, tab: "#/run", load: () => import("./views/run.js") },
  { path: /^\/jobs$/, tab: "#/jobs", load: () => import("./views/jobs.js") },
  { path: /^\/jobs\/(\d+)$/, tab: "#/jobs", load: () => import("./views/job.js"), beside: CHARTS },
  {
    path: /^\/results\/(\d+)$/,
    tab: "#/jobs",
    load: () => import("./views/result.js"),
    beside: CHARTS,
  },
  { path: /^\/history$/, tab: "#/history", load: () => import("./views/series.js") },
  {
    path: /^\/history\/(\d+)$/,
    tab: "#/history",
    load: () => import("./views/history.js"),
    beside: [...CHARTS, "./charts/history.js"],
  },
  { path: /^\/compare$/, tab: "#/compare", load: () => import("./views/compare.js") },
];

const main = fixed("main");
let visit = new AbortController();

async function navigate() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [path, query] = location.hash.slice(1).split("?");
  const route = ROUTES.find((each) => each.path.test(path));
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.getAttribute("href") === route?.tab ? "page" : null;

  const root = box("view");
  fill(main, root);
  if (!route) {
    fill(root, heading("No such page", link("#/", "Go to the overview")));
    return;
  }
  try {
    const [{ showView }] = await Promise.all([
      route.load(),
      loadMachine(signal),
      ...(route.beside ?? []).map((module) => import(module)),
    ]);
    // A browser never asks again for a module that it failed to get, so the other views are fetched
    // soon after the first, before the connection can be lost.
    setTimeout(() => Promise.allSettled(ROUTES.map((each) => each.load())), 1000);
    fixed("#about").textContent = `gpubench ${machine.status.version} on ${machine.status.host}`;
    const id = route.path.exec(path)?.[1] ?? "";
    await showView({ root, id, query: new URLSearchParams(query), signal });
  } catch (error) {
    if (signal.aborted) return;
    fill(
      root,
      heading(
        "This cannot be shown",
        null,
        button("Try again", () => location.reload()),
      ),
      failure(error),
    );
  }
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  navigate();
});
fixed("#skip").addEventListener("click", () => main.focus());
startTheme();
watchConnection();
navigate();
