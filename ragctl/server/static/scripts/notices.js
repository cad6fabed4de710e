// What the page says in place of a result: that it is waiting, or what went wrong and what to do about it.

import { announce, h, icon } from "./dom.js";
import { Failure } from "./server.js";

// Where the server's own words are for whoever runs it, these are for whoever asks.
const EXPLANATIONS = {
  unreachable: ["The connection to the server was lost", "Check your network, and that `ragctl serve` is still running."],
  queue_full: ["The server is busy", "Other people’s questions have filled its queue. Try again in a moment."],
  question_refused: ["This question is not allowed here", "Whoever runs this server has ruled out such questions."],
  passage_gone: ["This passage is no longer in the index", "Its file has changed. Ask or search again."],
};
const FINAL = ["question_refused", "passage_gone", "bad_field"];

/** `tone` is info, warning or fault. */
export function notice(tone, title, ...details) {
  return h(`div.notice.${tone}`, {}, icon(tone === "info" ? "info" : "warning"),
    h("div", {}, title && h("strong", {}, title), details));
}

export function failureNotice(failure, retry) {
  if (!(failure instanceof Failure)) throw failure;
  const [title, advice] = EXPLANATIONS[failure.code] ?? ["The server could not do this", failure.message];
  announce(`${title}. ${advice}`);
  return notice("fault", title, h("p", {}, withCode(advice)),
    !FINAL.includes(failure.code) && h("button", { type: "button", onclick: retry }, "Try again"));
}

export function emptyNotice({ name, problem }, retry) {
  const where = name ? `--collection ${name} ` : "--index THE_SERVERS_INDEX ";
  const command = `ragctl index ${name === "default" ? "" : where}FOLDER`;
  return h("div.empty", {}, icon("file"),
    h("h2", {}, problem ? "These documents cannot be read" : "There are no documents here yet"),
    problem
      ? h("p", {}, withCode(problem))
      : [h("p", {}, "On the machine that runs this server, index a folder:"), h("pre", {}, h("code", {}, command))],
    h("button", { type: "button", onclick: retry }, "Check again"));
}

export function reversedNotice(swap) {
  announce("The From date is later than the To date.");
  return notice("warning", "The From date is later than the To date", h("p", {}, "No document can be between them."),
    h("button", { type: "button", onclick: swap }, "Swap them"));
}

export function waiting(text) {
  return h("p.waiting", {}, h("span.spinner"), text);
}

export const remarks = (texts) => texts.map((text) => h("p.aside", {}, withCode(text)));

/** The server's own messages put a command between backticks. */
const withCode = (text) => text.split(/`([^`]+)`/).map((piece, n) => (n % 2 ? h("code", {}, piece) : piece));
