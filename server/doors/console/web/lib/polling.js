// Work that repeats for as long as a page is open.

/**
 * Runs `step` after each pause, until it returns `false` or the page is left. A hidden tab rests.
 * @param {{every: number, signal: AbortSignal, onFailure: (error: Error) => void}} options
 * @param {() => Promise<boolean | void>} step
 */
export async function poll({ every, signal, onFailure }, step) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, every));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      if ((await step()) === false) return;
    } catch (error) {
      if (!signal.aborted) onFailure(/** @type {Error} */ (error));
    }
  }
}
