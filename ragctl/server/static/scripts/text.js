// Sets a document's plain text as paragraphs, lists, code and rows, with some stretches highlighted.

import { h } from "./dom.js";

export const LIST_ITEM = /^([ \t]*)([-*+•◦▪‣–]|\(?(?:\d+(?:\.\d+)*|[a-z]|[ivx]+)[.)])[ \t]+/i;
const COLUMN_NAME = /(^|; )([^:;\n]{1,60}: )/gm;
const MAX_DEPTH = 3;

/**
 * `blocks` are [kind, start, end] and `marks` are [start, end], both as the server counts: in code points.
 * Returns one element for each block.
 */
export function typeset(text, blocks, marks = []) {
  const points = Array.from(text);
  const unit = (offset) => points.slice(0, offset).join("").length;
  const spans = marks.map((mark) => mark.map(unit)).sort((a, b) => a[0] - b[0]);
  const whole = blocks?.length ? blocks : [["prose", 0, points.length]];
  return whole.map(([kind, start, end]) => {
    const from = unit(start);
    const own = text.slice(from, unit(end));
    return setBlock(kind, own, (a = 0, b = own.length) => highlighted(text, from + a, from + b, spans));
  });
}

/** `stretch(start, end)` gives the nodes for that part of `text`. */
export function setBlock(kind, text, stretch = (start, end) => text.slice(start, end)) {
  return (SETTERS[kind] ?? SETTERS.prose)(text, stretch);
}

const SETTERS = {
  prose: (_, stretch) => h("p", { dir: "auto" }, stretch()),
  heading: (_, stretch) => h("p.heading", { dir: "auto" }, stretch()),
  term: (_, stretch) => h("p.term", { dir: "auto" }, stretch()),
  code: (_, stretch) => h("pre", {}, h("code", {}, stretch())),
  list,
  row,
};

/** The author's own numbers are kept, since a step may be referred to by its number. */
function list(text, stretch) {
  const items = [...text.matchAll(new RegExp(LIST_ITEM, "gim"))];
  if (!items.length) return SETTERS.prose(text, stretch);
  const indents = [...new Set(items.map((item) => item[1].length))].sort((a, b) => a - b);
  const isOrdered = (item) => /\w/.test(item[2]);
  return h(isOrdered(items[0]) ? "ol.items" : "ul.items", { dir: "auto", role: "list" },
    items[0].index > 0 && h("li", {}, h("span.marker"), h("span", {}, stretch(0, items[0].index))),
    items.map((item, n) =>
      h("li", { "data-depth": Math.min(indents.indexOf(item[1].length), MAX_DEPTH) },
        isOrdered(item) ? h("span.marker", {}, item[2]) : h("span.marker", { "aria-hidden": true }, "•"),
        h("span", {}, stretch(item.index + item[0].length, items[n + 1]?.index)))));
}

/** A row reads "Column: value; Column: value". The names recede, so that the values stand out. */
function row(text, stretch) {
  let done = 0;
  const cells = [...text.matchAll(COLUMN_NAME)].map((match) => {
    const before = stretch(done, match.index + match[1].length);
    done = match.index + match[0].length;
    return [before, h("span.column", {}, stretch(done - match[2].length, done))];
  });
  return h("p.row", { dir: "auto" }, cells, stretch(done));
}

function highlighted(text, start, end, spans) {
  const nodes = [];
  for (const span of spans) {
    const [from, to] = [Math.max(span[0], start), Math.min(span[1], end)];
    if (from >= to) continue;
    nodes.push(text.slice(start, from), h("mark", {}, text.slice(from, to)));
    start = to;
  }
  return [...nodes, text.slice(start, end)];
}
