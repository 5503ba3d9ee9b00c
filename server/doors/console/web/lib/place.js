// Where the visitor is on a page. It is kept in the page's entry in the browser's history, so it
// outlasts Back, Forward and a reload.

/**
 * @typedef {object} Place
 * @property {number} [scroll]
 * @property {number} [item] The position of the list item that last had the focus.
 * @property {Record<string, number>} [batches] How many each list shows, by its name.
 */

/** Safari allows only ten changes to the history in a second. */
const SCROLL_PAUSE = 120;

const ITEMS = "[data-item]";

/** @returns {Place} */
export function currentPlace() {
  return history.state ?? {};
}

/** @param {Place} change */
export function notePlace(change) {
  const place = { ...currentPlace(), ...change };
  if (JSON.stringify(place) !== JSON.stringify(currentPlace())) history.replaceState(place, "");
}

/**
 * Notes the place as the visitor moves about in `main`.
 * @param {HTMLElement} main
 */
export function trackPlace(main) {
  // The browser would scroll before the page has its content.
  history.scrollRestoration = "manual";
  // While a page loads, the entry is the new page's and what is shown is the old one.
  const note = (/** @type {Place} */ change) => main.ariaBusy || notePlace(change);
  const noteScroll = () => note({ scroll: scrollY });
  let scrolling = 0;
  addEventListener("scroll", () => {
    clearTimeout(scrolling);
    scrolling = setTimeout(noteScroll, SCROLL_PAUSE);
  });
  addEventListener("click", noteScroll, { capture: true });
  addEventListener("beforeunload", noteScroll);
  main.addEventListener("focusin", ({ target }) => {
    const item = target instanceof Element && target.closest(ITEMS);
    note({ item: item ? [...main.querySelectorAll(ITEMS)].indexOf(item) : undefined });
  });
}

/**
 * Puts the focus on the item at the noted position, or else on `main`. It is not put on the item's
 * button, which a second Enter would press.
 * @param {HTMLElement} main
 */
export function restoreFocus(main) {
  const { item } = currentPlace();
  const items = /** @type {HTMLElement[]} */ ([...main.querySelectorAll(ITEMS)]);
  const target = item === undefined ? main : (items[item] ?? items.at(-1) ?? main);
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

export function restoreScroll() {
  const { scroll } = currentPlace();
  const anchor = scroll === undefined && document.getElementById(location.hash.slice(1));
  if (anchor) anchor.scrollIntoView();
  else scrollTo(0, scroll ?? 0);
}
