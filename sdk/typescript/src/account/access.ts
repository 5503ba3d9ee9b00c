import type { Delegation, Rule } from "../directory/records.js";
import { path } from "../directory/url.js";
import type { Logger } from "../options.js";
import type { Account } from "./account.js";

/**
 * Who may write to an agent: everyone at its directory, until it adds rules. A matching deny wins.
 * Once an allow rule covers an intent's name, its sender must match one.
 */
export class Rules {
  readonly #account: Account;
  readonly #logger: Logger;

  /** @internal */
  constructor(account: Account, logger: Logger) {
    this.#account = account;
    this.#logger = logger;
  }

  /**
   * Admits `senders`: an ID, `*@org.beam.directory` or `*`. Those at other directories are admitted
   * only by an address, `*@example.com` or `*@*`. A `warning` is logged too.
   */
  allow(senders: string, options: { intent?: string; minTrust?: number } = {}): Promise<Rule> {
    return this.#add("allow", senders, options);
  }

  /** Refuses `senders`, spelled the same way. */
  deny(senders: string, options: { intent?: string } = {}): Promise<Rule> {
    return this.#add("deny", senders, options);
  }

  async #add(
    effect: Rule["effect"],
    allowedFrom: string,
    { intent = "*", minTrust }: { intent?: string; minTrust?: number },
  ): Promise<Rule> {
    const targetBeamId = this.#account.id;
    const body = { targetBeamId, effect, allowedFrom, intentType: intent, minTrust };
    const rule = await this.#account.json<Rule>({ method: "POST", path: "/acl", body });
    if (rule.warning) {
      this.#logger.warn(`the new rule of ${targetBeamId} has a warning: ${rule.warning}`);
    }
    return rule;
  }

  async list(): Promise<Rule[]> {
    const request = { path: path`/acl/${this.#account.id}` };
    return (await this.#account.json<{ rules: Rule[] }>(request)).rules;
  }

  async remove(id: string): Promise<void> {
    await this.#account.text({ method: "DELETE", path: path`/acl/${id}` });
  }
}

/** Who may send intents on an agent's behalf. */
export class Delegations {
  readonly #account: Account;

  /** @internal */
  constructor(account: Account) {
    this.#account = account;
  }

  /** Lets `deputy` send one intent, or any, with `onBehalfOf`: for 24 hours by default. */
  add(deputy: string, options: { intent?: string; hours?: number } = {}): Promise<Delegation> {
    const body = {
      sourceBeamId: this.#account.id,
      targetBeamId: deputy,
      scope: options.intent ?? "*",
      expiresIn: options.hours,
    };
    return this.#account.json({ method: "POST", path: "/delegations", body, scope: "full" });
  }

  /** Those that the agent has given or been given. */
  async list(): Promise<Delegation[]> {
    const request = { path: path`/agents/${this.#account.id}/delegations` };
    return (await this.#account.json<{ delegations: Delegation[] }>(request)).delegations;
  }

  async remove(id: string): Promise<void> {
    await this.#account.text({ method: "DELETE", path: path`/delegations/${id}`, scope: "full" });
  }
}
