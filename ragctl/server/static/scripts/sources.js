// The cards that show citations and search hits. Each opens its passage in the reader.

import { counted, h, icon } from "./dom.js";
import { fileName, originalLink, place } from "./places.js";
import { openReader } from "./reader.js";
import { chosenCollections } from "./scope.js";
import { typeset } from "./text.js";

const SHOWN_AT_ONCE = 5;

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/** A quote that `answer` already gives whole is not repeated. */
export function citationList(citations, answer = "") {
  const cards = citations.map((citation) => {
    const isRepeat = squeezed(answer).includes(squeezed(citation.quote));
    const quote = !isRepeat && typeset(citation.quote, citation.blocks, citation.highlights);
    return card(citation, quote, answer && citation.n);
  });
  const rest = cards.length > SHOWN_AT_ONCE + 1 ? cards.splice(SHOWN_AT_ONCE) : [];
  return [
    list(cards),
    rest.length > 0 && h("details", {}, h("summary", {}, counted(rest.length, "more source")), list(rest)),
  ];
}

export function hitList(hits) {
  return list(hits.map((hit) => card(hit, typeset(hit.text, aroundHighlight(hit), [hit.highlight]))));
}

/** The block that matched best and those beside it, less the heading, which the card has above them. */
function aroundHighlight({ blocks, highlight }) {
  const best = blocks.findIndex(([, , end]) => highlight[0] < end);
  return blocks.filter(([kind], n) => n === best || (Math.abs(n - best) === 1 && kind !== "heading"));
}

const list = (cards) => h("ol.sources", { role: "list" }, cards);

function card(source, quote, number) {
  const collection = chosenCollections().length > 1 && source.collection;
  const copies = source.copies?.length > 0 && `Also in ${counted(source.copies.length, "other file")}`;
  const open = (event) => openReader(source, event.currentTarget);
  return h("li.source", {},
    number ? h("span.badge.number", {}, String(number)) : h("span.badge", {}, icon("file")),
    h("button.name", { type: "button", title: source.path, "aria-haspopup": "dialog", onclick: open },
      h("bdi", {}, fileName(source))),
    originalLink(source),
    h("p.place", {}, place(source, collection), copies && h("span", {}, copies)),
    source.stale && h("p.stale", {}, icon("warning"), "The file has changed since it was indexed"),
    quote && h("blockquote.text", {}, quote));
}
