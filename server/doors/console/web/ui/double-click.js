// A double click does one thing. Its first click often puts another button under the pointer.

/** What most systems allow between the two clicks, in milliseconds. */
const DOUBLE_CLICK = 500;

export function ignoreSecondClicks() {
  /** @param {MouseEvent} event */
  function ignore(event) {
    if (event.detail < 2 || !(event.target instanceof Element)) return;
    if (!event.target.closest(".button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", ignore, { capture: true });
}

/**
 * Keeps the pointer from the rows of lists that have just moved, since a touch screen does not say
 * that a tap is a second one.
 * @param {HTMLElement} page
 */
export function holdClicks(page) {
  page.classList.add("settling");
  setTimeout(() => page.classList.remove("settling"), DOUBLE_CLICK);
}
