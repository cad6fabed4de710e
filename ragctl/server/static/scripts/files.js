// The Files view: what is indexed.

import { announce, byId, counted, fill, h, icon } from "./dom.js";
import { failureNotice, notice, waiting } from "./notices.js";
import { fileName, folderName, originalLink, place } from "./places.js";
import { chosenCollections, scope } from "./scope.js";
import { listFiles } from "./server.js";

const MAX_SHOWN = 200;
const filter = byId("file-filter");
const results = byId("file-list");

let running = null;
let files = null;

export async function refreshFiles() {
  running?.abort();
  const { signal } = (running = new AbortController());
  files = null;
  fill(results, waiting("Listing the files…"));
  try {
    ({ files } = await listFiles(scope(), signal));
    show();
  } catch (failure) {
    if (!signal.aborted) fill(results, failureNotice(failure, refreshFiles));
  }
}

function show() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const found = files.filter((file) => {
    const name = `${folderName(file)}/${fileName(file)}`.toLowerCase();
    return words.every((word) => name.includes(word));
  });
  const outcome = found.length ? counted(found.length, "file") : "No file matches";
  announce(outcome);
  if (!found.length) return fill(results, notice("info", outcome, h("p", {}, "Try another name, or other dates.")));
  fill(results,
    h("h2.label", {}, outcome),
    h("ul.files", { role: "list" }, found.slice(0, MAX_SHOWN).map(row)),
    found.length > MAX_SHOWN && h("p.aside", {}, `These are the first ${MAX_SHOWN}. Type a name to find the others.`));
}

function row(file) {
  return h("li.source", {},
    h("span.badge", {}, icon("file")),
    h("span.name", { title: file.path }, h("bdi", {}, fileName(file))),
    originalLink({ ...file, file_id: file.id }),
    h("p.place", {}, place(file, chosenCollections().length > 1 && file.collection, folderName(file))));
}

filter.addEventListener("input", () => files && show());
