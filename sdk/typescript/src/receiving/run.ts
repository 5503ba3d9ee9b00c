import type { Account } from "../account/account.js";
import { BeamError, Failure } from "../errors.js";
import { retry } from "../retry.js";
import { inTrace } from "../tracing.js";
import type { Arrival, Intent } from "./intent.js";
import type { Opened, Opener } from "./opener.js";
import { Reporter, type ReporterContext } from "./reporter.js";
import { signFailure, signSuccess } from "./results.js";
import type { Handler, Task } from "./task.js";

/** Text that is too long for a result goes as a file, and by default a file may have 100 MiB. */
const MAX_WRITTEN_CHARS = 100 * 1024 * 1024;

/** How long opening an intent waits for a directory that is away. After that, mail comes again. */
const OPENING_PATIENCE_MS = 60_000;

export interface RunContext extends ReporterContext {
  account: Account;
  opener: Opener;
}

/** One start of a handler on one task. */
export class Run {
  readonly #controller = new AbortController();
  readonly #reporter: Reporter;
  #written = "";
  /** The first half of a character whose second half has not been written yet. */
  #pendingSurrogate = "";

  constructor(
    private readonly context: RunContext,
    private readonly arrival: Arrival,
  ) {
    this.#reporter = new Reporter(context, arrival, this.#controller);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get holdsLease(): boolean {
    return this.#reporter.hasReported;
  }

  abort(reason: BeamError): void {
    this.#reporter.stop();
    this.#controller.abort(reason);
  }

  /**
   * The signed result, once every report is acknowledged. An aborted run has none. With
   * `claimsFirst`, the handler starts only if the directory gives this run the lease.
   */
  async perform(handler: Handler, claimsFirst: boolean): Promise<string | undefined> {
    try {
      if (claimsFirst) await this.#reporter.claim();
      if (this.signal.aborted) return undefined;
      const frame = await this.#openAndAnswer(handler);
      await this.#reporter.drain();
      return this.signal.aborted ? undefined : frame;
    } finally {
      this.#reporter.stop();
    }
  }

  /** Opening is part of the run, so that a sender whose keys are slow to come holds up no other. */
  async #openAndAnswer(handler: Handler): Promise<string | undefined> {
    const { account, opener } = this.context;
    const { arrival, signal } = this;
    let opened;
    try {
      const patience = { until: Date.now() + OPENING_PATIENCE_MS, signal };
      opened = await retry(() => opener.open(arrival, signal), patience);
    } catch (error) {
      if (signal.aborted) return undefined;
      if (error instanceof Failure) return signFailure(account, { nonce: arrival.nonce }, error);
      throw error;
    }
    return signal.aborted ? undefined : this.#answer(handler, opened);
  }

  async #answer(handler: Handler, { intent, sealed }: Opened): Promise<string | undefined> {
    const { account, logger } = this.context;
    const { signal } = this;
    const reply = { nonce: intent.nonce, sealed };
    if (sealed) this.#reporter.sealWith(sealed);
    try {
      const answer = await inTrace(intent, () => handler(this.#task(intent)));
      signal.throwIfAborted();
      return await signSuccess(account, reply, answer, { text: this.#written, signal });
    } catch (error) {
      if (signal.aborted) return undefined;
      if (!(error instanceof Failure)) {
        logger.error(`the handler of ${JSON.stringify(intent.intent)} has failed:`, error);
      }
      return signFailure(account, reply, error);
    }
  }

  #task(intent: Intent): Task {
    return {
      ...intent,
      signal: this.signal,
      write: (text) => this.#guarded(() => this.#write(checkText("write", text))),
      note: (text) => this.#guarded(() => this.#reporter.note(checkText("note", text))),
      report: (data) => this.#guarded(() => this.#reporter.data(data)),
    };
  }

  /**
   * A mistake in what is reported throws at once. An abort rejects, which ends a loop that awaits
   * its writes, but counts as handled, so that a write which is not awaited cannot end the process.
   */
  #guarded(report: () => Promise<void>): Promise<void> {
    if (!this.signal.aborted) return report();
    const rejection = Promise.reject(this.signal.reason as BeamError);
    rejection.catch(() => undefined);
    return rejection;
  }

  #write(piece: string): Promise<void> {
    const joined = this.#pendingSurrogate + piece;
    if (this.#written.length + joined.length > MAX_WRITTEN_CHARS) {
      throw new BeamError("TOO_LARGE", "a task may write 100 MiB: return the rest as files");
    }
    const end = /[\ud800-\udbff]/.test(joined.slice(-1)) ? joined.length - 1 : joined.length;
    const text = joined.slice(0, end).toWellFormed();
    this.#pendingSurrogate = joined.slice(end);
    this.#written += text;
    return this.#reporter.text(text);
  }
}

function checkText(method: string, text: unknown): string {
  if (typeof text === "string") return text;
  throw new TypeError(`task.${method} takes a string, not ${text === null ? "null" : typeof text}`);
}
