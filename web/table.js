// A sortable table. It sorts all of its rows, and puts only the first of them in the page.
import { box, button, element, fill, muted, update } from "./dom.js";
import { count, UNKNOWN } from "./format.js";

const ROWS_AT_FIRST = 50;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string | null | undefined} [key] what it sorts by
 * @property {boolean} [figure] aligned right, and left out of a row that has an excuse
 * @property {boolean} [optional] left out while no row has a key
 * @property {boolean} [titled] its cells make no sense without the title
 */

/**
 * Rows with no key stay last either way.
 * @template Row
 * @param {Row[]} rows @param {NonNullable<Column<Row>["key"]>} keyOf @param {number} direction
 */
function sorted(rows, keyOf, direction) {
  const keyed = rows.map((row) => ({ row, key: keyOf(row) ?? null }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return direction * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
  });
  return keyed.map(({ row }) => row);
}

/** @template Row */
export class Table {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Column<Row> | null} */
  #sortedBy = null;
  #direction = 1;
  #limit = ROWS_AT_FIRST;
  #columns;
  #excuse;
  #head = element("tr");
  #body = element("tbody");
  #foot = box("more");

  /**
   * @param {string} label @param {Column<Row>[]} columns
   * @param {(row: Row) => Child} [excuse] what stands in place of a row's figures, if it has none
   */
  constructor(label, columns, excuse) {
    this.#columns = columns;
    this.#excuse = excuse;
    const table = element("table", {}, element("thead", {}, this.#head), this.#body);
    const scroller = { class: "scroller", role: "region", "aria-label": label, tabindex: 0 };
    this.element = box("", element("div", scroller, table), this.#foot);
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.#rows = rows;
    const key = this.#sortedBy?.key;
    const visible = (key ? sorted(rows, key, this.#direction) : rows).slice(0, this.#limit);
    const columns = this.#columns.filter(
      (column) => !column.optional || rows.some((row) => (column.key?.(row) ?? null) !== null),
    );
    fill(
      this.#head,
      columns.map((column) => this.#header(column)),
    );
    update(
      this.#body,
      visible.map((row) => this.#line(row, columns)),
    );
    update(
      this.#foot,
      rows.length === 0 && muted("Nothing to show."),
      visible.length < rows.length && [
        muted(`${count(visible.length)} of ${count(rows.length)}`),
        button("Show more", () => this.#extend()),
      ],
    );
    return this.element;
  }

  #extend() {
    this.#limit *= 4;
    this.show(this.#rows);
  }

  /** @param {Column<Row>} column */
  #sort(column) {
    this.#direction = column === this.#sortedBy ? -this.#direction : 1;
    this.#sortedBy = column;
    this.show(this.#rows);
  }

  /** @param {Column<Row>} column */
  #header(column) {
    const order = this.#direction > 0 ? "ascending" : "descending";
    return element(
      "th",
      {
        scope: "col",
        class: column.figure && "number",
        "aria-sort": column === this.#sortedBy && order,
      },
      column.key ? button(column.title, () => this.#sort(column)) : column.title,
    );
  }

  /** @param {Row} row @param {Column<Row>[]} columns */
  #line(row, columns) {
    const excuse = this.#excuse?.(row);
    const figures = columns.filter((column) => column.figure);
    const cells = columns.map((column) => {
      if (excuse && column.figure)
        return (
          column === figures[0] &&
          element("td", { class: "excuse", colspan: figures.length }, excuse)
        );
      const cell = element("td", { class: column.figure && "number" }, column.cell(row));
      // On a phone there are no columns, so a figure carries its own title.
      if (column.figure || column.titled) cell.dataset.title = column.title;
      if (cell.textContent === UNKNOWN) cell.classList.add("unknown");
      return cell;
    });
    return element("tr", {}, cells);
  }
}
