// The Extract view: the same fields for each document, as a grid whose cells open their sources.

import { announce, byId, counted, fill, h, icon } from "./dom.js";
import { cell, grid, saveCsv } from "./grid.js";
import { failureNotice, notice, remarks, waiting } from "./notices.js";
import { fileName } from "./places.js";
import { openReader } from "./reader.js";
import { scope } from "./scope.js";
import { extract } from "./server.js";

const TYPES = { text: "Text", number: "Number", date: "Date", yesno: "Yes or no", list: "List" };
const WHY_EMPTY = { not_found: "not stated", unsure: "not sure", ambiguous: "ambiguous", refused: "redacted" };
const form = byId("extract-form");
const results = byId("extracted");

let running = null;

function addField() {
  const text = (name, label, placeholder, more) =>
    h("input", { name, "aria-label": label, placeholder, required: "", autocomplete: "off", dir: "auto", ...more });
  const line = h("div.column", {},
    text("name", "Column", "due", { maxlength: 60, pattern: "[^:=]+", title: "A name without : or =" }),
    h("select", { name: "type", "aria-label": "Type" }, Object.entries(TYPES).map(([value, name]) => h("option", { value }, name))),
    text("question", "What to ask of each document", "When is payment due?", { maxlength: 500 }),
    h("button.quiet.square", { type: "button", "aria-label": "Remove this column", onclick: () => removeField(line) }, icon("close")));
  byId("columns").append(line);
  return line;
}

function removeField(line) {
  line.remove();
  if (!byId("columns").children.length) addField();
  byId("add-column").focus();
}

async function run() {
  const given = new FormData(form);
  const [names, types, questions] = ["name", "type", "question"].map((key) => given.getAll(key).map((text) => text.trim()));
  const fields = names.map((name, n) => `${name}:${types[n]}=${questions[n]}`);
  const [rows, view, state] = [[], grid(["File", ...names], [], "Fields of each document"), h("div")];
  const save = () => saveCsv("fields.csv", [["path", ...names], ...rows.map((row) => [row.path, ...names.map((name) => plain(row.fields[name].value))])]);
  const { signal } = setRunning(new AbortController());
  fill(results, fill(state, waiting("Opening the documents…")), view);
  try {
    const { failed, notices } = await extract({ fields, path: given.get("path").trim() || [], ...scope() }, signal, ({ row, progress }) => {
      if (progress) return fill(state, waiting(`Reading document ${progress.done + 1} of ${progress.total}…`));
      rows.push(row);
      view.querySelector("tbody").append(rowView(row, names));
    });
    fill(state, h("h2.label", {}, counted(rows.length, "document")), remarks(notices), failed.length > 0 && unreadView(failed));
    announce(`${counted(rows.length, "document")} done.`);
  } catch (failure) {
    fill(state, signal.aborted ? h("p.aside", {}, "Stopped. What was read is kept, so the next run goes on from here.") : failureNotice(failure, run));
  } finally {
    setRunning(null);
    view.hidden = !rows.length;
    if (rows.length) results.append(h("button.more", { type: "button", onclick: save }, "Save as CSV"));
  }
}

const plain = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : [value ?? []].flat().join("; "));

const rowView = (row, names) =>
  h("tr", {}, h("th", { scope: "row", title: row.path }, cell(fileName(row))), names.map((name) => h("td", {}, cell(valueView(row.fields[name])))));

function valueView({ value, confidence, citations, reason_code: why }) {
  const opener = (text, source) =>
    h("button.link", { type: "button", "aria-haspopup": "dialog", title: `Confidence: ${Math.round(100 * confidence)}%`,
      onclick: (event) => openReader(source, event.currentTarget) }, text);
  if (value === null) return h("span.aside", {}, citations.length ? opener(WHY_EMPTY[why], citations[0]) : WHY_EMPTY[why]);
  return [value].flat().map((item, n) => [n > 0 && "; ", opener(plain(item), citations[n])]);
}

const unreadView = (failed) =>
  notice("warning", `${counted(failed.length, "document")} could not be read in full`,
    failed.map((problem) => h("p", {}, h("bdi", {}, fileName(problem)), `: ${problem.reason}`)));

function setRunning(controller) {
  const [from, to] = (controller ? ["extract-start", "extract-stop"] : ["extract-stop", "extract-start"]).map(byId);
  const hadFocus = document.activeElement === from;
  [from.hidden, to.hidden] = [true, false];
  if (hadFocus) to.focus();
  return (running = controller);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!running) run();
});
byId("add-column").addEventListener("click", () => addField().querySelector("input").focus());
byId("extract-stop").addEventListener("click", () => running.abort());
addField();
