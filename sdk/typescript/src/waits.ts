import { BeamError } from "./errors.js";

/** One wait's signal, and what to call when the wait is over. */
export interface Wait {
  signal: AbortSignal;
  end: () => void;
}

/** The waits of one agent, so that closing it can end them all. */
export class Waits {
  readonly #open = new Map<AbortController, Promise<unknown>>();
  #closed?: BeamError;

  /** A wait whose signal aborts with `given`, or when the agent closes. */
  begin(given?: AbortSignal): Wait {
    const controller = this.#add();
    return { signal: either(controller, given), end: () => this.#open.delete(controller) };
  }

  /** The same around `work`, which `close` also lets clean up. */
  async run<T>(
    given: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const controller = this.#add();
    try {
      const outcome = work(either(controller, given));
      this.#open.set(controller, outcome);
      return await outcome;
    } finally {
      this.#open.delete(controller);
    }
  }

  async close(): Promise<void> {
    this.#closed = new BeamError("CLOSED", "the agent has been closed: start a new one");
    for (const controller of this.#open.keys()) controller.abort(this.#closed);
    await Promise.allSettled(this.#open.values());
  }

  #add(): AbortController {
    if (this.#closed) throw this.#closed;
    const controller = new AbortController();
    this.#open.set(controller, Promise.resolve());
    return controller;
  }
}

function either(controller: AbortController, given?: AbortSignal): AbortSignal {
  return given ? AbortSignal.any([controller.signal, given]) : controller.signal;
}
