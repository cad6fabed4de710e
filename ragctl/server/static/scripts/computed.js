// An answer that was computed: its result as a table, and every row that it used or left out.

import { counted, fill, h } from "./dom.js";
import { cell, grid, saveCsv } from "./grid.js";
import { failureNotice, notice, waiting } from "./notices.js";
import { fileName } from "./places.js";
import { readRows } from "./server.js";

const AT_ONCE = 200; // rows

/** A result of several lines comes as columns of text, two spaces apart, between its opening and what was done. */
export function withTable(table, [result, ...rest], view) {
  const [opening, , ...lines] = result.text.split("\n");
  if (!lines.length) return view([result, ...rest]);
  const rows = lines.slice(0, table.rows.length).map((line) => line.split(/ {2,}/));
  const whole = rows.filter((row) => row.length === table.columns.length);
  return [
    view([{ ...result, text: opening }]),
    grid(table.columns, whole.map((row) => h("tr", {}, row.map((text) => h("td", {}, cell(text))))), "Result"),
    whole.length < table.rows.length && h("p.aside", {}, `and ${counted(table.rows.length - whole.length, "more row")}`),
    saveButton("Save the result as CSV", "result.csv", () => [table.columns, ...table.rows]),
    view(rest),
  ];
}

export function rowsView({ used, left_out: leftOut, sql }) {
  return h("div.rows", {},
    used.map((part) => usedView(part, leftOut.filter(({ path, sheet }) => path === part.path && sheet === part.sheet))),
    h("details", {}, h("summary", {}, "The query"), h("pre", {}, sql)));
}

function usedView(part, leftOut) {
  const body = h("div");
  const load = async () => {
    fill(body, waiting("Fetching the rows…"));
    try {
      fill(body, listing(part, leftOut, await readRows(part)));
    } catch (failure) {
      fill(body, failureNotice(failure, load));
    }
  };
  const place = [fileName(part), part.sheet].filter(Boolean).join(", ");
  return h("details", { ontoggle: ({ target }) => target.open && !body.hasChildNodes() && load() },
    h("summary", {}, `${counted(part.rows.length, "row")} used in `, h("bdi", {}, place)), body);
}

function listing(part, leftOut, { columns, numbers, rows, stale }) {
  const [used, reasons] = [new Set(part.rows), new Map(leftOut.map(({ row, why }) => [row, why]))];
  const listed = numbers.map((number, at) => [number, ...rows[at]]).filter(([n]) => used.has(n) || reasons.has(n));
  const line = ([number, ...texts]) =>
    h(used.has(number) ? "tr.cited" : "tr", {},
      h("th", { scope: "row" }, String(number)),
      texts.map((text) => h("td", {}, cell(text))),
      reasons.size > 0 && h("td", {}, cell(reasons.get(number))));
  const view = grid(["Row", ...columns, ...(reasons.size ? ["Left out"] : [])], [], "Rows used");
  const more = h("button.more", { type: "button", onclick: () => showMore() }, "Show more");
  const showMore = () => {
    const body = view.querySelector("tbody");
    body.append(...listed.slice(body.rows.length, body.rows.length + AT_ONCE).map(line));
    more.hidden = body.rows.length === listed.length;
  };
  showMore();
  return [
    stale && notice("warning", null, "The file has changed since it was indexed. This is what it said then."),
    view,
    more,
    saveButton("Save these rows as CSV", "rows.csv", () => [["Row", ...columns], ...listed.filter(([n]) => used.has(n))]),
  ];
}

const saveButton = (text, name, rows) => h("button.more", { type: "button", onclick: () => saveCsv(name, rows()) }, text);
