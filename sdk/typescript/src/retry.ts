import { Failure, hasCode, type BeamError } from "./errors.js";

const FIRST_PAUSE_MS = 200;

/** Well under the 15 seconds for which a restarted directory waits for its workers. */
const LONGEST_PAUSE_MS = 5_000;

const TRANSIENT = ["INTERNAL", "RATE_LIMITED", "REQUEST_TIMEOUT", "UNAVAILABLE", "UNREACHABLE"];

/** Whether the same request may succeed later. An agent's answer is final, whatever its code. */
export function isTransient(error: unknown): error is BeamError {
  return !(error instanceof Failure) && hasCode(error, ...TRANSIENT);
}

/** Pauses that double, and are random enough that many agents do not come back together. */
export class Backoff {
  #ceiling = FIRST_PAUSE_MS;

  /** The next pause in milliseconds, and the time that `error` asks for on top. */
  next(error?: BeamError): number {
    const pause = (this.#ceiling * (1 + Math.random())) / 2;
    this.#ceiling = Math.min(this.#ceiling * 2, LONGEST_PAUSE_MS);
    return pause + 1000 * Math.min(error?.retryAfter ?? 0, 60);
  }

  reset(): void {
    this.#ceiling = FIRST_PAUSE_MS;
  }
}

export interface Patience {
  /** When to give up, as `Date.now` counts. */
  until: number;
  signal?: AbortSignal;
  /** Hears of the first failure. */
  onDelay?: (error: BeamError) => void;
}

/** Repeats `attempt` while it fails in a way that may pass. */
export async function retry<T>(attempt: () => Promise<T>, patience: Patience): Promise<T> {
  const backoff = new Backoff();
  for (let isFirst = true; ; isFirst = false) {
    patience.signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      const left = patience.until - Date.now();
      if (!isTransient(error) || left <= 0) throw error;
      if (isFirst) patience.onDelay?.(error);
      await sleep(Math.min(backoff.next(error), left), patience.signal);
    }
  }
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason as Error);
    };
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Stops waiting for `work` when `signal` aborts, and leaves it to whoever else waits for it. */
export function abortable<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal?.reason as Error);
    signal?.addEventListener("abort", abort, { once: true });
    work.finally(() => signal?.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

/** Waits until `work` has settled, or that long. */
export async function waitAtMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([Promise.allSettled([work]), sleep(milliseconds, timer.signal)]);
  timer.abort();
}
