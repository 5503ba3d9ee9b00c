import type { Account } from "../account/account.js";
import type { HistoryEntry, WaitingMail } from "../directory/records.js";
import { path } from "../directory/url.js";
import { BeamError, Failure } from "../errors.js";
import type { Logger } from "../options.js";
import { parseObject, type JsonObject } from "../protocol/json.js";
import type { Waits } from "../waits.js";
import type { Intake } from "./intake.js";
import type { Intent } from "./intent.js";
import { postResult, signFailure, signSuccess } from "./results.js";
import type { Answer } from "./task.js";

export interface PollOptions {
  /** For how many seconds to wait for the first intent: none by default, and 55 at most. */
  wait?: number;
  /** How many to take at most. */
  limit?: number;
  signal?: AbortSignal;
}

export interface HistoryOptions {
  /**
   * Only intents that the directory has refused, or only the others. Refusals of what was addressed
   * to this agent are listed only with `true`.
   */
  refused?: boolean;
}

/** An agent's mail, for a program that takes it when it chooses instead of having handlers. */
export class Inbox {
  readonly #account: Account;
  readonly #intake: Intake;
  readonly #waits: Waits;
  readonly #logger: Logger;

  /** @internal */
  constructor(account: Account, intake: Intake, waits: Waits, logger: Logger) {
    this.#account = account;
    this.#intake = intake;
    this.#waits = waits;
    this.#logger = logger;
  }

  /**
   * Takes intents, the oldest first. Each comes again after a minute unless it has been answered or
   * discarded. One that does not verify, or cannot be opened, is logged and left out.
   */
  async poll({ wait = 0, limit, signal }: PollOptions = {}): Promise<Intent[]> {
    const account = this.#account;
    const request = { path: path`/agents/${account.id}/inbox`, query: { wait, limit } };
    const reply = await this.#waits.run(signal, (signal) =>
      account.text({ ...request, timeoutMs: 75_000, signal }),
    );
    const deliveries = account.directory.http.read(reply, parseObject).get("intents");
    const intents = [];
    for (const delivery of deliveries as JsonObject[]) {
      try {
        intents.push(await this.#intake.take(delivery));
      } catch (error) {
        if (!(error instanceof BeamError)) throw error;
        // A refusal has been logged and answered.
        if (error instanceof Failure) continue;
        this.#logger.warn(`${account.id} has ignored a delivery: ${error.message}`);
      }
    }
    return intents;
  }

  /** Answers an intent with what a handler would return. */
  async answer(nonce: string, answer?: Answer): Promise<void> {
    const reply = await this.#intake.replyTo(nonce);
    await postResult(this.#account, nonce, await signSuccess(this.#account, reply, answer));
  }

  /** Answers an intent with what a handler would throw. */
  async fail(nonce: string, error: Error): Promise<void> {
    const reply = await this.#intake.replyTo(nonce);
    await postResult(this.#account, nonce, await signFailure(this.#account, reply, error));
  }

  /** Throws mail away without answering it. */
  async discard(nonce: string): Promise<void> {
    await this.#account.text({ method: "DELETE", path: path`/intents/${nonce}` });
  }

  /** The mail that waits for an answer, the newest first. Looking at it takes nothing. */
  async *waiting(): AsyncGenerator<WaitingMail> {
    const list = this.#account.pages<WaitingMail>(path`/agents/${this.#account.id}/mail`, "mail");
    for await (const { nonce, from, fromAddress, intent, expiresAt } of list) {
      yield { nonce, from, ...(fromAddress && { fromAddress }), intent, expiresAt };
    }
  }

  /** The intents that the agent has sent or been sent, the newest first. */
  history({ refused }: HistoryOptions = {}): AsyncGenerator<HistoryEntry> {
    return this.#account.pages(path`/agents/${this.#account.id}/intents`, "intents", { refused });
  }
}
