// Asks for the bearer token and keeps it. It leaves the page only in an Authorization header.
// A link cannot send that header, so original files open with a pass: a cookie that the token is traded for.

import { byId, fill } from "./dom.js";

const KEY = "ragctl-token";
const PASS = "originals/pass";
const dialog = byId("sign-in");
const form = dialog.querySelector("form");

let token = stores().map((store) => store.getItem(KEY)).find(Boolean);
let waiting = [];

export const authorization = () => (token ? bearing(token) : {});

/** Resolves once the server has accepted a token. */
export function signIn() {
  if (!dialog.open) {
    showFault(token && "The server no longer accepts the token that you gave.");
    keep(null);
    dialog.showModal();
  }
  return new Promise((resolve) => waiting.push(resolve));
}

/** A pass runs out, and does not outlive the server that gave it. */
export async function renewPass() {
  if (token) await fetch(PASS, { method: "POST", headers: bearing(token) });
}

function bearing(secret) {
  // A header holds bytes, and the server compares those of UTF-8.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(secret))}` };
}

function stores() {
  try {
    return [sessionStorage, localStorage];
  } catch {
    return []; // the browser is set to keep nothing
  }
}

function keep(secret, onDevice = false) {
  token = secret;
  for (const store of stores()) store.removeItem(KEY);
  if (secret) stores()[Number(onDevice)]?.setItem(KEY, secret);
  byId("sign-out").hidden = !secret;
}

function showFault(text) {
  fill(byId("sign-in-fault"), text);
  form.token.setAttribute("aria-invalid", Boolean(text));
  form.token.select();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const given = form.token.value.trim();
  const response = await fetch(PASS, { method: "POST", headers: bearing(given) }).catch(() => null);
  if (response?.status === 401) return showFault("That is not this server’s token.");
  if (!response?.ok) return showFault("The server cannot be reached. Check your connection and try again.");
  keep(given, form.remember.checked);
  form.reset();
  dialog.close();
  for (const resolve of waiting.splice(0)) resolve();
});

// Nothing works without the token, so Escape does not put the question away.
dialog.addEventListener("close", () => token || dialog.showModal());

byId("sign-out").hidden = !token;
byId("sign-out").addEventListener("click", async () => {
  const headers = authorization();
  keep(null);
  await fetch(PASS, { method: "DELETE", headers }).catch(() => null);
  location.reload();
});
