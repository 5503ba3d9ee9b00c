// Work that repeats for as long as a page is open.

/**
 * Runs `step` after each pause, until it returns `false` or the page is left. A hidden tab rests.
 * @param {object} options
 * @param {number} options.every
 * @param {boolean} [options.atOnce] Leaves out the first pause.
 * @param {AbortSignal} options.signal
 * @param {(error: Error) => void} options.onFailure The next step is taken all the same.
 * @param {() => Promise<boolean | void>} step
 */
export async function poll({ every, atOnce, signal, onFailure }, step) {
  for (let pause = atOnce ? 0 : every; ; pause = every) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      if ((await step()) === false) return;
    } catch (error) {
      if (!signal.aborted) onFailure(/** @type {Error} */ (error));
    }
  }
}
