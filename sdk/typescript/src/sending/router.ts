import type { Account } from "../account/account.js";
import type { RecordCache } from "../directory/record-cache.js";
import type { AgentRecord } from "../directory/records.js";
import { BeamError, hasCode } from "../errors.js";
import { haveSameAgent, isAddress, pinnedName } from "../protocol/ids.js";
import { isTransient } from "../retry.js";
import type { Pin } from "../sealing/pin.js";
import type { Pins } from "../sealing/pins.js";

/** How an intent goes to its recipient. */
export interface Route {
  /** The names to sign: Beam IDs within a directory, and addresses between two. */
  from: string;
  to: string;
  /** The name under which the recipient is looked up and pinned. */
  recipient: string;
  /** The key to seal to, unless the intent goes plain. */
  encryptionKey?: string;
}

/** Works out from a recipient's record and its pin under which names and key it is written to. */
export class Router {
  constructor(
    private readonly account: Account,
    private readonly records: RecordCache,
    private readonly pins: Pins,
  ) {}

  /** `sealed` is the call's option. A transient error means that nothing can be decided yet. */
  async route(given: string, sealed: boolean | undefined, signal: AbortSignal): Promise<Route> {
    const recipient = pinnedName(given);
    const { to, encryptionKey } = await this.#destination(given, sealed, signal);
    // An agent without an address signs its ID, and the directory tells it why that cannot cross.
    const address = isAddress(to) ? await this.records.ownAddress(signal) : undefined;
    return { from: address ?? this.account.id, to, recipient, encryptionKey };
  }

  /** Has the next call look `recipient` up again. */
  forget(recipient: string): void {
    this.records.forget(recipient);
  }

  /** Pins the keys that the directory gives now. */
  async acceptKeys(given: string): Promise<Pin> {
    this.forget(given);
    const record = await this.records.get(given);
    const [name, id] = namesOf(given, record);
    // A local agent that is named by its address is pinned under its ID too.
    if (id && (await this.#havePinsAlike(name, id))) await this.pins.accept(id, record);
    return this.pins.accept(name, record);
  }

  async #destination(
    given: string,
    sealed: boolean | undefined,
    signal: AbortSignal,
  ): Promise<Pick<Route, "to" | "encryptionKey">> {
    const name = pinnedName(given);
    if (sealed === false && !isAddress(name) && !(await this.#pinnedKey(name))) return { to: name };
    try {
      return await this.#byRecord(given, sealed, signal).catch((error: unknown) => {
        if (!hasCode(error, "KEY_CHANGED", "SEALING_REQUIRED")) throw error;
        // The record may have been in the cache since before the change.
        this.forget(given);
        return this.#byRecord(given, sealed, signal);
      });
    } catch (error) {
      // The directory then refuses the intent itself, which puts it in its log.
      const isUnknown = hasCode(error, "NOT_FOUND") && !isAddress(name);
      if (!isUnknown && !isTransient(error)) throw error;
      const encryptionKey = await this.#pinnedKey(name);
      const mayGoPlain = isUnknown ? !sealed : sealed === false;
      if (!encryptionKey && !mayGoPlain) throw error;
      return { to: name, encryptionKey };
    }
  }

  async #byRecord(
    given: string,
    sealed: boolean | undefined,
    signal: AbortSignal,
  ): Promise<Pick<Route, "to" | "encryptionKey">> {
    const record = await this.records.get(given, signal);
    const names = namesOf(given, record);
    const to = record.remote ? names[0] : record.beamId;
    if (sealed === false) {
      const pinned = await Promise.all(names.map((name) => this.#pinnedKey(name)));
      if (!pinned.some(Boolean)) return { to };
    }
    for (const name of names) await this.pins.checkRecipient(name, record, signal);
    if (record.encryptionKey || !sealed)
      return { to, encryptionKey: record.encryptionKey?.publicKey };
    throw new BeamError(
      "SEALING_REQUIRED",
      `${given} has no encryption key, so nothing was sent: ` +
        `ask its owner to start it as \`sealed\``,
    );
  }

  async #pinnedKey(name: string): Promise<string | undefined> {
    return (await this.pins.get(name))?.encryptionKey?.publicKey;
  }

  async #havePinsAlike(one: string, other: string): Promise<boolean> {
    // A damaged pin is like no other, and accepting replaces it.
    const read = (name: string) => this.pins.get(name).catch(() => undefined);
    const [first, second] = await Promise.all([read(one), read(other)]);
    return first !== undefined && first.identityKey === second?.identityKey;
  }
}

/**
 * The names whose pins `record` must pass. The one that was given is always the first, or the
 * directory could get round its pin by answering with another agent.
 */
function namesOf(given: string, record: AgentRecord): [string] | [string, string] {
  const [name, id] = [pinnedName(given), pinnedName(String(record.beamId))];
  if (id === name && (!record.remote || isAddress(name))) return [name];
  if (!record.remote && record.address === name && haveSameAgent(id, name)) return [name, id];
  throw new BeamError("UNVERIFIED", `the directory gives another agent's record for ${given}`);
}
