// A chart in the page, and the same chart as an image for a paper.
import "../chart.min.js";
import { box, download, element, fill } from "../dom.js";
import { currentTheme } from "../theme.js";

/**
 * @typedef {{text: string, muted: string, grid: string, paper: string, alarm: string}} Ink
 * @typedef {{x: number, y: number, result?: number, tip?: string}} Datum
 * @typedef {{type: string, datasets: object[], scales: object,
 *   plugins?: object[], legend?: boolean, horizontal?: boolean}} Drawing
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} [subject] what was measured, which an image has to say for itself
 * @property {string[]} [notes]
 * @property {number} [height] in pixels
 * @property {(ink: Ink) => Drawing} draw
 */

/** @type {Record<string, Ink>} */
const INKS = {
  light: { text: "#1a2230", muted: "#5b6575", grid: "#e8ebf0", paper: "#ffffff", alarm: "#b3261e" },
  dark: { text: "#e7ebf2", muted: "#9aa5b5", grid: "#29313d", paper: "#181e27", alarm: "#ff9088" },
};
const HEIGHT = 360;
const IMAGE = { width: 760, margin: 20, scale: 3 };

/** @type {WeakMap<HTMLCanvasElement, Plot>} */
const plots = new WeakMap();

/** @param {Chart} chart @param {{datasetIndex: number, index: number}[]} hits */
function resultAt(chart, [hit]) {
  const datum = hit && chart.data.datasets[hit.datasetIndex].data[hit.index];
  return /** @type {Datum | undefined} */ (datum)?.result;
}

/** @type {Record<string, (event: unknown, hits: {datasetIndex: number, index: number}[], chart: Chart) => void>} */
const POINTER = {
  onHover(_event, hits, chart) {
    chart.canvas.style.cursor = resultAt(chart, hits) ? "pointer" : "";
  },
  onClick(_event, hits, chart) {
    const result = resultAt(chart, hits);
    if (result) location.hash = `#/results/${result}`;
  },
};

/** Datasets of one name share an entry, which hides them all. @param {Ink} ink */
const legendOptions = (ink) => ({
  position: "bottom",
  labels: {
    usePointStyle: true,
    boxHeight: 8,
    padding: 14,
    generateLabels: (/** @type {Chart} */ chart) =>
      chart.data.datasets
        .map(({ label, backgroundColor, pointStyle }, index) => ({
          text: label,
          fontColor: ink.text,
          fillStyle: backgroundColor,
          lineWidth: 0,
          pointStyle,
          hidden: !chart.isDatasetVisible(index),
        }))
        .filter((entry, index, all) => all.findIndex(({ text }) => text === entry.text) === index),
  },
  /** @param {unknown} _event @param {{text: string, hidden: boolean}} entry @param {{chart: Chart}} legend */
  onClick(_event, entry, { chart }) {
    for (const dataset of chart.data.datasets)
      if (dataset.label === entry.text) dataset.hidden = !entry.hidden;
    chart.update();
  },
});

/**
 * @param {HTMLCanvasElement} canvas @param {Plot} plot @param {Ink} ink
 * @param {{options?: object, plugins?: object}} [extra]
 */
function paint(canvas, plot, ink, extra) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const { type, datasets, scales, plugins, legend, horizontal } = plot.draw(ink);

  const callbacks = { title: () => "", label: (/** @type {{raw: Datum}} */ item) => item.raw.tip };
  return new Chart(canvas, {
    type,
    data: { datasets },
    plugins,
    options: {
      ...POINTER,
      animation: false,
      maintainAspectRatio: false,
      indexAxis: horizontal ? "y" : "x",
      interaction: { mode: "nearest", intersect: true },
      elements: { point: { hitRadius: 8 } },
      scales,
      plugins: {
        legend: { display: Boolean(legend), ...legendOptions(ink) },
        tooltip: { callbacks, displayColors: false, padding: 8 },
        ...extra?.plugins,
      },
      ...extra?.options,
    },
  });
}

/** Drops the charts that have left the page, and paints the others in the current theme. */
function redrawCharts() {
  for (const chart of Object.values(Chart.instances)) {
    const { canvas } = chart;
    const plot = plots.get(canvas);
    chart.destroy();
    if (plot && canvas.isConnected) paint(canvas, plot, INKS[currentTheme()]);
  }
}

addEventListener("themechange", redrawCharts);
// This runs after the listener that changes the view, which was added first.
addEventListener("hashchange", redrawCharts);

/** @param {string} text */
const wrapped = (text) => text.match(/\S.{0,115}(?=\s|$)/g) ?? [];

/** Dark on white whatever the theme, with its own title, and 300 dpi at 19 cm. @param {Plot} plot @param {Chart} shown */
function saveImage(plot, shown) {
  const ink = INKS.light;
  const lines = [plot.subject ?? "", ...(plot.notes ?? [])].flatMap(wrapped);
  const height = (plot.height ?? HEIGHT) + 110 + 15 * lines.length;
  const canvas = element("canvas", { width: IMAGE.width, height });
  const heading = { display: true, align: "start" };
  const chart = paint(canvas, plot, ink, {
    options: {
      responsive: false,
      devicePixelRatio: IMAGE.scale,
      layout: { padding: IMAGE.margin },
    },
    plugins: {
      title: { ...heading, text: plot.title, color: ink.text, font: { size: 16 }, padding: 4 },
      subtitle: { ...heading, text: lines, color: ink.muted, padding: { bottom: 16 } },
    },
  });
  shown.data.datasets.forEach((_, index) => shown.isDatasetVisible(index) || chart.hide(index));
  chart.ctx.globalCompositeOperation = "destination-over";
  chart.ctx.fillStyle = ink.paper;
  chart.ctx.fillRect(0, 0, IMAGE.width, height);
  const name = `${plot.subject?.split(" · ")[0] ?? ""} ${plot.title}`.trim().toLowerCase();
  canvas.toBlob((blob) => blob && download(blob, `${name.replace(/[^a-z0-9]+/g, "-")}.png`));
  chart.destroy();
}

/** A frame for one chart at a time. */
export class ChartFrame {
  #title = element("h3");
  #area = box("canvas");
  #caption = element("figcaption");
  #save = element("button", { type: "button", class: "quiet" }, "↓ PNG");

  /** @param {Child} [controls] */
  constructor(controls) {
    const top = box("figure-top", this.#title, controls, this.#save);
    this.element = element("figure", { class: "card" }, top, this.#area, this.#caption);
  }

  /** @param {Plot} plot */
  show(plot) {
    const canvas = element("canvas", {
      role: "img",
      "aria-label": `${plot.title}. ${plot.subject}`,
    });
    plots.set(canvas, plot);
    this.#title.textContent = plot.title;
    this.#caption.textContent = plot.notes?.join(" ") ?? "";
    this.#area.style.height = `${plot.height ?? HEIGHT}px`;
    this.#save.ariaLabel = `Save as PNG: ${plot.title}`;
    const charts = () => Object.values(Chart.instances);
    this.#save.onclick = () =>
      charts().forEach((chart) => chart.canvas === canvas && saveImage(plot, chart));
    fill(this.#area, canvas);
    // By then the caller has put the frame in the page, so the chart can take its size.
    queueMicrotask(() => {
      charts().forEach((chart) => chart.canvas.isConnected || chart.destroy());
      if (canvas.isConnected) paint(canvas, plot, INKS[currentTheme()]);
    });
    return this.element;
  }
}
