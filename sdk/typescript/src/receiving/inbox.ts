import type { Account } from "../account/account.js";
import type { HistoryEntry, WaitingMail } from "../directory/records.js";
import { path } from "../directory/url.js";
import { hasCode } from "../errors.js";
import type { Logger } from "../options.js";
import { parseObject, type JsonObject } from "../protocol/json.js";
import type { Waits } from "../waits.js";
import { readDelivery, type Intent } from "./intent.js";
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
  readonly #waits: Waits;
  readonly #logger: Logger;

  /** @internal */
  constructor(account: Account, waits: Waits, logger: Logger) {
    this.#account = account;
    this.#waits = waits;
    this.#logger = logger;
  }

  /**
   * Takes intents, the oldest first. Each comes again after a minute unless it has been answered or
   * discarded. One that does not verify is logged and left out.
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
        intents.push(await readDelivery(account, delivery));
      } catch (error) {
        if (!hasCode(error, "UNVERIFIED", "INVALID_ID")) throw error;
        this.#logger.warn(`${account.id} has ignored a delivery: ${error.message}`);
      }
    }
    return intents;
  }

  /** Answers an intent with what a handler would return. */
  async answer(nonce: string, answer?: Answer): Promise<void> {
    await postResult(this.#account, nonce, await signSuccess(this.#account, nonce, answer));
  }

  /** Answers an intent with what a handler would throw. */
  async fail(nonce: string, error: Error): Promise<void> {
    await postResult(this.#account, nonce, await signFailure(this.#account, nonce, error));
  }

  /** Throws mail away without answering it. */
  async discard(nonce: string): Promise<void> {
    await this.#account.text({ method: "DELETE", path: path`/intents/${nonce}` });
  }

  /** The mail that waits for an answer, the newest first. Looking at it takes nothing. */
  async *waiting(): AsyncGenerator<WaitingMail> {
    const list = this.#account.pages<WaitingMail>(path`/agents/${this.#account.id}/mail`, "mail");
    for await (const { nonce, from, intent, expiresAt } of list) {
      yield { nonce, from, intent, expiresAt };
    }
  }

  /** The intents that the agent has sent or been sent, the newest first. */
  history({ refused }: HistoryOptions = {}): AsyncGenerator<HistoryEntry> {
    return this.#account.pages(path`/agents/${this.#account.id}/intents`, "intents", { refused });
  }
}
