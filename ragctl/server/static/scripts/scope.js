// Which documents are asked: the chosen collection, and the span of their dates.

import { byId, fill, h } from "./dom.js";
import { recall, remember } from "./memory.js";
import { dateText, spanText } from "./places.js";

const KEY_OF_ALL = "*";
const picker = byId("collection");
const dates = byId("dates");
const toggle = byId("dates-toggle");

let collections = [];

export function offerCollections(offered) {
  collections = offered;
  const readable = offered.filter((one) => one.files);
  const options = offered.map((one) => h("option", { value: one.name }, one.name));
  if (readable.length > 1) options.unshift(h("option", { value: KEY_OF_ALL }, "All collections"));
  const wanted = [picker.value, recall("scope")?.picked, KEY_OF_ALL, readable[0]?.name];
  fill(picker, options);
  picker.value = wanted.find((value) => options.some((option) => option.value === value)) ?? picker.value;
  picker.hidden = offered.length < 2;
}

export function chosenCollections() {
  if (picker.hidden) return collections;
  return collections.filter((one) => (picker.value === KEY_OF_ALL ? one.files : one.name === picker.value));
}

/** As the fields of a request. */
export function scope() {
  return {
    collection: chosenCollections().map((one) => one.name).filter(Boolean),
    since: dates.since.value || null,
    until: dates.until.value || null,
  };
}

/** Such as "from 3 May 2026", or nothing if any date will do. */
export function datesText() {
  const { since, until } = scope();
  if (since && until && since <= until) return spanText(since, until);
  return [since && `from ${dateText(since)}`, until && `to ${dateText(until)}`].filter(Boolean).join(" ");
}

export const areDatesReversed = () => Boolean(dates.until.value) && dates.since.value > dates.until.value;

export function swapDates() {
  [dates.since.value, dates.until.value] = [dates.until.value, dates.since.value];
  dates.dispatchEvent(new Event("change"));
  toggle.focus();
}

export function showDatesPanel(isShown) {
  dates.hidden = !isShown;
  toggle.setAttribute("aria-expanded", isShown);
}

export function onScopeChange(listener) {
  picker.addEventListener("change", listener);
  dates.addEventListener("change", listener);
}

function labelDates() {
  const text = datesText();
  fill(toggle.querySelector("span"), text ? text[0].toUpperCase() + text.slice(1) : "Any date");
  toggle.classList.toggle("active", Boolean(text));
}

/** The fields have autocomplete off, so that only this sets them and the label cannot disagree. */
export function restoreScope() {
  const { since = "", until = "" } = recall("scope") ?? {};
  [dates.since.value, dates.until.value] = [since, until];
  labelDates();
}

onScopeChange(() => {
  labelDates();
  remember("scope", { picked: picker.value, since: dates.since.value, until: dates.until.value });
});
dates.addEventListener("reset", () => setTimeout(() => dates.dispatchEvent(new Event("change"))));
dates.addEventListener("submit", (event) => event.preventDefault());
toggle.addEventListener("click", () => showDatesPanel(dates.hidden));
