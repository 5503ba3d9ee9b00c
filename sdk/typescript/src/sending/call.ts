import type { Account } from "../account/account.js";
import type { IntentStatus } from "../directory/records.js";
import { path } from "../directory/url.js";
import { BeamError, hasCode, orNull } from "../errors.js";
import type { Payload, Result } from "../payload.js";
import { pinnedName } from "../protocol/ids.js";
import { parseObject, toValue, type Json, type JsonObject } from "../protocol/json.js";
import { retry, type Patience } from "../retry.js";
import { isSealed } from "../sealing/envelope.js";
import type { Pins } from "../sealing/pins.js";
import type { Waits } from "../waits.js";
import { eventsOf } from "./events.js";
import { hasEnded, readResult, resultFrameOf } from "./outcome.js";
import type { Route, Router } from "./router.js";
import { SealedCall, type CallKeys } from "./sealed-call.js";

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

/** What all calls of one agent share. */
export interface CallContext {
  account: Account;
  waits: Waits;
  router: Router;
  pins: Pins;
  callKeys: CallKeys;
}

/** What is known of a task before the directory is asked. */
export interface SentIntent {
  nonce: string;
  /** Unknown for a task that is followed by its nonce. */
  route?: Route;
  sealed?: SealedCall;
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

  readonly #context: CallContext;
  readonly #sent: SentIntent;
  #lastStatus?: JsonObject;

  /** @internal */
  constructor(context: CallContext, sent: SentIntent) {
    this.nonce = sent.nonce;
    this.#context = context;
    this.#sent = sent;
  }

  [Symbol.asyncIterator](): AsyncGenerator<Progress> {
    return this.progress();
  }

  /**
   * The same as iterating over the call, with a signal that stops the following. A sealed call
   * throws SEALING_FAILED at a report that is not the recipient's next, and still has its result.
   */
  async *progress(options: { signal?: AbortSignal } = {}): AsyncGenerator<Progress> {
    const { signal, end } = this.#context.waits.begin(options.signal);
    const patience = { until: this.#sent.until, signal };
    let run: string | undefined;
    try {
      const open = (await this.#sealedCall())?.progressOpener() ?? this.#plainReader(patience);
      for await (const { event, data } of eventsOf(this.#context.account, this.nonce, patience)) {
        if (event === "end") this.#lastStatus = this.#parse(data);
        if (event !== "progress") continue;
        const report = toValue(await open(this.#parse(data))) as Omit<Progress, "restarted">;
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
    return this.#context.waits.run(options.signal, async (signal) => {
      const patience = { until: this.#sent.until, signal };
      let status = this.#lastStatus;
      while (!status || !hasEnded(status)) {
        status = await retry(() => this.#fetchStatus(LONG_POLL_SECONDS, signal), patience);
      }
      this.#lastStatus = status;
      const frame = resultFrameOf(status);
      const to = this.#sent.route?.to ?? (status.get("to") as string);
      return (await retry(() => this.read(frame, to, signal), patience)) as R;
    });
  }

  /** @internal What the result frame says, which `to` must have written. */
  async read(frame: JsonObject, to: string, signal: AbortSignal): Promise<Result> {
    const { account, router } = this.#context;
    const { route } = this.#sent;
    const sealed = await this.#sealedCall();
    const payload = frame.get("payload");
    if (!route && !sealed && (frame.get("success") === true || isSealed(payload))) {
      await this.#checkWasPlain(payload, to);
    }
    try {
      return await readResult(account, frame, { nonce: this.nonce, to, sealed }, signal);
    } catch (error) {
      // The recipient's keys may have changed since they were looked up.
      if (hasCode(error, "SEALING_REQUIRED", "SEALING_FAILED"))
        router.forget(route?.recipient ?? to);
      throw error;
    }
  }

  /** Where the task stands now. */
  async status(options: { signal?: AbortSignal } = {}): Promise<IntentStatus> {
    const status = await this.#fetchStatus(0, options.signal);
    // Only `result` verifies this.
    status.delete("result");
    // A sealed task's notes are inside its reports, so this one would be the directory's own.
    if (await this.#sealedCall()) status.delete("note");
    return toValue(status) as IntentStatus;
  }

  /** Ends the task and stops its handler. Returns false if it had ended in another way. */
  async cancel(options: { signal?: AbortSignal } = {}): Promise<boolean> {
    const cancel = path`/intents/${this.nonce}/cancel`;
    const reply = this.#context.account.text({
      method: "POST",
      path: cancel,
      signal: options.signal,
    });
    return (await orNull(reply, "ALREADY_FINISHED")) !== null;
  }

  async #sealedCall(): Promise<SealedCall | undefined> {
    const { route, sealed } = this.#sent;
    return route ? sealed : SealedCall.load(this.#context.callKeys, this.nonce);
  }

  /** A function that passes reports on, unless a followed task turns out to be sealed. */
  #plainReader(patience: Patience): (report: JsonObject) => Promise<JsonObject> {
    let isChecked = this.#sent.route !== undefined;
    return async (report) => {
      if (isChecked) return report;
      const status = await retry(() => this.#fetchStatus(0, patience.signal), patience);
      await this.#checkWasPlain(report.get("data"), status.get("to") as string);
      isChecked = true;
      return report;
    };
  }

  /** Throws if a followed task that has no key here was sealed, as far as that can be told. */
  async #checkWasPlain(content: Json | undefined, to: string): Promise<void> {
    const isPinned = async () => (await this.#context.pins.get(pinnedName(to)))?.encryptionKey;
    if (!isSealed(content) && !(await isPinned())) return;
    const sign = isSealed(content)
      ? "is sealed"
      : `has a plain answer, but calls to ${to} are sealed`;
    throw new BeamError(
      "SEALING_FAILED",
      `task ${this.nonce} ${sign}, and its key is not here: only its caller can follow it, ` +
        "for 30 days, and with the `sealingDir` that it had then",
    );
  }

  async #fetchStatus(wait: number, signal?: AbortSignal): Promise<JsonObject> {
    const timeoutMs = (wait + 15) * 1000;
    const request = { path: path`/intents/${this.nonce}`, query: { wait }, timeoutMs, signal };
    return this.#parse(await this.#context.account.text(request));
  }

  #parse(text: string): JsonObject {
    return this.#context.account.directory.http.read(text, parseObject);
  }
}
