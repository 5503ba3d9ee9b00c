import { platform } from "#platform";
import type { ApiKeyRecord, EncryptionKey, KeyRecord, Scope } from "../directory/records.js";
import { path } from "../directory/url.js";
import { BeamError } from "../errors.js";
import type { Sealing } from "../sealing/sealing.js";
import type { Account } from "./account.js";
import { nextFile, openIdentity, type Identity, type IdentityData } from "./identity.js";

export interface RotateOptions {
  /** The new identity, for a program that keeps its own. Save it first. */
  next?: IdentityData;
  /**
   * After a leak: also ends its API keys, sockets, webhook, delegations and invitations, and replaces
   * its encryption key, if that is in the sealing folder.
   */
  revokeOthers?: boolean;
}

export interface ApiKeyOptions {
  /** `run` by default. */
  scope?: Scope;
  /** The key sends and receives, and changes nothing about the agent. Its scope must be `run`. */
  deliveryOnly?: boolean;
  /** Sockets that are opened with the key form a pool. */
  shared?: boolean;
  /** Ends the agent's other API keys. */
  revokeOthers?: boolean;
}

/** An agent's signing keys, encryption keys and API keys. */
export class Keys {
  readonly #account: Account;
  readonly #sealing: Sealing;

  /** @internal */
  constructor(account: Account, sealing: Sealing) {
    this.#account = account;
    this.#sealing = sealing;
  }

  /** Every signing key that the agent has had. */
  history(): Promise<KeyRecord[]> {
    return this.#account.directory.keyHistory(this.#account.id);
  }

  /**
   * Gives the agent a new signing key, and replaces its identity file. The new key is saved before
   * the directory hears of it, so if this is cut off, the next `start` or `rotate` finishes it.
   */
  async rotate(options: RotateOptions = {}): Promise<{ publicKey: string; previousKey: string }> {
    const previous = await this.#account.identity();
    const rotation = this.#rotate(previous, options);
    this.#account.useIdentity(rotation.catch(() => previous));
    const { publicKey } = await rotation;
    await this.#sealing.keyring.followRotation(options.revokeOthers ?? false);
    return { publicKey, previousKey: previous.publicKey };
  }

  async #rotate(previous: Identity, options: RotateOptions): Promise<Identity> {
    const { id, directory } = this.#account;
    const { file } = previous;
    const source = file ? nextFile(file) : options.next;
    if (!source || (file && options.next)) {
      const cure = file ? "leave out `next`" : "save a new one, and pass it as `next`";
      const keeper = file ? `is kept in ${file}` : "is kept by the program";
      throw new BeamError("INVALID_OPTION", `the identity of ${id} ${keeper}: ${cure}`);
    }
    const next = await openIdentity(id, source);
    if ((await directory.lookup(id))?.publicKey !== next.publicKey) {
      const revokeApiKeys = options.revokeOthers ?? false;
      const fields = { action: "keys.rotate", newPublicKey: next.publicKey, revokeApiKeys };
      const body = await this.#account.signBody(fields, previous);
      await directory.http.text({ method: "POST", path: path`/agents/${id}/keys/rotate`, body });
    }
    if (file) await platform.store.move(nextFile(file), file);
    return { ...next, file };
  }

  /** Declares a former signing key compromised, for good. Mail that it signed is not delivered. */
  async revoke(publicKey: string): Promise<void> {
    await this.#account.text({
      method: "POST",
      path: path`/agents/${this.#account.id}/keys/revoke`,
      body: { publicKey },
      scope: "full",
    });
  }

  /** Gives a sealed agent a new encryption key. The former one still opens the mail that waits. */
  async rotateEncryptionKey(): Promise<EncryptionKey> {
    const { keyring, isSealed } = this.#sealing;
    if (isSealed || (await keyring.hasKeys())) return keyring.rotate();
    const problem = `${this.#account.id} has no encryption key to replace`;
    throw new BeamError("INVALID_OPTION", `${problem}: start it with \`sealed: true\``);
  }

  /**
   * Takes the encryption key out of the record of an agent that is no longer to be sealed. Callers
   * that have pinned it stop with KEY_CHANGED until they accept that.
   */
  async removeEncryptionKey(): Promise<void> {
    const key = path`/agents/${this.#account.id}/encryption-key`;
    await this.#account.text({ method: "DELETE", path: key, scope: "full" });
  }

  /** Makes an API key for another program. The SDK itself needs none. */
  async createApiKey(options: ApiKeyOptions = {}): Promise<ApiKeyRecord & { apiKey: string }> {
    const { id, directory } = this.#account;
    const body = await this.#account.signBody({ ...options, action: "api-keys.create" });
    return directory.http.json({ method: "POST", path: path`/agents/${id}/api-keys`, body });
  }

  /** The agent's API keys, without their secrets. */
  async apiKeys(): Promise<ApiKeyRecord[]> {
    const request = { path: path`/agents/${this.#account.id}/api-keys` };
    return (await this.#account.json<{ apiKeys: ApiKeyRecord[] }>(request)).apiKeys;
  }

  /** Ends the API key with this `id`, and closes its sockets. */
  async revokeApiKey(id: string): Promise<void> {
    await this.#account.text({
      method: "DELETE",
      path: path`/agents/${this.#account.id}/api-keys/${id}`,
      scope: "full",
    });
  }
}
