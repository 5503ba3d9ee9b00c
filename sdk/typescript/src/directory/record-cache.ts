import type { Account } from "../account/account.js";
import { isAddress, pinnedName } from "../protocol/ids.js";
import { Recent } from "../recent.js";
import { abortable, isTransient } from "../retry.js";
import type { Waits } from "../waits.js";
import type { AgentRecord } from "./records.js";
import { path } from "./url.js";

/** A run of calls costs one lookup, and yet a new key is soon used. */
const LIFETIME_MS = 10_000;

interface Entry {
  record: Promise<AgentRecord>;
  /** The one that was asked for, and then those in the record. */
  names: string[];
  until: number;
}

/** The records of the agents that were lately called, and the agent's own. */
export class RecordCache {
  readonly #entries = new Recent<Entry>(2048);

  constructor(
    private readonly account: Account,
    private readonly waits: Waits,
  ) {}

  /** Throws NOT_FOUND if there is no such agent. Calls at the same time share one request. */
  get(name: string, signal?: AbortSignal): Promise<AgentRecord> {
    const known = this.#entries.get(pinnedName(name));
    const entry = known && known.until > performance.now() ? known : this.#fetch(name);
    return abortable(entry.record, signal);
  }

  /** Forgets the agent under each of its names. */
  forget(name: string): void {
    const pinned = pinnedName(name);
    const names = this.#entries.get(pinned)?.names ?? [pinned];
    for (const entry of this.#entries.values()) {
      if (entry.names.some((it) => names.includes(it))) entry.until = 0;
    }
  }

  /** The agent's own address. While the directory is away, the last one that it gave. */
  async ownAddress(signal?: AbortSignal): Promise<string | undefined> {
    const { account } = this;
    try {
      account.address = (await this.get(account.id, signal)).address;
    } catch (error) {
      if (!account.address || !isTransient(error)) throw error;
    }
    // Its org may begin to federate at any moment.
    if (!account.address) this.forget(account.id);
    return account.address;
  }

  #fetch(name: string): Entry {
    const { account } = this;
    const pinned = pinnedName(name);
    const record = this.waits.run(undefined, (signal) => {
      const request = { path: path`/agents/${name}`, signal };
      // Another directory is asked in the name of the sender's domain, so that takes a token.
      if (isAddress(pinned)) return account.readPublic<AgentRecord>(request);
      return account.directory.http.json<AgentRecord>(request);
    });
    const entry = { record, names: [pinned], until: performance.now() + LIFETIME_MS };
    record
      .then(({ beamId, address }) => entry.names.push(beamId, address ?? beamId))
      .catch(() => (entry.until = 0));
    this.#entries.set(pinned, entry);
    return entry;
  }
}
