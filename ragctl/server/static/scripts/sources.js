// The cards that show citations and search hits. Each opens its passage in the reader.

import { counted, h, icon } from "./dom.js";
import { fileName, originalLink, place } from "./places.js";
import { openReader } from "./reader.js";
import { chosenCollections } from "./scope.js";
import { typeset } from "./text.js";

const FILES_SHOWN = 5;
const PASSAGES_SHOWN = 3;

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/** One card for each file. A quote that `answer` already gives whole is not repeated. */
export function citationList(citations, answer = "") {
  const files = new Map();
  for (const source of citations) {
    const isRepeat = squeezed(answer).includes(squeezed(source.quote));
    const quote = !isRepeat && typeset(source.quote, source.blocks, source.highlights);
    const key = `${source.collection}/${source.file_id}`;
    files.set(key, [...(files.get(key) ?? []), { source, quote, number: answer && source.n }]);
  }
  const cards = [...files.values()].map((cited) => (cited.length > 1 ? cardOfSeveral(cited) : card(cited[0])));
  return folded("ol.sources", cards, FILES_SHOWN, "file");
}

export function hitList(hits) {
  return h("ol.sources", { role: "list" }, hits.map((source) => card({ source, quote: excerpt(source) })));
}

/** The block that matched best and those beside it, less the heading, which the card has above them. */
function excerpt({ text, blocks, highlight: [from, to] }) {
  const best = blocks.findIndex(([, , end]) => from < end);
  const shown = blocks.filter(([kind], n) => n === best || (Math.abs(n - best) === 1 && kind !== "heading"));
  const isAll = shown.every(([, start, end]) => from <= start && end <= to);
  return typeset(text, shown, isAll ? [] : [[from, to]]);
}

/** What comes after the first few items is put away, unless that is only one. */
function folded(list, items, shown, noun) {
  const rest = items.length > shown + 1 ? items.splice(shown) : [];
  const summary = counted(rest.length, items.length ? `more ${noun}` : noun);
  return [
    items.length > 0 && h(list, { role: "list" }, items),
    rest.length > 0 && h("details", {}, h("summary", {}, summary), h(list, { role: "list" }, rest)),
  ];
}

function card({ source, quote, number }) {
  const copies = source.copies?.length > 0 && `Also in ${counted(source.copies.length, "other file")}`;
  return h("li.source", {},
    badge(number),
    opener("button.name", source, h("bdi", {}, fileName(source))),
    originalLink(source),
    h("p.place", {}, place(source, collectionOf(source)), copies && h("span", {}, copies)),
    staleMark(source),
    quote && h("blockquote.text", {}, quote));
}

function cardOfSeveral(cited) {
  const { source } = cited[0];
  const date = cited.every((one) => one.source.date === source.date) && source.date; // a mailbox has many
  const passages = cited.map(({ source: own, quote, number }) => {
    const details = place({ ...own, date: !date && own.date });
    return h("li.passage", {},
      badge(number),
      opener("button.place", own, details.length ? details : "Passage"),
      quote && h("blockquote.text", {}, quote));
  });
  return h("li.source.several", {},
    badge(),
    h("span.name", { title: source.path }, h("bdi", {}, fileName(source))),
    originalLink(source),
    h("p.place", {}, place({ path: source.path, date }, collectionOf(source))),
    staleMark(source),
    folded("ol.passages", passages, cited.some(({ quote }) => quote) ? PASSAGES_SHOWN : 0, "passage"));
}

function opener(button, source, label) {
  const onclick = (event) => openReader(source, event.currentTarget);
  return h(`${button}.opener`, { type: "button", title: source.path, "aria-haspopup": "dialog", onclick }, label);
}

const badge = (number) => (number ? h("span.badge.number", {}, String(number)) : h("span.badge", {}, icon("file")));

const collectionOf = (source) => chosenCollections().length > 1 && source.collection;

const staleMark = ({ stale }) => stale && h("p.stale", {}, icon("warning"), "The file has changed since it was indexed");
