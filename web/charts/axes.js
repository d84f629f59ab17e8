// Axes with scaled units, and marks drawn across a chart.

/** @typedef {import("./figure.js").Ink} Ink */
/** @typedef {(value: number) => string} Formatter */

/** @param {Ink} ink @param {string} title @param {Formatter} format */
export const linearAxis = (ink, title, format, maxTicksLimit = 7) => ({
  type: "linear",
  title: { display: Boolean(title), text: title, color: ink.muted },
  grid: { color: ink.grid, drawBorder: false, drawTicks: false },
  ticks: {
    color: ink.muted,
    callback: format,
    maxTicksLimit,
    maxRotation: 0,
    padding: 8,
    autoSkipPadding: 14,
    includeBounds: false,
  },
});

/** With a limit on their number, Chart.js would let ticks overlap. @param {Ink} ink @param {string} title @param {Formatter} format */
export function horizontalAxis(ink, title, format) {
  const axis = linearAxis(ink, title, format);
  return { ...axis, ticks: { ...axis.ticks, maxTicksLimit: undefined } };
}

/** @param {ChartScale} scale @param {number[]} values */
export function setTicks(scale, values) {
  scale.ticks = values.map((value) => ({ value }));
}

/** Round values between two bounds: powers of ten, with 2 and 5 where those are few. @param {number} min @param {number} max */
function decades(min, max) {
  const span = Math.log10(max / min);
  const multiples = span < 2.2 ? [1, 2, 5] : [1];
  const values = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power++)
    values.push(...multiples.map((multiple) => multiple * 10 ** power));
  return values.filter((value) => value >= min && value <= max);
}

/** @param {Ink} ink @param {string} title @param {Formatter} format @param {number[]} values */
export function logAxis(ink, title, format, values) {
  const [min, max] = [Math.min(...values) / 1.7, Math.max(...values) * 2.2];
  return {
    ...linearAxis(ink, title, format, 12),
    type: "logarithmic",
    min,
    max,
    afterBuildTicks: (/** @type {ChartScale} */ scale) => setTicks(scale, decades(min, max)),
  };
}

/**
 * A log axis with ticks at the sizes measured, as many as there is room for.
 * @param {Ink} ink @param {string} title @param {Formatter} format @param {number[]} sizes ascending
 */
export function sizeAxis(ink, title, format, sizes) {
  const last = sizes[sizes.length - 1];
  const span = last / sizes[0];
  /** @param {ChartScale} scale */
  const afterBuildTicks = (scale) => {
    const gap = span ** ((format(last).length * 7 + 22) / (scale.chart.width - 110));
    const ticks = [last];
    for (const size of [...sizes].reverse())
      if (size * gap <= ticks[0] && size < ticks[0]) ticks.unshift(size);
    setTicks(scale, ticks);
  };
  const axis = linearAxis(ink, title, format);
  const margin = Math.max(span ** 0.035, 1.001);
  return {
    ...axis,
    type: "logarithmic",
    min: sizes[0] / margin,
    max: last * margin,
    afterBuildTicks,
    ticks: { ...axis.ticks, autoSkip: false },
  };
}

/** @param {Chart} chart @param {string} color */
export function startWriting({ ctx }, color) {
  ctx.save();
  ctx.font = `500 12px ${Chart.defaults.font.family}`;
  ctx.fillStyle = ctx.strokeStyle = color;
  ctx.textBaseline = "middle";
  ctx.textAlign = "left";
}

/**
 * A plugin that draws a dashed line at each `x`. A label that would cover another is left out.
 * @param {Ink} ink @param {{x: number, label: string}[]} marks ascending
 */
export const verticalMarks = (ink, marks) => ({
  id: "marks",
  marks,
  /** @param {Chart} chart */
  beforeDatasetsDraw(chart) {
    const { ctx, chartArea: area } = chart;
    startWriting(chart, ink.muted);
    ctx.setLineDash([4, 4]);
    let free = 0;
    for (const mark of marks) {
      const x = chart.scales.x.getPixelForValue(mark.x);
      if (x < area.left || x > area.right) continue;
      ctx.beginPath();
      ctx.moveTo(x, area.top);
      ctx.lineTo(x, area.bottom);
      ctx.stroke();
      const { width } = ctx.measureText(mark.label);
      const left = Math.max(0, Math.min(x - width / 2, area.right - width));
      if (left < free) continue;
      ctx.fillStyle = ink.text;
      ctx.fillText(mark.label, left, area.top - 10);
      free = left + width + 12;
    }
    ctx.restore();
  },
});

/** A plugin that draws a line across the chart at `y`. @param {Ink} ink @param {number} y @param {string} label */
export const levelMark = (ink, y, label) => ({
  id: "level",
  level: { y, label },
  /** @param {Chart} chart */
  afterDatasetsDraw(chart) {
    const { ctx, chartArea: area } = chart;
    const at = chart.scales.y.getPixelForValue(y);
    startWriting(chart, ink.text);
    ctx.fillRect(area.left, at - 0.5, area.right - area.left, 1);
    // A rim in the paper's colour keeps the label legible over the points.
    Object.assign(ctx, { strokeStyle: ink.paper, lineWidth: 4, lineJoin: "round" });
    const place = at - 18 < area.top ? at + 11 : at - 10;
    ctx.strokeText(label, area.left + 6, place);
    ctx.fillText(label, area.left + 6, place);
    ctx.restore();
  },
});

/** Keeps a strip above the plot free for the labels of marks. */
export const MARK_STRIP = {
  type: "linear",
  axis: "x",
  position: "top",
  ticks: { display: false },
  grid: { display: false, drawBorder: false },
  afterFit: (/** @type {{height: number}} */ strip) => {
    strip.height = 22;
  },
};
