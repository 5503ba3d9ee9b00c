import type { Account } from "../account/account.js";
import { BeamError, Failure, hasCode, messageOf } from "../errors.js";
import type { Logger } from "../options.js";
import { parseObject } from "../protocol/json.js";
import { Recent } from "../recent.js";
import { isTransient, retry, waitAtMost } from "../retry.js";
import { Waits } from "../waits.js";
import { Backlog } from "./backlog.js";
import { Connection } from "./connection.js";
import { readDelivery, type Arrival } from "./intent.js";
import type { Opener } from "./opener.js";
import { postResult, signAnew } from "./results.js";
import { Run, type RunContext } from "./run.js";
import type { Handler } from "./task.js";

/** A task that has waited this long may have ended, or gone to another process. */
const STALE_AFTER_MS = 1_000;

/** How much is kept of past results, for mail that comes again because its result was lost. */
const MAX_ANSWERED_CHARS = 16 * 1024 * 1024;

/** After this, a result waits among the past ones for its mail to come again. */
const RESULT_PATIENCE_MS = 5 * 60_000;

export interface WorkerOptions {
  shared: boolean;
  concurrency: number;
  lease: number;
  logger: Logger;
}

/** Runs the handlers for what the connection delivers. Its work goes on across reconnections. */
export class Worker {
  readonly #connection: Connection;
  readonly #context: RunContext;
  // Each is by nonce, and no nonce is in both of the first two.
  readonly #waiting = new Backlog();
  readonly #running = new Map<string, Run>();
  readonly #answered = new Recent<string>(MAX_ANSWERED_CHARS);
  /** Handlers that run, and results that are on their way. */
  readonly #unfinished = new Set<Promise<void>>();
  readonly #posts = new Waits();
  #state: "working" | "finishing" | "closed" = "working";
  /** Keeps a cancel from overtaking its delivery while that is being verified. */
  #lastMessage: Promise<void> = Promise.resolve();

  constructor(
    private readonly account: Account,
    opener: Opener,
    private readonly handlers: ReadonlyMap<string, Handler>,
    private readonly options: WorkerOptions,
    onRefused: (refusal: BeamError) => void,
  ) {
    this.#connection = new Connection(account, options, {
      delivered: (text) => this.#inOrder(() => this.#accept(text)),
      canceled: (nonce) => this.#inOrder(() => this.#cancel(nonce)),
      resultRefused: (nonce, refusal) => this.#resultRefused(nonce, refusal),
      refused: onRefused,
    });
    this.#context = { ...options, account, opener, connection: this.#connection };
  }

  open(): Promise<void> {
    return this.#connection.open();
  }

  /** Asks for no more intents, and has `graceMs` for those it has. Unanswered mail comes again. */
  async close(graceMs: number): Promise<void> {
    this.#state = "finishing";
    await waitAtMost(graceMs, this.#finish());
    this.#state = "closed";
    const reason = new BeamError("CLOSED", "the agent was closed before its handler had finished");
    for (const run of this.#running.values()) run.abort(reason);
    await Promise.all([this.#posts.close(), this.#connection.close()]);
  }

  async #finish(): Promise<void> {
    await this.#connection.drain();
    await this.#lastMessage;
    while (this.#unfinished.size > 0) await Promise.all([...this.#unfinished, this.#lastMessage]);
  }

  #inOrder(step: () => Promise<void> | void): void {
    this.#lastMessage = this.#lastMessage.then(step).catch((error: unknown) => {
      this.options.logger.warn(`${this.account.id} has ignored a delivery: ${messageOf(error)}`);
    });
  }

  async #accept(text: string): Promise<void> {
    const intent = await readDelivery(this.account, parseObject(text));
    const { nonce } = intent;
    const answer = this.#answered.get(nonce);
    if (answer) return this.#sendResult(nonce, await signAnew(this.account, answer), false);
    if (!this.#mayStart() || this.#running.has(nonce) || this.#waiting.has(nonce)) return;
    if (this.#running.size < this.options.concurrency) return this.#start(intent, false);
    // No failure is sent, since that would be final, while unanswered mail comes again.
    if (!this.#waiting.add(intent, text.length)) {
      throw new Error("its handlers are too far behind: raise `concurrency`, or add processes");
    }
  }

  #cancel(nonce: string): void {
    this.#waiting.remove(nonce);
    this.#running.get(nonce)?.abort(new BeamError("CANCELED", "its sender has cancelled the task"));
  }

  /** With the last socket, what has not begun has failed or gone to another process. */
  #mayStart(): boolean {
    return this.#state === "working" || (this.#state === "finishing" && this.#connection.isOpen);
  }

  #start(intent: Arrival, claimsFirst: boolean): void {
    const { nonce } = intent;
    const handler = this.handlers.get(intent.intent) ?? this.handlers.get("*") ?? notFound;
    const run = new Run(this.#context, intent);
    this.#running.set(nonce, run);
    const answering = run.perform(handler, claimsFirst).then((frame) => {
      if (!frame) return;
      this.#answered.set(nonce, frame, frame.length);
      this.#sendResult(nonce, frame, run.holdsLease);
    });
    this.#track(
      nonce,
      answering.finally(() => {
        this.#running.delete(nonce);
        this.#startNext();
      }),
    );
  }

  #startNext(): void {
    const next = this.#mayStart() && this.#waiting.takeOldest();
    if (next) this.#start(next.intent, performance.now() - next.since > STALE_AFTER_MS);
  }

  /**
   * A result on the socket is not acknowledged. If it is lost, mail comes again on the next socket,
   * unless a lease holds it back: then the result goes as a request, until that succeeds.
   */
  #sendResult(nonce: string, frame: string, needsReceipt: boolean): void {
    if (!needsReceipt && this.#connection.sendResult(frame)) return;
    const until = Date.now() + RESULT_PATIENCE_MS;
    const posting = this.#posts.run(undefined, (signal) =>
      retry(() => postResult(this.account, nonce, frame, signal), { until, signal }),
    );
    this.#track(nonce, posting);
  }

  #resultRefused(nonce: string, refusal: BeamError): void {
    const frame = this.#answered.get(nonce);
    if (frame && isTransient(refusal)) this.#sendResult(nonce, frame, true);
    else this.#logUnanswered(nonce, refusal);
  }

  #track(nonce: string, work: Promise<void>): void {
    const tracked = work
      .catch((error: unknown) => this.#logUnanswered(nonce, error))
      .finally(() => this.#unfinished.delete(tracked));
    this.#unfinished.add(tracked);
  }

  #logUnanswered(nonce: string, why: unknown): void {
    if (hasCode(why, "ALREADY_FINISHED", "CANCELED")) return;
    this.options.logger.warn(`the result of task ${nonce} was not delivered: ${messageOf(why)}`);
  }
}

const notFound: Handler = ({ intent }) => {
  throw new Failure("INTENT_NOT_FOUND", `this agent has no handler for ${JSON.stringify(intent)}`);
};
