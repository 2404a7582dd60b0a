// Talks to slcam, and keeps the state that it last told of.

import { sentence, tell } from "./dom.js";

/** @import { News, State, Step } from "./types.js" */

const NEWS_INTERVAL_MS = 500;

export const server = {
  isGone: false,
  /** What the rig is doing, for this page or another. @type {string | null} */
  work: null,
  /** Those of a trial in progress. @type {Step[]} */
  steps: [],
  /** The requests of this page that have had no reply yet. */
  waiting: 0,
  /** @type {State | null} */
  state: null,
};

/** @type {number | null} */
let revision = null;
/** @type {((state: State) => void)[]} */
const listeners = [];

/** `listener` is called whenever anything in `server` may have changed. */
export function onChange(/** @type {(state: State) => void} */ listener) {
  listeners.push(listener);
}

export function refresh() {
  for (const listener of listeners) if (server.state) listener(server.state);
}

/** Whether the rig would take a job now. */
export const isFree = () => !server.isGone && !server.work && server.waiting === 0;

/**
 * A GET, or with a body a POST. It throws the server's reason if that refuses.
 * @param {string} path
 * @param {unknown} [body]
 */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Error("slcam does not answer");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const reasonOf = (/** @type {unknown} */ error) => sentence(error instanceof Error ? error.message : String(error));

/**
 * Runs a job on the rig, and tells the user if it fails.
 * @param {string} name
 * @param {unknown} [request]
 * @returns {Promise<News | null>} Nothing if it has failed.
 */
export async function run(name, request = null) {
  tell("");
  server.waiting++;
  refresh();
  try {
    /** @type {News} */
    const news = await (await ask(`api/${name}`, request)).json();
    take(news);
    return news;
  } catch (error) {
    tell(reasonOf(error), "bad");
    await fetchNews();
    return null;
  } finally {
    server.waiting--;
    refresh();
  }
}

function take(/** @type {News} */ news) {
  // Replies may overtake each other.
  if (revision !== null && news.revision < revision) return;
  revision = news.revision;
  Object.assign(server, { isGone: false, work: news.work, steps: news.steps, state: news.state ?? server.state });
}

async function fetchNews() {
  try {
    take(await (await ask(revision === null ? "api/news" : `api/news?known=${revision}`)).json());
  } catch {
    // A server that starts again counts from the beginning.
    revision = null;
    Object.assign(server, { isGone: true, work: null });
  }
}

/** Never returns. The server turns the light off when no page asks any more. */
export async function followNews() {
  for (;;) {
    const summary = () => JSON.stringify([revision, server.isGone, server.work, server.steps.length]);
    const before = summary();
    if (!document.hidden || !server.state) await fetchNews();
    if (summary() !== before) refresh();
    await pause(NEWS_INTERVAL_MS);
  }
}

export const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
