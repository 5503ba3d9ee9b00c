import type { Account } from "../account/account.js";
import type { IntentStatus } from "../directory/records.js";
import { path } from "../directory/url.js";
import { orNull } from "../errors.js";
import type { Payload, Result } from "../payload.js";
import { parseObject, toValue, type JsonObject } from "../protocol/json.js";
import { retry } from "../retry.js";
import { eventsOf } from "./events.js";
import { hasEnded, readResult, resultFrameOf } from "./outcome.js";
import type { Waits } from "../waits.js";

/** Under the minute after which many proxies give up on a request. */
const LONG_POLL_SECONDS = 50;

/** One report of the agent that works on a task. */
export interface Progress {
  /** A piece of the answer, to append. */
  text?: string;
  /** What the agent is doing now, for a person. */
  note?: string;
  data?: Payload;
  /** Whether the task has started over, as after its worker died. If so, drop the text so far. */
  restarted: boolean;
  /** Names one start of the handler. */
  run: string;
  /** The report's place in its run. */
  seq: number;
  /** When the directory took it, as RFC 3339 text. */
  at: string;
}

/** What is known of a task before the directory is asked. */
export interface SentIntent {
  nonce: string;
  to?: string;
  /** Until when to wait for a directory that is away, as `Date.now` counts. */
  until: number;
}

/**
 * A task that was sent. Iterating over it gives its progress from the beginning, and stops when it
 * has ended in any way. It goes on at the recipient whether or not anybody waits for it.
 */
export class Call<R = Result> implements AsyncIterable<Progress> {
  /** Names the task. `agent.follow(nonce)` gets it back, also in another process. */
  readonly nonce: string;

  readonly #account: Account;
  readonly #waits: Waits;
  readonly #sent: SentIntent;
  #lastStatus?: JsonObject;

  /** @internal */
  constructor(account: Account, waits: Waits, sent: SentIntent) {
    this.nonce = sent.nonce;
    this.#account = account;
    this.#waits = waits;
    this.#sent = sent;
  }

  [Symbol.asyncIterator](): AsyncGenerator<Progress> {
    return this.progress();
  }

  /** The same as iterating over the call, with a signal that stops the following. */
  async *progress(options: { signal?: AbortSignal } = {}): AsyncGenerator<Progress> {
    const { signal, end } = this.#waits.begin(options.signal);
    const patience = { until: this.#sent.until, signal };
    let run: string | undefined;
    try {
      for await (const { event, data } of eventsOf(this.#account, this.nonce, patience)) {
        if (event === "end") this.#lastStatus = this.#parse(data);
        if (event !== "progress") continue;
        const report = toValue(this.#parse(data)) as Omit<Progress, "restarted">;
        yield { ...report, restarted: run !== undefined && run !== report.run };
        run = report.run;
      }
    } finally {
      end();
    }
  }

  /**
   * Waits for the result, and verifies it. Throws a `Failure` if the recipient failed, and another
   * `BeamError` if the task ended without an answer. The signal stops the wait, not the task.
   */
  result(options: { signal?: AbortSignal } = {}): Promise<R> {
    return this.#waits.run(options.signal, async (signal) => {
      const patience = { until: this.#sent.until, signal };
      let status = this.#lastStatus;
      while (!status || !hasEnded(status)) {
        status = await retry(() => this.#fetchStatus(LONG_POLL_SECONDS, signal), patience);
      }
      this.#lastStatus = status;
      const frame = resultFrameOf(status);
      const task = { nonce: this.nonce, to: this.#sent.to ?? (status.get("to") as string) };
      return (await retry(() => readResult(this.#account, frame, task, signal), patience)) as R;
    });
  }

  /** Where the task stands now. */
  async status(options: { signal?: AbortSignal } = {}): Promise<IntentStatus> {
    const status = await this.#fetchStatus(0, options.signal);
    // Only `result` verifies this.
    status.delete("result");
    return toValue(status) as IntentStatus;
  }

  /** Ends the task and stops its handler. Returns false if it had ended in another way. */
  async cancel(options: { signal?: AbortSignal } = {}): Promise<boolean> {
    const cancel = path`/intents/${this.nonce}/cancel`;
    const reply = this.#account.text({ method: "POST", path: cancel, signal: options.signal });
    return (await orNull(reply, "ALREADY_FINISHED")) !== null;
  }

  async #fetchStatus(wait: number, signal?: AbortSignal): Promise<JsonObject> {
    const timeoutMs = (wait + 15) * 1000;
    const request = { path: path`/intents/${this.nonce}`, query: { wait }, timeoutMs, signal };
    return this.#parse(await this.#account.text(request));
  }

  #parse(text: string): JsonObject {
    return this.#account.directory.http.read(text, parseObject);
  }
}
