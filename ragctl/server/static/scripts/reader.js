// The panel that shows a passage in its context: beside the answer on a wide screen, and over it on a narrow one.

import { byId, fill, h } from "./dom.js";
import { cell, grid } from "./grid.js";
import { failureNotice, notice, waiting } from "./notices.js";
import { fileName, folderName, originalLink, pageName, place } from "./places.js";
import { originalStatus, readAround } from "./server.js";
import { typeset } from "./text.js";

const AROUND = 6; // entries either side, at first and at each step further
const COVERING = "reader";
const NO_ORIGINAL = {
  403: "The file itself is withheld, because parts of it may be redacted.",
  404: "The file is no longer in the index.",
  410: "The file is no longer where it was.",
};
const dialog = byId("reader");
const body = byId("reader-text");
const wide = matchMedia("(min-width: 68rem)"); // as in reader.css

let running = null;
let opener = null;
let steppingBack = null;

export async function openReader(source, from) {
  await steppingBack;
  running?.abort();
  const { signal } = (running = new AbortController());
  opener = from;
  fill(byId("reader-title"), fileName(source));
  fill(byId("reader-place"), place(source, folderName(source)));
  fill(byId("reader-original"), originalLink(source));
  fill(byId("reader-notices"));
  fill(body, waiting("Opening the passage…"));
  if (!dialog.open) show();
  document.body.classList.add("reading");
  body.focus();
  try {
    const [{ stale, before, own, after, more }, status] = await Promise.all([
      neighbours(source, signal),
      originalStatus(source, signal).catch(() => null),
    ]);
    showNotices(stale, NO_ORIGINAL[status]);
    showEntries({ source, signal, entries: [...before, own, ...after], more });
    body.querySelector(".cited")?.scrollIntoView({ block: "center" });
    body.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  } catch (failure) {
    if (!signal.aborted) fill(body, failureNotice(failure, () => openReader(source, from)));
  }
}

/** Where it covers the page it is a step in the history, so that Back closes it. */
function show() {
  if (wide.matches) return dialog.show();
  history.pushState(COVERING, "");
  dialog.showModal();
}

export function closeReader() {
  dialog.close();
}

/** One entry more is fetched on each side than is shown, to tell whether the document goes on. */
async function neighbours(source, signal) {
  const { stale, entries } = await readAround(source, AROUND + 1, signal);
  const at = entries.findIndex((entry) => entry.id === source.id);
  const [before, after] = [entries.slice(0, at), entries.slice(at + 1)];
  const more = { before: before.length > AROUND, after: after.length > AROUND };
  return { stale, before: before.slice(-AROUND), own: entries[at], after: after.slice(0, AROUND), more };
}

function showNotices(isStale, whyNoOriginal) {
  if (whyNoOriginal) fill(byId("reader-original"));
  fill(byId("reader-notices"),
    isStale && notice("warning", null, "The file has changed since it was indexed. This is what it said then."),
    whyNoOriginal && notice("info", null, whyNoOriginal));
}

function showEntries(reading) {
  const button = (side, text) =>
    reading.more[side] && h("button.more", { type: "button", onclick: (e) => readOn(reading, side, e.target) }, text);
  fill(body, button("before", "Show earlier"), h("div.text", {}, entriesView(reading)), button("after", "Show later"));
}

async function readOn(reading, side, button) {
  const { source, signal, entries } = reading;
  const isBefore = side === "before";
  const edge = entries.at(isBefore ? 0 : -1);
  try {
    const { before, after, more } = await neighbours({ ...source, id: edge.id }, signal);
    if (!button.isConnected) return; // it was pressed twice
    reading.entries = isBefore ? [...before, ...entries] : [...entries, ...after];
    reading.more[side] = more[side];
    const [fromTop, fromBottom] = [body.scrollTop, body.scrollHeight - body.scrollTop];
    showEntries(reading);
    body.scrollTop = isBefore ? body.scrollHeight - fromBottom : fromTop;
    body.focus();
  } catch (failure) {
    if (!signal.aborted) button.replaceWith(failureNotice(failure, () => showEntries(reading)));
  }
}

/** Rows that follow one another with the same columns are drawn as the table that they came from. */
function entriesView({ source, entries: found }) {
  const entries = found.map((entry, n) => (isWholeRow(entry, found[n - 1], found[n + 1]) ? entry : { ...entry, cells: [] }));
  const columnsOf = (entry) => JSON.stringify([entry.page, entry.cells.map(([name]) => name)]);
  const runs = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run && entry.cells.length && columnsOf(run[0]) === columnsOf(entry) && !headings(entry).length) run.push(entry);
    else runs.push([entry]);
  }
  return runs.map((run, n) => [
    n > 0 && run[0].page && run[0].page !== runs[n - 1][0].page && h("p.break", {}, pageName({ ...source, ...run[0] })),
    run[0].cells.length ? [headings(run[0]), table(run)] : prose(run[0]),
  ]);
}

/** A record may run down a column instead, and a long one is cut into entries that each carry all of its cells. */
function isWholeRow({ cells, rows }, ...beside) {
  const isSame = (other) => JSON.stringify([other?.rows, other?.cells]) === JSON.stringify([rows, cells]);
  return cells.length > 0 && rows[0] === rows[1] && !beside.some(isSame);
}

function headings({ text, blocks }) {
  const own = blocks.filter(([kind]) => kind === "heading");
  return own.length ? typeset(text, own) : [];
}

function prose({ text, blocks, highlight }) {
  return h(highlight ? "div.entry.cited" : "div.entry", {}, typeset(text, blocks, highlight ? [highlight] : []));
}

function table(rows) {
  const line = ({ cells, highlight, rows: [number] }) =>
    h(highlight ? "tr.cited" : "tr", {},
      h("th", { scope: "row" }, String(number)),
      cells.map(([, text]) => h("td", {}, cell(highlight && text ? h("mark", {}, text) : text))));
  return grid(["Row", ...rows[0].cells.map(([name]) => name)], rows.map(line));
}

byId("reader-close").addEventListener("click", closeReader);
dialog.addEventListener("click", (event) => event.target === dialog && closeReader()); // its backdrop
dialog.addEventListener("close", () => {
  if (dialog.open) return; // the event comes late, and another passage has been opened since
  running.abort();
  document.body.classList.remove("reading");
  opener.focus();
  if (history.state !== COVERING) return;
  steppingBack = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
  history.back();
});
addEventListener("popstate", closeReader);
if (history.state === COVERING) history.replaceState(null, ""); // a reload has closed it
// A browser closes only a modal dialog by itself.
addEventListener("keydown", (event) => event.key === "Escape" && closeReader());
wide.addEventListener("change", closeReader);
