import type { Account } from "../account/account.js";
import type { EncryptionKey } from "../directory/records.js";
import { path } from "../directory/url.js";
import { BeamError, hasCode } from "../errors.js";
import type { SealingFolder } from "./folder.js";
import { isKey, OpeningKey } from "./hpke.js";
import { signEncryptionKey } from "./signed-keys.js";
import { DAY_MS } from "./task-keys.js";

const FILE = "keys.json";

interface StoredKey {
  privateKey: string;
  createdAt: string;
}

/** The newest is first. */
type StoredKeys = [StoredKey, ...StoredKey[]];

/** An agent's encryption keys: the one that it publishes, and those that it has replaced. */
export class Keyring {
  #byPublicKey = new Map<string, OpeningKey>();
  #loadedAt = 0;

  constructor(
    private readonly account: Account,
    private readonly folder: SealingFolder,
    private readonly keepDays: number,
  ) {}

  /** Publishes the newest key under the present identity key, first making one if there is none. */
  async publish(): Promise<EncryptionKey> {
    const [{ privateKey, createdAt }] = (await this.#load()) ?? (await this.#create());
    const { publicKey } = await OpeningKey.import(privateKey);
    const { sign } = await this.account.identity();
    const body = await signEncryptionKey({ agent: this.account.id, publicKey, createdAt }, sign);
    const place = path`/agents/${this.account.id}/encryption-key`;
    await this.account.text({ method: "PUT", path: place, body }).catch((error: unknown) => {
      throw this.#explained(error);
    });
    return body;
  }

  /** Saves a new key, and then publishes it. */
  async rotate(): Promise<EncryptionKey> {
    const former = (await this.#load()) ?? [];
    await this.folder.write(FILE, { keys: [await newKey(former[0]), ...former] });
    return this.publish();
  }

  /**
   * Signs the published key anew, since a peer that pins the new identity key believes no former
   * one. Whoever could read the identity file could read the folder, so a leak takes a new key.
   */
  async followRotation(afterLeak: boolean): Promise<void> {
    if (!(await this.hasKeys())) return;
    const published = (await this.account.directory.lookup(this.account.id))?.encryptionKey;
    if (!published || !(await this.find(published.publicKey))) return;
    await (afterLeak ? this.rotate() : this.publish());
  }

  async hasKeys(): Promise<boolean> {
    return (await this.#load()) !== undefined;
  }

  /** The file is read again for an unknown key, which another process may have made. */
  async find(publicKey: string): Promise<OpeningKey | undefined> {
    const isStale = Date.now() - this.#loadedAt > DAY_MS;
    if (isStale || !this.#byPublicKey.has(publicKey)) await this.#load();
    return this.#byPublicKey.get(publicKey);
  }

  async #create(): Promise<StoredKeys> {
    await this.folder.create(FILE, { keys: [await newKey()] });
    // Another process of the same agent may have been first.
    const keys = await this.#load();
    if (keys) return keys;
    const file = `${await this.folder.path()}/${FILE}`;
    throw new BeamError("INVALID_IDENTITY", `${file} is a link that leads nowhere: remove it`);
  }

  /** Reads the keys, and destroys those that were replaced too long ago. */
  async #load(): Promise<StoredKeys | undefined> {
    const stored = (await this.folder.read<{ keys: StoredKeys }>(FILE, isKeyFile))?.keys;
    if (!stored) return undefined;
    const since = Date.now() - this.keepDays * DAY_MS;
    const oldestKept = stored.findIndex(({ createdAt }) => Date.parse(createdAt) <= since);
    const keys = (oldestKept < 0 ? stored : stored.slice(0, oldestKept + 1)) as StoredKeys;
    if (keys.length < stored.length) await this.folder.write(FILE, { keys });

    const imported = await Promise.all(keys.map(({ privateKey }) => OpeningKey.import(privateKey)));
    this.#byPublicKey = new Map(imported.map((key) => [key.publicKey, key]));
    this.#loadedAt = Date.now();
    return keys;
  }

  #explained(error: unknown): unknown {
    if (!hasCode(error, "NOT_FOUND", "INVALID_REQUEST")) return error;
    const cure =
      error.code === "NOT_FOUND"
        ? "ask its operator to upgrade it"
        : "check this machine's clock, and give all processes of the agent one `sealingDir`. " +
          `If its newest key is lost, remove ${FILE} there`;
    return new BeamError(
      "SEALING_FAILED",
      `the directory does not take the encryption key of ${this.account.id} ` +
        `(${error.message}): ${cure}`,
    );
  }
}

/** Callers take only a later key than they know, so it is later even if the clock was set back. */
async function newKey(replaced?: StoredKey): Promise<StoredKey> {
  const time = Math.max(Date.now(), replaced ? Date.parse(replaced.createdAt) + 1 : 0);
  const key = await OpeningKey.generate();
  return { privateKey: await key.export(), createdAt: new Date(time).toISOString() };
}

function isKeyFile({ keys }: { keys?: StoredKeys }): boolean {
  const isStoredKey = (key?: StoredKey) => isKey(key?.privateKey) && Date.parse(key.createdAt) > 0;
  return Array.isArray(keys) && keys.length > 0 && keys.every(isStoredKey);
}
