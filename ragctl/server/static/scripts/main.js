// Starts the page: learns what the server holds, and shows the view that the address names.

import { restoreConversation } from "./conversation.js";
import { byId, counted, fill, focusIfTyping } from "./dom.js";
import "./extract.js";
import { refreshFiles } from "./files.js";
import { emptyNotice, failureNotice, reversedNotice, waiting } from "./notices.js";
import { closeReader } from "./reader.js";
import { areDatesReversed, chosenCollections, datesText, offerCollections, onScopeChange, restoreScope, scope, swapDates } from "./scope.js";
import { refreshSearch } from "./search.js";
import { listCollections, listFiles, originalUrl } from "./server.js";
import { withPass } from "./token.js";

const VIEWS = { ask: () => {}, search: refreshSearch, extract: () => {}, files: refreshFiles }; // each with what brings it up to date

let counting = null;

const wantedView = () => Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "ask";

async function start() {
  showState(waiting("Connecting…"));
  try {
    offerCollections((await listCollections()).collections);
    restoreScope();
    restoreConversation(); // not before the server has let the user in
    const linked = new URLSearchParams(location.hash.slice(1)); // a file whose link needed the user to sign in
    const file = { file_id: linked.get("open"), collection: linked.get("collection") };
    if (file.file_id) location.replace(await withPass(originalUrl(file)));
    enterView();
  } catch (failure) {
    showState(failureNotice(failure, start));
  }
}

function enterView() {
  closeReader();
  showView();
  focusIfTyping(byId(`${wantedView()}-view`).querySelector("input, textarea"));
}

function showView() {
  const chosen = chosenCollections();
  if (!chosen.length) return; // the server has not answered yet
  const files = chosen.reduce((sum, collection) => sum + (collection.files ?? 0), 0);
  if (!files) return showState(emptyNotice(chosen[0], start));
  if (areDatesReversed()) return showState(reversedNotice(swapDates));
  countHoldings(files);
  reveal(wantedView());
  VIEWS[wantedView()]();
}

async function countHoldings(ofAnyDate) {
  counting?.abort();
  const dates = datesText();
  fill(byId("holdings"), dates ? `the documents dated ${dates}` : counted(ofAnyDate, "document"));
  if (!dates) return;
  const listed = await listFiles(scope(), (counting = new AbortController()).signal).catch(() => null);
  if (listed) fill(byId("holdings"), `${counted(listed.files.length, "document")} dated ${dates}`);
}

function showState(content) {
  fill(byId("state-view"), content);
  reveal("state");
}

function reveal(name) {
  for (const view of document.querySelectorAll("main > section")) view.hidden = view.id !== `${name}-view`;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${wantedView()}` && "page");
  }
}

addEventListener("hashchange", enterView);
onScopeChange(showView);
start();
