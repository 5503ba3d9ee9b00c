// Asks the daemon for its overview, again and again. A stream of events would hold a connection
// for each tab, and a browser allows only six to one host.

import { call } from "./page.js";

const REST_MS = 1000;

const wishes = new EventTarget();

/** Has the next overview fetched at once. */
export function refresh() {
  wishes.dispatchEvent(new Event("refresh"));
}

/** @returns {Promise<Overview>} */
export function fetchOverview() {
  return call("/overview");
}

/**
 * Never returns.
 * @param {(overview: Overview | null) => void} show Gets each change, and null for no answer.
 */
export async function follow(show) {
  let shown = "";
  for (;;) {
    const rest = Promise.withResolvers();
    wishes.addEventListener("refresh", rest.resolve);
    const overview = await fetchOverview().catch(() => null);
    const text = JSON.stringify(overview);
    if (text !== shown) show(overview);
    shown = text;
    setTimeout(rest.resolve, REST_MS);
    await rest.promise;
    wishes.removeEventListener("refresh", rest.resolve);
  }
}
