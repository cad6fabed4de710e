// Every request to the server. One that lacks the right token waits for the user to sign in, and is sent again.

import { authorization, renewPass, signIn } from "./token.js";

/** `code` is the server's, or `unreachable`. */
export class Failure extends Error {
  constructor(code, message = "") {
    super(message);
    this.code = code;
  }
}

export const listCollections = () => json("collections");

export const listFiles = (scope, signal) => json(`files?${query(scope)}`, { signal });

export const search = (body, signal) => json("search", { body, signal });

export const readAround = ({ id, collection }, around, signal) =>
  json(`passages/${encodeURIComponent(id)}?${query({ collection, around })}`, { signal });

export const readRows = ({ id, collection }, signal) => json(`rows/${encodeURIComponent(id)}?${query({ collection })}`, { signal });

export const originalUrl = ({ file_id, collection }) =>
  `originals/${encodeURIComponent(file_id)}${collection ? `?${query({ collection })}` : ""}`;

/** The status that following `originalUrl` would meet. */
export async function originalStatus(source, signal) {
  return (await fetch(originalUrl(source), { method: "HEAD", headers: authorization(), signal })).status;
}

/** Calls `onEvent` with each `{interim}`, `{progress}` and checked `{statement}`, and resolves to the whole result. */
export const ask = (body, signal, onEvent) =>
  streamed("v1/chat/completions", { ...body, interim: true }, signal, (chunk) =>
    chunk.choices[0].finish_reason ? chunk : void onEvent(chunk));

/** Calls `onEvent` with each `{row}` and `{progress}`, and resolves to the rest of the result. */
export const extract = (body, signal, onEvent) => streamed("extract", body, signal, (chunk) => chunk.result ?? void onEvent(chunk));

/** Resolves to the first thing that `take` returns. */
function streamed(path, body, signal, take) {
  return orUnreachable(async () => {
    for await (const chunk of events(await send(path, { body: { ...body, stream: true }, signal }))) {
      if (chunk.error) throw new Failure(chunk.error.code, chunk.error.message);
      const result = take(chunk);
      if (result) return result;
    }
    throw new Failure("unreachable");
  });
}

const json = (path, options = {}) => orUnreachable(async () => (await send(path, options)).json());

async function send(path, { body, signal }) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { ...authorization(), ...(body && { "Content-Type": "application/json" }) },
    body: JSON.stringify(body),
    signal,
  });
  if (response.status === 401) {
    await signIn();
    return send(path, { body, signal });
  }
  if (!response.ok) {
    const { error } = await response.json();
    throw new Failure(error.code, error.message);
  }
  await renewPass();
  return response;
}

/** A broken connection is a TypeError, and a proxy's own error page fails to parse. */
async function orUnreachable(request) {
  try {
    return await request();
  } catch (error) {
    throw error instanceof TypeError || error instanceof SyntaxError ? new Failure("unreachable") : error;
  }
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const whole = (unfinished + read.value).split("\n\n");
    unfinished = whole.pop();
    for (const event of whole) yield JSON.parse(event.slice("data: ".length));
  }
}

function query(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  return new URLSearchParams(pairs);
}
