// How a page asks for another address, without knowing the router.

import { currentAddress, onHost } from "./root.js";

/** @typedef {{moved: boolean, redraw: boolean}} Change */

/** @type {(change: Change) => void} */
let notify = () => {};

/** @param {(change: Change) => void} listener */
export function onNavigate(listener) {
  notify = listener;
}

/** @param {string} address */
export function navigate(address) {
  if (address !== currentAddress()) history.pushState(null, "", onHost(address));
  notify({ moved: true, redraw: true });
}

/**
 * Keeps the address in step with a page that has changed itself.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(null, "", onHost(address));
  notify({ moved: false, redraw: false });
}

/** Draws the current page again, from fresh data. */
export function redraw() {
  notify({ moved: false, redraw: true });
}
