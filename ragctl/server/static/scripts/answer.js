// Sets out one answer: its statements with their citation marks, then its sources; or why there is none.

import { rowsView, withTable } from "./computed.js";
import { h } from "./dom.js";
import { notice, remarks } from "./notices.js";
import { fileName, placeText } from "./places.js";
import { openReader } from "./reader.js";
import { citationList, hitList } from "./sources.js";
import { LIST_ITEM, setBlock } from "./text.js";

const UNCOMPUTED = "This cannot be worked out";
const DECLINES = { not_found: "The documents do not answer this", ambiguous: UNCOMPUTED, refused: UNCOMPUTED };
const declined = ({ reason_code: code }) => DECLINES[code] ?? "No answer is sure enough to give";
const LABEL = /^([^:(\n]{1,80}:) /;
const MOST_MARKS = 3; // a count may rest on dozens of rows

export const answerText = (result) => result.statements.map((statement) => statement.text).join("");

/** The answer with its marks, and its sources with their quotes. */
export function copiedText({ statements, citations, conflicts }) {
  const marked = statements.map(({ text, citations: numbers }) => text + numbers.map((n, at) => `${at ? "" : " "}[${n}]`).join(""));
  const listed = (sources) => sources.map((source) => `[${source.n}] ${placeText(source)}\n${source.quote.replace(/^/gm, "> ")}`);
  const others = conflicts.length ? [`${conflictsTitle(conflicts)}:`, ...listed(conflicts)] : [];
  return [marked.join(""), ...listed(citations), ...others].join("\n\n");
}

/** What a screen reader is told when the answer is complete. */
export function spoken(result) {
  if (result.abstained) return `${declined(result)}. ${result.reason ?? ""}`;
  return [answerText(result), ...cautions(result)].join(" ");
}

export function resultView(result) {
  if (result.abstained) {
    return [
      notice("info", declined(result), result.reason && h("p", {}, result.reason)),
      remarks(result.notices),
      result.nearest.length > 0 && [h("h3.label", {}, "Nearest passages"), hitList(result.nearest)],
    ];
  }
  const { statements, citations, conflicts, confidence, unanswered, notices, table } = result;
  const declines = (statement) => !statement.citations.length && unanswered.some((part) => statement.text.includes(part));
  return [
    table
      ? withTable(table, statements, (shown) => statementsView(shown, citations))
      : statementsView(statements.filter((statement) => !declines(statement)), citations),
    table && rowsView(table),
    statements.filter(declines).map((statement) => notice("info", null, statement.text.trim())),
    remarks(notices),
    h("h3.label", {}, citations.length === 1 ? "Source" : "Sources", confidence > 0 && confidenceView(confidence)),
    citationList(citations, answerText(result)),
    conflicts.length > 0 &&
      h("section.conflicts", {}, h("h3.label", {}, conflictsTitle(conflicts)), citationList(conflicts)),
  ];
}

/** While the answer streams there are no `citations` yet, and its marks lead nowhere. */
export function statementsView(statements, citations = []) {
  const view = h("div.answer.text");
  const hasLines = statements.some((statement) => statement.text.startsWith("\n"));
  for (const statement of statements) {
    const sources = citations.filter(({ n }) => statement.citations.includes(n));
    const opensLine = statement.text.startsWith("\n") || statement === statements[0];
    const label = hasLines && opensLine ? labelOf(statement.text, sources) : "";
    const blocks = blocksOf(label ? statement.text.trimStart().slice(label.length + 1) : statement.text, sources);
    if (label && blocks[0]?.matches("p")) blocks[0].prepend(h("strong", {}, label), " ");
    else if (label) blocks.unshift(h("p", { dir: "auto" }, h("strong", {}, label)));
    const last = view.lastElementChild;
    if (!statement.text.startsWith("\n") && last?.matches("p") && blocks[0]?.matches("p")) {
      last.append(...blocks.shift().childNodes);
    }
    view.append(...blocks);
    if (statement.citations.length) endOf(view).append(marks(statement.citations, sources));
  }
  return view;
}

/** A line of a summary or a comparison opens with what it is about, in words that are not the source's sentence. */
function labelOf(text, sources) {
  const label = text.trimStart().match(LABEL)?.[1];
  if (!label || !sources.length || LIST_ITEM.test(label)) return "";
  return sources.some(({ quote }) => quote.includes(label)) ? "" : label;
}

/** An answer is plain text. A line of it is code or a table's row if it is one in a source that it cites. */
function blocksOf(text, sources) {
  const [code, rows] = ["code", "row"].map((kind) => linesOfKind(kind, sources));
  const runs = [];
  for (const line of text.split("\n")) {
    const last = runs.at(-1);
    const bare = line.trim();
    const continues = !bare || (last?.kind === "list" && /^\s/.test(line));
    let kind = rows.has(bare) ? "row" : "prose";
    if (bare && code.has(bare)) kind = "code";
    else if (LIST_ITEM.test(line)) kind = "list";
    else if (continues) kind = last?.kind;
    if (kind === last?.kind && (kind === "code" || kind === "list")) last?.lines.push(line);
    else if (bare) runs.push({ kind, lines: [line] });
  }
  return runs.map(({ kind, lines }) => setBlock(kind, lines.join("\n").trimEnd()));
}

function linesOfKind(wanted, sources) {
  const texts = sources.flatMap(({ quote, blocks }) =>
    blocks.filter(([kind]) => kind === wanted).map(([, start, end]) => Array.from(quote).slice(start, end).join("")));
  return new Set(texts.flatMap((text) => text.split("\n")).map((line) => line.trim()));
}

/** Where a mark goes. After code it gets its own line, where it cannot be copied as part of a command. */
function endOf(view) {
  const last = view.lastElementChild;
  if (!last || last.matches("pre")) return view.appendChild(h("p.marks"));
  return last.matches("p") ? last : last.lastElementChild.lastElementChild;
}

function marks(numbers, sources) {
  const shown = numbers.length > MOST_MARKS + 1 ? numbers.slice(0, MOST_MARKS) : numbers;
  return h("span.cites", {},
    shown.map((n) => mark(n, sources.find((source) => source.n === n))),
    shown.length < numbers.length && h("span.aside", {}, ` +${numbers.length - shown.length}`));
}

function mark(n, citation) {
  if (!citation) return h("span.mark", {}, String(n));
  const label = `Source ${n}: ${fileName(citation)}`;
  const onclick = (event) => openReader(citation, event.currentTarget);
  return h("button.mark", { type: "button", title: label, "aria-label": label, onclick }, String(n));
}

function confidenceView(confidence) {
  const title = "An estimate of the chance that this answer is right";
  return h("span.confidence", { title }, `Confidence ${Math.min(Math.round(confidence * 100), 99)}%`);
}

const conflictsTitle = (conflicts) => (conflicts.length > 1 ? "Other versions say otherwise" : "Another version says otherwise");

function cautions({ citations, conflicts }) {
  return [
    conflicts.length > 0 && `${conflictsTitle(conflicts)}.`,
    citations.some((citation) => citation.stale) && "A source has changed since it was indexed.",
  ].filter(Boolean);
}
