// How a page asks for another address, without knowing the router.

/** @typedef {{moved: boolean, redraw: boolean}} Change */

/** @type {(change: Change) => void} */
let notify = () => {};

/** @param {(change: Change) => void} listener */
export function onNavigate(listener) {
  notify = listener;
}

/** @param {string} address */
export function navigate(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  notify({ moved: true, redraw: true });
}

/**
 * Keeps the address in step with a page that has changed itself.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(null, "", address);
  notify({ moved: false, redraw: false });
}

/** Draws the current page again, from fresh data. */
export function redraw() {
  notify({ moved: false, redraw: true });
}
