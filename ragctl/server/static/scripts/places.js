// Says where a source stands, and links to its file. A source is a citation, a hit or a listed file.

import { h, icon } from "./dom.js";
import { originalUrl } from "./server.js";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

const steps = (path) => path.split(path.startsWith("/") ? "/" : "\\");

export const fileName = (source) => steps(source.path).at(-1);

export const folderName = (source) => steps(source.path).at(-2);

/** A date that gives only its year or its month is left as it is. */
export function dateText(iso) {
  const date = new Date(iso);
  return iso.length === 10 && !Number.isNaN(date.getTime()) ? DATE.format(date) : iso;
}

export const spanText = (since, until) => DATE.formatRange(new Date(since), new Date(until));

/** Its heading, its position and its date, after any `leading` details. */
export function place(source, ...leading) {
  const heading = source.heading !== source.sheet && source.heading;
  const details = [...leading, heading, position(source), source.date && dateText(source.date)];
  return [...new Set(details)].filter(Boolean).map((detail) => h("span", {}, h("bdi", {}, detail)));
}

/** As plain text. */
export const placeText = (source) => [fileName(source), ...place(source).map((detail) => detail.textContent)].join(", ");

export function originalLink(source, text = "Open file") {
  const page = source.page && /\.pdf$/i.test(source.path) ? `#page=${source.page}` : "";
  const attributes = { href: originalUrl(source) + page, target: "_blank", rel: "noopener noreferrer" };
  return h("a.original", { ...attributes, "aria-label": `${text}: ${fileName(source)}` }, text, icon("open"));
}

export function pageName({ path, sheet, page }) {
  if (sheet || /\.(xl[st]\w?|ods)$/i.test(path)) return `Sheet ${sheet ?? page}`;
  return `${/\.(pp[st]\w?|odp)$/i.test(path) ? "Slide" : "Page"} ${page}`;
}

function position({ path, sheet, rows, page, lines }) {
  if (page || sheet) return [pageName({ path, sheet, page }), sheet && range("row", rows)].filter(Boolean).join(", ");
  return /\.[ct]sv$/i.test(path) && rows ? range("Row", rows) : range("Line", lines) ?? range("Row", rows);
}

function range(unit, span) {
  if (!span) return null;
  return span[0] === span[1] ? `${unit} ${span[0]}` : `${unit}s ${span[0]}–${span[1]}`;
}
