// The Ask view: the question field, and the turns so far. They live in this tab's memory and nowhere else.

import { answerText, resultView, spoken, statementsView } from "./answer.js";
import { announce, byId, fill, focusIfTyping, h } from "./dom.js";
import { failureNotice, waiting } from "./notices.js";
import { closeReader } from "./reader.js";
import { datesText, scope } from "./scope.js";
import { ask } from "./server.js";

const REMEMBERED_TURNS = 8;
const form = byId("ask-form");
const field = form.question;

let turns = []; // {element, body, exchange}, where `exchange` is what a later question sends as its history
let running = null;

/** `fields` are added to the request. With `alone`, earlier turns have no bearing on the question. */
export function askQuestion(question, { alone = false, fields = {} } = {}) {
  const earlier = alone ? [] : turns.filter((turn) => turn.exchange).slice(-REMEMBERED_TURNS);
  const messages = [...earlier.flatMap((turn) => turn.exchange), { role: "user", content: question }];
  const body = h("div.reply");
  const element = h("article.turn", { tabindex: -1 }, h("h2.question", { dir: "auto" }, question), body);
  turns.push({ element, body, exchange: null });
  byId("turns").append(element);
  answer(turns.at(-1), question, { messages, ...fields });
  element.scrollIntoView({ block: "start" });
}

async function answer(turn, question, request) {
  running?.abort();
  const { signal } = setRunning(new AbortController());
  const statements = [];
  const dates = datesText();
  const again = () => {
    turn.element.focus({ preventScroll: true }); // the button that was pressed is about to go
    answer(turn, question, request);
  };
  fill(turn.body, waiting("Reading the documents…"));
  announce("Reading the documents.");
  try {
    const result = await ask({ ...scope(), ...request }, signal, (statement) => {
      statements.push(statement);
      fill(turn.body, statementsView(statements), waiting("Writing…"));
    });
    turn.exchange = [
      { role: "user", content: result.question },
      { role: "assistant", content: answerText(result) },
    ];
    const isRewritten = request.messages.length > 1 && result.question !== question;
    const notices = result.notices.filter((text) => !(isRewritten && text.startsWith("Read as:")));
    fill(turn.body,
      isRewritten && understoodAs(result.question, question),
      dates && h("p.aside", {}, `Only documents dated ${dates} were read.`),
      resultView({ ...result, notices }));
    announce(spoken(result));
  } catch (failure) {
    // Half an answer, such as the first steps of a procedure, is not left standing without its sources.
    fill(turn.body, signal.aborted ? stopped(again) : failureNotice(failure, again));
  } finally {
    if (running?.signal === signal) setRunning(null);
  }
}

function understoodAs(understood, typed) {
  const onclick = () => askQuestion(typed, { alone: true });
  return h("p.aside", {}, "Understood as ", h("q", { dir: "auto" }, understood), " ",
    h("button.link", { type: "button", onclick }, "Ask it as typed"));
}

const stopped = (onclick) => h("p.aside", {}, "Stopped. ", h("button.link", { type: "button", onclick }, "Ask again"));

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
  fill(byId("turns"));
  closeReader();
  setRunning(null);
  focusIfTyping(field);
});
