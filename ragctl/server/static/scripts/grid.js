// A table on the page, and the same as a CSV file.

import { h } from "./dom.js";

const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const NUMBER = /^-?\d[\d.,]*$/;

export const cell = (content) => h("div", { dir: "auto" }, content);

export function grid(names, lines, label = "Table") {
  return h("div.table", { tabindex: 0, role: "region", "aria-label": label },
    h("table", {},
      h("thead", {}, h("tr", {}, names.map((name) => h("th", { scope: "col" }, cell(name))))),
      h("tbody", {}, lines)));
}

/** Excel needs the byte order mark to read UTF-8, and would run a cell that starts like a formula. */
export function saveCsv(name, rows) {
  const field = (value) => {
    const text = String(value ?? "");
    return `"${FORMULA.test(text) && !NUMBER.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(field).join(",")}\r\n`)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
