// Requests to the daemon. Paths are relative, so that the page works under any prefix. A request
// that gets no answer is repeated until it does, or until its view is left.
import { download, fixed } from "./dom.js";
import { askToken, forgetToken, storedToken } from "./token.js";

const PATIENCE_MS = 10_000;
const GATEWAY_FAILURES = [502, 503, 504];

/** The query that keeps a job's response small, whatever the job's size. */
export const STATE_ONLY = "results=false&summary=false";

/** @typedef {{signal: AbortSignal, method?: string, body?: string, headers?: Record<string, string>}} Options */

/** @param {number} milliseconds @param {AbortSignal} [signal] */
async function pause(milliseconds, signal) {
  await new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
  });
  signal?.throwIfAborted();
}

/** Waits before the next poll, and for as long as nobody can see the page. @param {number} milliseconds @param {AbortSignal} [signal] */
export async function nextPoll(milliseconds, signal) {
  do await pause(milliseconds, signal);
  while (document.hidden);
}

/**
 * The daemon's whole answer, or null if there was none: a dead tunnel may stay silent, and a proxy
 * answers in the daemon's place.
 * @param {string} path @param {Options} options @param {number} patience in milliseconds
 */
async function attempt(path, options, patience) {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), patience);
  const signal = AbortSignal.any([options.signal, impatience.signal]);
  try {
    const response = await fetch(path, { ...options, signal, cache: "no-store" });
    // A CSV has no bound on its size, and so none on its time.
    if (response.headers.get("Content-Type")?.includes("csv")) clearTimeout(timer);
    const body = await response.blob();
    if (GATEWAY_FAILURES.includes(response.status) && !body.type.includes("json")) return null;
    return { response, body };
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} path @param {Options} options */
async function reach(path, options) {
  for (let tries = 1; ; tries++) {
    const answer = await attempt(path, options, PATIENCE_MS * tries);
    options.signal.throwIfAborted();
    // One failure is no news: the daemon closes idle connections when it restarts in place.
    if (answer || tries > 1) fixed("#offline").hidden = answer !== null;
    if (answer) return answer;
    await pause(Math.min(200 * tries, 2000), options.signal);
  }
}

/** @param {Response} response @param {Blob} body @returns {Promise<string>} */
async function refusalOf(response, body) {
  if (body.type.includes("json")) return JSON.parse(await body.text()).detail;
  return `The server answered ${response.status} ${response.statusText}`;
}

/** @param {string} path @param {Options} options */
export async function request(path, options) {
  let refusal = "";
  for (;;) {
    if (options.method && !storedToken()) await askToken(refusal);
    const token = storedToken();
    const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    const { response, body } = await reach(path, { ...options, headers });
    if (response.ok) return body;
    const detail = await refusalOf(response, body);
    if (response.status !== 401 && response.status !== 403) throw new Error(detail);
    if (token) refusal = detail;
    if (token !== storedToken()) continue;
    if (token && response.status === 401) forgetToken();
    else await askToken(refusal);
  }
}

/** @template Answer @param {string} path @param {AbortSignal} signal @returns {Promise<Answer>} */
export async function get(path, signal) {
  return JSON.parse(await (await request(path, { signal })).text());
}

/** @param {string} filter a query for /v1/results @param {string} name @param {AbortSignal} signal */
export async function saveCsv(filter, name, signal) {
  download(
    await request(`v1/results?format=csv&after=0&${filter}`, { signal }),
    `gpubench-${name}.csv`,
  );
}

/** Queues a job, once however often the request is repeated, and opens it. @param {object} job @param {AbortSignal} signal */
export async function submit(job, signal) {
  const answer = await request(`v1/jobs?${STATE_ONLY}`, {
    method: "POST",
    body: JSON.stringify(job),
    headers: { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") },
    signal,
  });
  location.hash = `#/jobs/${JSON.parse(await answer.text()).id}`;
}

/** Notices a lost connection in views that ask for nothing more. */
export async function watchConnection() {
  const { signal } = new AbortController();
  for (;;) {
    await nextPoll(3000);
    await reach("healthz", { signal });
  }
}
