import type { Directory } from "../directory/directory.js";
import type { AgentRecord, EncryptionKey, KeyRecord } from "../directory/records.js";
import { BeamError, orNull } from "../errors.js";
import type { Logger } from "../options.js";
import { fileFor, type SealingFolder } from "./folder.js";
import { isPin, isSameKey, isSamePin, movedOn, pinOf, type Pin } from "./pin.js";
import { succession, vouchesFor } from "./signed-keys.js";
import { DAY_MS } from "./task-keys.js";

const SUBFOLDER = "peers";

const FORMER_KEY_LIFETIME_MS = 30 * DAY_MS;

/**
 * The keys of the agents with which sealing has been used. The directory is believed at first
 * contact, and from then on only what the pinned identity key has signed.
 */
export class Pins {
  /** Which identity key has signed the encryption key in a record. */
  readonly #signers = new WeakMap<AgentRecord, string>();
  #count?: number;
  #lastSwap: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: SealingFolder,
    private readonly directory: Pick<Directory, "keyHistory">,
    private readonly logger: Logger,
  ) {}

  async get(name: string): Promise<Pin | undefined> {
    return this.folder.read<Pin>(await fileFor(SUBFOLDER, name), isPin);
  }

  /** Holds the key that has signed a sealed intent against the pin of its sender. */
  checkSender(name: string, identityKey: string, signal?: AbortSignal): Promise<void> {
    return this.#advance(name, async (pin) => {
      if (!pin) return (await this.#hasRoomFor(name)) ? { name, identityKey } : undefined;
      if (await this.#isFormerKey(pin, identityKey, signal)) return pin;
      return movedOn(pin, await this.#keysSince(pin, identityKey, signal));
    });
  }

  /** Holds a record against the pin of `name`. One with no encryption key makes no new pin. */
  checkRecipient(name: string, record: AgentRecord, signal?: AbortSignal): Promise<void> {
    return this.#advance(name, async (pin) => {
      if (!pin) return record.encryptionKey && this.#firstPin(name, record, signal);
      const trusted = await this.#keysSince(pin, record.publicKey, signal);
      const [pinned, offered] = [pin.encryptionKey, record.encryptionKey];
      if (!offered) {
        if (pinned) throw changed(name, "its encryption key is gone");
        return movedOn(pin, trusted);
      }
      const isKnown = pinned && isSameKey(pinned, offered);
      if (pinned && !isKnown && !(Date.parse(offered.createdAt) > Date.parse(pinned.createdAt))) {
        throw changed(name, "its encryption key is no newer than the pinned one");
      }
      const signer = await this.#signerOf(name, record, offered, signal);
      // A former key may have leaked, so it cannot replace an encryption key.
      const isVouchedFor =
        signer &&
        (isKnown ||
          trusted.includes(signer) ||
          (!pinned && (await this.#isFormerKey(pin, signer, signal))));
      if (isVouchedFor) return { ...movedOn(pin, trusted), ...pinOf(name, record) };
      throw changed(name, "its identity key has not signed its encryption key");
    });
  }

  /** Replaces the pin of `name`, believing `record` as at first contact. */
  async accept(name: string, record: AgentRecord): Promise<Pin> {
    const pin = await this.#firstPin(name, record);
    await this.folder.write(await fileFor(SUBFOLDER, name), pin);
    return pin;
  }

  /** Saves what `judge` makes of the present pin. */
  async #advance(name: string, judge: (pin?: Pin) => Promise<Pin | undefined>): Promise<void> {
    const pin = await this.get(name);
    const next = await judge(pin);
    if (!next || isSamePin(pin, next)) return;
    // Judging may wait for the directory, which could so have a newer pin overwritten.
    const swap = this.#lastSwap.then(() => this.#swap(name, pin, next));
    this.#lastSwap = swap.catch(() => undefined);
    if (!(await swap)) await this.#advance(name, judge);
  }

  /** Writes `next`, unless another call or process has changed the pin from `before`. */
  async #swap(name: string, before: Pin | undefined, next: Pin): Promise<boolean> {
    if (!isSamePin(before, await this.get(name))) return false;
    const file = await fileFor(SUBFOLDER, name);
    await (before ? this.folder.write(file, next) : this.folder.create(file, next));
    const saved = await this.get(name);
    return !saved || isSamePin(saved, next);
  }

  /** Anyone may write to an agent. No pin makes way for a new one, or a flood would wipe them all. */
  async #hasRoomFor(sender: string): Promise<boolean> {
    this.#count ??= await this.folder.count(SUBFOLDER);
    if (++this.#count <= (await this.folder.capacity())) return true;
    this.logger.warn(`${sender} is not pinned: remove old pins from the sealing folder`);
    return false;
  }

  async #firstPin(name: string, record: AgentRecord, signal?: AbortSignal): Promise<Pin> {
    const key = record.encryptionKey;
    if (!key || (await this.#signerOf(name, record, key, signal))) return pinOf(name, record);
    throw new BeamError(
      "UNVERIFIED",
      `the encryption key that the directory gives for ${name} is not one that it has signed, ` +
        "or is of an unknown kind: ask its owner to start it again, which publishes the key anew",
    );
  }

  /** The pinned identity key and those that have followed it, up to `present`. */
  async #keysSince(pin: Pin, present: string, signal?: AbortSignal): Promise<string[]> {
    if (pin.identityKey === present) return [present];
    const history = await this.#history(pin.name, signal);
    const keys = await succession(pin.name, history, pin.identityKey, present);
    if (keys) return keys;
    throw changed(pin.name, "its identity key is another, for which the pinned one has not signed");
  }

  async #isFormerKey(pin: Pin, key: string, signal?: AbortSignal): Promise<boolean> {
    const former = pin.formerKeys?.find(({ publicKey }) => publicKey === key);
    if (!former || !(Date.now() - Date.parse(former.replacedAt) < FORMER_KEY_LIFETIME_MS))
      return false;
    const history = await this.#history(pin.name, signal);
    return history.some(({ publicKey, status }) => publicKey === key && status === "rotated");
  }

  /** A former key counts too: an encryption key stays through a rotation. */
  async #signerOf(
    name: string,
    record: AgentRecord,
    key: EncryptionKey,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    const owner = record.remote ? name : record.beamId;
    const tryKey = async (identityKey: string): Promise<boolean> => {
      const hasSigned = await vouchesFor(identityKey, key, owner);
      if (hasSigned) this.#signers.set(record, identityKey);
      return hasSigned;
    };
    if (!this.#signers.has(record) && !(await tryKey(record.publicKey))) {
      for (const { publicKey, status } of await this.#history(owner, signal)) {
        if (status === "rotated" && (await tryKey(publicKey))) break;
      }
    }
    return this.#signers.get(record);
  }

  /** An agent that is gone has no history, so nothing speaks for a key of its that has changed. */
  async #history(name: string, signal?: AbortSignal): Promise<KeyRecord[]> {
    return (await orNull(this.directory.keyHistory(name, signal), "NOT_FOUND")) ?? [];
  }
}

function changed(name: string, how: string): BeamError {
  return new BeamError(
    "KEY_CHANGED",
    `the keys of ${name} are not the pinned ones: ${how}. If its owner confirms the change, ` +
      `accept it with agent.acceptKeys("${name}") or \`beam-directory seal accept ${name}\``,
  );
}
