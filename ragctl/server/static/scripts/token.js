// Asks for the bearer token, or takes it from a link, and keeps it. It leaves the page only in an Authorization header.
// A link cannot send that header, so original files open with a pass: a cookie that the token is traded for.

import { byId, fill } from "./dom.js";
import { forgetAll, stores } from "./memory.js";

const KEY = "ragctl-token";
const SIGNED_OUT = "ragctl-signed-out"; // changes with each signing out
const PASS = "originals/pass";
const dialog = byId("sign-in");
const form = dialog.querySelector("form");
const otherTabs = new BroadcastChannel(SIGNED_OUT);

let token = stored();
let waiting = [];
let renewal = null;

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
  if (token) return await (renewal = fetch(PASS, { method: "POST", headers: bearing(token) }));
}

/** A file's address with the key that its pass needs. The server may have restarted, so both are asked for anew. */
export async function withPass(address) {
  const url = new URL(address, location.href);
  const key = (await renewPass().catch(() => null))?.headers.get("Ragctl-Link-Key"); // or the file's page says what is wrong
  if (key) url.searchParams.set("key", key);
  return url;
}

function bearing(secret) {
  // A header holds bytes, and the server compares those of UTF-8.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(secret))}` };
}

/** A tab that was closed or on another site has not heard of a signing out, but finds its trace. */
function stored() {
  const [tab, device] = stores();
  if (tab?.getItem(SIGNED_OUT) !== device?.getItem(SIGNED_OUT)) {
    tab.removeItem(KEY);
    forgetAll();
    noteSigningOut();
  }
  return tab?.getItem(KEY) ?? device?.getItem(KEY);
}

function keep(secret, onDevice = false) {
  token = secret;
  for (const store of stores()) store.removeItem(KEY);
  if (secret) stores()[Number(onDevice)]?.setItem(KEY, secret);
  noteSigningOut();
  byId("sign-out").hidden = !secret;
}

function noteSigningOut() {
  const [tab, device] = stores();
  if (device?.getItem(SIGNED_OUT)) tab.setItem(SIGNED_OUT, device.getItem(SIGNED_OUT));
  else tab?.removeItem(SIGNED_OUT);
}

function showFault(text) {
  fill(byId("sign-in-fault"), text);
  form.token.setAttribute("aria-invalid", Boolean(text));
  form.token.select();
}

/** Keeps `given` if the server accepts it. */
async function present(given, onDevice) {
  const response = await fetch(PASS, { method: "POST", headers: bearing(given) }).catch(() => null);
  if (response?.status === 401) return showFault("That is not this server’s token.");
  if (!response?.ok) return showFault("The server cannot be reached. Check your connection and try again.");
  if (given !== token) keep(given, onDevice);
  form.reset();
  dialog.close();
  for (const resolve of waiting.splice(0)) resolve();
}

/** The link that the server prints has the token in its fragment, which is not left in the address bar. */
async function presentLinked() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  history.replaceState(null, "", location.pathname);
  await present(given, false);
}

/** The reload clears what the tab shows. */
async function leave() {
  const headers = authorization();
  keep(null);
  await renewal?.catch(() => null); // or it would bring a new pass afterwards
  await fetch(PASS, { method: "DELETE", headers }).catch(() => null);
  addEventListener("pagehide", forgetAll); // last, or an answer that came meanwhile would be kept
  location.reload();
}

async function followWithPass(event) {
  const link = event.target.closest("a.original");
  if (!link || !token || event.button > 1) return;
  event.preventDefault();
  open(await withPass(link.href), "_blank", "noopener,noreferrer");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  present(form.token.value.trim(), form.remember.checked);
});

// Nothing works without the token, so Escape does not put the question away.
dialog.addEventListener("close", () => token || dialog.showModal());

byId("sign-out").hidden = !token;
byId("sign-out").addEventListener("click", () => {
  stores()[1]?.setItem(SIGNED_OUT, Date.now());
  otherTabs.postMessage(null);
  leave();
});
otherTabs.addEventListener("message", leave);

addEventListener("click", followWithPass);
addEventListener("auxclick", followWithPass);
addEventListener("hashchange", presentLinked);
await presentLinked();
