// How a page asks for another address, without knowing the router.

import { carryDrafts } from "./drafts.js";
import { currentAddress, onHost } from "./root.js";

/** @typedef {"moved" | "redrawn" | "renamed"} Change */

/** @type {(change: Change) => Promise<void>} */
let notify = async () => {};
let drawing = Promise.resolve();

/** @param {(change: Change) => Promise<void>} listener Resolves once the page is shown. */
export function onNavigate(listener) {
  notify = listener;
}

/** @param {string} address */
export function navigate(address) {
  if (address === currentAddress()) history.replaceState(null, "");
  else history.pushState(null, "", onHost(address));
  drawing = notify("moved");
}

/**
 * Keeps the address in step with a page that has changed itself. Its lists start over.
 * @param {string} address
 */
export function remember(address) {
  const former = currentAddress();
  history.replaceState(null, "", onHost(address));
  carryDrafts(former);
  void notify("renamed");
}

/** Draws the current page again, from fresh data. The visitor keeps their place in it. */
export function redraw() {
  drawing = notify("redrawn");
}

/** Resolves once the page that was last asked for is shown. */
export function drawn() {
  return drawing;
}
