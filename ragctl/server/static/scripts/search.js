// The Search view.

import { announce, byId, counted, fill, h } from "./dom.js";
import { failureNotice, notice, remarks, waiting } from "./notices.js";
import { datesText, scope } from "./scope.js";
import { search } from "./server.js";
import { hitList } from "./sources.js";

const HITS = 10;
const form = byId("search-form");
const results = byId("hits");

let running = null;
let shown = null; // the request that the results belong to

/** Searches again if the scope has changed since the results were found. */
export function refreshSearch() {
  if (shown && JSON.stringify(request(shown.query)) !== JSON.stringify(shown)) find(shown.query);
}

const request = (query) => ({ query, k: HITS, ...scope() });

async function find(query) {
  running?.abort();
  const { signal } = (running = new AbortController());
  shown = request(query);
  fill(results, waiting("Searching…"));
  try {
    const { hits, notices } = await search(shown, signal);
    const outcome = hits.length ? counted(hits.length, "passage") : "Nothing was found";
    const advice = datesText() ? "Try other words, or other dates." : "Try other words.";
    fill(results, remarks(notices),
      hits.length ? [h("h2.label", {}, outcome), hitList(hits)] : notice("info", outcome, h("p", {}, advice)));
    announce(outcome);
  } catch (failure) {
    if (!signal.aborted) fill(results, failureNotice(failure, () => find(query)));
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = form.query.value.trim();
  if (query) find(query);
});
