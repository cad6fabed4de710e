// The Ask view: the question field, and the turns so far.

import { answerText, copiedText, resultView, spoken, statementsView } from "./answer.js";
import { announce, byId, fill, focusIfTyping, h } from "./dom.js";
import { recall, remember } from "./memory.js";
import { failureNotice, waiting } from "./notices.js";
import { closeReader } from "./reader.js";
import { datesText, scope, showDatesPanel } from "./scope.js";
import { ask } from "./server.js";
import { hitList } from "./sources.js";

const TURNS_SENT = 8;
const form = byId("ask-form");
const field = form.question;

let turns = []; // each has its `element`, and is kept as {question, request, dates, result}
let running = null;

/** `fields` are added to the request. With `alone`, earlier turns have no bearing on the question. */
function askQuestion(question, { alone = false, fields = {} } = {}) {
  const earlier = alone ? [] : turns.filter((turn) => turn.result).slice(-TURNS_SENT);
  const history = earlier.flatMap(({ result }) => [
    { role: "user", content: result.question },
    { role: "assistant", content: answerText(result) },
  ]);
  const turn = addTurn({ question, request: { messages: [...history, { role: "user", content: question }], ...fields } });
  showDatesPanel(false);
  answer(turn);
  turn.element.scrollIntoView({ block: "start" });
  return turn;
}

export function restoreConversation() {
  if (turns.length) return;
  for (const turn of (recall("turns") ?? []).map(addTurn)) show(turn, turn.result ? outcome(turn) : stopped(turn));
  setRunning(null);
  turns.at(-1)?.element.scrollIntoView({ block: "start" });
}

function addTurn(kept) {
  const element = h("article.turn", { tabindex: -1 }, h("h2.question", { dir: "auto" }, kept.question), h("div.reply"));
  byId("turns").append(element);
  turns.push({ ...kept, element });
  return turns.at(-1);
}

/** If they do not all fit, the oldest go. */
function keepTurns() {
  const kept = turns.map(({ element, ...rest }) => rest);
  while (!remember("turns", kept) && kept.length) kept.shift();
}

const show = (turn, ...content) => fill(turn.element.lastElementChild, content);

async function answer(turn) {
  running?.abort();
  const { signal } = setRunning(new AbortController());
  const [statements, written, state, nearest] = [[], h("div"), h("div"), h("div.reply")];
  turn.dates = datesText();
  keepTurns();
  show(turn, written, fill(state, waiting("Searching…")), nearest);
  announce("Reading the documents.");
  try {
    turn.result = await ask({ ...scope(), ...turn.request }, signal, ({ interim, progress, statement }) => {
      if (interim) fill(state, waiting("Reading, which may take half a minute…"));
      if (interim?.nearest.length) fill(nearest, h("h3.label", {}, "Nearest passages"), hitList(interim.nearest));
      if (progress?.unit === "documents") fill(state, waiting(`Reading document ${progress.done + 1} of ${progress.total}…`));
      if (!statement) return;
      statements.push(statement);
      fill(written, statementsView(statements));
      fill(state, waiting("Writing…"));
    });
    keepTurns();
    replace(turn, outcome(turn));
    announce(spoken(turn.result));
  } catch (failure) {
    // Half an answer, such as the first steps of a procedure, is not left standing without its sources.
    replace(turn, signal.aborted ? stopped(turn) : failureNotice(failure, () => answerAgain(turn)));
  } finally {
    if (running?.signal === signal) setRunning(null);
  }
}

/** Focus is not lost with what goes. */
function replace(turn, content) {
  if (turn.element.contains(document.activeElement)) turn.element.focus({ preventScroll: true });
  show(turn, content);
}

function answerAgain(turn) {
  turn.element.focus({ preventScroll: true });
  answer(turn);
}

function outcome({ question, request, dates, result }) {
  const isRewritten = request.messages.length > 1 && result.question !== question;
  const notices = result.notices.filter((text) => !(isRewritten && text.startsWith("Read as:")));
  const wasRead = request.effort === "read" || result.timings?.read_s !== undefined;
  const mayReadOn = result.route === "quick" && !wasRead && result.reason_code !== "not_found";
  const actions = [
    !result.abstained && navigator.clipboard && action("Copy with sources", (event) => copy(result, event.currentTarget)),
    mayReadOn && anew("Read more carefully", result.question, { effort: "read" }),
  ].filter(Boolean);
  return [
    isRewritten && h("p.aside", {}, "Understood as ", h("q", { dir: "auto" }, result.question), " ", anew("Ask it as typed", question)),
    dates && h("p.aside", {}, `Only documents dated ${dates} were read.`),
    resultView({ ...result, notices }),
    actions.length > 0 && h("p.aside.offers", {}, actions),
  ];
}

async function copy(result, button) {
  const said = await navigator.clipboard.writeText(copiedText(result)).then(() => "Copied", () => "The browser refused to copy");
  fill(button, said);
  announce(said);
  setTimeout(() => fill(button, "Copy with sources"), 2000);
}

const action = (text, onclick) => h("button.link", { type: "button", onclick }, text);

const anew = (text, question, fields) =>
  action(text, () => askQuestion(question, { alone: true, fields }).element.focus({ preventScroll: true }));

const stopped = (turn) => h("p.aside", {}, "Stopped. ", action("Ask again", () => answerAgain(turn)));

function setRunning(controller) {
  const hadFocus = [byId("send"), byId("stop")].includes(document.activeElement);
  byId("send").hidden = Boolean(controller);
  byId("stop").hidden = !controller;
  if (hadFocus) focusIfTyping(field);
  byId("ask-view").classList.toggle("begun", turns.length > 0);
  field.placeholder = turns.length ? "Ask a follow-up" : "Ask a question";
  return (running = controller);
}

function fitField() {
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const question = field.value.trim();
  if (!question || running) return;
  form.reset();
  fitField();
  field.blur(); // puts a phone's keyboard away
  focusIfTyping(field);
  askQuestion(question);
});
field.addEventListener("input", fitField);
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
byId("stop").addEventListener("click", () => running.abort());
byId("restart").addEventListener("click", () => {
  running?.abort();
  turns = [];
  keepTurns();
  fill(byId("turns"));
  closeReader();
  setRunning(null);
  focusIfTyping(field);
});
